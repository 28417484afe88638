"""Where everything in a scene goes. The result is a list of blocks, of which most stay the same from move to move."""

import functools
import math
import textwrap
from collections.abc import Iterator, Sequence

from cardzoo.envs.kit.scene import Board, Group
from cardzoo.envs.rendering.fitting import fit
from cardzoo.envs.rendering.scenes import Nameplate, Scene
from cardzoo.envs.rendering.shapes import (
    CHALK,
    FELT,
    GOLD,
    INK,
    MUTED,
    NIGHT,
    PANEL,
    PAPER,
    RED,
    RIM,
    Area,
    Box,
    Label,
    Shape,
    Stamp,
    disc,
    shortened,
    text_width,
)

Block = tuple[Shape, ...]

WIDTH, HEIGHT = 1120, 720  # The same for every picture, and multiples of 16, as video encoders like.
_HEADER, _FOOTER, _MARGIN, _GAP = 42, 50, 16, 8
_FELT = Area(_MARGIN, _HEADER + _GAP, WIDTH - 2 * _MARGIN, HEIGHT - _HEADER - _FOOTER - 2 * _GAP)
_WIDE_PANEL, _NARROW_PANEL, _LOW_PANEL = 136, 166, 92  # Heights. A panel is low to make room for a board.
_SIDE_PANEL, _NAMEPLATE = 270, 200  # Widths.
_NOTE_SIZE, _NOTE_HEIGHT, _MOST_NOTE_LINES = 16, 22, 8
_LARGEST_WHOLE_BOARD, _LEAST_BOARD_SHOWN = (44, 24), (28, 12)

BACKDROP: Block = (Box(0, 0, WIDTH, HEIGHT, NIGHT), Box(_GAP, _HEADER, WIDTH - 2 * _GAP, _FELT.height + 16, FELT, 18))


