"""The rules of Dominoes and its table, on stacked deals."""

import pytest

from helpers.scripted import Table, moves

DOUBLES = "0-0 1-1 2-2 3-3 4-4 5-5 6-6"
ANY_WAY = moves("straight, left, right")
# Seat 0 opens with the 6-6, and seat 1 holds no six.
STUCK = ["6-6 6-1 6-2 6-3 6-4 5-5 4-4", "0-0 1-0 1-1 2-0 2-1 2-2 3-0"]

# Whole rounds of the block game, as hands and moves. Seat 0 opens with the 6-6.
OUT_AGAINST_6_PIPS = (
    ["6-6 6-4 3-2 6-1 3-3 5-3 5-0", "0-0 3-1 4-2 2-2 1-1 5-1 1-0"],
    "pass, 6-4 b, 4-2 b, 6-1 a, 1-0 a, 3-2 b, 3-1 b, 5-0 a, 5-1 b, 5-3 a, pass, 3-3 a",
)
OUT_AGAINST_THE_DOUBLE_BLANK = (
    ["6-6 2-2 3-3 2-1 5-4 6-5 6-4", "5-1 6-3 3-0 4-2 5-0 0-0 6-1"],
    "6-3 a, 3-3 a, 6-1 b, 2-1 b, 3-0 a, 2-2 b, 4-2 b, 6-4 b, 5-0 a, 6-5 b, 5-1 b, 5-4 a",
)
BLOCKED_AT_4_TO_13 = (
    ["6-6 3-3 2-2 0-0 6-1 4-3 4-2", "4-4 6-3 4-1 3-0 2-1 6-4 4-0"],
    "6-3 a, 3-3 a, 6-4 b, 4-3 b, 3-0 b, 0-0 b, 4-0 b, 4-2 b, 2-1 b, 6-1 b, pass, pass",
)
BLOCKED_AT_19_ALL = (
    ["6-6 1-1 6-4 6-0 6-1 2-0 5-2", "5-3 1-0 2-2 2-1 6-2 5-5 4-1"],
    "6-2 b, 6-0 a, 2-1 b, 2-0 a, 1-0 b, 5-2 a, 5-3 a, pass, pass",
)


def played(game, **options):
    hands, script = game
    return Table("dominoes", hands=hands, table=None, reserve=14, **options).play(script)


def chain(script, then, opening="6-6", **options):
    """The seats take turns at the moves of `script`, and the one on turn after that holds the tile `then`."""
    tiles = [opening, *(move.split()[0] for move in script.split(",") if "-" in move), then]
    stock = None if opening == "6-6" else DOUBLES
    return Table("dominoes", hands=[" ".join(tiles[::2]), " ".join(tiles[1::2])], stock=stock, **options).play(script)


@pytest.mark.parametrize("dealer", [0, 1])
def test_the_highest_double_is_laid_and_the_other_player_moves(dealer):
    hands = ["6-5 6-4 2-2 3-1 5-3 1-0 2-0", "3-3 0-0 6-1 6-2 5-1 5-2 4-1"]
    table = Table("dominoes", hands=hands, dealer=dealer)
    assert table.hand(0) == sorted(hands[0].split())
    assert table.hand(1) == ["0-0", "4-1", "5-1", "5-2", "6-1", "6-2"]
    assert (table.turn, table.legal) == (0, moves("3-1 a, 3-1 b, 5-3 a, 5-3 b"))


def test_even_the_double_blank_opens_before_a_plain_tile():
    table = Table("dominoes", hands=["0-0", "6-5"], stock="1-1 2-2 3-3 4-4 5-5 6-6")
    assert (table.turn, "0-0" in table.hand(0), "6-5" in table.hand(1)) == (1, False, True)


def test_with_no_double_the_most_pips_open_with_the_low_number_at_a():
    table = Table("dominoes", hands=["6-2 6-1 6-0 4-1 5-2 1-0 2-0", "5-4 2-1 3-0 3-1 3-2 4-0 4-2"])
    assert "5-4" not in table.hand(1)
    assert (table.turn, table.legal) == (0, moves("4-1 a, 5-2 b"))


def test_of_equal_pips_the_higher_number_opens():
    table = Table("dominoes", hands=["5-4 6-1 3-0 4-1 5-2 1-0 2-0", "6-3 2-1 5-0 3-1 3-2 4-0 4-2"])
    assert "6-3" not in table.hand(1)
    assert (table.turn, table.legal) == (0, moves("3-0 a, 6-1 b"))


def test_ends_keep_their_letters_and_show_the_number_left_open():
    hands = ["6-6 6-1 5-2 5-5 4-3 3-3 0-0", "6-5 5-1 1-1 4-4 4-2 2-0 3-0"]
    table = Table("dominoes", hands=hands, table=None).play("6-5 a")
    assert table.legal == moves("5-2 a, 5-5 a, 6-1 b")
    assert table.play("6-1 b").legal == moves("5-1 a, 5-1 b, 1-1 b")


