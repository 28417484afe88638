"""A tournament's folder; docs/tournaments.md has the format. Reading one never runs code from it, and needs no lock.

A run can be cut short at any byte. A chunk's records are written first, and its line of outcomes after them. Only the
chunks that have such a line count.
"""

import itertools
import json
import os
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from cardzoo.benchmarks.tournaments.older_formats import migrate_header, migrate_line
from cardzoo.benchmarks.tournaments.plan import Checksums, Groups, Settings, clean_groups
from cardzoo.benchmarks.tournaments.play import Failure, Outcomes, Played, deals_played
from cardzoo.benchmarks.tournaments.results import Results, summarise
from cardzoo.benchmarks.tournaments.schedule import Matchup
from cardzoo.envs.records import check_shape, clean_record
from cardzoo.envs.util import run_folder
from cardzoo.envs.util.files import AnyPath, replacing, resolve
from cardzoo.envs.util.schema import checked, parsed

FORMAT = 3
HEADER, OUTCOMES, RECORDS = "tournament.json", "outcomes.jsonl", "records.jsonl"
STACKED, RESULTS_JSON, RESULTS_CSV = "stacked.jsonl", "results.json", "results.csv"
LAYOUT = run_folder.Layout("a tournament", HEADER, (OUTCOMES, RECORDS, STACKED, RESULTS_JSON, RESULTS_CSV))
FILES = (HEADER, *LAYOUT.files, LAYOUT.lock)
LONGEST_LINE = 2**24
_MALFORMED = (ValueError, LookupError, TypeError, OverflowError)

Record = dict[str, Any]
# In the order in which they were written. So are their records, and within a chunk by deal and then by seating.
Chunks = list[tuple[Matchup, Outcomes]]


class Header(msgspec.Struct, frozen=True):
    format: int
    versions: dict[str, str]
    settings: Settings
    checksums: Checksums  # Of the files that the specs name.
    loaded: Checksums = {}  # Of those that each bot really loaded.
    notes: dict[str, Any] = {}  # Of the benchmark, if it is one.

    def __post_init__(self) -> None:
        if "cardzoo" not in self.versions:
            raise ValueError("its versions have no 'cardzoo'")

    def with_deals(self, deals: int) -> "Header":
        return replace(self, settings=replace(self.settings, deals=deals))

    def results(self, played: Played) -> Results:
        return summarise(self.settings, self.versions, self.checksums, played)


class Line(msgspec.Struct):
    """A chunk's outcomes, as they are stored."""

    game: str
    entrants: tuple[str, ...]
    first: int
    shares: list[list[list[Annotated[float, msgspec.Meta(ge=0, le=1)]]]]
    margins: list[list[list[Annotated[float, msgspec.Meta(ge=-1e18, le=1e18)]]]]
    truncated: list[tuple[int, int]]
    failures: list[Failure]
    moves: list[int]
    seconds: list[float]
    counts: list[dict[str, int]] = []

    @classmethod
    def of(cls, matchup: Matchup, outcomes: Outcomes) -> "Line":
        first, shares, margins = outcomes.first, outcomes.shares.tolist(), outcomes.margins.tolist()
        truncated = [(first + row, seating) for row, seating in np.argwhere(outcomes.truncated).tolist()]
        rest = outcomes.failures, outcomes.moves, outcomes.seconds, outcomes.counts
        return cls(matchup.game, matchup.entrants, first, shares, margins, truncated, *rest)

    def outcomes(self, matchup: Matchup) -> Outcomes:
        deals = range(self.first, self.first + len(self.shares))
        shape = len(deals), len(matchup.seatings), len(matchup.entrants)
        shares, margins, truncated = np.array(self.shares), np.array(self.margins), np.zeros(shape[:2], bool)
        games = [*self.truncated, *(game for failure in self.failures for game in failure.games)]
        counts = self.counts or [{} for _ in matchup.entrants]
        if not (
            shares.shape == margins.shape == shape
            and len(self.moves) == len(self.seconds) == len(counts) == shape[2]
            and all(failure.games and failure.entrant in range(shape[2]) for failure in self.failures)
            and all(deal in deals and seating in range(shape[1]) for deal, seating in games)
        ):
            raise ValueError("its figures do not fit its deals, seatings and entrants")
        for deal, seating in self.truncated:
            truncated[deal - self.first, seating] = True
        return Outcomes(self.first, shares, margins, truncated, self.failures, self.moves, self.seconds, counts)


