"""The features of Dominoes. A move is described by the two ends that it leaves, whatever their numbers are."""

import numpy as np

from cardzoo.envs.games.dominoes.knowledge import may_hold, prospect, unseen_by
from cardzoo.envs.games.dominoes.rules import (
    DRAW,
    STEER,
    apply,
    drawable,
    stock_size,
    tile_and_end,
    tiles_that_fit,
)
from cardzoo.envs.games.dominoes.table import ACROSS, DIRECTIONS, HORIZON, room_after
from cardzoo.envs.games.dominoes.tiles import DOUBLES, PIPS, WITH_NUMBER, other_number, pips
from cardzoo.envs.games.dominoes.tracking import ruled_out
from cardzoo.envs.kit import (
    FeatureLayout,
    Floats,
    Layout,
    State,
    Words,
    bit,
    count,
    has,
    kernel,
    lowest,
    put,
    put_steps,
    without_lowest,
    write_bits,
)
from cardzoo.envs.kit.features import MATCH_SIZE, put_match
from cardzoo.envs.kit.intrinsics.primitives import spare_state

END_SIZE = 32
# In how many ways k of n tiles can be put in a row, at [n, k].
_ARRANGEMENTS = np.array([np.cumprod([1.0, *np.maximum(n - np.arange(28), 0)]) for n in range(29)])

POSITION = Layout()
HAND = POSITION.add("hand", 28, "The viewer's tiles.")
NUMBERS = POSITION.add("numbers", 21, "By number: the viewer's tiles, the unseen ones, the chance of a void opposite.")
SIZES = POSITION.add("sizes", 16, "How many tiles the viewer and the other seat hold.")
STOCK = POSITION.add("stock", 4, "Whether there are 1 to 4 tiles to draw.")
AMOUNTS = POSITION.add("amounts", 9, "Tiles and pips in the hands and the stock, and the kind of decision.")
MATCH = POSITION.add("match", MATCH_SIZE, "What each seat needs to win the match.")

MOVE = Layout()
ENDS = MOVE.add("ends", 2 * END_SIZE, "The end played at, then the other: who can follow, the room, and the room next.")
TILE = MOVE.add("tile", 4, "Its pips; whether it is a double, is the last, and leaves both ends alike.")
KEPT = MOVE.add("kept", 8, "The tiles that stay in hand: how many fit, their numbers, doubles, loners and pips.")
BLOCK = MOVE.add("block", 11, "The chance that the other seat is stuck, what it would draw, and how a block would end.")
REPLIES = MOVE.add("replies", 5, "The chance that it has a reply that the viewer cannot follow, and what that costs.")
WAYS = MOVE.add("ways", 4, "Over the tile's directions: the least chance to block, the most follow-ups, and the room.")

HIDDEN = Layout()
OTHER_HAND = HIDDEN.add("hand", 28, "The other seat's tiles.")
OTHER_AMOUNTS = HIDDEN.add("amounts", 12, "Its pips and doubles, how many of its tiles fit, and its voids.")

FEATURES = FeatureLayout(POSITION, MOVE, HIDDEN)


@kernel
def _lacks(s: State, seat: int, wanted: int) -> float:
    """The chance that the seat's opponent has none of the tiles, if every hand that play allows is as likely."""
    unseen, held, fitting, hands = unseen_by(s, seat), count(s.hands[1 - seat]), 1.0, 1.0
    pool = unseen & ~ruled_out(s, 1 - seat, 0)
    if held and pool == may_hold(s, seat):  # Mostly the same is known of all its tiles.
        return _ARRANGEMENTS[count(pool & ~wanted), held] / _ARRANGEMENTS[count(pool), held]
    for age in range(held):
        pool = unseen & ~ruled_out(s, 1 - seat, age)
        fitting, hands = fitting * max(count(pool & ~wanted) - age, 0), hands * max(count(pool) - age, 1)
    return fitting / hands


@kernel
def _expected_pips(s: State, seat: int) -> float:
    unseen, total = unseen_by(s, seat), 0.0
    for age in range(count(s.hands[1 - seat])):
        pool = unseen & ~ruled_out(s, 1 - seat, age)
        total += pips(pool) / max(count(pool), 1)
    return total


