"""Finding a few games among the many in a tournament's folder."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cardzoo.benchmarks.tournaments import stored
from cardzoo.benchmarks.tournaments.results import GameResults
from cardzoo.envs.records import check_shape
from cardzoo.envs.replays import entrants_of

Record = dict[str, Any]


def skim(folder: Path) -> Iterator[Record]:
    """The folder's records. Unlike `load_records` this replays none of them, which makes it many times as fast."""
    return stored.counted_records(folder, _read_unchecked)


def _read_unchecked(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        for number, line in stored.filled_lines(file):
            try:
                record = check_shape(json.loads(line.decode("utf-8-sig")))
                if not isinstance(record["deal_number"], int):
                    raise ValueError("its deal_number is not a whole number")
            except (ValueError, TypeError, RecursionError) as error:
                raise ValueError(f"{path}, line {number}, is damaged: {error!s:.200}") from None
            yield record


def is_forfeit(record: Record) -> bool:
    return record.get("forfeit") is not None


def samples(folder: Path, games: list[GameResults]) -> list[Record]:
    """For each game, the first deal of its best pair in both seatings, and its first forfeit."""
    pairs = {game.id: _best_pair(game) for game in games}
    seatings = dict.fromkeys(pairs, 2)
    forfeits = {game.id for game in games if game.forfeits}
    picked = []
    for record in skim(folder) if games else ():
        game = str(record["game"])
        of_best = bool(seatings.get(game)) and set(entrants_of(record)) == pairs[game]
        if of_best or (game in forfeits and is_forfeit(record)):
            picked.append(record)
            seatings[game] -= of_best
            forfeits -= {game} if is_forfeit(record) else set()
            if not forfeits and not any(seatings.values()):
                break
    return picked


def _best_pair(game: GameResults) -> set[str]:
    elo = {standing.agent: standing.elo for standing in game.standings}
    best = max(game.pairs, key=lambda pair: elo[pair.a] + elo[pair.b])
    return {best.a, best.b}
