"""The rules of Crazy Eights, on stacked deals."""

import pytest

from helpers.scripted import Table, cards, moves

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
DECK = [rank + suit for suit in "CDHS" for rank in RANKS]
SUIT_CHOICE = moves("suit C, suit D, suit H, suit S")
CLUBS_AND_EIGHTS = ["3C", "4C", "5C", "6C", "7C", "9C", "10C", "JC", "QC", "KC", "AC", "8C", "8D", "8H", "8S"]


def start(hands, stock, **options):
    """Seat 0 moves first."""
    size = len(hands[0].split())
    return Table(
        "crazy_eights", hands=hands, stock=stock, dealer=len(hands) - 1, players=len(hands), hand_size=size, **options
    )


def clubs_run_out(given_to_seat_2="", last_suit="C", **options):
    """Three seats draw the whole stock and play every club and eight. Seat 0 is next.

    They are left with the hearts, the spades and the diamonds in that order, 77 points each, but for the cards given.
    """
    given = given_to_seat_2.split()
    kept = [[card for card in DECK if card[-1] == suit and card[0] != "8" and card not in given] for suit in "HSD"]
    kept[2] += given
    owned = [CLUBS_AND_EIGHTS[seat::3] + kept[seat] for seat in range(3)]
    stock = " ".join(card for own in owned for card in own[1:])
    table = start([own[0] for own in owned], f"2C {stock}", **options)
    for index, card in enumerate(CLUBS_AND_EIGHTS):
        table.play("draw", len(owned[index]) - 1 if index < 3 else 0).play(card)
        if card[0] == "8":
            table.play(f"suit {last_suit if card == '8S' else 'C'}")
    return table


def test_four_players_get_five_cards_by_default():
    table = Table("crazy_eights")
    assert len(table.scores) == 4
    assert [len(table.hand(seat)) for seat in range(4)] == [5, 5, 5, 5]


@pytest.mark.parametrize(("players", "hand_size", "stock"), [(2, 1, 49), (2, 5, 41), (5, 3, 36), (6, 7, 9)])
def test_the_starter_is_in_no_hand_and_not_in_the_stock(players, hand_size, stock):
    table = Table("crazy_eights", stock="QS", dealer=players - 1, players=players, hand_size=hand_size)
    table.play("draw", stock)
    assert "draw" not in table.legal
    assert [len(table.hand(seat)) for seat in range(1, players)] == [hand_size] * (players - 1)
    assert sorted(card for seat in range(players) for card in table.hand(seat)) == sorted(set(DECK) - {"QS"})


def test_eights_turned_up_go_to_the_bottom_of_the_stock():
    table = start(["2S 2D 2H", "3S 3D 3H"], "8S 8D 5H")
    assert table.legal == moves("2H, draw")
    assert not cards("8S 8D") & set(table.play("draw", 43).hand(0))
    assert cards("8S 8D") & set(table.play("draw").hand(0)) == {"8S"}
    assert "8D" in table.play("draw").hand(0)


def test_match_the_rank_or_the_suit_or_play_an_eight():
    table = start(["5C KH 8S 6D QS", "5D 2C 2H KS 9S"], "5H")
    assert table.legal == moves("5C, KH, 8S, draw")
    assert (table.play("5C").turn, table.legal) == (1, moves("5D, 2C, draw"))


@pytest.mark.parametrize(("suit", "follower"), [("C", "2C"), ("D", "2D"), ("H", "2H"), ("S", "2S")])
def test_the_player_of_an_eight_names_any_suit(suit, follower):
    table = start(["8S 3C 4C 6C 7C 9C", "2C 2D 2H 2S 8D 8H"], "5H").play("8S")
    assert (table.turn, table.legal) == (0, SUIT_CHOICE)
    assert (table.play(f"suit {suit}").turn, table.legal) == (1, moves(f"{follower}, 8D, 8H, draw"))


def test_a_named_suit_lasts_only_until_it_is_followed():
    table = start(["8S 2C 3D 4S", "2D 9H 10H JH"], "5H").play("8S, suit D, 2D, 2C")
    assert table.legal == {"draw"}