def test_with_nothing_to_lay_you_draw_until_you_can():
    table = Table("dominoes", hands=STUCK, stock="3-1 6-5")
    assert table.legal == {"draw"}
    assert (table.play("draw").turn, table.legal, "3-1" in table.hand(1)) == (1, {"draw"}, True)
    assert (table.play("draw").turn, table.legal) == (1, moves("6-5 a, 6-5 b"))


@pytest.mark.parametrize(("options", "draws"), [({}, 12), ({"reserve": 5}, 9), ({"reserve": 14}, 0)], ids=str)
def test_at_the_reserve_you_pass_instead_of_drawing(options, draws):
    table = Table("dominoes", hands=["6-6 6-0 6-1 6-2 6-3 6-4 6-5"], **options).play("draw", draws)
    assert (table.legal, len(table.hand(1))) == ({"pass"}, 7 + draws)
    assert table.play("pass").turn == 0
    assert not table.legal & moves("draw, pass")


def test_with_no_reserve_the_last_tile_can_be_drawn():
    table = Table("dominoes", hands=["6-6 6-0 6-1 6-2 6-3 6-4 6-5"], reserve=0).play("draw", 14)
    assert (table.legal, len(table.hand(1))) == ({"pass"}, 21)


@pytest.mark.parametrize(
    ("game", "scores", "rewards"),
    [
        (OUT_AGAINST_6_PIPS, [6, 0], [1, -1]),
        (OUT_AGAINST_THE_DOUBLE_BLANK, [0, 0], [1, -1]),
        (BLOCKED_AT_4_TO_13, [9, 0], [1, -1]),
        (BLOCKED_AT_19_ALL, [0, 0], [0, 0]),
    ],
    ids=["going out", "going out against no pips", "blocked", "blocked on equal pips"],
)
def test_the_result_of_a_single_round(game, scores, rewards):
    table = played(game, target=0)
    assert (table.status, table.scores, table.rewards) == ("finished", scores, rewards)


def test_a_match_ends_at_its_target():
    table = played(BLOCKED_AT_4_TO_13, target=9)
    assert (table.status, table.rewards) == ("finished", [1, -1])


@pytest.mark.parametrize("options", [{}, {"target": 10}], ids=str)
def test_short_of_the_target_a_new_round_is_dealt_and_opened(options):
    table = played(BLOCKED_AT_4_TO_13, **options)
    assert (table.status, table.scores, table.rewards) == ("playing", [9, 0], [0, 0])
    assert (len(table.hand(table.turn)), len(table.hand(1 - table.turn))) == (7, 6)


def test_a_choice_of_direction_is_a_second_move_before_which_the_tile_is_not_down():
    table = chain("6-5 b", then="5-4").play("5-4 b")
    assert (table.turn, table.legal, "5-4" in table.hand(0)) == (0, ANY_WAY, True)
    assert (table.play("left").turn, "5-4" in table.hand(0)) == (1, False)


def test_without_a_table_no_direction_is_asked_for():
    table = chain("6-5 b", then="5-4", table=None).play("5-4 b")
    assert (table.turn, "5-4" in table.hand(0)) == (1, False)


def test_a_double_and_the_tile_after_it_are_laid_at_once():
    table = chain("6-5 b, 5-5 b", then="5-4")
    assert table.turn == 1
    assert table.play("5-4 b").turn == 0


def test_a_tile_with_room_in_one_direction_only_is_laid_at_once():
    table = chain("6-5 b, 5-4 b, straight, 4-3 b, left, 3-2 b, straight", then="2-1", table=(9, 9))
    assert (table.play("2-1 b").turn, "2-1" in table.hand(1)) == (0, False)


# Distances are in squares from the table's centre to the far side of the last tile.
EAST_10_AND_A_HALF = "6-5 b, 5-4 b, straight, 4-3 b, straight, 3-2 b, straight, 2-1 b, straight"
EAST_12_AND_A_HALF = f"{EAST_10_AND_A_HALF}, 1-0 b, straight"
NORTH_6_AND_A_HALF = "6-5 b, 5-4 b, left, 4-3 b, straight, 3-2 b, straight"
HEADING_BACK_WEST = "6-5 b, 5-4 b, left, 4-3 b, left"
CURLED_INWARDS = "6-5 b, 5-4 b, straight, 4-3 b, left, 3-3 b, 3-2 b, 2-1 b, left, 1-0 b, left"

