"""The games that people play, on disk. Each is a record: ID.playing while it is on, and ID.jsonl once it is over.

No other part of the app lists or opens a .playing file, since its seed gives every card away.
"""

import re
import secrets
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from cardzoo import envs
from cardzoo.cli.web.routes import RefusalError
from cardzoo.envs.records import check_shape, handovers
from cardzoo.envs.registry import stored_game
from cardzoo.envs.util.schema import checked, parsed

FORMAT = 2  # Format 1 lacks what `Lineup` has defaults for, and the notes on seats that changed hands.
MOST_UNFINISHED, GAMES_ON_A_PAGE = 50, 30
MINE = "mine"  # The source of a review of a kept game.
HUMAN = "human"  # In a record's seats, as `cardzoo play` writes it.

_ON, _OVER = ".playing", ".jsonl"
_ID = re.compile(r"[0-9a-f]{12}")

Record = dict[str, Any]


class Lineup(msgspec.Struct):
    """What a record's notes hold under "app"."""

    format: Literal[1, 2]
    agents: list[str | None]  # By seat, the id of an opponent, and None for the person.
    versions: dict[str, str] = {}  # Of the built-in opponents, by their ids.
    yours_from: int = 0  # A person who made a move before this one did not make it in this app.


class KeptGames:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.RLock()  # A game's file is renamed at its end, and Windows cannot replace an open file.

    def new_id(self) -> str:
        if len(self._files(_ON)) >= MOST_UNFINISHED:
            raise RefusalError(429, f"{MOST_UNFINISHED} games are unfinished, which is the limit. Finish or leave one.")
        return secrets.token_hex(6)

    def count(self) -> int:
        return len(self._files(_ON)) + len(self._files(_OVER))

    def path(self, game_id: str) -> Path:
        for suffix in (_OVER, _ON) if _ID.fullmatch(game_id) else ():
            if (path := self._folder / f"{game_id}{suffix}").is_file():
                return path
        raise RefusalError(404, "There is no such game. It may have been played on a server with another --keep.")

    def load(self, game_id: str) -> Record:
        """Not yet replayed."""
        with self._lock:
            content = (path := self.path(game_id)).read_bytes()
        try:
            record = check_shape(parsed(content, Record, "record"))
            lineup = checked(record["notes"]["app"], Lineup, "line-up")
            if len(checked(record["notes"]["seats"], list[str], "seats")) != len(lineup.agents):
                raise ValueError
            lineup.agents.index(None)
        except (ValueError, LookupError, TypeError):  # The cause could quote the seed.
            raise ValueError(f"{path} is damaged, or is from a newer cardzoo. Delete it, or upgrade.") from None
        return record

    def finished(self, game_id: str) -> Record:
        if self.path(game_id).suffix == _ON:
            raise RefusalError(403, "This game is still on. It can be reviewed once it is over.")
        return self.load(game_id)

    def save(self, game_id: str, record: Record) -> None:
        is_over = "ending" in record["notes"]
        with self._lock:
            envs.write_records(self._folder / f"{game_id}{_OVER if is_over else _ON}", [record])
            if is_over:
                (self._folder / f"{game_id}{_ON}").unlink(missing_ok=True)

    def listing(self, page: int) -> dict[str, Any]:
        """All the unfinished games and one page of the others, newest first."""
        over = self._files(_OVER)
        paths = self._files(_ON) + over[page * GAMES_ON_A_PAGE :][:GAMES_ON_A_PAGE]
        games = []
        for path in paths:
            with suppress(ValueError, OSError):  # One bad file must not hide the others.
                games.append({"id": path.stem, "changed": path.stat().st_mtime} | _summary(self.load(path.stem)))
        return {"games": games, "pages": -(-len(over) // GAMES_ON_A_PAGE)}

    def _files(self, suffix: str) -> list[Path]:
        found = [path for path in self._folder.glob(f"*{suffix}") if _ID.fullmatch(path.stem)]
        return sorted(found, key=_age)


def _summary(record: Record) -> dict[str, Any]:
    notes, title = record["notes"], record["game"]
    with suppress(ValueError):  # A user's game that is not loaded.
        title = stored_game(record["game"]).title
    others = dict.fromkeys(name for name, agent in zip(notes["seats"], notes["app"]["agents"], strict=True) if agent)
    return {"title": title, "others": list(others), "moves": len(record["moves"]), "result": notes.get("result")}


def _age(path: Path) -> float:
    try:
        return -path.stat().st_mtime
    except FileNotFoundError:  # Its game has just ended.
        return 0


def as_its_player_reads_it(record: Record) -> Record:
    """With "You" for the person, in the moves that they made here."""
    notes = record["notes"]
    seats = [name if agent else "You" for name, agent in zip(notes["seats"], notes["app"]["agents"], strict=True)]
    since = notes["app"].get("yours_from", 0)
    earlier = [
        {"until": each.until, "seats": ["You" if name == HUMAN and each.until > since else name for name in each.seats]}
        for each in handovers(record)
    ]
    return record | {"notes": notes | {"seats": seats, "earlier": earlier}}
