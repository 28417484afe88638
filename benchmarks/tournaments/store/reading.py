"""Reading a folder, also while a run writes to it. Only the chunks that `outcomes.jsonl` lists count."""

import itertools
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from msgspec.structs import replace

from cardzoo import envs
from cardzoo.benchmarks.tournaments.outcomes import Outcomes, Played
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.schedule import Matchup, matchups
from cardzoo.benchmarks.tournaments.settings import Groups, Settings, clean_groups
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
# In the order in which they were written. So are their records, and within a chunk by deal and then by seating.
Chunks = list[tuple[Matchup, Outcomes]]


class Bookmark(NamedTuple):
    """A record's place: how many come before it, and at which byte to read it."""

    number: int
    offset: int


def load_results(folder: AnyPath, groups: Groups | None = None) -> Results:
    """The results in a tournament's folder, as far as it has got. No bot is run and no record is read.

    `groups` takes the place of those that the tournament was played with.
    """
    path = resolve(folder)
    header = read_header(path)
    settings = header.settings if groups is None else replace(header.settings, groups=clean_groups(groups))
    played = by_matchup(settings, read_outcomes(path, settings)[0])
    return summarise(settings, header.versions, header.checksums, played)


def load_records(folder: AnyPath) -> Iterator[Record]:
    """Stream the records of a tournament's games. `record["notes"]["seats"]` names the entrant in each seat."""
    path = resolve(folder)
    settings = read_header(path).settings
    games = count_games(read_outcomes(path, settings)[0])

    def stream() -> Iterator[Record]:
        found = 0
        for record in itertools.islice(envs.read_records(path / RECORDS) if (path / RECORDS).exists() else (), games):
            found += 1
            if record["deal_number"] < settings.deals:  # A comparison may have played past its verdict.
                yield record
        if found < games:
            raise missing_records(path, games)

    return stream()


def scan_records(folder: Path, after: Bookmark | None = None) -> Iterator[tuple[Bookmark, Record]]:
    """Like `load_records`, but many times as fast, since it replays none. It can go on after a record that it gave.

    The notes gain the matchup's `entrants`, the number of the `seating`, and each entrant's lead in `margins`.
    """
    settings = read_header(folder).settings
    chunks = read_outcomes(folder, settings)[0]
    games = (
        (matchup, outcomes, row, seating)
        for matchup, outcomes in chunks
        for row, seating in itertools.product(range(len(outcomes)), range(len(matchup.seatings)))
    )
    lines = record_lines(folder, count_games(chunks), after)
    for (bookmark, line), game in zip(lines, itertools.islice(games, after.number if after else 0, None), strict=True):
        matchup, outcomes, row, seating = game
        if bookmark != after and outcomes.first + row < settings.deals:
            record = _record(folder, bookmark, line)
            # Where a name has two parts, as in `partners`, the earlier one counts.
            margins = dict(zip(matchup.entrants[::-1], outcomes.margins[row, seating, ::-1].tolist(), strict=True))
            record["notes"] |= {"entrants": list(matchup.entrants), "seating": seating, "margins": margins}
            yield bookmark, record


def record_at(folder: Path, bookmark: Bookmark) -> Record:
    return _record(folder, *next(record_lines(folder, bookmark.number + 1, bookmark)))


def seat_shares(record: Record) -> list[float]:
    """For each seat, the share of the win that the results give to its entrant. Empty without a tournament's notes."""
    match record.get("notes"):
        case {"shares": [*shares]} if all(isinstance(share, int | float) for share in shares):
            return shares
        case {"seats": [*seats], "a": a, "score": int() | float() as score}:
            return [score if name == a else 1 - score for name in seats]
    return []


def first_records(folder: Path, chunks: Chunks, wanted: Collection[Matchup], deals: int) -> dict[Matchup, list[Record]]:
    """For each wanted matchup, the records of its first deals, as far as its first chunk has them."""
    owners: dict[int, Matchup] = {}
    number = 0
    for matchup, outcomes in chunks:
        if outcomes.first == 0 and matchup in wanted:
            owners |= dict.fromkeys(range(number, number + min(len(outcomes), deals) * len(matchup.seatings)), matchup)
        number += outcomes.games
    found: dict[Matchup, list[Record]] = {matchup: [] for matchup in wanted}
    lines = itertools.islice(record_lines(folder, number), max(owners, default=-1) + 1)
    for bookmark, line in [each for each in lines if each[0].number in owners]:
        found[owners[bookmark.number]].append(_record(folder, bookmark, line))
    return found


def _record(folder: Path, bookmark: Bookmark, line: bytes) -> Record:
    try:
        record = check_shape(json.loads(line))
        checked(record["deal_number"], int, "deal_number")
        checked(record.get("notes"), dict[str, Any], "record's notes")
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


def count_games(chunks: Chunks) -> int:
    return sum(outcomes.games for _, outcomes in chunks)


def by_matchup(settings: Settings, chunks: Chunks) -> Played:
    played: Played = {matchup: [] for matchup in matchups(settings)}
    for matchup, outcomes in chunks:
        played[matchup].append(outcomes)
    return played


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


def read_outcomes(folder: Path, settings: Settings) -> tuple[Chunks, int]:
    """The chunks, and how many bytes of the file hold them. A last line that was cut off is left out."""
    known = {(matchup.game, matchup.entrants): matchup for matchup in matchups(settings)}
    chunks, due, size = [], dict.fromkeys(known, 0), 0
    if not (folder / OUTCOMES).exists():
        raise ValueError(f"{folder} has lost its {OUTCOMES}. Restore it from a copy, or play into another folder.")
    with (folder / OUTCOMES).open("rb") as file:
        for number, text in _filled_lines(file):
            try:
                line = read_line(json.loads(text), settings)
                key = line.game, line.entrants
                if line.first != due[key]:
                    raise ValueError(f"deal {due[key]} should come next, not deal {line.first}")
                chunks.append((known[key], line.outcomes(known[key])))
                due[key] += len(line.shares)
            except _MALFORMED as error:
                if not text.endswith(b"\n") and len(text) < LONGEST_LINE:
                    break
                raise ValueError(
                    f"{folder / OUTCOMES}, line {number}, is damaged ({type(error).__name__}: {error!s:.100}). "
                    "Delete that line and all after it, and --resume plays those deals again."
                ) from None
            size = file.tell()
    return chunks, size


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
