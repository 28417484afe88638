"""The rules of Dominoes.

Each of the 28 tiles shows two numbers from 0 to 6, as dots that are called pips. A double shows the same number twice.
The two players get seven tiles each, and try to be the first to lay them all. The other tiles lie face down as the
stock.

The highest double that was dealt is laid for its owner, or else the tile with the most pips, and the other player moves
first. The tiles on the table form a chain with two ends, a and b. On your turn, lay a tile that has the number at one
of the ends. Its other number becomes the new end. If no tile fits, you draw from the stock, one tile at a time, until
one does. The last tiles of the stock are a reserve that is never drawn. Once only they are left, you pass.

A tile needs room: it may not cover another or stick out over the table's edge. A plain tile goes straight on, left or
right, and you are asked which when there is a choice. A double lies across the chain, straight ahead, and the tile
after it goes straight on too.

If you lay your last tile, you win the round and score the pips in the other hand. After two passes in a row, the hand
with fewer pips wins and scores the difference. The hands are shown for the count. Rounds are played until somebody has
reached the target, and wins the match.
"""

from typing import Any

import numpy as np

from cardzoo.envs.games.bits import as_index, only_if, set_of
from cardzoo.envs.games.dominoes.table import (
    ACROSS,
    DIRECTIONS,
    STRAIGHT,
    TABLE_FIELDS,
    WAYS,
    TableSize,
    clear_table,
    extend,
)
from cardzoo.envs.games.dominoes.tiles import DOUBLES, LOW_NUMBER, OUTRANKING, TILES, WITH_NUMBER, other_number, pips
from cardzoo.envs.games.dominoes.tracking import note_nothing_playable, note_opening, note_played
from cardzoo.envs.kit import (
    Integer,
    Setup,
    State,
    bit,
    count,
    finish,
    has,
    highest,
    inline_kernel,
    kernel,
    lowest,
    shuffle_deck,
    state_record,
)
from cardzoo.envs.kit.intrinsics.rows import SLOTS

ENDS = ("a", "b")
ACTIONS = (*(f"{tile} {end}" for end in ENDS for tile in TILES), *WAYS[:3], "draw", "pass")
AT_END_B, STEER, DRAW, PASS = 28, 56, 59, 60
HAND_SIZE, STOCK_SIZE = 7, 14
BOTH_SEATS = 0b11

OPTIONS = (
    Integer("target", 100, "The score that wins the match; 0 plays one round.", 0, 10_000),
    TableSize("table", (28, 16), "The table's size in squares, two to a tile. A table of none has no edges."),
    Integer("reserve", 2, "Tiles of the stock that are never drawn; 14 is the block game.", 0, STOCK_SIZE),
)

STATE = state_record(
    deck=28,
    hands=(np.int64, 2),  # Without the tile that is waiting for its direction.
    # All that follows is public.
    played=np.int64,  # With that tile.
    fits=(np.int64, 2),  # The tiles that could be laid at each end: they match, and have room.
    waiting=np.int64,  # The tile that is waiting for its direction, as a set.
    directions=np.int64,  # Those that it may take.
    passes=np.int8,
    drawn=np.uint8,  # The stock is deck[drawn:].
    reserve=np.int8,
    laid=np.uint8,  # How many tiles are down.
    number=(np.uint8, 2),  # The open number at each end.
    **TABLE_FIELDS,
    lacks=(np.int8, (2, SLOTS)),  # See `tracking`.
    chain=(np.int8, 28),  # The move that laid each tile, in order.
    chain_headings=(np.int8, 28),
    hand_size=np.int8,
    laid_down=(np.int32, 2),  # The hands that were shown, to be counted, when the latest round ended.
)


def setup(options: dict[str, Any], tiles: int = len(TILES), hand_size: int = HAND_SIZE) -> Setup:
    fields = {"target": options["target"], "table": options["table"] or (0, 0), "reserve": options["reserve"]}
    return Setup(deck=range(tiles), piles={"hands": hand_size}, fields={**fields, "hand_size": hand_size})


@inline_kernel
def tile_and_end(move: int) -> tuple[int, int]:
    end = int(move >= AT_END_B)
    return as_index(int(move) - AT_END_B * end, 32), end


@inline_kernel
def laying_moves(s: State, hand: int) -> int:
    return hand & s.fits[0] | (hand & s.fits[1]) << AT_END_B


