"""What a seat knows in Dominoes: its beliefs about the other hand, the same as plain data, and the worlds that fit."""

import math
from typing import Any

import numpy as np

from cardzoo.envs.games.bits import append_cards, first, set_of
from cardzoo.envs.games.dominoes.rules import AT_END_B, DRAW, ENDS, stock_size, tile_and_end, tiles_that_fit
from cardzoo.envs.games.dominoes.table import HEADINGS, WAYS, room_after
from cardzoo.envs.games.dominoes.tiles import NUMBERS, TILES, WITH_NUMBER, other_number
from cardzoo.envs.games.dominoes.tracking import ruled_out
from cardzoo.envs.kit import State, Words, bit, count, deal_hidden, inline_kernel, kernel, names_in, scratch
from cardzoo.envs.kit.state import FINISHED

_HALF_STEPS = ((0.5, 0.0), (0.0, 0.5), (-0.5, 0.0), (0.0, -0.5))  # In squares, by heading.
_CHOOSE = np.array([[math.comb(tiles, held) for tiles in range(29)] for held in range(22)], np.float32)


@inline_kernel
def unseen_by(s: State, seat: int) -> int:
    return first(s.deck_size) & ~s.played & ~s.hands[seat]


@inline_kernel
def may_hold(s: State, seat: int) -> int:
    """The tiles that the seat's opponent may hold: its newest tile can be whatever an older one can."""
    return unseen_by(s, seat) & ~ruled_out(s, 1 - seat, count(s.hands[1 - seat]) - 1)


@inline_kernel
def chance_of_none(wanted: int, pool: int, held: int) -> float:
    """The chance that `held` tiles, picked evenly from the pool, include none of those wanted."""
    return _CHOOSE[held, count(pool & ~wanted)] / _CHOOSE[held, count(pool)]


@inline_kernel
def fits_after(s: State, move: int) -> int:
    """The tiles that could follow a move, if it leaves room at its end and takes none from the other."""
    tile, end = tile_and_end(move)
    return (WITH_NUMBER[other_number(tile, s.number[end])] | s.fits[1 - end]) & ~bit(tile)


@inline_kernel
def prospect(s: State, direction: int) -> tuple[int, int, int]:
    """What the waiting tile would leave: the room at its end and at the other, and the tiles that could follow."""
    tile, end = tile_and_end(s.chain[s.laid])
    here, there = room_after(s, end, direction)
    fits = tiles_that_fit(other_number(tile, s.number[end]), here) | tiles_that_fit(s.number[1 - end], there)
    return here, there, fits


@kernel
def shown_at_deal(s: State, seat: int, cards: Words) -> int:
    """The seat's hand, and the opening tile. Whoever opened is a tile short."""
    return append_cards(cards, append_cards(cards, 0, s.hands[seat]), s.played)


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    """A drawn tile, to its owner. When a round ends, the other hand; then any new hand, and its opening tile."""
    if action == DRAW and seat == before.player:
        return append_cards(cards, 0, after.hands[seat] & ~before.hands[seat])
    if after.status == FINISHED:
        return append_cards(cards, 0, after.hands[1 - seat])
    if after.shuffles == before.shuffles:
        return 0
    size = append_cards(cards, 0, int(after.laid_down[1 - seat]))
    return size + shown_at_deal(after, seat, cards[size:])


def view(s: State, seat: int) -> dict[str, Any]:
    hands, moves, lacks = s.hands.tolist(), s.chain.tolist(), s.lacks[1 - seat].tolist()
    unseen, laid_down, steering = first(s.deck_size) & ~s.played & ~hands[seat], s.laid_down.tolist(), None
    if s.waiting:
        end, tile = divmod(moves[s.laid], AT_END_B)
        steering = {"tile": TILES[tile], "end": ENDS[end]}
        hands[s.player] |= 1 << tile
    return {
        "hand": names_in(hands[seat], TILES),
        "hand_sizes": [hand.bit_count() for hand in hands],
        "stock": stock_size(s),
        "passes": s.passes,
        "chain": _view_chain(s, moves[: s.laid]),
        "ends": _view_ends(s),
        "steering": steering,
        "lacks": {name: lacks[tile] for tile, name in enumerate(TILES) if lacks[tile] and unseen >> tile & 1},
        "laid_down": [names_in(hand, TILES) for hand in laid_down] if any(laid_down) else None,
    }


def _view_chain(s: State, moves: list[int]) -> list[dict[str, Any]]:
    chain: list[dict[str, Any]] = []
    open_numbers = [NUMBERS[moves[0] - AT_END_B][1]] * 2
    for move, heading, east, north, west, south in zip(
        moves, s.chain_headings.tolist(), *s.reach.tolist(), strict=False
    ):
        end, tile = divmod(move, AT_END_B)
        high, low = NUMBERS[tile]
        near = open_numbers[end]
        far = open_numbers[end] = high + low - near
        x, y = (east - west) / 4, (north - south) / 4
        dx, dy = _HALF_STEPS[heading - (high == low)]
        halves = [[near, x - dx, y - dy], [far, x + dx, y + dy]]
        chain.append({"tile": TILES[tile], "end": ENDS[end] if chain else None, "halves": halves})
    return chain


def _view_ends(s: State) -> dict[str, dict[str, Any]]:
    columns = (field.tolist() for field in (s.number, s.end_x, s.end_y, s.heading, s.on_double, s.room, s.free))
    return {
        name: {
            "number": number,
            "x": x / 2,
            "y": y / 2,
            "heading": HEADINGS[heading],
            "on_double": bool(on_double),
            "room": names_in(room, WAYS),
            "free": [distance / 2 for distance in free],
            "blocked": not room,
        }
        for name, number, x, y, heading, on_double, room, free in zip(ENDS, *columns, strict=True)
    }


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    other = 1 - seat
    hand = s.hands[other] if s.status == FINISHED else 0  # At the end it lies open.
    unseen, held = unseen_by(s, seat) & ~hand, count(s.hands[other] & ~hand)
    possible, tiles = scratch(28), scratch(28)  # By place: the other hand, oldest tile first, and then the stock.
    for place in range(count(unseen)):
        possible[place] = unseen & ~ruled_out(s, other, place) if place < held else unseen
    deal_hidden(possible, count(unseen), seed, tiles)
    s.hands[other] = hand | set_of(tiles, 0, held)
    for depth in range(28):  # The tiles already dealt are wiped: they would tell who holds what.
        s.deck[depth] = tiles[held + depth - s.drawn] if depth >= s.drawn else 0
