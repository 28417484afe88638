"""What a seat knows in Dominoes: as plain data, as the tiles that a move shows, and as a limit on sampled worlds."""

from typing import Any

from cardzoo.envs.games.dominoes.outlook import unseen_by
from cardzoo.envs.games.dominoes.rules import AT_END_B, DRAW, ENDS, STOCK_SIZE, hand_of, tile_and_end
from cardzoo.envs.games.dominoes.table import HEADINGS, WAYS
from cardzoo.envs.games.dominoes.tiles import ALL_TILES, NUMBERS, TILES
from cardzoo.envs.kit import (
    Floats,
    Layout,
    State,
    Words,
    bit,
    count,
    deal_hidden,
    kernel,
    lowest,
    names_in,
    scratch,
    without_lowest,
    write_bits,
)
from cardzoo.envs.kit.intrinsics.rows import above
from cardzoo.envs.kit.state import FINISHED

HIDDEN = Layout()
BOTH_HANDS = HIDDEN.add("hands", 2 * 28, "Each seat's tiles.")
STOCK_ORDER = HIDDEN.add("stock", 28, "For each tile in the stock, 1 - its depth / 14.")
CHAIN = HIDDEN.add(
    "chain",
    28 * 4,
    "For each laid tile, how far it reaches east, north, west and south of the centre: 0.5 + squares / 128.",
)

_HALF_STEPS = ((0.5, 0.0), (0.0, 0.5), (-0.5, 0.0), (0.0, -0.5))  # In squares, by heading.


@kernel
def reveal(s: State, out: Floats) -> None:
    for seat in range(2):
        write_bits(out, BOTH_HANDS + 28 * seat, hand_of(s, seat), 28)
    for depth in range(28 - s.drawn):
        out[STOCK_ORDER + s.deck[s.drawn + depth]] = 1 - depth / STOCK_SIZE
    for slot in range(s.laid):
        tile, _ = tile_and_end(s.chain[slot])
        for heading in range(4):
            out[CHAIN + 4 * tile + heading] = 0.5 + s.reach[heading, slot] / 256


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    """A drawn tile, to its owner. When a round ends, the other hand; then any new hand, and its opening tile."""
    if action == DRAW and seat == before.player:
        return _append(cards, 0, after.hands[seat] & ~before.hands[seat])
    if after.status == FINISHED:
        return _append(cards, 0, after.hands[1 - seat])
    if after.shuffles == before.shuffles:
        return 0
    size = _append(cards, 0, after.laid_down[1 - seat] & ALL_TILES)
    size = _append(cards, size, after.hands[seat])
    return _append(cards, size, after.played)


@kernel
def _append(cards: Words, size: int, tiles: int) -> int:
    while tiles:
        cards[size] = lowest(tiles)
        size += 1
        tiles = without_lowest(tiles)
    return size


def view(s: State, seat: int) -> dict[str, Any]:
    hands, moves, lacks = s.hands.tolist(), s.chain.tolist(), s.lacks[1 - seat].tolist()
    unseen = ALL_TILES & ~s.played & ~hands[seat]
    laid_down, steering = s.laid_down.tolist(), None
    if s.waiting:
        end, tile = divmod(moves[s.laid], AT_END_B)
        steering = {"tile": TILES[tile], "end": ENDS[end]}
        hands[s.player] |= 1 << tile
    return {
        "hand": names_in(hands[seat], TILES),
        "hand_sizes": [hand.bit_count() for hand in hands],
        "stock": 28 - s.drawn,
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
        possible[place] = unseen & ~above(s.lacks[other], place) if place < held else unseen
    deal_hidden(possible, count(unseen), seed, tiles)
    for place in range(held):
        hand |= bit(tiles[place])
    s.hands[other] = hand
    for depth in range(28):  # The tiles already dealt are wiped: they would tell who holds what.
        s.deck[depth] = tiles[held + depth - s.drawn] if depth >= s.drawn else 0
