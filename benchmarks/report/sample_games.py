"""Finding a few games among the many in a tournament's folder."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from cardzoo.benchmarks.tournaments.results import GameResults
from cardzoo.benchmarks.tournaments.store import scan_records
from cardzoo.envs.replays import entrants_of

Record = dict[str, Any]


def is_forfeit(record: Record) -> bool:
    return record.get("forfeit") is not None


def samples(folder: Path, games: list[GameResults]) -> list[Record]:
    """For each game, the first deal of its best pair in both seatings, and its first forfeit."""
    pairs = {game.id: _best_pair(game) for game in games}
    seatings = dict.fromkeys(pairs, 2)
    forfeits = {game.id for game in games if game.forfeits}
    picked = []
    for _, record in scan_records(folder) if games else ():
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
    tables = defaultdict(set)
    for each in game.tables:
        tables[each.table].add(each.agent)
    met = [{pair.a, pair.b} for pair in game.pairs] or list(tables.values())
    met = met or [{each.a, each.b} for each in game.cross_play if each.a != each.b]
    return max(met, key=lambda names: sum(elo[name] for name in names))
