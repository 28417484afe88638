"""An index of a tournament's games, which grows with the run. It lives in a temporary file, so memory stays flat."""

import json
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from cardzoo.benchmarks.tournaments.folder import FILES, Bookmark, read_header, record_at, scan_records
from cardzoo.cli.web.catalog import stamp
from cardzoo.envs.records import entrants_of
from cardzoo.envs.rendering.results import Ending, Result, Verdict

DEALS_ON_A_PAGE = 20
_SECONDS_AT_A_TIME = 0.5

# A row for each entrant of each game. `meeting` is the number of the first game of the same entrants on the same deal.
_SCHEMA = """
CREATE TABLE results (
    meeting INTEGER, number INTEGER, entrant TEXT, is_first INTEGER, offset INTEGER, game TEXT, deal INTEGER,
    moves INTEGER, ending TEXT, verdict TEXT, margin REAL, shown TEXT, PRIMARY KEY (meeting, number, entrant)
) WITHOUT ROWID;
CREATE INDEX by_number ON results (number);
"""
_FILTERS = {
    "game": "game = :game",
    "deal": "deal = :deal",
    "ending": "ending = :ending",
    "result": "verdict = :result",
    "least": "margin >= :least",
    "most": "margin <= :most",
}
_ORDERS = {"played": "number", "worst": "margin", "best": "-margin", "longest": "-moves", "shortest": "moves"}
_LISTED = ("deal", "moves", "ending", "verdict", "margin")
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]

Record = dict[str, Any]


class Query(msgspec.Struct):
    """Results and margins are those of `entrant` or, without one, of each game's first entrant."""

    game: str | None = None
    entrant: str | None = None
    deal: _Count | None = None
    ending: Ending | None = None
    result: Verdict | None = None
    least: float | None = None
    most: float | None = None
    sort: Literal["played", "worst", "best", "longest", "shortest"] = "played"
    page: _Count = 0


