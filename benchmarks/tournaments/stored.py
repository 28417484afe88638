"""Reading a tournament's folder. docs/tournaments.md has the format."""

import itertools
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from cardzoo import envs
from cardzoo.benchmarks.tournaments.outcomes import Outcomes, PairKey
from cardzoo.benchmarks.tournaments.results import Results, summarise
from cardzoo.benchmarks.tournaments.settings import pairs_of

FOLDER_FORMAT = 1
SETTINGS, OUTCOMES, RECORDS = "tournament.json", "outcomes.jsonl", "records.jsonl"
LONGEST_LINE = 2**24
_BLANK = b" \t\r\n\xef\xbb\xbf"  # With the bytes of a byte order mark.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
_SHAPE = {
    "versions": {"cardzoo": str},
    "checksums": {"agents": dict, "games": dict},
    "settings": {
        "games": [{"game": str, "id": str, "source": str, "options": dict}],
        "agents": [{"name": str, "spec": str | None}],
        "options": dict,
        "deals": int,
        "seed": int,
        "gauntlet": str | None,
        "isolate": bool,
        "move_timeout": float | int | None,
    },
}


def load_results(folder: str | os.PathLike[str]) -> Results:
    """The results in a tournament's folder, as far as it has got. No bot is run and no record is read."""
    path = Path(folder).expanduser()
    header = read_header(path)
    played, _ = read_outcomes(path, header["settings"])
    return summarise(header["settings"], header["versions"], played)


def load_records(folder: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """Stream the records of a tournament's games. `record["notes"]["seats"]` names the entrant in each seat."""
    return counted_records(Path(folder).expanduser(), envs.read_records)


def counted_records(folder: Path, read: Callable[[Path], Iterator[dict[str, Any]]]) -> Iterator[dict[str, Any]]:
    """The records that belong to the results, out of those that `read` finds in the folder's file."""
    settings, path = read_header(folder)["settings"], folder / RECORDS
    games = count_games(read_outcomes(folder, settings)[0])

    def stream() -> Iterator[dict[str, Any]]:
        found = 0
        # Whatever lies past these was being written when a run was cut short.
        for record in itertools.islice(read(path) if path.exists() else (), games):
            found += 1
            if record["deal_number"] < settings["deals"]:
                yield record
        if found < games:
            raise missing_records(folder, games)

    return stream()


def missing_records(folder: Path, games: int) -> ValueError:
    return ValueError(f"{folder / RECORDS} lacks some of the {games:,} games played. Restore it from a copy.")


def count_games(played: dict[PairKey, list[Outcomes]]) -> int:
    return sum(2 * len(chunk) for chunks in played.values() for chunk in chunks)


def read_header(folder: Path) -> dict[str, Any]:
    path = folder / SETTINGS
    if not path.is_file():
        raise ValueError(f"{folder} is not a tournament's folder: it has no {SETTINGS}.")
    try:
        with path.open("rb") as file:
            header = json.loads(file.read(LONGEST_LINE))
        _check_shape(header, {"format": int}, "the file")
        if header["format"] <= FOLDER_FORMAT:
            _check_shape(header, _SHAPE, "the file")
            if header["settings"]["deals"] < 1 or not pairs_of(header["settings"]):
                raise ValueError("it has no deals or no pairs")
    except _MALFORMED as error:
        raise ValueError(f"{path} is damaged: {error}. Restore it from a copy.") from None
    if header["format"] > FOLDER_FORMAT:
        raise ValueError(f"{path} has format {header['format']}, and this cardzoo reads {FOLDER_FORMAT}. Upgrade it.")
    return header


def _check_shape(value: Any, shape: Any, where: str) -> None:
    if not isinstance(value, type(shape) if isinstance(shape, dict | list) else shape):
        raise ValueError(f"{where} cannot be {value!r:.60}")
    if isinstance(shape, dict):
        for key, part in shape.items():
            if key not in value:
                raise ValueError(f"{where} has no {key!r}")
            _check_shape(value[key], part, repr(key))
    elif isinstance(shape, list):
        for item in value:
            _check_shape(item, shape[0], f"an entry of {where}")


def read_outcomes(folder: Path, settings: dict[str, Any]) -> tuple[dict[PairKey, list[Outcomes]], int]:
    """Each pair's chunks, and how many bytes of the file hold them. A last line that was cut off is left out."""
    played: dict[PairKey, list[Outcomes]] = {pair: [] for pair in pairs_of(settings)}
    deals, size = dict.fromkeys(played, 0), 0
    if not (folder / OUTCOMES).exists():
        raise ValueError(f"{folder} has lost its {OUTCOMES}. Restore it from a copy, or play into another folder.")
    with (folder / OUTCOMES).open("rb") as file:
        for number, line in filled_lines(file):
            try:
                data = json.loads(line.decode("utf-8-sig"))
                pair, outcomes = PairKey(data["game"], data["a"], data["b"]), Outcomes.from_json(data)
                if outcomes.first != deals[pair]:
                    raise ValueError(f"deal {deals[pair]} should come next, not deal {outcomes.first}")
            except _MALFORMED as error:
                if not line.endswith(b"\n") and len(line) < LONGEST_LINE:
                    break
                raise ValueError(
                    f"{folder / OUTCOMES}, line {number}, is damaged ({type(error).__name__}: {error!s:.100}). "
                    "Delete that line and all after it, and --resume plays those deals again."
                ) from None
            played[pair].append(outcomes)
            deals[pair] += len(outcomes)
            size = file.tell()
    return played, size


def filled_lines(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their numbers."""
    start = file.read(4)
    if start[:2] in (b"\xff\xfe", b"\xfe\xff") or (b"\0" in start and start.strip(b"\0")):
        raise ValueError(f"{file.name} has been saved as UTF-16 or UTF-32. Save it as UTF-8.")
    file.seek(0)
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
        if b"\r{" in line:
            raise ValueError(f"{file.name} has been saved with CR line ends. Save it with LF or CRLF.")
        if line.strip(_BLANK):
            yield number, line
