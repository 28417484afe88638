"""What the generic suite cannot know about Dominoes: what a seat is told, and the facts in sampled worlds."""

import itertools
import math
from collections import Counter

import numba
import numpy as np
import pytest

from cardzoo import agents, envs
from cardzoo.envs.games.dominoes import GAME
from cardzoo.envs.kit.intrinsics import rows
from support import is_over, legal_names, play_randomly

TILES = GAME.cards
WAYS = ("straight", "left", "right", "double")
HEADINGS = {"east": 1, "north": 1j, "west": -1, "south": -1j}  # Places are complex numbers, in squares.
HANDS = [["6-6", "6-1", "5-1", "4-1", "3-1", "2-1", "1-0"], ["6-5", "6-4", "5-5", "4-4", "3-0", "2-0", "0-0"]]
NO_SIX = [HANDS[0], ["5-4", "5-3", "5-5", "4-4", "3-0", "2-0", "0-0"]]


def start(hands, *moves, stock=(), **options):
    env = envs.make("dominoes", **options)
    env.reset(seed=1, options={"deal": {"hands": hands, "stock": list(stock)}})
    for move in moves:
        env.step(move)
    return env


def segments(env, seat):
    observation = env.observe(f"player_{seat}")["observation"]
    return {name: observation[part] for name, part in GAME.observation.items()}


def named(values, names):
    return {names[index]: float(values[index]) for index in np.flatnonzero(values)}


def numbers(tile):
    return int(tile[0]), int(tile[2])


def fitting(view):
    """The tiles that could be laid, held or not."""
    return {
        tile
        for end in view["ends"].values()
        for tile in TILES
        if end["number"] in numbers(tile)
        and ("double" in end["room"] if tile[0] == tile[2] else set(end["room"]) - {"double"})
    }


@pytest.mark.parametrize(("given", "stored"), [(None, None), ((9, 7), [9, 7]), ([2, np.int64(1000)], [2, 1000])])
def test_table_sizes(given, stored):
    assert start(HANDS, table=given).view(0)["options"]["table"] == stored


@pytest.mark.parametrize("table", [(1, 8), (8, 1001), (8,), (8, 8, 8), (8.0, 8), (True, 8), "88", 8, False, {8, 9}])
def test_a_bad_table_names_the_range(table):
    with pytest.raises(ValueError, match=r"table must be None or \(width, height\).* 2 to 1000"):
        envs.make("dominoes", table=table)


def test_observation_after_the_opening():
    seen = segments(start(HANDS), 1)
    assert set(named(seen["hand"], TILES)) == set(HANDS[1])
    assert named(seen["played"], TILES) == {"6-6": 1}
    assert named(seen["possible"], TILES) == dict.fromkeys(set(TILES) - {"6-6", *HANDS[1]}, 1)
    assert set(named(seen["playable"], GAME.actions)) == {"6-5 a", "6-5 b", "6-4 a", "6-4 b"}
    # Of the 20 unseen tiles, four bear a six and five a five. The other hand has six tiles.
    assert named(seen["blocks"], GAME.actions)["6-5 a"] == pytest.approx(math.comb(11, 6) / math.comb(20, 6))
    assert seen["voids"][6] == pytest.approx(math.comb(16, 6) / math.comb(20, 6))
    assert named(seen["follow_ups"], GAME.actions)["6-5 b"] == pytest.approx(2 / 14)
    assert np.flatnonzero(seen["ends"]).tolist() == [6, 13]
    assert seen["on_double"].tolist() == [1, 1]
    assert seen["headings"].tolist() == [0, 0, 1, 0, 1, 0, 0, 0]
    assert seen["hand_sizes"].tolist() == [1] * 7 + [0] + [1] * 6 + [0] * 2
    assert seen["counts"] == pytest.approx([7 / 21, 6 / 21, 12 / 14, 0])
    assert seen["pips"] == pytest.approx([44 / 128, (168 - 44 - 12) / 20 * 6 / 128])
    assert seen["turn"].tolist() == [1, 0]
    assert seen["options"] == pytest.approx([28 / 112, 16 / 112, 2 / 14, 0])


def test_a_tile_waiting_for_its_direction_is_public_and_not_yet_down():
    env = start(HANDS, "6-5 b", "5-1 b")
    view, seen = env.view(1), segments(env, 1)
    assert view["steering"] == {"tile": "5-1", "end": "b"}
    assert view["hand_sizes"] == [6, 6]
    assert [tile["tile"] for tile in view["chain"]] == ["6-6", "6-5"]
    assert seen["steering"].tolist() == [0, 1]
    assert np.flatnonzero(seen["next_number"]).tolist() == [1]
    assert seen["places"] == pytest.approx([0.5, 0.5, 16 / 28, 0.5])
    assert all("5-1" in env.sample_world(1, seed=seed).view(0)["hand"] for seed in range(20))
    env.step("left")
    assert env.view(1)["chain"] == [
        {"tile": "6-6", "end": None, "halves": [[6, 0, 0.5], [6, 0, -0.5]]},
        {"tile": "6-5", "end": "b", "halves": [[6, 1, 0], [5, 2, 0]]},
        {"tile": "5-1", "end": "b", "halves": [[5, 2, 1], [1, 2, 2]]},
    ]


