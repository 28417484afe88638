"""What all the games share: seats, rewards, forfeits, the step limit, options and stacked deals."""

import pytest

from cardzoo import envs
from helpers import belote_hands
from helpers.scripted import Table

GAMES = ["belote", "crazy_eights", "dominoes", "pec", "three_up_three_down"]
RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
CARDS = [rank + suit for suit in "CDHS" for rank in RANKS]
NUMBERS = range(1, 11)
CLEARS = ["clear", "clear+1", "clear+2"]

ACTIONS = {
    "belote": [*belote_hands.DECK, "take C", "take D", "take H", "take S", "pass"],
    "crazy_eights": [*CARDS, "draw", "pass", "suit C", "suit D", "suit H", "suit S"],
    "dominoes": [
        *(f"{high}-{low} {end}" for high in range(7) for low in range(high + 1) for end in "ab"),
        *["straight", "left", "right", "draw", "pass"],
    ],
    "pec": ["flip", "centre", "give 1", "give 2", "give 3", "give 4", "give 5", "keep"],
    "three_up_three_down": [
        *(f"{verb} {card}" for verb in ("up", "play") for card in [*NUMBERS, *CLEARS]),
        *(f"play {number}x{count}" for number in NUMBERS for count in range(2, 8)),
        *["flip", "pick up", "draw"],
    ],
}


def one_card_each(players=4, **options):
    """Crazy Eights that seat 0 can win with the 2H, leaving the others 3, 6, 9, ... points."""
    hands = ["2H", "3S", "6S", "9S", "KS", "AS"][:players]
    return Table("crazy_eights", hands=hands, stock="5H", dealer=players - 1, players=players, hand_size=1, **options)


@pytest.mark.parametrize("game", GAMES)
def test_the_names_of_the_actions(game):
    assert sorted(envs.make(game).action_names) == sorted(ACTIONS[game])


@pytest.mark.parametrize(("game", "players"), list(zip(GAMES, [4, 4, 2, 3, 2], strict=True)))
def test_the_usual_seats_start_with_no_score(game, players):
    table = Table(game)
    assert table.env.possible_agents == [f"player_{seat}" for seat in range(players)]
    assert table.scores == [0] * players


@pytest.mark.parametrize("game", ["belote", "crazy_eights", "pec", "three_up_three_down"])
def test_the_seat_after_the_dealer_acts_first(game):
    assert [Table(game, players=4, dealer=dealer).turn for dealer in range(4)] == [1, 2, 3, 0]


@pytest.mark.parametrize("game", ["belote", "crazy_eights", "pec", "three_up_three_down"])
def test_the_first_dealer_is_random(game):
    assert {Table(game, players=4, seed=seed).turn for seed in range(40)} == {0, 1, 2, 3}


def test_play_passes_to_the_next_seat_and_round_to_the_first():
    table = Table("crazy_eights", hands=["2H", "3H", "4H"], stock="5H", dealer=0, players=3)
    assert [table.play(card).turn for card in ("3H", "4H", "2H")] == [2, 0, 1]


def test_a_forced_move_is_still_asked_for():
    table = Table("crazy_eights", hands=["2C"], stock="5H", dealer=1, players=2, hand_size=1)
    assert table.env.observe("player_0")["action_mask"].sum() == 1
    assert (table.legal, table.hand(0)) == ({"draw"}, ["2C"])


@pytest.mark.parametrize(("players", "loss"), [(2, -1), (3, -0.5), (4, -0.3333), (5, -0.25), (6, -0.2)])
def test_a_sole_winner_gets_one_and_the_rest_share_the_loss(players, loss):
    assert one_card_each(players).play("2H").rewards == [1] + [loss] * (players - 1)


def test_points_pay_a_change_less_the_mean_change_of_the_others():
    table = one_card_each(reward="points").play("2H")
    assert (table.scores, table.rewards) == ([0, -3, -6, -9], [6, 2, -2, -6])


@pytest.mark.parametrize(("reward", "paid"), [("points", [14, -14, 14, -14]), ("win", [0, 0, 0, 0])])
def test_only_points_pay_for_a_hand_in_the_middle_of_a_match(reward, paid):
    table = belote_hands.played(belote_hands.HAND_88_TO_74, reward=reward)
    assert (table.status, table.rewards) == ("playing", paid)
    assert table.play("pass").rewards == [0, 0, 0, 0]


@pytest.mark.parametrize("reward", ["win", "points"])
@pytest.mark.parametrize(
    ("players", "rewards"), [(2, [-1, 1]), (3, [-0.5, 0.25, 0.25]), (4, [-0.3333, 0.1111, 0.1111, 0.1111])]
)
def test_after_a_forfeit_the_other_sides_share_the_win(reward, players, rewards):
    table = one_card_each(players, reward=reward, on_illegal="forfeit").play("pass")
    assert (table.status, table.rewards, table.scores) == ("finished", rewards, [0] * players)


def test_a_finish_on_the_last_step_stands():
    table = one_card_each(2, max_steps=1).play("2H")
    assert (table.status, table.rewards) == ("finished", [1, -1])


