"""How the tournament folders of earlier releases are read as today's."""

from typing import Any

import msgspec
from msgspec.structs import replace

from cardzoo.agents.arena.answers import Cause
from cardzoo.agents.loading import parse
from cardzoo.benchmarks.tournaments.plan import Checksums, Settings
from cardzoo.envs.util.schema import checked


def migrate_header(format_number: int, settings: Settings, checksums: Checksums) -> tuple[Settings, Checksums]:
    if format_number == 1:  # It has no versions of agents, as all were at v0, and it lists games' checksums by name.
        agents = [replace(each, version=each.spec and parse(each.spec, 0).version) for each in settings.agents]
        sums = checksums.get("games", {})
        games = {game.id: sums[game.game] for game in settings.games if game.game in sums}
        settings, checksums = replace(settings, agents=agents), checksums | {"games": games}
    # A built-in game was stored under its bare name, which has come to mean the newest version.
    is_bare = [game.source == game.game and game.id not in checksums.get("games", {}) for game in settings.games]
    named = [
        replace(game, source=game.id) if bare else game for game, bare in zip(settings.games, is_bare, strict=True)
    ]
    return replace(settings, games=named), checksums


class _LineOfFormat1(msgspec.Struct):
    """It has a's figures alone, and the game's name for its id. An ending is "truncated", or such as "b:crash"."""

    game: str
    a: str
    b: str
    shares: list[list[float]]
    margins: list[list[float]]
    unfinished: list[tuple[int, int, str]]
    examples: dict[str, tuple[int, int, str]]


def migrate_line(data: Any, settings: Settings) -> Any:
    """A line of `outcomes.jsonl`. A folder of format 1 that was resumed has lines of both forms."""
    if "a" not in data:
        return data
    line = checked(data, _LineOfFormat1, "line")
    endings: dict[str, list[tuple[int, int]]] = {}
    for deal, seating, ending in line.unfinished:
        endings.setdefault(ending, []).append((deal, seating))
    return data | {
        "game": {game.game: game.id for game in settings.games}[line.game],
        "entrants": [line.a, line.b],
        "shares": [[[share, 1 - share] for share in deal] for deal in line.shares],
        "margins": [[[margin, -margin] for margin in deal] for deal in line.margins],
        "truncated": endings.pop("truncated", []),
        "failures": [
            {"entrant": "ab".index(end[0]), "cause": Cause(end[2:]), "games": games, "detail": line.examples[end][2]}
            for end, games in endings.items()
        ],
    }