def test_draws_rule_tiles_out_of_the_older_part_of_a_hand():
    env = start(NO_SIX, "draw", "draw", stock=["4-3", "6-5"])
    sixes = [f"6-{low}" for low in (0, 2, 3, 4, 5)]
    assert env.view(0)["lacks"] == dict.fromkeys(sixes, 8)
    assert named(segments(env, 0)["possible"], TILES)["6-2"] == pytest.approx(1 / 9)
    env.step("6-5 a")
    assert "6-2" not in named(segments(env, 0)["possible"], TILES)
    assert segments(env, 0)["voids"][6] == 1
    assert [move.shown for move in env.history(1)] == [("4-3",), ("6-5",), ()]
    assert [move.shown for move in env.history(0)] == [(), (), ()]


def test_a_new_round_shows_the_old_hands_the_new_one_and_the_opening_tile():
    env = start(NO_SIX, "pass", "pass", table=(2, 2), reserve=14)
    assert env.view(0)["scores"] == [14, 0]
    assert segments(env, 1)["scores"] == pytest.approx([0, 14 / 100, 100 / 200, 86 / 200])
    for seat in range(2):
        view = env.view(seat)
        assert view["laid_down"] == [sorted(NO_SIX[0][1:]), sorted(NO_SIX[1])]
        assert env.history(seat)[-1].shown == (*view["laid_down"][1 - seat], *view["hand"], view["chain"][0]["tile"])


def free_by_probing(view, end):
    """Push a probe out from the end, half a square at a time."""
    squares = [complex(x, y) for tile in view["chain"] for _, x, y in tile["halves"]]
    width, height = view["options"]["table"]
    middle, heading = complex(end["x"], end["y"]), HEADINGS[end["heading"]]

    def is_empty(spot):
        on_table = abs(spot.real) < width / 2 and abs(spot.imag) < height / 2
        return on_table and all(max(abs((spot - at).real), abs((spot - at).imag)) > 0.5 for at in squares)

    def distance(turn, offsets):
        for step in range(12):
            if not all(is_empty(middle + heading * turn * (0.75 + step / 2 + 1j * side)) for side in offsets):
                return step / 2
        return 6

    free = [distance(turn, (-0.25, 0.25)) for turn in (1, 1j, -1j)] + [distance(1, (-0.75, -0.25, 0.25, 0.75))]
    return [free[0], 0, 0, 0] if end["on_double"] else free


@pytest.mark.parametrize("table", [(28, 16), (11, 7), (6, 9)])
def test_free_distances_match_the_chain(table):
    env = envs.make("dominoes", table=table, target=0)
    for seed in range(8):
        env.reset(seed=seed)
        for _ in play_randomly(env, seed):
            view, seen = env.view(0), segments(env, 0)
            for index, end in enumerate(view["ends"].values()):
                free = free_by_probing(view, end)
                room = [distance >= needed for distance, needed in zip(free, (2, 2, 2, 1), strict=True)]
                assert (end["free"], end["room"]) == (free, list(itertools.compress(WAYS, room)))
                assert end["blocked"] == (not any(room))
                assert seen["room"].reshape(2, 4)[index].tolist() == room
                assert seen["free"].reshape(2, 4)[index] * 6 == pytest.approx(free)


@pytest.mark.parametrize("table", [(28, 16), (11, 7)])
def test_prospects_foretell_what_each_direction_leaves(table):
    env, crowded = envs.make("dominoes", table=table, target=0), 0
    for seed in range(40):
        env.reset(seed=seed)
        for _ in play_randomly(env, seed):
            before = env.view(0)
            if not before["steering"]:
                continue
            here, there = "ab" if before["steering"]["end"] == "a" else "ba"
            for direction, told in zip(WAYS, segments(env, 0)["prospects"].reshape(3, -1), strict=False):
                if direction not in legal_names(env):
                    assert not told.any()
                    continue
                later = env.clone()
                later.step(direction)
                after = later.view(0)
                room = [way in after["ends"][end]["room"] for end in (here, there) for way in WAYS]
                assert told[:9].tolist() == [1, *room]
                assert told[10] * 14 == pytest.approx(len(fitting(after) & set(after["hand"])))
                crowded += after["ends"][there]["room"] != before["ends"][there]["room"]
    assert crowded > 10


def opening_rank(tile):
    high, low = numbers(tile)
    return high == low, high + low, high


