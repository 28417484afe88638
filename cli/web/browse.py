"""The routes of Browse: tournaments, training runs, sweeps and files of records. They read data, and run none of it."""

import functools
import itertools
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from starlette.routing import Route

from cardzoo import envs
from cardzoo.benchmarks.report.sample_games import listed_errors
from cardzoo.benchmarks.report.verdict import verdict
from cardzoo.benchmarks.tournaments import folder as tournament
from cardzoo.benchmarks.tournaments import tables
from cardzoo.cli.web import training
from cardzoo.cli.web.catalog import MOST_ENTRIES, Catalog, Entry, stamp
from cardzoo.cli.web.game_index import GameIndex, Query, Record, key_of
from cardzoo.cli.web.opponents import Opponents
from cardzoo.cli.web.routes import Call, RefusalError, route
from cardzoo.envs.records import entrants_of
from cardzoo.envs.rendering.wording import options_in_words
from cardzoo.envs.util.run_folder import is_running

MOST_INDEXES = 8
MOST_RECORDS = 200  # Of a file that is no tournament's.


class Browse:
    def __init__(self, catalog: Catalog, opponents: Opponents) -> None:
        self._catalog, self._opponents = catalog, opponents
        self._index = functools.lru_cache(MOST_INDEXES)(GameIndex)

    def routes(self) -> list[Route]:
        return [
            route("GET", "/folder", self._listing),
            route("GET", "/folder/{id}", self._entry),
            route("GET", "/folder/{id}/games", self._games),
        ]

    def record(self, entry_id: str, key: str) -> Record:
        """`key` is a game's number, with or without its checksum."""
        entry, record = self._catalog.find(entry_id), None
        if match := re.fullmatch(r"([0-9]{1,11})(-\w+)?", key):
            if entry.kind == "tournament":
                record = self._index(entry.path).record(int(match[1]))
            elif entry.kind == "records":
                record = next(iter(_records(entry.path, stamp(entry.path))[int(match[1]) :]), None)
        if match and match[2] and (record is None or key != key_of(match[1], record)):
            raise RefusalError(410, f"This game is gone: {entry.name} has been replaced since the link was made.")
        if record is None:
            raise RefusalError(404, "There is no such game.")
        return record

    def _listing(self, call: Call) -> dict[str, Any]:
        entries, root = self._catalog.scan(), self._catalog.root
        only = next((entry.id for entry in entries if entry.path == root and len(entries) == 1), None)
        return {"is_served": root is not None, "only": only, "entries": list(map(self._row, entries))}

    def _row(self, entry: Entry) -> dict[str, Any]:
        row = {"id": entry.id, "kind": entry.kind, "name": entry.name}
        try:
            return row | _summary(entry) if self._catalog.is_safe(entry) else row | {"state": "not opened"}
        except (ValueError, OSError):  # Its own page says what is wrong.
            return row | {"state": "cannot be read"}

    def _entry(self, call: Call) -> dict[str, Any]:
        entry = self._catalog.find(call.path["id"])
        contents = {"id": entry.id, "kind": entry.kind, "name": entry.name} | _summary(entry)
        if entry.kind == "tournament":
            return contents | _standings(entry.path, stamp(*_files(entry)))
        if entry.kind == "records":
            records = _records(entry.path, stamp(entry.path))
            games = [
                {"key": key_of(number, each), "game": each["game"], "seats": entrants_of(each)}
                | {"moves": len(each["moves"])}
                for number, each in enumerate(records)
            ]
            return contents | {"games": games, "is_cut": len(records) == MOST_RECORDS}
        policies = [policy.to_json() for policy in self._opponents.policies_of(entry)]
        return contents | training.details(entry) | {"policies": policies}

    def _games(self, call: Call) -> dict[str, Any]:
        entry = self._catalog.find(call.path["id"])
        if entry.kind != "tournament":
            raise RefusalError(404, f"{entry.name} is not a tournament.")
        return self._index(entry.path).page(call.asked(Query))


def _files(entry: Entry) -> list[Path]:
    if entry.kind == "tournament":
        return [entry.path / name for name in (tournament.HEADER, tournament.OUTCOMES, tournament.RECORDS)]
    return [entry.path] if entry.kind == "records" else training.files(entry)


def _summary(entry: Entry) -> dict[str, Any]:
    """What a list says of it: its game, when it last changed, its state and its progress."""
    stamps = stamp(*_files(entry))
    summary = _progress(entry, stamps) | {"changed": max((each[1] for each in stamps if each), default=0) / 1e9}
    if entry.kind == "records":
        return summary
    layout = tournament.LAYOUT if entry.kind == "tournament" else training.layout(entry)
    state = "running" if is_running(entry.path, layout) else "done" if summary["done"] >= 1 else "stopped"
    return summary | {"state": state}


# The stamp of the files is part of each cache's key.


@functools.lru_cache(2 * MOST_ENTRIES)
def _progress(entry: Entry, _stamp: Any) -> dict[str, Any]:
    if entry.kind == "records":
        return {"game": next((record["game"] for record in envs.read_records(entry.path)), "")}
    if entry.kind != "tournament":
        return training.progress(entry)
    games, (played, planned) = tournament.read_header(entry.path).settings.games, tournament.progress(entry.path)
    progress = {"done": played / planned, "progress": f"{played:,} of {planned:,} games"}
    return progress | {"game": ", ".join(each.id for each in games)}


@functools.lru_cache(MOST_INDEXES)
def _standings(folder: Path, _stamp: Any) -> dict[str, Any]:
    results = tournament.load_results(folder)
    games = [
        {"id": game.id, "about": f"{tables.extent(game)}: {options_in_words(game.options)}."}
        | {"deals": game.deals, "verdict": verdict(game), "warning": tables.warning(game)}
        | {"errors": [asdict(each) for each in listed_errors(game)], "distinct_errors": len(game.errors)}
        | {"sections": [_section(*each) for each in tables.sections(game)]}
        for game in results.games
    ]
    entrants = [agent["name"] for agent in results.settings["agents"]]
    return {"entrants": entrants, "game_ids": [game["id"] for game in results.settings["games"]], "games": games}


def _section(title: str, listing: tables.Listing) -> dict[str, Any]:
    return {"title": title, "caption": tables.CAPTIONS.get(title)} | listing._asdict()


@functools.lru_cache(MOST_INDEXES)
def _records(path: Path, _stamp: Any) -> list[Record]:
    return list(itertools.islice(envs.read_records(path), MOST_RECORDS))