@inline_kernel
def tiles_that_fit(number: int, room: int) -> int:
    return WITH_NUMBER[number] & ((~DOUBLES if room & DIRECTIONS else 0) | (DOUBLES if has(room, ACROSS) else 0))


@inline_kernel
def stock_size(s: State) -> int:
    return s.deck_size - int(s.drawn)


@inline_kernel
def drawable(s: State) -> int:
    return stock_size(s) - int(s.reserve)


@inline_kernel
def hand_of(s: State, seat: int) -> int:
    """A seat's tiles. One that is waiting for its direction is not down yet, and counts."""
    return s.hands[seat] | only_if(seat == s.player, s.waiting)


@kernel
def reset(s: State) -> None:
    """Deal a round from the shuffled deck, and open it."""
    for seat in range(2):
        s.hands[seat] = set_of(s.deck, s.hand_size * seat, s.hand_size)
    s.drawn, s.played, s.laid, s.passes = 2 * s.hand_size, 0, 0, 0
    tile = _opening_tile(s.hands[0] | s.hands[1])
    note_opening(s, tile)
    for slot in range(28):
        s.chain[slot] = s.chain_headings[slot] = 0
    s.player = has(s.hands[1], tile)
    s.number[0] = s.number[1] = LOW_NUMBER[tile]
    clear_table(s, has(DOUBLES, tile))
    _take_from_hand(s, AT_END_B + tile)
    _lay(s, ACROSS if has(DOUBLES, tile) else STRAIGHT)
    s.player = 1 - s.player


@inline_kernel
def _opening_tile(dealt: int) -> int:
    if dealt & DOUBLES:
        return highest(dealt & DOUBLES)
    tile = highest(dealt)
    while dealt & OUTRANKING[tile]:
        tile = highest(dealt & OUTRANKING[tile])
    return tile


@inline_kernel
def legal(s: State) -> tuple[int]:
    moves = laying_moves(s, s.hands[s.player])
    otherwise = bit(DRAW) if drawable(s) > 0 else bit(PASS)
    return (s.directions << STEER if s.waiting else moves if moves else otherwise,)


@inline_kernel
def apply(s: State, action: int) -> None:
    if action >= DRAW:
        _draw_or_pass(s, action)
        return
    way = action - STEER
    if action < STEER:
        _take_from_hand(s, action)
        tile, end = tile_and_end(action)
        ways = bit(ACROSS) if has(DOUBLES, tile) else s.room[end] & DIRECTIONS
        if count(ways) > 1:
            s.waiting, s.directions = bit(tile), ways
            return
        way = lowest(ways)
    _lay(s, way)
    if s.hands[s.player]:
        s.player = 1 - s.player
    else:
        _end_round(s, bit(s.player), pips(s.hands[1 - s.player]))


@inline_kernel
def _take_from_hand(s: State, move: int) -> None:
    seat = s.player
    tile, _ = tile_and_end(move)
    s.hands[seat] &= ~bit(tile)
    s.played |= bit(tile)
    s.chain[s.laid] = move
    note_played(s, seat, tile)


@inline_kernel
def _lay(s: State, way: int) -> None:
    """Put down the tile that was taken from the hand."""
    tile, end = tile_and_end(s.chain[s.laid])
    extend(s, end, way, s.laid)
    s.number[end] = other_number(tile, s.number[end])
    s.chain_headings[s.laid] = s.heading[end]
    s.laid += 1
    s.waiting = s.directions = s.passes = 0
    for each in range(2):  # The tile may be in the other end's way.
        s.fits[each] = tiles_that_fit(s.number[each], s.room[each])


@inline_kernel
def _draw_or_pass(s: State, action: int) -> None:
    seat = s.player
    note_nothing_playable(s, seat)
    if action == DRAW:
        s.hands[seat] |= bit(s.deck[s.drawn])
        s.drawn += 1
        return
    s.passes += 1
    if s.passes < 2:
        s.player = 1 - seat
        return
    excess = pips(s.hands[0]) - pips(s.hands[1])
    _end_round(s, bit(excess > 0) if excess else BOTH_SEATS, abs(excess))


@kernel
def _end_round(s: State, winners: int, points: int) -> None:
    s.laid_down[0], s.laid_down[1] = s.hands[0], s.hands[1]
    seat = lowest(winners)
    s.scores[seat] += points
    # Only one seat scores in a round, so the first to reach the target leads alone.
    if s.scores[seat] >= s.target:
        finish(s, winners)
        return
    for tile in range(s.deck_size):
        s.deck[tile] = tile
    shuffle_deck(s)
    reset(s)
