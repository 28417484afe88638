"""Dominoes in pictures and in words."""

from collections.abc import Sequence
from typing import Any

from cardzoo.envs.core.history import Move
from cardzoo.envs.kit.scene import Board, Hands, Marker, Seat, Table, Tile, View, hand, stack

_STEPS = {"east": (1, 0), "north": (0, 1), "west": (-1, 0), "south": (0, -1)}


def scene(view: View, hands: Hands) -> Table:
    steering = view["steering"]
    if view["laid_down"] and max(view["scores"]) >= view["options"].get(
        "target", 0
    ):  # The last round has been counted.
        hands = view["laid_down"]
    seats = [
        Seat([hand(tiles, size, "tile", known=[steering["tile"]] if steering and seat == view["to_move"] else [])])
        for seat, (tiles, size) in enumerate(zip(hands, view["hand_sizes"], strict=True))
    ]
    tiles = [Tile(link["halves"], marked=link is view["chain"][-1]) for link in view["chain"]]
    size = view["options"].get("table")
    markers: list[Marker] = []
    for letter, end in view["ends"].items():
        markers.append(Marker(letter, *_free_place_by(end, tiles, markers, size), blocked=end["blocked"]))
    notes = [_describe_end(letter, end, view) for letter, end in view["ends"].items()]
    return Table(seats, [stack("stock", view["stock"], "tile")], notes, Board(size and tuple(size), tiles, markers))


def _free_place_by(
    end: dict[str, Any], tiles: list[Tile], markers: list[Marker], size: list[int] | None
) -> tuple[float, float]:
    """The square ahead of an end or else the nearest that is free, on the table if possible."""
    taken = [(x, y) for tile in tiles for _, x, y in tile.halves] + [(marker.x, marker.y) for marker in markers]
    dx, dy = _STEPS[end["heading"]]
    offsets = [(1, 0), (0, 1), (0, -1), (0, 1.5), (0, -1.5), (1, 1), (1, -1), (-1, 1), (-1, -1)]
    places = [(end["x"] + ahead * dx - left * dy, end["y"] + ahead * dy + left * dx) for ahead, left in offsets]
    if size:
        places.sort(key=lambda place: any(2 * abs(along) + 1 > side for along, side in zip(place, size, strict=True)))
    free = (place for place in places if all(max(abs(place[0] - x), abs(place[1] - y)) >= 1 for x, y in taken))
    return next(free, (end["x"] + dx / 2, end["y"] + dy / 2))


def _describe_end(letter: str, end: dict[str, Any], view: View) -> str:
    if end["blocked"]:
        return f"End {letter} ({end['number']}) is blocked."
    if view["options"].get("table") is None:
        return f"End {letter} takes a {end['number']}."
    if view["steering"] and view["steering"]["end"] == letter:
        return f"{view['steering']['tile']} goes on end {letter}, heading {end['heading']}: which way?"
    return f"End {letter}: {end['number']}, heading {end['heading']} (room: {', '.join(end['room'])})."


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    who = names[move.seat]
    if move.action == "draw":
        return f"{who} drew {move.shown[0] if move.shown else 'a tile'}."
    if move.action == "pass":
        words, round_ended = f"{who} passed.", before["passes"] == 1
    else:
        tile, end = before["steering"].values() if before["steering"] else move.action.split()
        if after["steering"]:
            return f"{who} chose {tile} for end {end}."
        words = f"{who} laid {tile} at end {end}{f', going {move.action}' if before['steering'] else ''}."
        round_ended = before["hand_sizes"][move.seat] == 1
    if not round_ended:
        return words
    gains = [now - then for now, then in zip(after["scores"], before["scores"], strict=True)]
    scorer = names[gains.index(max(gains))]
    words += f" The round is over: {f'{scorer} scored {max(gains)}' if any(gains) else 'no points'}."
    if after["winners"]:
        return words
    left = " against ".join(" ".join(tiles) for tiles in after["laid_down"] if tiles)
    return f"{words} Left: {left}. The next opens with {after['chain'][0]['tile']}."
