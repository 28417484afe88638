"""A scene as plain text. Cards have the names by which they are typed."""

import textwrap
from collections.abc import Sequence
from itertools import groupby

from cardzoo.envs.kit.scene import Board, Group
from cardzoo.envs.rendering.scenes import Scene
from cardzoo.envs.util.text import printable

_WIDTH = 80
_BACK = "##"
_MOST_BACKS = 8  # More than this are not told apart at a glance, and the label has their number.
_BOARD_MARGIN = 4  # In half squares: the length of a tile.


def as_text(scene: Scene, *, with_last_move: bool = True) -> str:
    names = [player.name for player in scene.players]
    table = scene.table
    lines = [f"{scene.title}: {scene.subtitle}"]
    for player, seat in zip(scene.players, table.seats, strict=True):
        details = [f"score {player.score}", *seat.notes, *filter(None, [player.status])]
        lines.append(f"{'>' if player.status == 'to move' else ' '} {player.name}: {', '.join(details)}")
        lines += pack_lines([_group(group, names) for group in seat.groups], "      ")
    if table.board:
        lines += [f"  {line}".rstrip() for line in _board(table.board)]
    lines += pack_lines([_group(group, names) for group in table.centre], "  ")
    lines += pack_lines(table.notes, "  ")
    lines += filter(None, [scene.last_move * with_last_move])
    lines += filter(None, [scene.result, *scene.reason.splitlines(), scene.scoring_title])
    lines += pack_lines([str(change) for change in scene.scoring], "  ")
    return "\n".join(map(printable, lines))


def pack_lines(parts: Sequence[str], indent: str) -> list[str]:
    """As many parts to a line as fit."""
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1]) + 3 + len(part) <= _WIDTH:
            lines[-1] += f"   {part}"
        else:
            more = f"{indent}    "
            lines += textwrap.wrap(part, _WIDTH, initial_indent=indent, subsequent_indent=more, break_on_hyphens=False)
    return lines


def _group(group: Group, names: Sequence[str]) -> str:
    if group.form == "trick":
        played = [f"{names[seat]} {card}" for seat, card in zip(group.seats, group.cards, strict=True)]
        if group.marked is not None:
            played[group.marked] += " (best)"
        return f"{group.label}: {', '.join(played) or '-'}"
    words = []
    for card, run in groupby(group.cards[-1:] if group.form == "stack" else group.cards):
        copies = len(list(run))
        words += [f"{_BACK}x{copies}"] if card is None and copies > _MOST_BACKS else [card or _BACK] * copies
    return f"{group.label}: {' '.join(words) or '-'}"


def _board(board: Board) -> list[str]:
    """A character to each half square, for the part around the tiles. Edges of the table show once they are near."""
    cells = {}
    for tile in board.tiles:
        (_, x, y), (_, other_x, other_y) = tile.halves
        cells[round(x + other_x), round(y + other_y)] = "-" if y == other_y else "|"
        cells |= {(round(2 * x), round(2 * y)): str(number) for number, x, y in tile.halves}
    xs, ys = zip(*(cells or [(0, 0)]), strict=True)
    if board.size:
        width, height = board.size
        columns, rows = _span(xs, width), _span(ys, height)
        cells |= {(x, y): "#" for x in columns for y in rows if abs(x) == width or abs(y) == height}
    for marker in board.markers:
        cells.setdefault((round(2 * marker.x), round(2 * marker.y)), "X" if marker.blocked else marker.letter)
    xs, ys = zip(*(cells or [(0, 0)]), strict=True)
    columns, rows = range(min(xs), max(xs) + 1), range(max(ys), min(ys) - 1, -1)
    return ["", *("".join(cells.get((x, y), " ") for x in columns) for y in rows), ""]


def _span(places: Sequence[int], edge: int) -> range:
    low, high = min(places), max(places)
    reach = _BOARD_MARGIN + 1
    return range(-edge if low - reach <= -edge else low - 2, (edge if high + reach >= edge else high + 2) + 1)