@kernel
def write_features(s: State, actions: Words, position: Floats, moves: Floats) -> None:
    seat = s.player
    hand, unseen, held = s.hands[seat], unseen_by(s, seat), count(s.hands[1 - seat])
    write_bits(position, HAND, hand, 28)
    for number in range(7):
        tiles = WITH_NUMBER[number]
        put(
            position, NUMBERS + 3 * number, (count(hand & tiles) / 3, count(unseen & tiles) / 4, _lacks(s, seat, tiles))
        )
    put_steps(position, SIZES, count(hand) - (s.waiting == 0), 8)
    put_steps(position, SIZES + 8, held - 1, 8)
    put_steps(position, STOCK, drawable(s), 4)
    put(position, AMOUNTS, (count(hand) / 8, held / 8, drawable(s) / 8, s.laid / 14, 1.0 * (s.waiting != 0)))
    put(position, AMOUNTS + 5, (pips(hand) / 40, _expected_pips(s, seat) / 40, pips(unseen) / 80, 1.0 * (s.passes > 0)))
    put_match(position, MATCH, s, 40)
    for row in range(len(moves)):
        if actions[row] < DRAW:  # A draw or a pass is forced, and stays all zeros.
            _describe_move(s, actions[row], position, moves[row])


@kernel
def _describe_move(s: State, action: int, position: Floats, out: Floats) -> None:
    seat = s.player
    tile, end = tile_and_end(s.chain[s.laid] if s.waiting else action)
    hand = s.hands[seat] & ~bit(tile)
    put(out, TILE, (PIPS[tile] / 8, 1.0 * has(DOUBLES, tile), 1.0 * (hand == 0)))
    if not hand:  # The round would end, and show hidden tiles.
        return
    after = spare_state(s)
    apply(after, action)
    if after.waiting:
        apply(after, STEER + _tightest_direction(after, out))
    out[TILE + 3] = after.number[0] == after.number[1]
    _describe_end(after, seat, end, position, out[ENDS:])
    _describe_end(after, seat, 1 - end, position, out[ENDS + END_SIZE :])
    _describe_hand(hand, after.fits[0] | after.fits[1], out)
    _describe_block(after, seat, out)
    _describe_replies(after, seat, out)


@kernel
def _tightest_direction(s: State, out: Floats) -> int:
    """A tile that is still to be steered is described by the direction that leaves the other seat fewest tiles."""
    hand, pool = s.hands[s.player], may_hold(s, s.player)
    best, least, loosest, follow_ups, narrowest, widest = 0, 1 << 30, 0, 0, 4, 0
    for direction in range(3):
        if has(s.directions, direction):
            here, there, fits = prospect(s, direction)
            key = (count(pool & fits) << 8) - (count(hand & fits) << 4) + count(here) + count(there)
            if key < least:
                best, least = direction, key
            if count(pool & fits) >= count(pool & loosest):
                loosest = fits
            follow_ups = max(follow_ups, count(hand & fits))
            narrowest, widest = min(narrowest, count(here)), max(widest, count(here))
    put(out, WAYS, (_lacks(s, s.player, loosest), min(follow_ups, 3) / 2, 1 - narrowest / 4, widest / 4))
    return best


@kernel
def _describe_end(s: State, seat: int, end: int, position: Floats, out: Floats) -> None:
    number, room = int(s.number[end]), int(s.room[end])
    own, unseen = s.hands[seat] & WITH_NUMBER[number], unseen_by(s, seat) & WITH_NUMBER[number]
    put_steps(out, 0, count(own & s.fits[end]), 3)
    put_steps(out, 3, count(may_hold(s, seat) & s.fits[end]), 4)
    put(out, 7, (count(own) / 3, count(unseen) / 4, number / 6, _lacks(s, seat, s.fits[end])))
    put(out, 11, (own & DOUBLES != 0, unseen & DOUBLES != 0, s.on_double[end] != 0, room == 0))
    out[15] = position[NUMBERS + 3 * number + 2]
    ahead, left, right, across = s.free[end, 0], s.free[end, 1], s.free[end, 2], s.free[end, 3]
    put(out, 16, (1 - ahead / HORIZON, 1 - max(left, right) / HORIZON, 1 - min(left, right) / HORIZON))
    put(out, 19, (1 - across / HORIZON, 1.0 * has(room, ACROSS)))
    put_steps(out, 21, 3 - count(room & DIRECTIONS), 3)
    narrowest, widest, tightest, no_double = 3, 0, 3, False
    for direction in range(3):
        if has(room, direction):
            here, there = room_after(s, end, direction)
            ways = count(here & DIRECTIONS)
            narrowest, widest = min(narrowest, ways), max(widest, ways)
            tightest, no_double = min(tightest, count(there & DIRECTIONS)), no_double | (not has(here, ACROSS))
    put_steps(out, 24, 3 - narrowest, 3)
    put(out, 27, (widest < 2, widest < 1, tightest < 2, tightest < 1, no_double))


