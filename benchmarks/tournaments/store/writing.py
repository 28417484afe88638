"""Writing a folder, so that a run can be cut short at any byte and resumed.

A chunk's records are written first, and its line of outcomes after them. That line is what makes the chunk count.
"""

import json
import os
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from cardzoo.benchmarks.tournaments.outcomes import Outcomes, Played, deals_played
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.schedule import Matchup
from cardzoo.benchmarks.tournaments.stacked import as_lines
from cardzoo.benchmarks.tournaments.store import reading
from cardzoo.benchmarks.tournaments.store.formats import (
    HEADER,
    LOCK,
    OUTCOMES,
    RECORDS,
    RESULTS_CSV,
    RESULTS_JSON,
    STACKED,
    Header,
    Line,
)
from cardzoo.envs.core.deals import Deal
from cardzoo.envs.util.files import locked, replacing


class Folder:
    """A folder that stays locked until `stack` is closed. Nothing in it changes before `begin`.

    `earlier` is the header of the run that it holds already, if any, and `chunks` and `played` are that run's.
    """

    def __init__(self, path: Path, resume: bool, stack: ExitStack) -> None:
        self.path, self._stack = path, stack
        self.earlier: Header | None = None
        self.chunks: reading.Chunks = []
        self.played: Played = {}
        self._size_of_outcomes = self._most_played = 0
        with self._writing():
            stack.enter_context(locked(path, LOCK))
        if not (path / HEADER).exists():
            for name in (OUTCOMES, RECORDS, STACKED, RESULTS_JSON, RESULTS_CSV):
                if (path / name).exists() and (path / name).stat().st_size:
                    raise ValueError(f"{path} has a {name} that a run would overwrite. Choose another folder.")
        elif resume:
            self.earlier = reading.read_header(path)
            self.chunks, self._size_of_outcomes = reading.read_outcomes(path, self.earlier.settings)
            self.played = reading.by_matchup(self.earlier.settings, self.chunks)
            self._most_played = max(deals_played(self.played).values())
        else:
            raise ValueError(f"{path} already holds a tournament. Add --resume, or choose another folder.")

    def deals_to_keep(self, asked: int) -> int:
        """A run may report on fewer deals than the folder shows, but the folder never shrinks."""
        aim = self.earlier.settings.deals if self.earlier else 0
        return aim if asked < min(aim, self._most_played) else asked

    def begin(self, header: Header, stacked: list[Deal]) -> None:
        """Drop whatever an earlier run left half written, and get ready for more chunks."""
        # By counting lines, not bytes, which an editor or git may have changed.
        games, size_of_records = reading.count_games(self.chunks), 0
        for bookmark, line in deque(reading.record_lines(self.path, games), 1):
            if not line.rstrip().endswith(b"}"):
                raise reading.missing_records(self.path, games)
            size_of_records = bookmark.offset + len(line)
        with self._writing():
            self._outcomes = self._open_at(OUTCOMES, self._size_of_outcomes)
            self._records = self._open_at(RECORDS, size_of_records)
            self._replace(HEADER, header)
            if stacked:
                with replacing(self.path / STACKED) as file:
                    file.write(as_lines(stacked))
            for name in (RESULTS_JSON, RESULTS_CSV):
                (self.path / name).unlink(missing_ok=True)

    def write_header(self, header: Header) -> None:
        with self._writing():
            self._replace(HEADER, header)

    def add(self, matchup: Matchup, outcomes: Outcomes, records: bytes) -> None:
        line = json.dumps(msgspec.to_builtins(Line.of(matchup, outcomes)), separators=(",", ":")) + "\n"
        with self._writing():
            _write_all(self._records, records)
            os.fsync(self._records.fileno())
            _write_all(self._outcomes, line.encode())

    def finish(self, header: Header, results: Results) -> None:
        if header == self.earlier and all((self.path / name).exists() for name in (RESULTS_JSON, RESULTS_CSV)):
            return  # Nothing was played, so a folder of an older format stays as it is.
        with self._writing():
            self._replace(HEADER, header)
            if results.complete:
                self._replace(RESULTS_JSON, results.to_json())
                results.write_csv(self.path / RESULTS_CSV)

    def _open_at(self, name: str, size: int) -> BinaryIO:
        file = self._stack.enter_context((self.path / name).open("a+b", buffering=0))
        file.truncate(size)
        file.seek(max(size - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            file.write(b"\n")
        return file

    def _replace(self, name: str, data: Any) -> None:
        with replacing(self.path / name) as file:  # msgspec's own JSON refuses a name that is not valid Unicode.
            file.write((json.dumps(msgspec.to_builtins(data), indent=2) + "\n").encode())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason = error.strerror or error
            raise OSError(f"Cannot write to {self.path}: {reason}. Mend that, and go on with --resume.") from error


def _write_all(file: BinaryIO, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