def lay_out(scene: Scene) -> list[Block]:
    """All that goes on the backdrop, in the order of painting."""
    table, players = scene.table, len(scene.players)
    panels, middle = _areas(players, table.board is not None)
    places = [(seat - scene.nearest) % players for seat in range(players)]
    blocks = [_header(scene.title, scene.subtitle), _footer(scene.last_move, scene.result)]
    for player, seat, place in zip(scene.players, table.seats, places, strict=True):
        blocks += [_panel(player, tuple(seat.notes), panels[place]), _holdings(tuple(seat.groups), panels[place])]
    explanations = [*filter(None, [scene.reason, scene.scoring_title]), *map(str, scene.scoring)]
    lines = _note_lines(explanations or table.notes, middle.width)
    middle = middle._replace(height=middle.height - _NOTE_HEIGHT * len(lines))
    is_bare = not table.centre and not table.board  # The notes then take the middle.
    blocks.append(tuple(_notes(lines, middle._replace(height=middle.height // 2) if is_bare else middle)))
    if table.board:
        aside = 110 if table.centre else 0
        blocks += _board(table.board, middle._replace(x=middle.x + aside, width=middle.width - aside))
        middle = middle._replace(width=aside)
    blocks.append(_centre(tuple(table.centre), middle, tuple(2 * math.pi * place / players for place in places)))
    return blocks


@functools.cache
def _areas(players: int, has_board: bool) -> tuple[list[Area], Area]:
    """Each seat's panel, from the bottom one round to the right, and the middle of the table."""
    x, y, width, height = _FELT
    across = players - 1 if players < 4 else players - 3
    near = _LOW_PANEL if has_board else _WIDE_PANEL
    far = near if across == 1 else _NARROW_PANEL
    middle = Area(x, y + far + _GAP, width, height - near - far - 2 * _GAP)
    each = (width + _GAP) // across
    panels = [Area(x + each * column, y, each - _GAP, far) for column in reversed(range(across))]
    if players >= 4:
        left = middle._replace(width=_SIDE_PANEL)
        panels = [left._replace(x=x + width - _SIDE_PANEL), *panels, left]
        middle = middle._replace(x=x + _SIDE_PANEL + _GAP, width=width - 2 * (_SIDE_PANEL + _GAP))
    return [Area(x, y + height - near, width, near), *panels], middle


def _line(text: str, x: float, y: float, size: int, fill: str, room: float) -> Label:
    return Label(shortened(text, size, room), x, y, size, fill, room)


def _header(title: str, subtitle: str) -> Block:
    return (
        _line(title, 22, 22, 22, CHALK, 400)._replace(bold=True),
        _line(subtitle, WIDTH - 22, 23, 16, MUTED, 600)._replace(align="end"),
    )


def _footer(last_move: str, result: str) -> Block:
    room, middle = WIDTH - 44, HEIGHT - _FOOTER // 2
    if last_move and result:
        return _line(last_move, 22, middle - 11, 16, CHALK, room), _line(result, 22, middle + 10, 18, GOLD, room)
    if text_width(last_move, 19) > room:
        first, *rest = textwrap.wrap(last_move, 125)
        return _line(first, 22, middle - 11, 16, CHALK, room), _line(" ".join(rest), 22, middle + 10, 16, CHALK, room)
    return (_line(last_move or result, 22, middle, 19, GOLD if result else CHALK, room),)


@functools.lru_cache(maxsize=1024)
def _panel(player: Nameplate, notes: tuple[str, ...], panel: Area) -> Block:
    """A wide panel has its writing to the left of the cards, and any other above them."""
    x, y, wide = panel.x + 14, panel.y + 19, panel.width == _FELT.width
    room = (_NAMEPLATE if wide else panel.width) - 28
    shapes: list[Shape] = [Box(*panel, PANEL, 12, GOLD if player.status else None, 2 if player.status else 0)]
    if player.status:
        tag_x, tag_y = (x, panel.y + panel.height - 20) if wide else (x + room - 70, y)
        shapes.append(Box(tag_x, tag_y - 10, 74, 20, GOLD, 10))
        shapes.append(Label(player.status, tag_x + 37, tag_y, 14, INK, 66, "middle", bold=True))
    name_room = room if wide else room - 76
    shapes.append(_line(player.name, x, y, 18, CHALK, name_room)._replace(bold=True))
    score = f"score {player.score}"
    shapes.append(_line(score, x, y + 22, 15, GOLD, room))
    if wide:
        lines = textwrap.wrap(", ".join(notes), 26, max_lines=2, placeholder="...")
        shapes += [_line(line, x, y + 43 + 18 * index, 14, MUTED, room) for index, line in enumerate(lines)]
    else:
        indent = text_width(score, 15) + 8
        shapes.append(_line(", ".join(notes), x + indent, y + 22, 14, MUTED, room - indent))
    return tuple(shapes)


@functools.lru_cache(maxsize=4096)
def _holdings(groups: tuple[Group, ...], panel: Area) -> Block:
    x, y, width, height = panel
    if panel.width == _FELT.width:
        inside = Area(x + _NAMEPLATE, y + 6, width - _NAMEPLATE - 10, height - 8)
        # Centred on the table for as long as the cards leave room for that.
        if sum(len(group.cards) for group in groups) <= 12:
            inside = inside._replace(width=width - 2 * _NAMEPLATE)
        return tuple(fit(groups, inside, 98))
    return tuple(fit(groups, Area(x + 10, y + 54, width - 20, height - 57), 84))


@functools.lru_cache(maxsize=1024)
def _centre(groups: tuple[Group, ...], area: Area, bearings: tuple[float, ...]) -> Block:
    return tuple(fit(groups, area, 112, bearings))


def _note_lines(notes: Sequence[str], room: int) -> list[str]:
    lines: list[str] = []
    for note in notes:
        if lines and text_width(joined := f"{lines[-1]}      {note}", _NOTE_SIZE) <= room:
            lines[-1] = joined
        else:
            lines += textwrap.wrap(note, room * 10 // text_width("n" * 10, _NOTE_SIZE))
    return lines if len(lines) <= _MOST_NOTE_LINES else [*lines[: _MOST_NOTE_LINES - 1], "..."]


def _notes(lines: list[str], above: Area) -> Iterator[Shape]:
    for index, line in enumerate(lines):
        x, y = above.x + above.width // 2, above.y + above.height + _NOTE_HEIGHT * index + 13
        yield _line(line, x, y, _NOTE_SIZE, CHALK, above.width)._replace(align="middle")


def _board(board: Board, area: Area) -> list[Block]:
    left, right = _shown_span(board, 0)
    bottom, top = _shown_span(board, 1)
    # An even number of pixels to a square puts half squares on whole pixels. Markers may stick out by a square.
    square = max(2 * int(min(area.width / (right - left + 2), area.height / (top - bottom + 0.2), 48) / 2), 2)
    origin_x = area.x + round((area.width - (right + left) * square) / 2)
    origin_y = area.y + round((area.height + (top + bottom) * square) / 2)

    def at(x: float, y: float) -> tuple[int, int]:
        return origin_x + round(x * square), origin_y - round(y * square)

    (x, y), (far_x, far_y) = at(left, top), at(right, bottom)
    ground: list[Shape] = [Box(x, y, far_x - x, far_y - y, PANEL)]
    if board.size:
        reach_x, reach_y = board.size[0] / 2, board.size[1] / 2
        edges = [
            (left == -reach_x, x - 3, y - 3, 3, far_y - y + 6),
            (right == reach_x, far_x, y - 3, 3, far_y - y + 6),
            (top == reach_y, x - 3, y - 3, far_x - x + 6, 3),
            (bottom == -reach_y, x - 3, far_y, far_x - x + 6, 3),
        ]
        ground += [Box(x, y, width, height, RIM) for shown, x, y, width, height in edges if shown]
    pieces: list[Shape] = []
    for tile in board.tiles:
        (first, *corner), (second, other_x, _) = sorted(tile.halves, key=lambda half: (half[1], -half[2]))
        x, y = at(corner[0] - 0.5, corner[1] + 0.5)
        art, width, height = (
            ("tile", square, 2 * square) if corner[0] == other_x else ("lying tile", 2 * square, square)
        )
        pieces.append(Stamp(art, f"{first}-{second}", x, y, width, height))
        if tile.marked:
            pieces.append(Box(x - 1, y - 1, width + 2, height + 2, None, 4, GOLD, 3))
    for marker in board.markers:
        x, y = at(marker.x, marker.y)
        x, y = x, min(max(y, area.y + 4), area.y + area.height - 6)
        fill, ink = (RED, PAPER) if marker.blocked else (GOLD, INK)
        radius = min(max(square // 2 - 2, 6), 12)
        pieces.append(disc(x, y, radius, fill))
        pieces.append(Label(marker.letter, x, y - 1, round(1.5 * radius), ink, 2 * radius, "middle", bold=True))
    return [tuple(ground), tuple(pieces)]


def _shown_span(board: Board, axis: int) -> tuple[float, float]:
    """All of a small board along one axis. Of a large one, the part around the tiles."""
    reach = board.size[axis] / 2 if board.size else math.inf
    if 2 * reach <= _LARGEST_WHOLE_BOARD[axis]:
        return -reach, reach
    places = [half[1 + axis] for tile in board.tiles for half in tile.halves] or [0]
    least = _LEAST_BOARD_SHOWN[axis] // 2
    # In steps of two squares, so that the picture does not shift with every tile.
    low, high = 2 * math.floor(min(places) / 2 - 1), 2 * math.ceil(max(places) / 2 + 1)
    return max(min(low, -least), -reach), min(max(high, least), reach)
