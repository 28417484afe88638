"""Reading a folder, also while a run writes to it. Only the chunks that `outcomes.jsonl` lists count."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from cardzoo import envs
from cardzoo.benchmarks.tournaments.outcomes import Played
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.schedule import matchups
from cardzoo.benchmarks.tournaments.settings import Settings
from cardzoo.benchmarks.tournaments.store.formats import (
    FOLDER_FORMAT,
    HEADER,
    OUTCOMES,
    RECORDS,
    Header,
    Versioned,
    read_line,
)
from cardzoo.benchmarks.tournaments.summary import summarise
from cardzoo.envs.records import check_shape
from cardzoo.envs.util.files import AnyPath, resolve
from cardzoo.envs.util.schema import checked

LONGEST_LINE = 2**24
_BLANK = b" \t\r\n\xef\xbb\xbf"  # With the bytes of a byte order mark.
_MALFORMED = (ValueError, LookupError, TypeError, OverflowError, RecursionError)

Record = dict[str, Any]


class Bookmark(NamedTuple):
    """A record's place: how many come before it, and at which byte to read it."""

    number: int
    offset: int


def load_results(folder: AnyPath) -> Results:
    """The results in a tournament's folder, as far as it has got. No bot is run and no record is read."""
    path = resolve(folder)
    header = read_header(path)
    return summarise(header.settings, header.versions, read_outcomes(path, header.settings)[0])


def load_records(folder: AnyPath) -> Iterator[Record]:
    """Stream the records of a tournament's games. `record["notes"]["seats"]` names the entrant in each seat."""
    path = resolve(folder)
    games, deals = _extent(path)

    def stream() -> Iterator[Record]:
        found = 0
        for record in itertools.islice(envs.read_records(path / RECORDS) if (path / RECORDS).exists() else (), games):
            found += 1
            if record["deal_number"] < deals:
                yield record
        if found < games:
            raise missing_records(path, games)

    return stream()


def scan_records(folder: Path, after: Bookmark | None = None) -> Iterator[tuple[Bookmark, Record]]:
    """Like `load_records`, but many times as fast, since it replays none. It can go on after a record that it gave."""
    games, deals = _extent(folder)
    for bookmark, line in record_lines(folder, games, after):
        record = _record(folder, bookmark, line)
        if bookmark != after and record["deal_number"] < deals:
            yield bookmark, record


def record_at(folder: Path, bookmark: Bookmark) -> Record:
    return _record(folder, *next(record_lines(folder, bookmark.number + 1, bookmark)))


def _extent(folder: Path) -> tuple[int, int]:
    """How many records count, and the deals that the results cover. A comparison may have played past its verdict."""
    settings = read_header(folder).settings
    return count_games(read_outcomes(folder, settings)[0]), settings.deals


def _record(folder: Path, bookmark: Bookmark, line: bytes) -> Record:
    try:
        record = check_shape(json.loads(line))
        checked(record["deal_number"], int, "deal_number")
    except _MALFORMED as error:
        raise ValueError(f"{folder / RECORDS}, line {bookmark.number + 1}, is damaged: {error!s:.200}") from None
    return record


def record_lines(folder: Path, games: int, start: Bookmark | None = None) -> Iterator[tuple[Bookmark, bytes]]:
    """Up to the last of `games` records. Whatever lies past it was being written when a run was cut short."""
    number, offset = start or (0, 0)
    if (folder / RECORDS).exists():
        with (folder / RECORDS).open("rb") as file:
            for _, line in itertools.islice(_filled_lines(file, offset), max(games - number, 0)):
                yield Bookmark(number, file.tell() - len(line)), line
                number += 1
    if number < games:
        raise missing_records(folder, games)


def missing_records(folder: Path, games: int) -> ValueError:
    return ValueError(f"{folder / RECORDS} lacks some of the {games:,} games played. Restore it from a copy.")


def count_games(played: Played) -> int:
    return sum(chunk.games for chunks in played.values() for chunk in chunks)


def read_header(folder: Path) -> Header:
    path = folder / HEADER
    if not path.is_file():
        raise ValueError(f"{folder} is not a tournament's folder: it has no {HEADER}.")
    try:
        with path.open("rb") as file:
            data = json.loads(file.read(LONGEST_LINE))
        if (version := checked(data, Versioned, "file").format) <= FOLDER_FORMAT:
            return checked(data, Header, "file").migrated()
    except _MALFORMED as error:
        raise ValueError(f"{path} is damaged. {str(error).rstrip('.')}. Restore it from a copy.") from None
    raise ValueError(f"{path} has format {version}, and this cardzoo reads {FOLDER_FORMAT}. Upgrade it.")


def read_outcomes(folder: Path, settings: Settings) -> tuple[Played, int]:
    """Each matchup's chunks, and how many bytes of the file hold them. A last line that was cut off is left out."""
    played: Played = {matchup: [] for matchup in matchups(settings)}
    known, size = {(matchup.game, matchup.entrants): matchup for matchup in played}, 0
    if not (folder / OUTCOMES).exists():
        raise ValueError(f"{folder} has lost its {OUTCOMES}. Restore it from a copy, or play into another folder.")
    with (folder / OUTCOMES).open("rb") as file:
        for number, text in _filled_lines(file):
            try:
                line = read_line(json.loads(text), settings)
                chunks = played[matchup := known[line.game, line.entrants]]
                if line.first != (due := chunks[-1].first + len(chunks[-1]) if chunks else 0):
                    raise ValueError(f"deal {due} should come next, not deal {line.first}")
                chunks.append(line.outcomes(matchup))
            except _MALFORMED as error:
                if not text.endswith(b"\n") and len(text) < LONGEST_LINE:
                    break
                raise ValueError(
                    f"{folder / OUTCOMES}, line {number}, is damaged ({type(error).__name__}: {error!s:.100}). "
                    "Delete that line and all after it, and --resume plays those deals again."
                ) from None
            size = file.tell()
    return played, size


def _filled_lines(file: BinaryIO, offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their numbers. A run appends to these files, so they must stay UTF-8."""
    if json.detect_encoding(start := file.read(4)) not in ("utf-8", "utf-8-sig") and start.strip(b"\0"):
        raise ValueError(f"{file.name} has been saved as UTF-16 or UTF-32. Save it as UTF-8.")
    file.seek(offset)
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
        if b"\r{" in line:
            raise ValueError(f"{file.name} has been saved with CR line ends. Save it with LF or CRLF.")
        if line.strip(_BLANK):
            yield number, line
