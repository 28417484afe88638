"""Finding a few games among the many in a tournament's folder."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from cardzoo.benchmarks.tournaments.folder import scan_records
from cardzoo.benchmarks.tournaments.game_results import Error, GameResults
from cardzoo.envs.records import entrants_of

MOST_ERRORS = 100  # Of one game.

Record = dict[str, Any]


def listed_errors(game: GameResults) -> list[Error]:
    """The commonest, in their own order."""
    commonest = sorted(range(len(game.errors)), key=lambda index: -game.errors[index].count)[:MOST_ERRORS]
    return [game.errors[index] for index in sorted(commonest)]


def place_of(record: Record) -> tuple[str, int, tuple[str, ...], bool]:
    """What tells a tournament's games apart: the game, the deal and the seats, and whether it was forfeited."""
    return str(record["game"]), record["deal_number"], tuple(entrants_of(record)), record.get("forfeit") is not None


def samples(folder: Path, games: list[GameResults]) -> list[Record]:
    """For each game, the first deal of its best entrants in two seatings, and the first game of each error."""
    best = {game.id: _best_entrants(game) for game in games}
    seatings = dict.fromkeys(best, 2)
    forfeits = {(game.id, each.deal, tuple(each.seats), True) for game in games for each in listed_errors(game)}
    picked = []
    for _, record in scan_records(folder) if games else ():
        game, _, seats, _ = place = place_of(record)
        of_best = bool(seatings.get(game)) and set(seats) >= best[game]
        if of_best or place in forfeits:
            picked.append(record)
            seatings[game] -= of_best
            forfeits.discard(place)
            if not forfeits and not any(seatings.values()):
                break
    return sorted(picked, key=lambda record: list(best).index(record["game"]))


def _best_entrants(game: GameResults) -> set[str]:
    elo = {standing.agent: standing.elo for standing in game.standings}
    tables = defaultdict(set)
    for each in game.tables:
        tables[each.table].add(each.agent)
    met = [{pair.a, pair.b} for pair in game.pairs] or list(tables.values())
    met = met or [{each.a, each.b} for each in game.cross_play if each.a != each.b]
    return max(met, key=lambda names: sum(elo[name] for name in names))
