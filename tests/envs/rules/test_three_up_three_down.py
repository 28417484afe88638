"""The rules of 3UP 3DOWN, on stacked deals."""

from collections import Counter

import pytest

import support
from cardzoo import envs
from helpers.scripted import Table, moves

GAME = "three_up_three_down"
DECK = Counter({str(number): 7 for number in range(1, 11)} | {"clear": 6, "clear+1": 6, "clear+2": 2})


def start(hands, stock=None, up=("10 10 10", "9 9 9"), dealer=1, **options):
    """Two seats have laid their face-up cards and hold these three each."""
    sixes = [f"{hand} {row}" for hand, row in zip(hands, up, strict=True)]
    table = Table(GAME, hands=sixes, stock=stock, dealer=dealer, **options)
    for seat in (1 - dealer, dealer):
        table.play(",".join(f"up {card}" for card in up[seat].split()))
    return table


def turns_that_use_up(spare):
    """Turns that play all these cards, numbers rising so that none is too low, and leave the pile empty."""
    numbers = sorted((card for card in spare.elements() if card.isdigit()), key=int)
    turns = [["clear+1", numbers.pop(0)] for _ in range(spare["clear+1"])]
    turns += [["clear+2", numbers.pop(0), numbers.pop(0)] for _ in range(spare["clear+2"])]
    return turns + [[number] for number in numbers] + [["clear"]] * spare["clear"]


def endgame(hands, up, down="6 6 6", **options):
    """The stock and the pile are empty, and seat 0, with these `up` and `down` cards, is to move."""
    up, down = [up, "9 9 9"], [down, "10 10 10"]
    turns = turns_that_use_up(DECK - Counter(" ".join([*hands, *up, *down]).split()))
    first = len(turns) % 2
    seats = [(first + index) % 2 for index in range(len(turns))]
    needs = [
        [card for turn in turns[(seat - first) % 2 :: 2] for card in turn] + hands[seat].split() for seat in (0, 1)
    ]
    # Each seat holds the next three cards that it needs, so the stock is their draws in order.
    opening_hands = [" ".join(cards[:3]) for cards in needs]
    stock = [needs[seat].pop(3) for seat, turn in zip(seats, turns, strict=True) for _ in turn]
    table = start(opening_hands, " ".join(stock), up, dealer=1 - first, down=down, **options)
    return table.play(",".join(f"play {card}" for turn in turns for card in turn))


@pytest.mark.parametrize(("options", "copies"), [({}, 7), ({"cards": 84}, 7), ({"cards": 74}, 6)], ids=str)
def test_the_cards_of_the_deck(options, copies):
    deck = {str(number): copies for number in range(1, 11)} | {"clear": 6, "clear+1": 6, "clear+2": 2}
    for card, count in deck.items():
        assert card not in Table(GAME, stock=f"{card} " * count, **options).hand(0)
        with pytest.raises(ValueError, match=card.replace("+", r"\+")):
            Table(GAME, stock=f"{card} " * (count + 1), **options)


def test_each_seat_in_turn_lays_three_of_its_six_face_up():
    table = Table(GAME, players=3, dealer=0, hands=["1 1 1 2 2 2", "7 7 3 clear clear+1 clear+2", "4 4 4 5 5 5"])
    assert (table.turn, table.legal) == (1, moves("up 3, up 7, up clear, up clear+1, up clear+2"))
    assert (table.play("up clear, up 7").turn, table.legal) == (1, moves("up 3, up 7, up clear+1, up clear+2"))
    assert (table.play("up clear+2").turn, table.hand(1)) == (2, ["3", "7", "clear+1"])
    assert table.play("up 4", 3).turn == 0
    assert (table.play("up 1", 3).turn, table.legal) == (1, moves("play 3, play 7, play clear+1"))