@pytest.mark.parametrize("reward", ["win", "points"])
def test_at_the_step_limit_a_game_is_truncated_without_reward(reward):
    table = one_card_each(2, max_steps=3, reward=reward).play("draw, draw")
    assert table.status == "playing"
    assert (table.play("draw").status, table.rewards, table.scores) == ("truncated", [0, 0], [0, 0])


def test_the_step_limit_counts_the_whole_match_and_the_leader_does_not_win():
    # The first hand takes 8 bids and 32 cards.
    table = belote_hands.played(belote_hands.HAND_88_TO_74, max_steps=42).play("pass")
    assert table.status == "playing"
    assert (table.play("pass").status, table.rewards, table.scores) == ("truncated", [0] * 4, [88, 74, 88, 74])


def test_a_hand_that_ends_on_the_last_step_still_pays_its_points():
    table = belote_hands.played(belote_hands.HAND_88_TO_74, max_steps=40, reward="points")
    assert (table.status, table.rewards) == ("truncated", [14, -14, 14, -14])


def test_the_usual_step_limit_is_5000():
    table = Table("belote").play("pass", 4999)
    assert table.status == "playing"
    assert table.play("pass").status == "truncated"


@pytest.mark.parametrize(
    ("game", "option", "good", "bad"),
    [
        ("belote", "players", [4], [2, 5]),
        ("belote", "rules", ["classic", "french"], ["coinche"]),
        ("belote", "target", [0, 1000], [-1]),
        ("belote", "reward", ["win", "points"], ["score"]),
        ("belote", "max_steps", [1], [0]),
        ("crazy_eights", "players", [2, 6], [1, 7]),
        ("crazy_eights", "hand_size", [1, 7], [0, 8]),
        ("dominoes", "players", [2], [1, 3]),
        ("dominoes", "reserve", [0, 14], [-1, 15]),
        ("dominoes", "table", [None, (28, 16)], [(0, 16), (28,)]),
        ("pec", "players", [2, 6], [1, 7]),
        ("pec", "decks", [1, 4], [0, 5]),
        ("three_up_three_down", "players", [2, 6], [1, 7]),
        ("three_up_three_down", "cards", [74, 84], [80]),
    ],
    ids=str,
)
def test_the_range_of_each_option(game, option, good, bad):
    for value in good:
        assert Table(game, **{option: value}).status == "playing"
    for value in bad:
        with pytest.raises(ValueError, match=option):
            envs.make(game, **{option: value})


@pytest.mark.parametrize(("game", "target"), [("belote", 501), ("dominoes", 100), ("pec", 0)])
def test_the_usual_target(game, target):
    assert Table(game).env.record()["options"]["target"] == target


@pytest.mark.parametrize("players", [4, 5, 6])
def test_a_large_pec_table_needs_two_decks(players):
    with pytest.raises(ValueError, match="decks"):
        envs.make("pec", players=players, decks=1)


def test_the_seed_fills_in_a_short_deal_after_the_cards_given():
    def dealt(seed):
        table = Table("crazy_eights", hands=["", "AS KS"], stock="5H 2C", dealer=3, seed=seed)
        first = table.hand(0)
        assert set(table.play("draw").hand(0)) - set(first) == {"2C"}
        assert {"AS", "KS"} < set(table.hand(1))
        hands = [first, *(table.hand(seat) for seat in (1, 2, 3))]
        assert len({card for hand in hands for card in hand} - {"5H", "2C"}) == 20
        return hands

    assert dealt(1) == dealt(1)
    assert dealt(1) != dealt(2)


def test_a_stacked_deal_sets_up_the_first_hand_only():
    table = Table("belote", hands=["7C 8C 9C 10C JC"])
    assert table.play("pass", 8).hand(0) != ["10C", "7C", "8C", "9C", "JC"]


BAD_DEALS = {
    "too long a hand": ("belote", {"hands": [["7C", "8C", "9C", "10C", "JC", "QC"]]}, "hand"),
    "too long a stock": ("belote", {"stock": belote_hands.DECK[:13]}, "stock"),
    "too many hands": ("dominoes", {"hands": [["1-0"], ["2-0"], ["3-0"]]}, "hand"),
    "too many face-down cards": ("three_up_three_down", {"down": [["1", "2", "3", "4"]]}, "down"),
    "too long a PEC! stock": ("pec", {"hands": [[*"123456123456", "1"]]}, "hand"),
    "a card of another game": ("belote", {"hands": [["2C"]]}, "2C"),
    "an unknown tile": ("dominoes", {"stock": ["7-1"]}, "7-1"),
    "a card in two hands": ("crazy_eights", {"hands": [["QS"], ["QS"]]}, "QS"),
    "a card in a hand and the stock": ("crazy_eights", {"hands": [["QS"]], "stock": ["QS"]}, "QS"),
    "no such dealer": ("belote", {"dealer": 4}, "dealer"),
    "face-down cards in Belote": ("belote", {"down": [["7C"]]}, "down"),
    "a common stock in PEC!": ("pec", {"stock": ["1"]}, "stock"),
    "an unknown key": ("crazy_eights", {"pile": ["2C"]}, "pile"),
}


@pytest.mark.parametrize(("game", "deal", "named"), BAD_DEALS.values(), ids=BAD_DEALS)
def test_a_bad_deal_is_refused(game, deal, named):
    with pytest.raises(ValueError, match=named):
        envs.make(game).reset(seed=0, options={"deal": deal})
