"""The games that people play, on disk. Each is a record: ID.playing while it is on, and ID.jsonl once it is over.

No other part of the app lists or opens a .playing file, since its seed gives every card away.
"""

import json
import re
import secrets
from pathlib import Path
from typing import Any, Literal

import msgspec

from cardzoo import envs
from cardzoo.cli.web.routes import RefusalError
from cardzoo.envs.records import check_shape, handovers
from cardzoo.envs.util.schema import checked

MOST_UNFINISHED, MOST_LISTED = 50, 30
MINE = "mine"  # The source of a review of a kept game.
HUMAN = "human"  # In a record's seats, as `cardzoo play` writes it.

_ON, _OVER = ".playing", ".jsonl"
_ID = re.compile(r"[0-9a-f]{12}")

Record = dict[str, Any]


class Lineup(msgspec.Struct):
    """What a record's notes hold under "app"."""

    format: Literal[1]
    agents: list[str | None]  # By seat, the id of an opponent, and None for the person.


class KeptGames:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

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
        path = self.path(game_id)
        try:
            record = check_shape(json.loads(path.read_bytes()))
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
        envs.write_records(self._folder / f"{game_id}{_OVER if is_over else _ON}", [record])
        if is_over:
            (self._folder / f"{game_id}{_ON}").unlink(missing_ok=True)

    def listing(self) -> list[dict[str, Any]]:
        """The unfinished games and the latest others, newest first."""
        games = []
        for path in self._files(_ON) + self._files(_OVER)[:MOST_LISTED]:
            try:
                record, changed = self.load(path.stem), path.stat().st_mtime
            except (ValueError, OSError):  # One bad file must not hide the others.
                continue
            notes = record["notes"]
            title = envs.GAMES[record["game"]].title if str(record["game"]) in envs.GAMES else record["game"]
            others = [name for name, agent in zip(notes["seats"], notes["app"]["agents"], strict=True) if agent]
            games.append(
                {"id": path.stem, "title": title, "others": list(dict.fromkeys(others)), "changed": changed}
                | {"moves": len(record["moves"]), "result": notes.get("result")}
            )
        return games

    def _files(self, suffix: str) -> list[Path]:
        found = [path for path in self._folder.glob(f"*{suffix}") if _ID.fullmatch(path.stem)]
        return sorted(found, key=_age)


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