def test_any_part_of_a_set_may_be_played():
    table = start(["4 4 4", "1 2 3"], stock="7 8")
    assert table.legal == moves("play 4, play 4x2, play 4x3")
    assert table.play("play 4x2").hand(0) == ["4", "7", "8"]


def test_clears_go_singly_and_on_anything():
    assert start(["10 1 1", "clear clear clear+1"]).play("play 10").legal == moves("play clear, play clear+1")


def test_play_equal_or_higher():
    assert start(["5 1 1", "4 5 6"]).play("play 5").legal == moves("play 5, play 6")


def test_unable_to_play_you_pick_up_the_pile_and_the_turn_ends():
    table = start(["8 8 1", "2 3 7"], stock="1 1").play("play 8x2")
    assert table.legal == {"pick up"}
    assert (table.play("pick up").turn, table.hand(1)) == (0, ["2", "3", "7", "8", "8"])
    assert table.legal == moves("play 1, play 1x2, play 1x3")


def test_a_set_larger_than_three_can_be_played_after_a_pick_up():
    table = start(["4 4 4", "5 1 1"], stock="4 4 1").play("play 4x2, play 5, pick up, play 1")
    assert table.legal == moves("play 4, play 4x2, play 4x3, play 4x4, play 4x5, play 5")
    assert table.play("play 4x5").turn == 1
    assert "play 1" in table.legal


@pytest.mark.parametrize(
    ("hands", "script", "turn"),
    [(["8 8 8", "1 1 1"], "play 8x3", 1), (["8 1 1", "8 8 2"], "play 8, play 8x2", 0)],
    ids=["from one player", "from two"],
)
def test_three_of_a_number_remove_the_pile_without_an_extra_play(hands, script, turn):
    table = start(hands, stock="1 2 2").play(script)
    assert (table.turn, table.legal) == (turn, moves("play 1, play 1x2, play 1x3"))


def test_four_of_a_number_remove_the_pile_too():
    table = start(["8 8 1", "8 8 2"], stock="1 1").play("play 8x2, play 8x2")
    assert table.legal == moves("play 1, play 1x2, play 1x3")


def test_a_clear_takes_the_pile_and_itself_out_of_the_game():
    table = start(["8 1 7", "clear 2 2"], stock="1 2").play("play 8, play clear")
    assert (table.turn, table.legal) == (0, moves("play 1, play 1x2, play 7"))
    assert table.play("play 7, pick up").hand(1) == ["2", "2", "2", "7"]


def test_clear_plus_one_obliges_one_more_play():
    table = start(["8 1 1", "clear+1 2 3"]).play("play 8, play clear+1")
    assert (table.turn, table.legal) == (1, moves("play 2, play 3, draw"))
    assert table.play("play 2").turn == 0


def test_clear_plus_two_obliges_two_with_no_draw_between_them():
    table = start(["clear+2 2 3", "1 1 1"]).play("play clear+2, play 2")
    assert (table.turn, table.legal) == (0, {"play 3"})
    assert table.play("play 3").turn == 1


def test_the_second_extra_play_may_end_in_a_pick_up():
    table = start(["clear+2 2 3", "1 1 1"], stock="7").play("play clear+2, play 3")
    assert (table.turn, table.legal) == (0, {"pick up"})
    assert (table.play("pick up").turn, table.hand(0)) == (1, ["2", "3", "7"])


def test_three_of_a_number_cancel_no_extra_play():
    table = endgame(["clear+1 clear+1 clear+2", "1 1 1"], up="4 4 4")
    table.play("play clear+1, play clear+1, play clear+2, play 4x3")
    assert (table.turn, table.legal) == (0, {"flip"})
    assert table.play("flip").turn == 1


CHAINS = {
    "a Clear settles the one play owed": ("clear+1", "clear", 0),
    "a Clear settles one of two": ("clear+2", "clear", 1),
    "plus one renews plus one": ("clear+1", "clear+1", 1),
    "plus one adds nothing to the one still owed": ("clear+2", "clear+1", 1),
    "plus two after plus one": ("clear+1", "clear+2", 2),
    "plus two replaces the one still owed": ("clear+2", "clear+2", 2),
}