def encode_line(data: Any) -> bytes:
    """msgspec's own JSON would refuse a name that is not valid Unicode."""
    return (json.dumps(msgspec.to_builtins(data), separators=(",", ":")) + "\n").encode()


class Bookmark(NamedTuple):
    """A record's place: how many come before it, and at which byte to read it."""

    number: int
    offset: int


class Folder:
    """The locked folder of a run. Nothing in it changes before `begin`.

    `earlier` is the header of the run that it holds already, if any, and `chunks` and `played` are that run's.
    `notes` go into each header that is written.
    """

    def __init__(self, run: run_folder.RunFolder) -> None:
        self.run, self.path = run, run.path
        self.earlier = read_header(run.path) if run.is_resumed else None
        self.chunks, self._size = _read_outcomes(run.path, self.earlier.settings) if self.earlier else ([], 0)
        self.played = _by_matchup(self.earlier.settings, self.chunks) if self.earlier else {}
        self.notes = self.earlier.notes if self.earlier else {}
        self._most_played = max(deals_played(self.played).values(), default=0)

    def deals_to_keep(self, asked: int) -> int:
        """A run may report on fewer deals than the folder shows, but the folder never shrinks."""
        aim = self.earlier.settings.deals if self.earlier else 0
        return aim if asked < min(aim, self._most_played) else asked

    def write_header(self, header: Header) -> None:
        self.run.write_json(HEADER, self._to_keep(header))

    def _to_keep(self, header: Header) -> Header:
        return replace(header.with_deals(self.deals_to_keep(header.settings.deals)), notes=self.notes)

    def begin(self, header: Header, stacked: bytes) -> None:
        """Drop whatever an earlier run left half written, and get ready for more chunks."""
        # By counting lines, not bytes, which an editor or git may have changed.
        games, size_of_records = _count_games(self.chunks), 0
        for bookmark, line in deque(_record_lines(self.path, games), 1):
            if not line.rstrip().endswith(b"}"):
                raise _missing_records(self.path, games)
            size_of_records = bookmark.offset + len(line)
        with self.run.writing():
            for name, size in ((OUTCOMES, self._size), (RECORDS, size_of_records)):
                with (self.path / name).open("a+b") as file:
                    file.truncate(size)
                    file.seek(max(size - 1, 0))
                    file.write(b"" if file.read(1) in (b"", b"\n") else b"\n")
            self.write_header(header)
            if stacked:
                with replacing(self.path / STACKED) as file:
                    file.write(stacked)
            for name in (RESULTS_JSON, RESULTS_CSV):
                (self.path / name).unlink(missing_ok=True)

    def add(self, matchup: Matchup, outcomes: Outcomes, records: bytes) -> None:
        with self.run.writing():
            with (self.path / RECORDS).open("ab") as file:
                file.write(records)
                file.flush()
                os.fsync(file.fileno())
            with (self.path / OUTCOMES).open("ab") as file:
                file.write(encode_line(Line.of(matchup, outcomes)))

    def finish(self, header: Header, results: Results, played: Played) -> None:
        kept = self._to_keep(header)
        if kept == self.earlier and all((self.path / name).exists() for name in (RESULTS_JSON, RESULTS_CSV)):
            return  # Nothing was played, so a folder of an older format stays as it is.
        self.write_header(kept)
        if (results := results if kept.settings == header.settings else kept.results(played)).complete:
            self.run.write_json(RESULTS_JSON, results.to_json())
            with self.run.writing():
                results.write_csv(self.path / RESULTS_CSV)

    def first_records(self, wanted: Collection[Matchup], deals: int) -> dict[Matchup, list[Record]]:
        """For each wanted matchup, the records of its first deals, as far as its first chunk has them."""
        owners, number = dict[int, Matchup](), 0
        for matchup, outcomes in self.chunks:
            if outcomes.first == 0 and matchup in wanted:
                games = min(len(outcomes), deals) * len(matchup.seatings)
                owners |= dict.fromkeys(range(number, number + games), matchup)
            number += outcomes.games
        found: dict[Matchup, list[Record]] = {matchup: [] for matchup in wanted}
        lines = itertools.islice(_record_lines(self.path, number), max(owners, default=-1) + 1)
        for bookmark, line in [each for each in lines if each[0].number in owners]:
            found[owners[bookmark.number]].append(_record(self.path, bookmark, line))
        return found