class Follower:
    """Tells which hands seat 1 could have, from public play alone."""

    def __init__(self, view):
        opening = view["chain"][0]["tile"]
        self.dealable = {tile for tile in TILES if opening_rank(tile) <= opening_rank(opening)}
        self.events = [("lay", opening)] if view["to_move"] == 0 else []

    def note(self, view, move):
        if move in ("draw", "pass"):
            self.events.append((move, fitting(view)))
        elif move not in WAYS:
            self.events.append(("lay", move[:3]))

    def allows(self, hand):
        """Whether the tiles could have come in some order that fits every move."""
        # A tile must have arrived after the last miss that it would have answered, and before it was laid.
        arrivals, laid_by, misses = 7, {}, []
        for kind, what in self.events:
            if kind == "lay":
                laid_by[what] = arrivals, list(misses)
            else:
                misses.append((arrivals, what))
                arrivals += kind == "draw"
        windows = []
        for tile in {*hand, *laid_by}:
            latest, known = laid_by.get(tile, (arrivals, misses))
            earliest = max([0 if tile in self.dealable else 7] + [held for held, fits in known if tile in fits])
            windows.append((latest, earliest))
        free = set(range(arrivals))
        for latest, earliest in sorted(windows):
            free.discard(min((place for place in free if earliest <= place < latest), default=None))
        return len(windows) == arrivals and not free


def follow(env, seed):
    """Play a round at random, and yield what seat 0 can tell before each move."""
    env.reset(seed=seed)
    rng, follower = np.random.default_rng(seed), Follower(env.view(0))
    while not is_over(env):
        yield follower
        move = str(rng.choice(legal_names(env)))
        if env.agent_selection == "player_1":
            follower.note(env.view(0), move)
        env.step(move)


@pytest.mark.parametrize("options", [{}, {"table": (9, 6), "reserve": 0}, {"table": None}, {"reserve": 14}])
def test_sampled_hands_fit_the_whole_history(options):
    env = envs.make("dominoes", target=0, **options)
    for seed in range(15):
        for follower in follow(env, seed):
            assert follower.allows(env.view(1)["hand"])
            for sample in range(3):
                assert follower.allows(env.sample_world(0, seed=sample).view(1)["hand"])


def test_every_hand_that_fits_the_history_is_sampled():
    env, narrowed = envs.make("dominoes", target=0, table=(12, 8)), 0
    for seed in range(12):
        for follower in follow(env, seed):
            view = env.view(0)
            unseen = set(TILES) - {*view["hand"], *(tile["tile"] for tile in view["chain"])}
            if view["steering"] or math.comb(len(unseen), view["hand_sizes"][1]) > 30:
                continue
            hands = list(itertools.combinations(unseen, view["hand_sizes"][1]))
            fit = {frozenset(hand) for hand in hands if follower.allows(hand)}
            samples = (env.sample_world(0, seed=sample) for sample in range(15 * len(fit)))
            assert {frozenset(world.view(1)["hand"]) for world in samples} == fit
            narrowed += len(fit) < len(hands)
    assert narrowed > 10


def test_the_opening_tile_leaves_what_outranks_it_in_the_stock():
    hands = [["6-3", "1-0", "2-0", "3-0", "4-0", "5-0", "6-0"], ["2-1", "3-1", "4-1", "5-1", "6-1", "3-2", "5-4"]]
    env = start(hands)
    counts = Counter(tile for seed in range(600) for tile in env.sample_world(0, seed=seed).view(1)["hand"])
    assert set(counts) == {*hands[1], "4-2", "5-2", "6-2", "4-3", "5-3"}
    assert all(abs(times - 350) < 50 for times in counts.values())


def test_the_hands_that_were_shown_at_the_end_stay_in_sampled_worlds():
    env = start(NO_SIX, "pass", "pass", table=(2, 2), reserve=14, target=0)
    assert env.history(0)[-1].shown == tuple(sorted(NO_SIX[1]))
    assert all(env.sample_world(0, seed=seed).view(1)["hand"] == sorted(NO_SIX[1]) for seed in range(20))


def test_the_heuristic_sheds_a_double_first():
    env = start(HANDS, "6-5 a", "6-1 b")
    assert agents.make("heuristic").act(env.turn()) in ("5-5 a", GAME.actions.index("5-5 a"))


def test_row_operations_compile_to_their_definitions():
    def use(row, out, slots, value):
        found = rows.above(row, value), rows.greatest(row, slots)
        rows.fill(row, slots, 3)
        rows.count_down(row, slots >> 1)
        rows.write_rest(out, row, slots, 7)
        return found

    compiled, rng = numba.njit(use), np.random.default_rng(0)
    for slots in [0, rows.EVERY_SLOT, *rng.integers(1 << 32, size=50).tolist()]:
        plain = rng.integers(-120, 120, 32, np.int8), np.ones(33, np.float32)
        fast, value = (plain[0].copy(), plain[1].copy()), int(rng.integers(-128, 128))
        assert compiled(*fast, slots, value) == use(*plain, slots, value)
        assert [array.tolist() for array in fast] == [array.tolist() for array in plain]
