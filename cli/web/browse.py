"""The routes of Browse: tournaments, training runs and files of records. They read data, and run none of it."""

import functools
import itertools
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from starlette.routing import Route

from cardzoo import envs
from cardzoo.agents.training.ppo.checkpoint import read_run
from cardzoo.benchmarks.report.sample_games import listed_errors
from cardzoo.benchmarks.tournaments import folder as store
from cardzoo.benchmarks.tournaments import tables
from cardzoo.cli.web.catalog import Catalog, Entry, stamp
from cardzoo.cli.web.game_index import GameIndex, Query, Record
from cardzoo.cli.web.opponents import Opponents
from cardzoo.cli.web.routes import Call, RefusalError, route
from cardzoo.envs.records import entrants_of

MOST_INDEXES = 8
MOST_RECORDS = 200  # Of a file that is no tournament's.
MOST_POINTS = 1000  # Of a curve.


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
        entry = self._catalog.find(entry_id)
        if key.isascii() and key.isdecimal() and len(key) < 12:
            if entry.kind == "tournament":
                return self._index(entry.path).record(int(key))
            if entry.kind == "records" and (found := _records(entry.path, stamp(entry.path))[int(key) :]):
                return found[0]
        raise RefusalError(404, "There is no such game.")

    def _listing(self, call: Call) -> dict[str, Any]:
        entries = [{"id": entry.id, "kind": entry.kind, "name": entry.name} for entry in self._catalog.scan()]
        return {"is_served": self._catalog.root is not None, "entries": entries}

    def _entry(self, call: Call) -> dict[str, Any]:
        entry = self._catalog.find(call.path["id"])
        if entry.kind == "tournament":
            contents = _tournament(entry.path, stamp(*(entry.path / name for name in store.FILES)))
        elif entry.kind == "training":
            contents = self._training(entry)
        else:
            records = _records(entry.path, stamp(entry.path))
            games = [
                {"game": each["game"], "seats": entrants_of(each), "moves": len(each["moves"])} for each in records
            ]
            contents = {"games": games, "is_cut": len(records) == MOST_RECORDS}
        return {"kind": entry.kind, "name": entry.name} | contents

    def _games(self, call: Call) -> dict[str, Any]:
        entry = self._catalog.find(call.path["id"])
        if entry.kind != "tournament":
            raise RefusalError(404, f"{entry.name} is not a tournament.")
        return self._index(entry.path).page(call.asked(Query))

    def _training(self, entry: Entry) -> dict[str, Any]:
        config, log = read_run(entry.path)
        step = math.ceil(len(log) / MOST_POINTS) or 1
        rows = log[:-1:step] + log[-1:]
        return {
            "game": config.game,
            "options": config.options,
            "log": [{name: value for name, value in row.items() if math.isfinite(value)} for row in rows],
            "policies": [policy.to_json() for policy in self._opponents.policies_of(entry)],
        }


def _section(title: str, listing: tables.Listing) -> dict[str, Any]:
    return {"title": title, "caption": tables.CAPTIONS.get(title)} | listing._asdict()


# The stamp of the files is part of each cache's key.


@functools.lru_cache(MOST_INDEXES)
def _tournament(folder: Path, _stamp: Any) -> dict[str, Any]:
    results = store.load_results(folder)
    games = [
        {"id": game.id, "options": game.options, "extent": tables.extent(game)}
        | {"errors": [asdict(each) for each in listed_errors(game)], "distinct_errors": len(game.errors)}
        | {"sections": [_section(*each) for each in tables.sections(game)], "warning": tables.warning(game)}
        for game in results.games
    ]
    entrants = [agent["name"] for agent in results.settings["agents"]]
    plan = {"entrants": entrants, "game_ids": [game["id"] for game in results.settings["games"]]}
    return plan | {"deals": results.settings["deals"], "complete": results.complete, "games": games}


@functools.lru_cache(MOST_INDEXES)
def _records(path: Path, _stamp: Any) -> list[Record]:
    return list(itertools.islice(envs.read_records(path), MOST_RECORDS))