@pytest.mark.parametrize(("first", "second", "owed"), CHAINS.values(), ids=CHAINS)
def test_a_clear_among_extra_plays_leaves_the_larger_debt(first, second, owed):
    table = start([f"{first} {second} 2", "1 1 1"], stock="3").play(f"play {first}, draw, play {second}")
    assert ("draw" in table.legal) == (second != "clear")
    for card in ["2", "3"][:owed]:
        assert table.turn == 0
        table.play(f"play {card}")
    assert table.turn == 1


def test_the_draw_after_a_clear_refills_the_hand_to_three():
    table = start(["clear+1 clear+1 2", "1 1 1"], stock="3 4 5").play("play clear+1, play clear+1, draw")
    assert (table.turn, table.hand(0), table.legal) == (0, ["2", "3", "4"], moves("play 2, play 3, play 4"))


def test_with_an_empty_hand_that_draw_is_compulsory():
    assert start(["clear+1 clear+1 clear+1", "1 1 1"]).play("play clear+1", 3).legal == {"draw"}


def test_no_draw_is_offered_without_a_stock():
    assert endgame(["clear+1 2 3", "1 1 1"], up="4 4 4").play("play clear+1").legal == moves("play 2, play 3")


def test_an_owed_play_lapses_when_the_hand_runs_out_before_the_stock():
    table = start(["clear+2 4 4", "1 1 1"], stock="5 6 7").play("play clear+2, play 4x2")
    assert (table.turn, table.hand(0)) == (1, ["5", "6", "7"])


def test_a_plain_clear_brings_no_draw_for_an_owed_play():
    table = start(["clear+1 clear+2 clear", "1 1 1"], stock="5 6 7").play("play clear+1, play clear+2, play clear")
    assert (table.turn, table.hand(0)) == (1, ["5", "6", "7"])


def test_a_hand_is_refilled_to_three_and_no_further():
    table = start(["8 8 2", "1 1 1"], stock="3 4 5").play("play 8x2")
    assert table.hand(0) == ["2", "3", "4"]
    assert table.play("pick up, play 2, play 8").hand(1) == ["1", "1", "1", "8"]


def test_face_up_cards_wait_until_the_hand_is_empty():
    table = endgame(["1 1 1", "5 2 2"], up="4 4 7")
    assert table.legal == moves("play 1, play 1x2, play 1x3")
    assert table.play("play 1x3, play 5").legal == {"play 7"}


def test_face_up_cards_stay_on_the_table_through_a_pick_up():
    table = endgame(["1 1 1", "8 2 clear"], up="4 4 7").play("play 1x3, play 8")
    assert table.legal == {"pick up"}
    assert table.play("pick up").hand(0) == ["8"]
    assert table.play("play 2").legal == {"play 8"}
    assert table.play("play 8, play clear").legal == moves("play 4, play 4x2, play 7")


def test_an_owed_play_goes_on_to_the_face_up_cards_once_the_stock_is_gone():
    table = endgame(["clear+1 clear+1 clear+1", "1 1 1"], up="4 4 7").play("play clear+1", 3)
    assert (table.turn, table.legal) == (0, moves("play 4, play 4x2, play 7"))


def test_face_down_cards_are_flipped_in_order_and_one_too_low_brings_the_pile():
    table = endgame(["1 1 1", "clear 5 8"], up="2 2 2", down="7 3 8").play("play 1x3, play clear, play 2x3, play 5")
    assert table.legal == {"flip"}
    assert (table.play("flip").turn, table.hand(0), table.legal) == (1, [], {"play 8"})
    assert (table.play("play 8, flip").turn, table.hand(0)) == (1, ["3", "5", "7", "8"])
    assert table.play("play 9x3").legal == moves("play 3, play 5, play 7, play 8")


