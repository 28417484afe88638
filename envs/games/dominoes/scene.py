"""Dominoes in pictures and in words."""

from collections.abc import Sequence
from typing import Any

from cardzoo.envs.core.history import Move
from cardzoo.envs.kit.scene import (
    Award,
    Board,
    Control,
    Group,
    Hands,
    Marker,
    Seat,
    Spot,
    Table,
    Tile,
    View,
    hand,
    row,
    stack,
)

_STEPS = {"east": (1, 0), "north": (0, 1), "west": (-1, 0), "south": (0, -1)}
_ARROWS = {(1, 0): "→", (0, 1): "↑", (-1, 0): "←", (0, -1): "↓"}


def cover_cards() -> Group:
    return row("", ["6-6", "6-4", "4-1"], "tile")


def scene(view: View, hands: Hands) -> Table:
    steering = view["steering"]
    is_counted = 0 in view["hand_sizes"] or view["passes"] == 2
    if is_counted:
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
    notes = [] if is_counted else [_describe_end(letter, end, view) for letter, end in view["ends"].items()]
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
    if view["steering"] and view["steering"]["end"] == letter:
        return f"{view['steering']['tile']} goes on end {letter}, heading {end['heading']}: which way?"
    return f"End {letter} takes a {end['number']}."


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


def explain_scores(move: Move, before: View, after: View) -> list[Award]:
    pips = [sum(int(number) for tile in tiles for number in tile.split("-")) for tiles in after["laid_down"]]
    if move.action != "pass":
        left = " ".join(after["laid_down"][1 - move.seat])
        return [Award(move.seat, pips[1 - move.seat], f"for going out, the pips left in the other hand ({left})")]
    rule = f"for the lighter hand once both had passed, {min(pips)} pips against {max(pips)}"
    return [Award(pips.index(min(pips)), max(pips) - min(pips), rule)]


def explain_ending(view: View) -> str:
    if 0 in view["hand_sizes"]:
        return "Whoever lays their last tile first wins."
    return "Everybody passed, so the side with fewer pips left wins."


def move_control(action: str, view: View, names: Sequence[str]) -> Control:
    if action == "draw":
        return Control("Draw a tile", (Spot(None, "stock"),))
    if action == "pass":
        return Control("Pass")
    if view["steering"]:
        end = view["ends"][view["steering"]["end"]]
        dx, dy = _STEPS[end["heading"]]
        dx, dy = {"straight": (dx, dy), "left": (-dy, dx), "right": (dy, -dx)}[action]
        arrow, words = _ARROWS[dx, dy], "Straight on" if action == "straight" else f"Turn {action}"
        return Control(f"{arrow} {words}", (Marker(arrow, end["x"] + 1.5 * dx, end["y"] + 1.5 * dy),))
    tile, letter = action.split()
    board = scene(view, [None, None]).board
    markers = [marker for marker in (board.markers if board else ()) if marker.letter == letter]
    return Control(f"Lay {tile} at end {letter}", (Spot(view["seat"], "hand", tile), *markers))


def why_not(spot: Spot, view: View, legal: Sequence[str]) -> str | None:
    if view["steering"]:
        return f"Choose which way {view['steering']['tile']} goes."
    if spot.card is None:
        return "Nothing more may be drawn, so you pass." if "pass" in legal else "You draw only when no tile fits."
    numbers = [str(end["number"]) for end in view["ends"].values()]
    if set(numbers) & set(spot.card.split("-")):
        return f"{spot.card} matches an end, but there is no room for it there."
    return f"{spot.card} matches neither end. They take a {' or a '.join(dict.fromkeys(numbers))}."
