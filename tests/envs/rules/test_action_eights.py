"""The rules of Action Eights, on stacked deals."""

import pytest

from cardzoo import envs
from helpers.scripted import Table, moves


def start(*hands, stock="5H", **options):
    """Seat 0 is to move."""
    size = {"players": len(hands), "hand_size": len(hands[0].split()), "dealer": len(hands) - 1}
    return Table("action_eights", hands=hands, stock=stock, **size, **options)


def test_a_queen_skips_the_next_player():
    assert start("QH 3C", "4H 4C", "6H 6C").play("QH").turn == 2
    assert start("QH 3C", "4H 4C").play("QH").turn == 0


def test_an_ace_reverses_and_every_kind_of_turn_follows_the_direction():
    table = start("AH 3C 9C", "AS 4C 9S", "8D 6C 9D", "QH 7C 10C")
    assert [table.play(move).turn for move in ("AH", "QH", "draw")] == [3, 1, 1]
    table = start("AH 3C 9C", "AS 4C 9S", "8D 6C 9D", "3H 7C 10C")
    assert [table.play(move).turn for move in ("AH", "3H", "8D", "suit S", "AS")] == [3, 2, 2, 1, 2]


def test_between_two_players_an_ace_changes_nothing():
    table = start("AH 3C", "4H 4C").play("AH")
    assert (table.turn, table.env.view(0)["backwards"]) == (1, False)


@pytest.mark.parametrize("voluntary_draw", [True, False])
def test_a_two_is_answered_by_a_two_or_by_drawing_the_debt(voluntary_draw):
    table = start("2H 3C 4C", "2S 8C 9H", "6S 8D 2D", stock="5H KC KD KH KS", voluntary_draw=voluntary_draw).play("2H")
    assert (table.turn, table.legal) == (1, moves("2S, draw"))
    assert (table.play("2S").legal, table.env.view(0)["debt"]) == (moves("2D, draw"), 4)
    assert table.play("draw").hand(2) == ["2D", "6S", "8D", "KC", "KD", "KH", "KS"]
    assert table.env.history(2)[-1].shown == ("KC", "KD", "KH", "KS") and not table.env.history(0)[-1].shown
    view = table.env.view(0)
    assert (table.turn, view["debt"], view["lacks"][2], view["drew_on"][2]) == (0, 0, {}, [])


def test_after_the_debt_the_next_player_matches_the_two_as_usual():
    table = start("2H 3C 4C", "6S 7S 9S", "7H 8D 2D", voluntary_draw=False).play("2H, draw")
    assert (table.turn, table.legal) == (2, moves("7H, 8D, 2D"))


@pytest.mark.parametrize("starter", ["QH", "AH", "2H"])
def test_the_starter_has_no_effect(starter):
    table = start("3H 3C", "4H 4C", "6H 6C", stock=starter)
    assert (table.turn, table.legal, table.play("3H").turn) == (0, moves("3H, draw"), 1)


def test_a_winning_two_makes_nobody_draw():
    table = start("2H", "4C", "6C").play("2H")
    assert (table.status, table.scores, table.env.view(0)["debt"]) == ("finished", [0, -4, -6], 0)


@pytest.mark.parametrize(("left", "reshuffle", "drawn"), [(1, False, 1), (0, False, 0), (1, True, 2), (0, True, 1)])
def test_a_debt_takes_as_many_cards_as_can_be_drawn_and_is_no_pass(left, reshuffle, drawn):
    table = start("2H 3C", "4C 6C", reshuffle=reshuffle).play("draw", 47 - left).play("2H")
    assert table.legal == {"draw"}
    assert (len(table.play("draw").hand(1)), table.turn, table.env.view(0)["passes"]) == (2 + drawn, 0, 0)


def test_the_features_list_the_seats_in_the_order_of_play():
    table = start("AH 3C 9C", "AS 4C 9S", "8D 6C 9D", "3H 7C 10C").play("draw, draw, AH")
    seats = table.env.turn().features().position[0, envs.GAMES["action_eights"].features.position["seats"]]
    assert (table.turn, (seats[::5] * 8).tolist()) == (3, [3, 3, 4, 0, 0])
