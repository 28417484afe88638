"""A recorded game, ready to be watched or saved as an animation or a page."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.records import entrants_of, handovers, replay
from cardzoo.envs.rendering.pages import Replays, page
from cardzoo.envs.rendering.positions import Position, moves_made, positions
from cardzoo.envs.rendering.results import Forfeit
from cardzoo.envs.rendering.scenes import Scene, scenes_at
from cardzoo.envs.rendering.wording import seat_names, short_names
from cardzoo.envs.util.files import replacing

MOST_MOVES_SAVED = 5000
MOST_MOVES_SHOWN = 20_000  # Of a game in a report or in the app.


class Replay:
    def __init__(self, record: Mapping[str, Any]) -> None:
        self.engine = engine_of(replay(record))
        self._entrants = self._seated(entrants_of(record))
        self.names = seat_names(self._entrants)  # At the end.
        self._earlier = [(each.until, seat_names(self._seated(each.seats))) for each in handovers(record)]
        is_named = self._entrants == entrants_of(record)
        who = f": {' v '.join(short_names(list(dict.fromkeys(self._entrants))))}" if is_named else ""
        self.heading = f"{self.engine.game.title}{who}"
        self.title = f"{self.heading}, deal {record['deal_number']}"
        self.notes: Mapping[str, Any] = record["notes"] if isinstance(record.get("notes"), Mapping) else {}

    @property
    def length(self) -> int:
        return moves_made(self.engine)

    def names_at(self, move: int) -> list[str]:
        """Who held the seats when a move, counted from 0, was made."""
        return next((names for until, names in self._earlier if move < until), self.names)

    def positions(self, first: int = 0, last: int | None = None) -> Iterator[Position]:
        return positions(self.engine, first, last, Forfeit.from_notes(self.notes, self._entrants))

    def scenes_at(self, position: Position, seat: int | None) -> list[Scene]:
        """Where the seats change hands, the old names have made the move and the new ones are to move."""
        scenes = scenes_at(position, seat, names := self.names_at(position.number))
        if position.number and (before := self.names_at(position.number - 1)) != names:
            *hand_end, told = scenes_at(position, seat, before)
            return [*hand_end, scenes[-1]._replace(last_move=f"{told.last_move} The seats change hands here.".strip())]
        return scenes

    def scenes(self, seat: int | None, first: int = 0, last: int | None = None) -> Iterator[Scene]:
        """A scene for each position, and one more for each hand's end. With None for `seat`, all hands are open."""
        for position in self.positions(first, last):
            yield from self.scenes_at(position, seat)

    def add_to(self, replays: Replays, title: str, seat: int | None, first: int, last: int | None = None) -> None:
        replays.add(title, self.positions(first, last), self.scenes_at, len(self.names), seat)

    def save(self, path: Path, seat: int | None, first: int, last: int, seconds: float) -> None:
        """A .gif through one seat's eyes, with `seconds` to a move, or an .html page that opens with those eyes."""
        kind = path.suffix.lower()
        if kind not in (".gif", ".html", ".htm"):
            raise ValueError(f"Cannot tell what to write to {path}. End the name in .gif or .html.")
        if last - first > MOST_MOVES_SAVED:
            raise ValueError(
                f"A file holds up to {MOST_MOVES_SAVED:,} moves, not {last - first:,}. Pick some with --from and --to."
            )
        with replacing(path) as file:
            if kind == ".gif":
                from cardzoo.envs.rendering.animation import write_gif  # Only this needs Pillow.

                write_gif(file, self.scenes(seat, first, last), seconds)
            else:
                self.add_to(replays := Replays(), self.title, seat, first, last)
                file.write(page(self.title, replays.to_html()))

    def _seated(self, entrants: list[str]) -> list[str]:
        """Notes may hold anything, so they name the seats only if they have a name for each."""
        players = self.engine.variant.player_names
        return entrants if len(entrants) == len(players) else list(players)