def test_a_draw_takes_one_card_and_keeps_the_turn():
    table = start(["2H", "3S"], "5H KC 5D").play("draw")
    assert (table.turn, table.hand(0), table.legal) == (0, ["2H", "KC"], moves("2H, draw"))


def test_without_voluntary_draws_you_draw_only_until_you_can_play():
    table = start(["2C", "3S"], "5H KC 5D", voluntary_draw=False)
    assert table.legal == {"draw"}
    assert table.play("draw").legal == {"draw"}
    assert table.play("draw").legal == {"5D"}


def test_an_eight_in_hand_rules_out_a_draw_that_is_not_voluntary():
    assert start(["8C 2C", "3S 4S"], "5H", voluntary_draw=False).legal == {"8C"}


def test_pass_only_with_nothing_to_play_and_nothing_to_draw():
    table = clubs_run_out(last_suit="S")
    assert table.legal == {"pass"}
    assert table.play("pass").legal == cards("AS 2S 3S 4S 5S 6S 7S 9S 10S JS QS KS")


def test_a_reshuffle_makes_a_stock_of_all_but_the_top_card():
    table = clubs_run_out(reshuffle=True)
    assert table.legal == {"draw"}
    before = set(table.hand(0))
    assert set(table.play("draw", 15).hand(0)) - before == {"2C", *CLUBS_AND_EIGHTS} - {"8S"}
    assert "draw" not in table.legal


def test_with_reshuffling_you_pass_once_the_pile_is_a_single_card():
    table = start(["8C", "5H"], "2C", reshuffle=True).play("draw", 49).play("8C, suit D")
    assert table.legal == {"draw"}
    assert (table.play("draw").hand(1), table.legal) == (["2C", "5H"], {"pass"})


def test_the_first_empty_hand_wins_and_the_others_score_their_penalties():
    table = start(["2H 3H", "4H 10H"], "5H QH").play("2H, draw, 4H, 3H")
    assert table.hand(1) == ["10H", "QH"]
    assert (table.status, table.scores, table.rewards) == ("finished", [0, -20], [1, -1])


def test_a_last_eight_names_no_suit_and_leaves_none_for_the_next_game():
    table = start(["8S", "4D"], "5H").play("8S")
    assert (table.status, table.rewards) == ("finished", [1, -1])
    for hand, legal in [("2C", "2C, draw"), ("2S", "draw"), ("2H", "draw")]:
        table.env.reset(seed=1, options={"deal": {"hands": [[hand]], "stock": ["9C"], "dealer": 1}})
        assert (table.turn, table.legal) == (0, moves(legal))


@pytest.mark.parametrize(
    ("rank", "penalty"), list(zip(RANKS, [1, 2, 3, 4, 5, 6, 7, 50, 9, 10, 10, 10, 10], strict=True))
)
def test_the_penalty_of_each_rank(rank, penalty):
    assert start(["2H", f"{rank}S"], "5H").play("2H").scores == [0, -penalty]


@pytest.mark.parametrize(
    ("given", "scores", "rewards"),
    [
        ("AS", [-77, -76, -78], [-0.5, 1, -0.5]),
        ("AH AS", [-76, -76, -79], [0.25, 0.25, -0.5]),
        ("", [-77, -77, -77], [0, 0, 0]),
    ],
    ids=["one lowest", "two share", "all share"],
)
def test_when_all_have_passed_the_lowest_penalty_wins(given, scores, rewards):
    table = clubs_run_out(given).play("pass, pass")
    assert (table.status, table.scores) == ("playing", [0, 0, 0])
    assert (table.play("pass").status, table.scores, table.rewards) == ("finished", scores, rewards)


def test_a_card_played_starts_the_count_of_passes_again():
    table = clubs_run_out("2H 2S", last_suit="D").play("pass, pass, 2D, pass, pass")
    assert (table.status, table.turn) == ("playing", 2)