class GameIndex:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._database = sqlite3.connect("", check_same_thread=False)  # SQLite deletes a file without a name itself.
        self._database.executescript(_SCHEMA)
        self._stamp: Any = None
        self._sides: dict[str, list[int]] = {}  # By game and seat.
        self._unread: Iterator[tuple[Bookmark, Record]] | None = None
        self._last: tuple[Bookmark, Record] | None = None
        self._meeting: tuple[Any, int] = None, 0

    def page(self, query: Query) -> dict[str, Any]:
        """The deals that have a game which fits, each in all its seatings. `is_whole` is false while it indexes."""
        values = msgspec.structs.asdict(query) | {"entrant": _key(query.entrant), "game": _key(query.game)}
        whose = "is_first" if query.entrant is None else "entrant = :entrant"
        fits = " AND ".join([whose, *(test for name, test in _FILTERS.items() if getattr(query, name) is not None)])
        with self._lock:
            self._read_on()
            ask = self._database.execute
            games, deals = ask(f"SELECT COUNT(*), COUNT(DISTINCT meeting) FROM results WHERE {fits}", values).fetchone()
            meetings = ask(
                f"SELECT meeting FROM results WHERE {fits} GROUP BY meeting "
                f"ORDER BY MIN({_ORDERS[query.sort]}) NULLS LAST, meeting "
                f"LIMIT {DEALS_ON_A_PAGE} OFFSET {DEALS_ON_A_PAGE} * :page",
                values,
            ).fetchall()
            columns = f"shown, {', '.join(_LISTED)}, {fits}"
            seatings = f"SELECT {columns} FROM results WHERE meeting = :meeting AND {whose} ORDER BY number"
            rows = [[_game(*row) for row in ask(seatings, values | {"meeting": meeting})] for (meeting,) in meetings]
            indexed = self._last[0].number + 1 if self._last else 0
            return {"deals": rows, "games": games, "pages": -(-deals // DEALS_ON_A_PAGE)} | {
                "indexed": indexed,
                "is_whole": self._unread is None,
            }

    def record(self, number: int) -> Record | None:
        while True:
            with self._lock:
                self._read_on()
                found = self._database.execute("SELECT offset FROM results WHERE number = ?", [number]).fetchone()
                if found:
                    return record_at(self._folder, Bookmark(number, found[0]))
                if self._unread is None:
                    return None

    def _read_on(self) -> None:
        """Index what is new, but for a moment only, so that the first page of a large folder comes soon."""
        now = stamp(*(self._folder / name for name in FILES))
        if now != self._stamp:
            self._forget_if_replaced()
            games = read_header(self._folder).settings.games
            self._sides = {each.id: [seat % each.sides for seat in range(each.players)] for each in games}
            self._stamp, self._unread = now, scan_records(self._folder, self._last and self._last[0])
        until = time.monotonic() + _SECONDS_AT_A_TIME
        try:
            for bookmark, record in self._unread or ():
                self._add(bookmark, record)
                if time.monotonic() > until:
                    return
            self._unread = None
        except (ValueError, OSError):
            self._stamp = None  # So that the next request meets the damage too, and does not show a part as the whole.
            raise
        finally:
            self._database.commit()

    def _forget_if_replaced(self) -> None:
        """A folder can be deleted and played anew under the same name."""
        if self._last is None:
            return
        bookmark, record = self._last
        try:
            again = record_at(self._folder, bookmark)
            if key_of(0, again) == key_of(0, record):
                return
        except (ValueError, OSError):
            pass
        self._database.execute("DELETE FROM results")
        self._last, self._meeting = None, (None, 0)

    def _add(self, bookmark: Bookmark, record: Record) -> None:
        try:
            notes, seats = record["notes"], entrants_of(record)
            result = _result(record, self._sides[record["game"]])
            if (meeting := (record["game"], record["deal_number"], notes["entrants"])) != self._meeting[0]:
                self._meeting = meeting, bookmark.number
            game = _key(record["game"]), record["deal_number"], len(record["moves"]), result.ending
            shown = {"key": key_of(bookmark.number, record), "seats": seats}
            for name in dict.fromkeys(notes["entrants"]):
                own = [seat for seat, each in enumerate(seats) if each == name]
                verdict, label = result.verdict(own), result.label(name, own)
                margin = notes["part_margins"][notes["entrants"].index(name)]
                if len({result.sides[seat] for seat in own}) == len(set(result.sides)):  # It played against itself.
                    margin, label = None, f"{label}. {result.sentence(seats)}" if verdict == "both" else label
                place = self._meeting[1], bookmark.number, _key(name), name == notes["entrants"][0], bookmark.offset
                row = *place, *game, verdict, margin, json.dumps(shown | {"entrant": name, "label": label})
                self._database.execute("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        except (LookupError, TypeError, OverflowError, sqlite3.ProgrammingError, sqlite3.InterfaceError) as error:
            raise ValueError(f"The notes of record {bookmark.number + 1} are damaged: {error!r:.100}.") from None
        self._last = bookmark, record


def _result(record: Record, sides: list[int]) -> Result:
    """From the stored outcome, since a replay is slow. It does not say in which of an entrant's seats it won."""
    notes = record["notes"]
    if record.get("forfeit") is not None:
        return Result.of_forfeit(sides, int(record["forfeit"].rpartition("_")[2]), entrants_of(record))
    if notes["ending"] == "truncated":
        return Result("truncated", sides)
    return Result("finished", sides, [seat for seat, part in enumerate(notes["parts"]) if notes["part_shares"][part]])


def key_of(number: int | str, record: Record) -> str:
    """A game's number and a checksum, so that a link never opens another game that has taken that number."""
    game = [record.get(name) for name in ("game", "options", "seed", "deal_number", "deal", "moves")]
    return f"{number}-{zlib.crc32(json.dumps([*game, entrants_of(record)], sort_keys=True).encode()):08x}"


def _key(name: str | None) -> str:
    """SQLite takes only valid Unicode, which a name need not be."""
    return json.dumps(name)


def _game(shown: str, *figures: Any) -> dict[str, Any]:
    return dict(zip((*_LISTED, "fits"), figures, strict=True), **json.loads(shown))
