"""The rules of PEC!, on stacked deals."""

import pytest

from helpers.scripted import Table, moves

PLACE = "flip, centre"
KEEP = "flip, keep"


def start(*stocks, **options):
    """Seat 0 moves first."""
    return Table("pec", hands=stocks, dealer=len(stocks) - 1, players=len(stocks), **options)


def run(length, first=1):
    return " ".join(str((first - 1 + index) % 6 + 1) for index in range(length))


def stock_used_up(discards, other_stock):
    """Seat 0 has put 15 cards on the centre, which now wants a 4, and kept its other three. Seat 1 has kept two."""
    return start(f"{run(15)} {discards}", other_stock).play(PLACE, 15).play(KEEP, 5)


@pytest.mark.parametrize(
    ("players", "options", "size", "faces"),
    [
        (2, {}, 18, 3),
        (3, {}, 12, 2),
        (4, {}, 18, 3),
        (5, {}, 14, 2),
        (6, {}, 12, 2),
        (2, {"decks": 4}, 72, 12),
        (5, {"decks": 3}, 21, 3),
        (5, {"decks": 4}, 28, 4),
    ],
    ids=str,
)
def test_even_stocks_and_a_face_for_each_complete_run(players, options, size, faces):
    table = start(run(size), *[""] * (players - 1), **options).play(PLACE, size - 1)
    assert (table.status, table.scores) == ("playing", [0] * players)
    assert (table.play(PLACE).status, table.scores) == ("finished", [faces] + [0] * (players - 1))
    assert table.rewards[0] == 1


def test_three_play_by_default_and_nobody_sees_a_stock():
    table = Table("pec", hands=["1 2 3"], dealer=2)
    assert (table.scores, table.legal) == ([0, 0, 0], {"flip"})
    assert [table.hand(seat) for seat in range(3)] == [[], [], []]


def test_a_deck_has_six_of_each_number():
    with pytest.raises(ValueError, match="4"):
        start("4 4 4 4", "4 4 4")
    assert start("4 4 4 4", "4 4 4", decks=2).legal == {"flip"}


@pytest.mark.parametrize(("card", "legal"), [("1", "centre, keep"), ("2", "keep"), ("6", "keep")])
def test_only_a_one_starts_the_centre(card, legal):
    assert start(card, "").play("flip").legal == moves(legal)


def test_keeping_a_card_ends_the_turn_and_placing_one_does_not():
    table = start("1 3", "", "").play(PLACE)
    assert (table.turn, table.legal) == (0, {"flip"})
    assert table.play("flip").legal == {"keep"}
    assert table.play("keep").turn == 1


def test_the_top_of_your_pile_is_in_play_until_you_flip():
    table = start("3 2", "5 1 5").play(KEEP, 3).play(PLACE).play(KEEP)
    assert (table.turn, table.legal) == (0, moves("centre, flip"))
    assert (table.play("centre").turn, table.legal) == (0, moves("centre, flip"))
    assert table.play("centre").legal == {"flip"}


def test_nothing_is_given_before_the_centre_has_a_card():
    table = start("3", "4 1").play(KEEP).play("flip")
    assert table.legal == {"keep"}
    assert table.play("keep").play(KEEP).legal == {"flip"}


def test_a_card_that_fits_the_centre_cannot_be_given():
    table = start("2", "1 2 3").play(KEEP).play(PLACE, 2).play("flip")
    assert table.legal == moves("centre, keep")


def test_give_counts_seats_from_the_giver_and_you_move_again():
    table = start("4", "6", "4", "1 5 6").play(KEEP, 3).play(PLACE).play("flip")
    assert table.legal == moves("give 1, give 3, keep")
    assert (table.play("give 3").turn, table.legal) == (3, {"flip"})
    assert table.play("flip").legal == moves("give 3, keep")


def test_the_furthest_of_six_seats_can_be_given_a_card():
    assert start("4", "1 5", "", "", "", "").play(KEEP).play(PLACE).play("flip").legal == moves("give 5, keep")


def test_a_one_goes_on_an_opponents_six_but_not_on_an_empty_pile():
    table = start("6", "1 1", "").play(KEEP).play(PLACE).play("flip")
    assert table.legal == moves("give 2, keep")


def test_the_top_of_your_pile_can_be_given():
    table = start("5", "1 4").play(KEEP).play(PLACE).play(KEEP)
    assert table.legal == moves("give 1, flip")
    assert (table.play("give 1").turn, table.legal) == (0, {"flip"})


def test_an_empty_stock_is_replaced_by_the_pile_turned_over():
    table = stock_used_up("5 6 6", "2 2 4 2").play(PLACE).play(KEEP)
    assert table.legal == {"flip"}
    assert table.play("flip").legal == moves("centre, keep")


def test_a_missed_keep_keeps_the_card_and_the_penalty_goes_under_the_stock_in_turn_order():
    table = start(run(12), "1 5", "2 5").play(KEEP)
    assert table.turn == 1
    table.play(KEEP, 2).play("centre").play(PLACE, 11)
    assert table.status == "playing"
    assert (table.play(PLACE, 2).status, table.scores) == ("finished", [2, 0, 0])


def test_a_missed_flip_turns_no_card():
    table = start("2 3", "1 5 6 5").play(KEEP).play(PLACE).play(KEEP).play("flip")
    assert table.turn == 1
    # Seat 1 handed over its 6, so it flips the second 5.
    table.play(KEEP).play("centre, flip")
    assert (table.turn, table.legal) == (0, moves("centre, keep"))


def test_a_missed_flip_does_not_turn_the_pile_over():
    table = stock_used_up("6 6 5", "2 2 4 2 3 3").play(PLACE).play(KEEP).play("flip")
    assert table.turn == 1
    assert table.play(KEEP).legal == moves("centre, flip")


def test_with_no_stock_the_penalty_is_the_bottom_discard():
    table = stock_used_up("6 5 6", "2 2 4").play(KEEP)
    assert table.legal == {"flip"}
    assert table.play("flip").legal == moves("give 1, keep")


def test_without_mistakes_a_miss_is_not_offered():
    table = start("2", "1 5", mistakes=False).play(KEEP).play("flip")
    assert table.legal == {"centre"}
    assert table.play("centre").play(KEEP).legal == {"centre"}


def test_handing_over_a_last_card_wins_even_with_no_face():
    table = start("1 1 1 1 1 1", "").play(KEEP).play("flip, keep, flip", 16)
    assert table.status == "playing"
    table.play("flip, keep, flip")
    assert (table.status, table.scores, table.rewards) == ("finished", [0, 0], [-1, 1])


def test_of_several_emptied_by_one_penalty_the_first_after_the_offender_wins():
    table = Table("pec", hands=["", "1 1 1 1 1 1", ""], dealer=0).play(KEEP)
    table.play("flip, keep, flip, keep, flip", 11)
    assert (table.status, table.rewards) == ("finished", [-0.5, -0.5, 1])


def test_the_winner_gets_the_faces_that_others_helped_to_build():
    table = start("1 2 3 4 2", run(12, first=5), "").play(PLACE, 4).play(KEEP).play(PLACE, 12)
    assert (table.status, table.scores) == ("finished", [0, 2, 0])


def test_short_of_the_target_the_next_seat_deals():
    table = start(run(12), "", "", target=3).play(PLACE, 12)
    assert (table.status, table.scores, table.turn, table.legal) == ("playing", [2, 0, 0], 1, {"flip"})
    assert start(run(12), "", "", target=2).play(PLACE, 12).status == "finished"