DIRECTIONS = {
    "short of the east edge": (EAST_10_AND_A_HALF, "1-0 b", {}, "straight, left, right"),
    "at the east edge": (EAST_12_AND_A_HALF, "2-0 b", {}, "left, right"),
    "at the west edge": (EAST_12_AND_A_HALF.replace(" b", " a"), "2-0 a", {}, "left, right"),
    "touching a wider table's edge": (EAST_12_AND_A_HALF, "2-0 b", {"table": (29, 16)}, "straight, left, right"),
    "at the north edge": (NORTH_6_AND_A_HALF, "2-1 b", {}, "left, right"),
    "touching a deeper table's edge": (NORTH_6_AND_A_HALF, "2-1 b", {"table": (28, 17)}, "straight, left, right"),
    "along the north edge": (f"{NORTH_6_AND_A_HALF}, 2-1 b, right", "1-0 b", {}, "straight, right"),
    "not onto the opening double": (HEADING_BACK_WEST, "3-2 b", {}, "straight, right"),
    "not onto it from the south": (HEADING_BACK_WEST.replace("left", "right"), "3-2 b", {}, "straight, left"),
    "not onto the other arm": (f"{HEADING_BACK_WEST}, 3-2 b, straight, 6-1 a", "1-0 a", {}, "straight, left"),
    "touching an earlier tile": (CURLED_INWARDS, "2-0 b", {}, "straight, right"),
}


@pytest.mark.parametrize(("script", "move", "options", "legal"), DIRECTIONS.values(), ids=DIRECTIONS)
def test_directions_with_room(script, move, options, legal):
    assert chain(script, move.split()[0], **options).play(move).legal == moves(legal)


@pytest.mark.parametrize(
    ("script", "move"), [("6-4 b, straight", "4-3 b"), ("5-4 a, straight", "4-3 a")], ids=["east", "west"]
)
@pytest.mark.parametrize(("width", "legal"), [(10, "straight, left, right"), (9, "left, right")])
def test_a_plain_opening_tile_is_centred_along_the_width(script, move, width, legal):
    assert chain(script, "4-3", opening="6-5", table=(width, 9)).play(move).legal == moves(legal)


@pytest.mark.parametrize("turn", ["left", "right"])
@pytest.mark.parametrize(("depth", "legal"), [(9, "straight, left, right"), (8, "left, right")])
def test_a_plain_opening_tile_is_centred_in_depth(turn, depth, legal):
    assert chain(f"6-4 b, {turn}", "4-3", opening="6-5", table=(28, depth)).play("4-3 b").legal == moves(legal)


BESIDE_THE_EAST_EDGE = (
    "6-5 b, 5-5 b, 5-4 b, 4-3 b, straight, 3-2 b, straight, 2-1 b, straight, 1-0 b, straight, 2-0 b, left"
)
BESIDE_THE_NORTH_EDGE = "6-5 b, 5-4 b, left, 4-3 b, straight, 3-3 b, 3-2 b, 2-1 b, right"

ROOM = {
    "a double sticks out to the east edge": (BESIDE_THE_EAST_EDGE, "2-2 b", {}, True),
    "a double would stick out past the east edge": (BESIDE_THE_EAST_EDGE, "2-2 b", {"table": (27, 16)}, False),
    "a double sticks out to the north edge": (BESIDE_THE_NORTH_EDGE, "1-1 b", {}, True),
    "a double would stick out past the north edge": (BESIDE_THE_NORTH_EDGE, "1-1 b", {"table": (28, 15)}, False),
    "a double is one square long": ("6-5 b, 5-4 b, straight", "4-4 b", {"table": (11, 9)}, True),
    "a double cannot turn": ("6-5 b, 5-4 b, straight", "4-4 b", {"table": (10, 9)}, False),
    "the tile after a double cannot turn": ("6-5 b, 5-4 b, straight, 4-4 b", "4-3 b", {"table": (14, 9)}, False),
    "the tile after a double goes straight": ("6-5 b, 5-4 b, straight, 4-4 b", "4-3 b", {"table": (15, 9)}, True),
    "an end walled in by tiles": (f"{CURLED_INWARDS}, 2-0 b, straight", "4-2 b", {}, False),
    "one arm shuts off the other": (f"{HEADING_BACK_WEST}, 3-2 b, straight, 2-1 b, left", "6-0 a", {}, False),
    "one arm passes the other": (f"{HEADING_BACK_WEST}, 3-2 b, straight, 2-1 b, right", "6-0 a", {}, True),
}


@pytest.mark.parametrize(("script", "move", "options", "playable"), ROOM.values(), ids=ROOM)
def test_a_matching_tile_is_playable_only_with_room(script, move, options, playable):
    assert (move in chain(script, move.split()[0], **options).legal) == playable


def test_a_matching_tile_without_room_does_not_spare_you_the_draw():
    hands = ["6-6 5-4", "6-5 4-4 0-0 1-0 1-1 2-0 2-1"]
    assert Table("dominoes", hands=hands, table=(10, 9)).play("6-5 b, 5-4 b, straight").legal == {"draw"}
