"""Scenes as compact JSON for the browser, where player/scenes.js unpacks them. Each distinct part is stored once."""

from typing import Any

from cardzoo.envs.kit.scene import Board, Group, Seat, Table, Tile
from cardzoo.envs.rendering.art import art_named, drawing
from cardzoo.envs.rendering.scenes import Scene


class ScenePack:
    """A part is a plain value, or a list: the name of its class (None for a tuple), then its parts' numbers."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[type, Any], int] = {}
        self._parts: list[Any] = []
        self._fields: dict[str, tuple[str, ...]] = {}
        self._sprites: dict[tuple[str, str | None], int] = {}

    def add(self, scene: Scene) -> int:
        """The scene's number. Pages word their own subtitle."""
        return self.add_part(scene._replace(subtitle="", table=_hashable(scene.table)))

    def to_json(self) -> dict[str, Any]:
        sprites = [
            [*key, art_named(key[0]).width, art_named(key[0]).height, part] for key, part in self._sprites.items()
        ]
        return {"parts": self._parts, "fields": self._fields, "sprites": sprites}

    def add_part(self, value: Any) -> int:
        key = type(value), value
        if key not in self._numbers:
            part = self._composite(value) if isinstance(value, tuple) else value
            self._numbers[key] = len(self._parts)
            self._parts.append(part)
        return self._numbers[key]

    def _composite(self, value: Any) -> list[Any]:
        if isinstance(value, Group):
            for card in value.cards:
                self._add_sprite(value.art, card)
        elif isinstance(value, Tile):
            self._add_sprite("tile", "-".join(str(number) for number, _, _ in value.halves))
        kind = type(value).__name__ if hasattr(value, "_fields") else None
        if kind:
            self._fields[kind] = value._fields
        return [kind, *map(self.add_part, value)]

    def _add_sprite(self, art: str, card: str | None) -> None:
        if (art, card) not in self._sprites:
            self._sprites[art, card] = self.add_part(drawing(art, card))


def _hashable(table: Table) -> Table:
    """A game may build its table out of lists."""
    seats = tuple(Seat(tuple(seat.groups), tuple(seat.notes)) for seat in table.seats)
    if board := table.board:
        tiles = tuple(tile._replace(halves=tuple((n, x, y) for n, x, y in tile.halves)) for tile in board.tiles)
        board = Board(board.size and (board.size[0], board.size[1]), tiles, tuple(board.markers))
    return Table(seats, tuple(table.centre), tuple(table.notes), board)