def test_a_flipped_card_can_complete_three_of_a_number():
    table = endgame(["1 1 1", "7 7 3"], up="clear+1 clear+1 clear+1", down="2 7 8").play("play 1x3, play 3")
    table.play("play clear+1", 3).play("flip, play 7x2, flip")
    assert (table.turn, table.hand(0)) == (1, [])
    assert table.play("play 9, flip").hand(0) == ["8", "9"]


def test_the_last_card_wins_at_once_even_with_plays_owed():
    table = endgame(["1 1 1", "clear clear 5"], up="2 2 2", down="clear+1 clear+1 clear+2")
    table.play("play 1x3, play clear, play 2x3, play clear, flip, flip")
    assert (table.status, table.scores) == ("playing", [0, 0])
    assert (table.play("flip").status, table.scores, table.rewards) == ("finished", [0, -7], [1, -1])


def test_a_last_flip_that_is_too_low_does_not_win():
    table = endgame(["1 1 1", "clear clear 5"], up="2 2 2", down="clear+1 3 4")
    table.play("play 1x3, play clear, play 2x3, play clear, flip, flip, play 5, flip")
    assert (table.status, table.hand(0)) == ("playing", ["3", "4", "5"])


def stalled(table, moves_without_progress):
    table.env._started.field("idle")[0] = moves_without_progress
    return table


@pytest.mark.parametrize(
    ("idle", "hand", "removed", "idle_after"),
    [(99, ["2", "3", "7", "8", "8"], [], 100), (100, ["2", "3", "7"], ["8", "8"], 0)],
)
def test_after_100_moves_without_progress_a_pick_up_removes_the_pile(idle, hand, removed, idle_after):
    table = stalled(start(["8 8 1", "2 3 7"], stock="1 1").play("play 8x2"), idle).play("pick up")
    view = table.env.view(0)
    assert (table.turn, table.hand(1), view["pile"]) == (0, hand, [])
    assert (view["removed"], view["idle"], view["at_most"][1]) == (removed, idle_after, ["7", "7", "7"])


def test_a_flip_that_fails_is_progress_and_takes_the_pile_even_in_a_stall():
    table = endgame(["1 1 1", "2 7 8"], up="2 2 2", down="6 6 6").play("play 1x3, play 2, play 2x3, play 7")
    assert stalled(table, 150).play("flip").hand(0) == ["6", "7"]
    assert table.env.view(0)["idle"] == 0


def test_the_view_the_text_and_the_picture_warn_of_a_stall():
    table = start(["8 8 1", "2 3 7"], stock="1 1", render_mode="ansi").play("play 8x2")
    assert stalled(table, 69).env.view(0)["notes"] == []
    warning = "70 moves without progress. From 100 on, a pick-up removes the pile."
    assert stalled(table, 70).env.view(0)["notes"] == [warning]
    assert warning in table.env.turn().text() and warning in table.env.render()


def test_version_1_plays_as_version_0_until_it_ends_a_cycle():
    """Players who always make their first legal move go round in circles in the last two deals."""
    ended_cycles = 0
    for seed in (0, 14, 28):
        old, new = (envs.make(f"{GAME}-v{version}", max_steps=1500) for version in (0, 1))
        old.reset(seed=seed)
        new.reset(seed=seed)
        idle, is_same = 0, True
        while not support.is_over(new):
            before, move = new.view(0), support.legal_names(new)[0]
            new.step(move)
            is_same &= idle < 100 or move != "pick up"
            if is_same:
                old.step(move)
                assert old.state().tolist() == new.state().tolist()
            after, is_laying = new.view(0), move.startswith("up")
            idle = (idle + 1) * (
                is_laying or all(before[key] == after[key] for key in ("stock", "removed", "up", "down"))
            )
            assert after["idle"] == idle
        assert new.terminations["player_0"]
        ended_cycles += not is_same
    assert ended_cycles == 2
