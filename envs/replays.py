"""A recorded game, ready to be watched or saved as an animation or a page."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from cardzoo.envs.core.engine import Engine, engine_of
from cardzoo.envs.kit.state import FORFEITED
from cardzoo.envs.records import replay
from cardzoo.envs.rendering.pages import Replays, page
from cardzoo.envs.rendering.positions import Forfeit, Position, moves_made, positions
from cardzoo.envs.rendering.scenes import scenes_of
from cardzoo.envs.util.files import replacing
from cardzoo.envs.util.text import printable

MOST_MOVES_SAVED = 5000
MOST_MOVES_SHOWN = 20_000  # Of a game in a report or in the app.
_LONGEST_NAME, _LONGEST_ERROR = 32, 500


def seat_names(entrants: Sequence[str]) -> list[str]:
    """What to call each seat: its player's name, cut short, with the seat's number where two would be alike."""
    half = _LONGEST_NAME // 2 - 2
    names = [printable(name) for name in entrants]
    names = [name if len(name) <= _LONGEST_NAME else f"{name[:half]}...{name[-half:]}" for name in names]
    return [name if name and names.count(name) == 1 else f"{name} #{seat}".strip() for seat, name in enumerate(names)]


def entrants_of(record: Mapping[str, Any]) -> list[str]:
    """Who sat in each seat, where the record's notes say so."""
    notes = record.get("notes")
    seats = notes.get("seats") if isinstance(notes, Mapping) else None
    return seats if isinstance(seats, list) and all(isinstance(name, str) for name in seats) else []


def forfeit_of(engine: Engine, notes: Any) -> Forfeit:
    """Its cause, and its winners as the standings count them: an entrant that forfeits wins in none of its seats."""
    if engine.field("status")[0] != FORFEITED or not isinstance(notes, Mapping):
        return Forfeit()
    culprit, players = engine.field("player")[0], engine.variant.players
    parts = {"Cause: {}.": "cause", "Tried: {}.": "tried", "{}": "error"}
    reason = " ".join(part.format(str(notes[key])[:_LONGEST_ERROR]) for part, key in parts.items() if notes.get(key))
    entrants, shares = entrants_of({"notes": notes}), notes.get("shares")
    if isinstance(shares, list) and len(shares) == players:
        return Forfeit(reason, [seat for seat, share in enumerate(shares) if share and seat != culprit])
    if len(entrants) != players:
        return Forfeit(reason)
    # Between two entrants the other takes it all. Outside a tournament, the game says who wins.
    winners = -1 if "a" in notes else engine.field("winners")[0]
    return Forfeit(
        reason, [seat for seat in range(players) if winners >> seat & 1 and entrants[seat] != entrants[culprit]]
    )


class Replay:
    def __init__(self, record: Mapping[str, Any]) -> None:
        self.engine = engine_of(replay(record))
        self.length = moves_made(self.engine)
        entrants, players = entrants_of(record), list(self.engine.variant.player_names)
        is_named = len(entrants) == len(players)
        self.names = seat_names(entrants) if is_named else players
        who = f": {' v '.join(seat_names(list(dict.fromkeys(entrants))))}" if is_named else ""
        self.title = f"{self.engine.variant.game.title}{who}, deal {record['deal_number']}"
        self._notes = record.get("notes")

    def positions(self, first: int = 0, last: int | None = None) -> Iterator[Position]:
        return positions(self.engine, first, last, forfeit_of(self.engine, self._notes))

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

                write_gif(file, scenes_of(self.positions(first, last), seat, self.names), seconds)
            else:
                replays = Replays()
                replays.add(self.title, self.positions(first, last), self.names, seat)
                file.write(page(self.title, replays.to_html()))
