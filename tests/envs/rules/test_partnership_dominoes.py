"""The rules of Partnership Dominoes, on stacked deals."""

import pytest

from helpers.scripted import Table, moves

GAME = "partnership_dominoes"
HANDS = [
    "6-6 6-5 6-4 6-3 6-2 6-1 6-0",
    "5-5 5-4 5-3 4-4 3-3 2-2 1-1",
    "5-2 5-1 5-0 4-0 3-0 2-0 0-0",
    "4-3 4-2 4-1 3-2 3-1 2-1 1-0",
]


@pytest.mark.parametrize("opener", range(4))
def test_the_double_six_is_laid_for_its_owner_whoever_deals(opener):
    table = Table(GAME, hands=HANDS[-opener:] + HANDS[:-opener], dealer=2)
    assert (table.turn, len(table.hand(opener)), table.env.view(0)["ends"]) == ((opener + 1) % 4, 6, {"a": 6, "b": 6})


def test_you_pass_with_no_matching_tile_and_only_then():
    table = Table(GAME, hands=HANDS)
    assert table.legal == {"pass"}
    assert table.play("pass", 3).legal == {f"6-{low} {end}" for low in range(6) for end in "ab"}
    assert table.play("6-4 b").legal == moves("5-4 b, 4-4 b")
    assert table.env.view(2)["voids"] == [[], [6], [6], [6]]


def test_going_out_scores_both_opponents_pips_for_both_partners():
    table = Table(GAME, hands=HANDS, target=0).play("pass", 3)
    table.play("6-0 a, pass, 0-0 a, 1-0 a, 6-1 a, pass, pass, pass, 6-2 a, 2-2 a, 2-0 a, pass, 6-3 b, 3-3 b, 3-0 b")
    assert table.play("pass, pass, pass").turn == 2
    table.play("4-0 a, 4-3 a, pass, 5-3 a, 5-0 b, pass, 6-5 a, 5-4 b, pass, 4-1 b, 6-4 a")
    assert (table.hand(1), table.hand(3)) == (["1-1", "4-4", "5-5"], ["2-1", "3-1", "3-2", "4-2"])
    assert (table.status, table.scores, table.rewards) == ("finished", [38, 0, 38, 0], [1, -1, 1, -1])


BLOCKED = "6-5 a, 5-4 a, 6-4 a, 6-3 a, 3-2 a, 6-2 a, 6-1 a, 1-0 a, 6-0 a"


@pytest.mark.parametrize(
    ("left", "scores", "rewards"),
    [
        (["5-5 5-3 5-2 5-1", "0-0 1-1 2-0 2-1", "4-4 4-3 4-2 4-1 5-0", "2-2 3-0 3-1 3-3 4-0"], [0, 62, 0, 62], -1),
        (["0-0 1-1 2-0 2-1", "5-5 5-3 5-2 5-1", "2-2 3-0 3-1 3-3 4-0", "4-4 4-3 4-2 4-1 5-0"], [62, 0, 62, 0], 1),
        (["5-5 5-3 0-0 1-1", "5-2 5-1 2-0 2-1", "4-4 4-3 2-2 3-0 3-1", "4-2 4-1 5-0 3-3 4-0"], [0, 46, 0, 46], -1),
        (["5-5 5-3 0-0 1-1", "5-2 5-1 2-0 2-1", "4-4 4-1 2-2 3-0 4-0", "4-2 4-3 5-0 3-3 3-1"], [46, 0, 46, 0], 1),
        (["5-5 5-3 0-0 1-1", "5-2 5-1 2-0 2-1", "4-4 4-2 2-2 3-0 4-0", "4-1 4-3 5-0 3-3 3-1"], [0, 0, 0, 0], 0),
    ],
)
def test_after_four_passes_the_lighter_team_scores_the_others_pips(left, scores, rewards):
    laid = ["6-6 6-3 1-0", "6-5 3-2 6-0", "5-4 6-2", "6-4 6-1"]
    table = Table(GAME, hands=[f"{a} {b}" for a, b in zip(laid, left, strict=True)], target=0).play(BLOCKED)
    assert table.play("pass", 3).status == "playing"
    assert (table.play("pass").status, table.scores, table.rewards) == ("finished", scores, [rewards, -rewards] * 2)


def test_rounds_are_played_to_the_target_and_the_hands_are_shown_between():
    table = Table(GAME, hands=HANDS)
    while not any(table.scores):
        table.play(min(table.legal))
    view = table.env.view(0)
    assert (table.status, sorted(view["hand_sizes"]), view["voids"]) == ("playing", [6, 7, 7, 7], [[]] * 4)
    others = [tile for hand in view["laid_down"][1:] for tile in hand]
    shown = table.env.history(0)[-1].shown
    assert shown[: len(others)] == tuple(others) and {*shown[len(others) :]} == {*view["hand"], "6-6"}
    while table.status == "playing":
        assert max(table.scores) < 100
        table.play(min(table.legal))
    assert max(table.scores) >= 100 and table.rewards[table.scores.index(max(table.scores))] == 1


def test_there_is_no_stock():
    with pytest.raises(ValueError, match="deal key 'stock'"):
        Table(GAME, stock="6-6")