@contextmanager
def open_folder(out: AnyPath | None, resume: bool) -> Iterator[Folder | None]:
    """None for a run that is not stored."""
    if out is not None:
        with run_folder.open_run(resolve(out), LAYOUT, resume) as run:
            yield Folder(run)
    elif resume:
        raise ValueError("To resume, name the tournament's folder with --out.")
    else:
        yield None


def read_header(folder: Path) -> Header:
    header = run_folder.read_header(folder, LAYOUT, Header, FORMAT)
    settings, checksums = migrate_header(header.format, header.settings, header.checksums)
    return replace(header, format=FORMAT, settings=settings, checksums=checksums)


def load_results(folder: AnyPath, groups: Groups | None = None) -> Results:
    """The results in a tournament's folder, as far as it has got. No bot is run and no record is read.

    `groups` takes the place of those that the tournament was played with.
    """
    header = read_header(path := resolve(folder))
    if groups is not None:
        header = replace(header, settings=replace(header.settings, groups=clean_groups(groups)))
    return header.results(_by_matchup(header.settings, _read_outcomes(path, header.settings)[0]))


def progress(folder: Path) -> tuple[int, int]:
    """The games that have been played, and the games in all."""
    settings = read_header(folder).settings
    return games_done(_by_matchup(settings, _read_outcomes(folder, settings)[0]), settings.deals)


def games_done(played: Played, deals: int) -> tuple[int, int]:
    done = sum(len(matchup.seatings) * min(count, deals) for matchup, count in deals_played(played).items())
    return done, sum(len(matchup.seatings) * deals for matchup in played)


def load_records(folder: AnyPath) -> Iterator[Record]:
    """Stream the records of a tournament's games. `record["notes"]["seats"]` names the entrant in each seat."""

    def replayed(place: str, record: Record) -> Record:
        try:
            return clean_record(record)
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None

    return itertools.starmap(replayed, stream_records(resolve(folder)))


def stream_records(folder: Path) -> Iterator[tuple[str, Record]]:
    """The records without replaying them, each after its place for a message."""
    return ((_place(folder, at), _record(folder, at, line)) for at, line, *_ in _counted(folder, None))


def scan_records(folder: Path, after: Bookmark | None = None) -> Iterator[tuple[Bookmark, Record]]:
    """The records without replaying them. It can go on after a record that it gave.

    The notes gain the matchup's `entrants`, the number of the `seating`, and in `parts` each seat's index into the
    entrants. `part_shares` and `part_margins` are in the order of the entrants, where a name may stand twice.
    """
    for bookmark, line, matchup, outcomes, row, seating in _counted(folder, after):
        record, margins = _record(folder, bookmark, line), outcomes.margins[row, seating].tolist()
        record["notes"] |= {
            "entrants": list(matchup.entrants),
            "seating": seating,
            "parts": list(matchup.seatings[seating]),
            "part_shares": outcomes.shares[row, seating].tolist(),
            "part_margins": margins,
            "margins": dict(zip(matchup.entrants[::-1], margins[::-1], strict=True)),
        }
        yield bookmark, record


def record_at(folder: Path, bookmark: Bookmark) -> Record:
    return _record(folder, *next(_record_lines(folder, bookmark.number + 1, bookmark)))


