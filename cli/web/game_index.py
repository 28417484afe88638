"""An index of a tournament's games, which grows with the run. It lives in a temporary file, so memory stays flat."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from cardzoo.benchmarks.tournaments import folder as store
from cardzoo.cli.web.catalog import stamp
from cardzoo.cli.web.routes import RefusalError
from cardzoo.envs.records import entrants_of

DEALS_ON_A_PAGE = 20
_SECONDS_AT_A_TIME = 0.5

# A row for each entrant of each game. `meeting` is the number of the first game of the same entrants on the same deal.
_SCHEMA = """
CREATE TABLE results (
    meeting INTEGER, number INTEGER, entrant TEXT, is_first INTEGER, offset INTEGER, game TEXT, deal INTEGER,
    seats TEXT, moves INTEGER, ending TEXT, share REAL, margin REAL, PRIMARY KEY (meeting, number, entrant)
) WITHOUT ROWID;
CREATE INDEX by_number ON results (number);
"""
_FILTERS = {
    "game": "game = :game",
    "deal": "deal = :deal",
    "ending": "ending = :ending",
    "result": "CASE share WHEN 1 THEN 'won' WHEN 0 THEN 'lost' ELSE 'shared' END = :result",
    "least": "margin >= :least",
    "most": "margin <= :most",
}
_ORDERS = {"played": "number", "worst": "margin", "best": "-margin", "longest": "-moves", "shortest": "moves"}
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]

Record = dict[str, Any]


class Query(msgspec.Struct):
    """Results and margins are those of `entrant` or, without one, of each game's first entrant."""

    game: str | None = None
    entrant: str | None = None
    deal: _Count | None = None
    ending: Literal["finished", "truncated", "forfeit"] | None = None
    result: Literal["won", "lost", "shared"] | None = None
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
        self._unread: Iterator[tuple[store.Bookmark, Record]] | None = None
        self._last: tuple[store.Bookmark, Record] | None = None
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
                f"ORDER BY MIN({_ORDERS[query.sort]}), meeting "
                f"LIMIT {DEALS_ON_A_PAGE} OFFSET {DEALS_ON_A_PAGE} * :page",
                values,
            ).fetchall()
            columns = f"number, game, deal, entrant, seats, moves, ending, share, margin, {fits}"
            seatings = f"SELECT {columns} FROM results WHERE meeting = :meeting AND {whose} ORDER BY number"
            rows = [[_game(*row) for row in ask(seatings, values | {"meeting": meeting})] for (meeting,) in meetings]
            indexed = self._last[0].number + 1 if self._last else 0
            return {"deals": rows, "games": games, "pages": -(-deals // DEALS_ON_A_PAGE)} | {
                "indexed": indexed,
                "is_whole": self._unread is None,
            }

    def record(self, number: int) -> Record:
        while True:
            with self._lock:
                self._read_on()
                found = self._database.execute("SELECT offset FROM results WHERE number = ?", [number]).fetchone()
                if found:
                    return store.record_at(self._folder, store.Bookmark(number, found[0]))
                if self._unread is None:
                    raise RefusalError(404, "The tournament has no such game.")

    def _read_on(self) -> None:
        """Index what is new, but for a moment only, so that the first page of a large folder comes soon."""
        now = stamp(*(self._folder / name for name in store.FILES))
        if now != self._stamp:
            self._forget_if_replaced()
            self._stamp, self._unread = now, store.scan_records(self._folder, self._last and self._last[0])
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
            again = store.record_at(self._folder, bookmark)
            if entrants_of(again) == entrants_of(record) and again | {"notes": None} == record | {"notes": None}:
                return
        except (ValueError, OSError):
            pass
        self._database.execute("DELETE FROM results")
        self._last, self._meeting = None, (None, 0)

    def _add(self, bookmark: store.Bookmark, record: Record) -> None:
        try:
            notes, seats = record["notes"], entrants_of(record)
            shares = dict(zip(seats, store.seat_shares(record), strict=True))
            if (meeting := (record["game"], record["deal_number"], notes["entrants"])) != self._meeting[0]:
                self._meeting = meeting, bookmark.number
            place, first = (self._meeting[1], bookmark.number), notes["entrants"][0]
            game = _key(record["game"]), record["deal_number"], json.dumps(seats), len(record["moves"]), notes["ending"]
            rows = [
                (*place, _key(name), name == first, bookmark.offset, *game, shares[name], margin)
                for name, margin in notes["margins"].items()
            ]
            self._database.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        except (LookupError, TypeError, OverflowError, sqlite3.ProgrammingError, sqlite3.InterfaceError) as error:
            raise ValueError(f"The notes of record {bookmark.number + 1} are damaged: {error!r:.100}.") from None
        self._last = bookmark, record


def _key(name: str | None) -> str:
    """SQLite takes only valid Unicode, which a name need not be."""
    return json.dumps(name)


def _game(number: int, game: str, deal: int, entrant: str, seats: str, *rest: Any) -> dict[str, Any]:
    names = {"game": json.loads(game), "entrant": json.loads(entrant), "seats": json.loads(seats)}
    figures = dict(zip(("moves", "ending", "share", "margin", "fits"), rest, strict=True))
    return {"key": number, "deal": deal} | names | figures
