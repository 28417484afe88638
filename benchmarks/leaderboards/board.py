"""A leaderboard's folder; docs/leaderboard.md has the format. Nothing that it holds is ever run.

Each file is replaced whole, so a run can be killed at any moment. A matchup's file is named after all that decides its
games, so it stays true whoever else comes or goes.
"""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from cardzoo.benchmarks.leaderboards.submissions import Submission
from cardzoo.benchmarks.tournaments.folder import Line, Record, encode_line
from cardzoo.benchmarks.tournaments.play import Outcomes
from cardzoo.benchmarks.tournaments.schedule import Matchup
from cardzoo.envs.util.files import replacing
from cardzoo.envs.util.run_folder import Layout, RunFolder, open_run, read_header
from cardzoo.envs.util.schema import parsed

FORMAT = 1
HEADER, MATCHUPS, HISTORY, COPIES = "leaderboard.json", "matchups", "history", ".playing"
LAYOUT = Layout("a leaderboard", HEADER, (MATCHUPS, HISTORY, COPIES, "standings.*", "final.*"))
FILES = (HEADER, MATCHUPS, HISTORY, COPIES, LAYOUT.lock, "standings.json", "standings.csv", "final.json", "final.csv")


class Version(msgspec.Struct, frozen=True):
    """One version of an entrant's files. `checksum` names them, and `since` is the day on which they were first seen.

    `elo`, `elo_low` and `elo_high` are its last rating. They are None if it was never rated.
    """

    checksum: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
    since: str
    elo: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None


class Header(msgspec.Struct, frozen=True):
    format: int
    game: str
    options: dict[str, Any]
    seed: int
    deals: int
    move_timeout: float
    # Only a built-in agent with its version fits the pattern.
    anchors: Annotated[list[Annotated[str, msgspec.Meta(pattern=r"^[a-z]+-v[0-9]+\Z")]], msgspec.Meta(min_length=1)]
    history: dict[str, list[Version]] = {}  # By entrant, oldest first. It stays after a withdrawal.


class Played(NamedTuple):
    """A matchup's games so far. Only those that may be shown have records."""

    outcomes: Outcomes
    records: list[Record]


class _Stored(msgspec.Struct):
    outcomes: Line
    records: list[Record]


class Board:
    """The locked folder. `earlier` is its header, unless it is new. `copies` is for the submissions of this run."""

    def __init__(self, run: RunFolder) -> None:
        self.run, self.copies = run, run.path / COPIES
        self.earlier = read_header(run.path, LAYOUT, Header, FORMAT) if run.is_resumed else None
        self._written = self.earlier

    def write_header(self, header: Header) -> None:
        if self._written is None:
            self.run.path.chmod(0o700)  # It holds the seed, and everybody's code.
        if header != self._written:
            self.run.write_json(HEADER, header)
            self._written = header

    def keep(self, submission: Submission, checksum: str) -> None:
        if not (path := self.run.path / HISTORY / f"{checksum}.zip").exists():
            with self.run.writing(), replacing(path) as file:
                submission.write_zip(file)

    def load(self, matchup: Matchup, key: object) -> Played | None:
        """`key` is all else that decides the matchup's games."""
        if not (path := self._file(matchup, key)).exists():
            return None
        try:
            stored = parsed(path.read_bytes(), _Stored, "file")
            return Played(stored.outcomes.outcomes(matchup), stored.records)
        except ValueError as error:
            raise ValueError(f"{path} is damaged. {error} Delete it, and its games are played again.") from None

    def store(self, matchup: Matchup, key: object, played: Played) -> None:
        with self.run.writing(), replacing(self._file(matchup, key)) as file:
            file.write(encode_line(_Stored(Line.of(matchup, played.outcomes), played.records)))

    def _file(self, matchup: Matchup, key: object) -> Path:
        return self.run.path / MATCHUPS / f"{hashlib.sha256(ascii((*matchup, key)).encode()).hexdigest()[:32]}.json"


@contextmanager
def open_board(path: Path) -> Iterator[Board]:
    with open_run(path, LAYOUT, resume=True) as run:
        board = Board(run)
        shutil.rmtree(board.copies, ignore_errors=True)  # From a run that was killed.
        try:
            yield board
        finally:
            shutil.rmtree(board.copies, ignore_errors=True)