def _counted(folder: Path, after: Bookmark | None) -> Iterator[tuple[Bookmark, bytes, Matchup, Outcomes, int, int]]:
    """The line of each game that counts, with its chunk and its row and seating there."""
    settings = read_header(folder).settings
    chunks = _read_outcomes(folder, settings)[0]
    games = (
        (matchup, each, row, seating) for matchup, each in chunks for row, seating in np.ndindex(each.truncated.shape)
    )
    lines, skipped = _record_lines(folder, _count_games(chunks), after), after.number if after else 0
    return (
        (at, line, matchup, outcomes, row, seating)
        for (at, line), (matchup, outcomes, row, seating) in zip(
            lines, itertools.islice(games, skipped, None), strict=True
        )
        if at != after and outcomes.first + row < settings.deals  # A comparison may have played past its verdict.
    )


def _place(folder: Path, bookmark: Bookmark) -> str:
    return f"{folder / RECORDS}, line {bookmark.number + 1}"


def _record(folder: Path, bookmark: Bookmark, line: bytes) -> Record:
    try:
        record = check_shape(parsed(line, Record, "record"))
        checked(record["deal_number"], int, "deal_number")
        checked(record.get("notes"), Record, "record's notes")
    except _MALFORMED as error:
        raise ValueError(f"{_place(folder, bookmark)}, is damaged: {error!s:.200}") from None
    return record


def _record_lines(folder: Path, games: int, start: Bookmark | None = None) -> Iterator[tuple[Bookmark, bytes]]:
    """Up to the last of `games` records. Whatever lies past it was being written when a run was cut short."""
    number, offset = start or (0, 0)
    if (folder / RECORDS).exists():
        for _, at, line in itertools.islice(_lines(folder / RECORDS, offset), max(games - number, 0)):
            yield Bookmark(number, at), line
            number += 1
    if number < games:
        raise _missing_records(folder, games)


def _missing_records(folder: Path, games: int) -> ValueError:
    return ValueError(f"{folder / RECORDS} lacks some of the {games:,} games played. Restore it from a copy.")


def _count_games(chunks: Chunks) -> int:
    return sum(outcomes.games for _, outcomes in chunks)


def _by_matchup(settings: Settings, chunks: Chunks) -> Played:
    played: Played = {matchup: [] for matchup in settings.matchups()}
    for matchup, outcomes in chunks:
        played[matchup].append(outcomes)
    return played


def _read_outcomes(folder: Path, settings: Settings) -> tuple[Chunks, int]:
    """The chunks, and how many bytes of the file hold them. A last line that was cut off is left out."""
    known = {(matchup.game, matchup.entrants): matchup for matchup in settings.matchups()}
    chunks, due, size = [], dict.fromkeys(known, 0), 0
    if not (folder / OUTCOMES).exists():
        raise ValueError(f"{folder} has lost its {OUTCOMES}. Restore it from a copy, or play into another folder.")
    for number, offset, text in _lines(folder / OUTCOMES):
        try:
            line = checked(migrate_line(parsed(text.decode("utf-8-sig"), Record, "line"), settings), Line, "line")
            key = line.game, line.entrants
            if line.first != due[key]:
                raise ValueError(f"deal {due[key]} should come next, not deal {line.first}")
            chunks.append((known[key], line.outcomes(known[key])))
            due[key], size = line.first + len(line.shares), offset + len(text)
        except _MALFORMED as error:
            if not text.endswith((b"\n", b"\r")) and len(text) < LONGEST_LINE:
                break
            raise ValueError(
                f"{folder / OUTCOMES}, line {number}, is damaged ({error!s:.100}). Save the file as UTF-8 if it is "
                "not. Or delete that line and all after it, and --resume plays those deals again."
            ) from None
    return chunks, size


def _lines(path: Path, offset: int = 0) -> Iterator[tuple[int, int, bytes]]:
    """The number, the offset and the bytes of each line that is not blank, whichever line ends the file has."""
    with path.open(encoding="latin-1", newline="") as file:  # One character for each byte.
        file.seek(offset)
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
            if line.strip(" \t\r\n\xef\xbb\xbf"):  # With the bytes of a byte order mark.
                yield number, offset, line.encode("latin-1")
            offset += len(line)
