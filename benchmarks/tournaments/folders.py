"""Writing a tournament's folder, so that a run can be cut short at any byte and resumed.

A chunk's records are written first, and its line of outcomes after them. That line is what makes the chunk count.
"""

import itertools
import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from cardzoo.benchmarks.tournaments import stored
from cardzoo.benchmarks.tournaments.outcomes import Outcomes, PairKey
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.settings import versions
from cardzoo.benchmarks.tournaments.stored import FOLDER_FORMAT, OUTCOMES, RECORDS, SETTINGS
from cardzoo.envs.util.files import replacing, try_to_lock

RESULTS_JSON, RESULTS_CSV, LOCK = "results.json", "results.csv", ".lock"


class Folder(AbstractContextManager["Folder"]):
    """Entering it locks the folder and reads what has been played. Nothing in it changes before `begin`."""

    def __init__(
        self, path: str | os.PathLike[str], settings: dict[str, Any], checksums: dict[str, dict[str, str]], resume: bool
    ) -> None:
        self._path, self._resume = Path(path).expanduser(), resume
        self._header = {"format": FOLDER_FORMAT, "versions": versions(), "settings": settings, "checksums": checksums}
        self._sizes = {OUTCOMES: 0, RECORDS: 0}  # The bytes of each that count.
        self.played: dict[PairKey, list[Outcomes]] = {}

    def __enter__(self) -> "Folder":
        if self._path.exists() and not self._path.is_dir():
            raise ValueError(f"{self._path} is a file. A tournament is saved in a folder.")
        with ExitStack() as stack:
            with self._writing():
                self._path.mkdir(parents=True, exist_ok=True)
                lock = stack.enter_context((self._path / LOCK).open("ab"))
            if not try_to_lock(lock):
                raise ValueError(f"Another run is writing to {self._path}. Wait for it, or choose another folder.")
            if (self._path / SETTINGS).exists():
                self._read()
            else:
                for name in (OUTCOMES, RECORDS, RESULTS_JSON, RESULTS_CSV):
                    if (self._path / name).exists() and (self._path / name).stat().st_size:
                        raise ValueError(
                            f"{self._path} has a {name} that a run would overwrite. Choose another folder."
                        )
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.close()

    def _read(self) -> None:
        if not self._resume:
            raise ValueError(f"{self._path} already holds a tournament. Add --resume, or choose another folder.")
        earlier = stored.read_header(self._path)
        if difference := next(_differences(earlier, self._header), None):
            raise ValueError(f"Cannot resume {self._path}: {difference}. Change that back, or choose another folder.")
        self._header["checksums"] = earlier["checksums"]
        self.played, self._sizes[OUTCOMES] = stored.read_outcomes(self._path, earlier["settings"])

    def _find_end_of_records(self) -> None:
        """By counting lines, not bytes, which an editor or git may have changed."""
        games = stored.count_games(self.played)
        found, last = 0, b"}"
        with suppress(FileNotFoundError), (self._path / RECORDS).open("rb") as file:
            for _, line in itertools.islice(stored.filled_lines(file), games):
                found, last, self._sizes[RECORDS] = found + 1, line, file.tell()
        if found < games or not last.rstrip().endswith(b"}"):
            raise stored.missing_records(self._path, games)

    def begin(self) -> None:
        """Drop whatever an earlier run left half written, and get ready for more chunks."""
        self._find_end_of_records()
        with self._writing():
            self._files = {
                name: self._stack.enter_context((self._path / name).open("a+b", buffering=0)) for name in self._sizes
            }
            for name, size in self._sizes.items():
                file = self._files[name]
                file.truncate(size)
                file.seek(max(size - 1, 0))
                if file.read(1) not in (b"", b"\n"):
                    file.write(b"\n")
            self._replace(SETTINGS, self._header)
            for name in (RESULTS_JSON, RESULTS_CSV):
                (self._path / name).unlink(missing_ok=True)

    def add(self, pair: PairKey, outcomes: Outcomes, records: bytes) -> None:
        line = json.dumps(pair._asdict() | outcomes.to_json(), separators=(",", ":")) + "\n"
        with self._writing():
            _write_all(self._files[RECORDS], records)
            os.fsync(self._files[RECORDS].fileno())
            _write_all(self._files[OUTCOMES], line.encode())

    def finish(self, results: Results) -> None:
        with self._writing():
            self._replace(SETTINGS, self._header | {"settings": results.settings})
            self._replace(RESULTS_JSON, results.to_json())
            results.write_csv(self._path / RESULTS_CSV)

    def _replace(self, name: str, data: dict[str, Any]) -> None:
        with replacing(self._path / name) as file:
            file.write((json.dumps(data, indent=2) + "\n").encode())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason = error.strerror or error
            raise OSError(f"Cannot write to {self._path}: {reason}. Mend that, and go on with --resume.") from error


def _write_all(file: BinaryIO, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]


def _differences(earlier: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    """What would make the two runs' games differ. Deals, workers and isolation do not."""
    before, after = _deciding(earlier), _deciding(now)
    for what in before:
        if before[what] != after.get(what):
            yield f"it was played with {what} {before[what]}, not {after.get(what)}"
    for kind, sums in earlier["checksums"].items():
        for name, digest in sums.items():
            if now["checksums"][kind].get(name) != digest:
                yield f"the files of {name} have changed since it was played"


def _deciding(header: dict[str, Any]) -> dict[str, Any]:
    settings = header["settings"]
    return {
        "cardzoo": header["versions"]["cardzoo"],
        "the games": [game["id"] for game in settings["games"]],
        **{f"{game['game']}'s {key}": value for game in settings["games"] for key, value in game["options"].items()},
        "the entrants": [agent["name"] for agent in settings["agents"]],
        **{f"{agent['name']} as": agent["spec"] for agent in settings["agents"]},
        "the seed": settings["seed"],
        "the gauntlet": settings["gauntlet"],
        "the move timeout": settings["move_timeout"],
    }