@kernel
def _describe_hand(hand: int, fits: int, out: Floats) -> None:
    numbers, linked, longest = 0, 0, 0
    for number in range(7):
        tiles = hand & WITH_NUMBER[number]
        numbers, longest = numbers + (tiles != 0), max(longest, count(tiles))
        linked |= tiles if count(tiles) > 1 else 0
    put_steps(out, KEPT, count(hand & fits), 3)
    put(
        out, KEPT + 3, (numbers / 3, count(hand & DOUBLES) / 2, count(hand & ~linked) / 2, longest / 3, pips(hand) / 40)
    )


@kernel
def _describe_block(s: State, seat: int, out: Floats) -> None:
    fits, unseen = s.fits[0] | s.fits[1], unseen_by(s, seat)
    stuck, outs, follows = _lacks(s, seat, fits), count(unseen & fits), s.hands[seat] & fits != 0
    draws, misses = 0.0, 1.0  # If stuck: the tiles drawn in vain, and the chance that the stock runs out.
    for drawn in range(drawable(s)):
        misses *= max(stock_size(s) - drawn - outs, 0) / (stock_size(s) - drawn)
        draws += misses
    theirs = _expected_pips(s, seat) + draws * pips(unseen) / max(count(unseen), 1)
    lead, passes = (theirs - pips(s.hands[seat])) / 40, stuck * misses
    put(out, BLOCK, (stuck, np.sqrt(stuck), stuck * draws / 3, passes, passes * follows, passes * (not follows) * lead))
    put(out, BLOCK + 6, (stuck * follows, outs / 6, 1.0 * (outs == 0), 1.0 * (outs == 1), 1.0 * (outs == 2)))


@kernel
def _describe_replies(s: State, seat: int, out: Floats) -> None:
    hand, unseen, pool = s.hands[seat], unseen_by(s, seat), may_hold(s, seat)
    blocking, crushing = 0, 0  # Replies that leave the viewer no move, and those that leave hardly a tile to draw.
    for end in range(2):
        for way in range(4):
            if not has(int(s.room[end]), way):
                continue
            here, there = (1, int(s.room[1 - end])) if way == ACROSS else room_after(s, end, way)
            tiles = pool & s.fits[end] & (DOUBLES if way == ACROSS else ~DOUBLES)
            while tiles:
                tile = lowest(tiles)
                fits = tiles_that_fit(other_number(tile, s.number[end]), here) | tiles_that_fit(
                    s.number[1 - end], there
                )
                if not hand & fits:
                    blocking |= bit(tile)
                    crushing |= bit(tile) if count(unseen & fits & ~bit(tile)) < 3 else 0
                tiles = without_lowest(tiles)
    blocked, crushed = 1 - _lacks(s, seat, blocking), 1 - _lacks(s, seat, crushing)
    put(out, REPLIES, (blocked, crushed, blocked * drawable(s) / 8, crushed * drawable(s) / 8, count(blocking) / 4))


@kernel
def write_hidden_features(s: State, out: Floats) -> None:
    hand = s.hands[1 - s.player]
    write_bits(out, OTHER_HAND, hand, 28)
    put(out, OTHER_AMOUNTS, (pips(hand) / 40, count(hand & DOUBLES) / 2))
    put_steps(out, OTHER_AMOUNTS + 2, count(hand & (s.fits[0] | s.fits[1])), 3)
    for number in range(7):
        out[OTHER_AMOUNTS + 5 + number] = hand & WITH_NUMBER[number] == 0
