"""All that decides a tournament's games, checked."""

import itertools
import logging
import math
import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from numbers import Real
from platform import python_version
from typing import Any

from cardzoo import envs
from cardzoo.benchmarks.tournaments.entrants import Agents, Entrant, argument_for, name_entrants
from cardzoo.benchmarks.tournaments.outcomes import PairKey
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.core.variant import Variant, options_of
from cardzoo.envs.kit import Game, Integer
from cardzoo.envs.registry import find_game, make_variant, source_of
from cardzoo.envs.util.names import unknown

DEFAULT_DEALS = 500
MAX_DEALS = 100_000_000
_LONGEST_TIMEOUT = 86_400

Games = str | os.PathLike[str] | Game | Iterable[str | os.PathLike[str] | Game] | None
log = logging.getLogger("cardzoo.tournament")


@dataclass(frozen=True)
class Settings:
    variants: tuple[Variant, ...]
    entrants: tuple[Entrant, ...]
    options: dict[str, Any]  # Only those that were given.
    deals: int
    seed: int
    gauntlet: str | None
    isolate: bool
    move_timeout: float | None

    def to_json(self) -> dict[str, Any]:
        return {
            "games": [
                {"game": each.game.name, "id": each.game.id, "source": _source(each.game), "options": each.options}
                for each in self.variants
            ],
            "agents": [{"name": entrant.name, "spec": entrant.spec.text} for entrant in self.entrants],
            "options": self.options,
            "deals": self.deals,
            "seed": self.seed,
            "gauntlet": self.gauntlet,
            "isolate": self.isolate,
            "move_timeout": self.move_timeout,
        }


def make_settings(
    game: Games,
    agents: Agents | None,
    options: Mapping[str, Any] | None,
    deals: int | None,
    seed: int | None,
    gauntlet: str | None = None,
    isolate: bool = False,
    move_timeout: float | None = None,
) -> Settings:
    if not isinstance(options, Mapping | None):
        raise ValueError(f"options is a dict, such as {{'players': 3}}, not {options!r:.60}.")
    variants = make_variants(game, options or {})
    entrants = name_entrants([] if agents is None else agents)
    names = [entrant.name for entrant in entrants]
    if gauntlet is not None and gauntlet not in names:
        raise unknown("entrant", gauntlet, names)
    given = {key: value for each in variants for key, value in each.options.items() if key in (options or {})}
    return Settings(
        variants,
        entrants,
        given,
        whole_number("deals", DEFAULT_DEALS if deals is None else deals, MAX_DEALS),
        resolve_seed(seed),
        gauntlet,
        bool(isolate) or move_timeout is not None,
        _seconds(move_timeout),
    )


def whole_number(name: str, value: Any, most: int) -> int:
    return Integer(name, 1, "", 1, most).clean(value) or 1


def _seconds(timeout: Any) -> float | None:
    if timeout is None:
        return None
    seconds = float(timeout) if isinstance(timeout, Real) else math.nan
    if not 0 < seconds <= _LONGEST_TIMEOUT:
        raise ValueError(f"The move timeout must be above 0 and at most {_LONGEST_TIMEOUT} seconds, not {timeout!r}.")
    return seconds


def make_variants(game: Games, options: Mapping[str, Any]) -> tuple[Variant, ...]:
    """Each game with those of the options that it takes. None is every game that can seat the players."""
    if game is None:
        games = _games_that_seat(options.get("players"))
    else:
        listed = [game] if isinstance(game, str | os.PathLike) or not isinstance(game, Iterable) else game
        games = list(dict.fromkeys(_find(each) for each in listed))
    if not games:
        raise ValueError(f"Name at least one game out of {', '.join(envs.GAMES)}.")
    if len(games) == 1:
        return (make_variant(games[0], options),)
    taken = {each: [option.name for option in options_of(each)] for each in games}
    known = dict.fromkeys(itertools.chain(*taken.values()))
    for name in options:
        if name not in known:
            raise unknown("option", name, known)
    variants = []
    for each, names in taken.items():
        try:
            variants.append(make_variant(each, {name: options[name] for name in options if name in names}))
        except ValueError as error:
            raise ValueError(f"In {each.name}, {error}") from None
    return tuple(variants)


def _find(game: Any) -> Game:
    is_file = isinstance(game, os.PathLike) or (isinstance(game, str) and game.endswith(".py"))
    return envs.register(game) if is_file else find_game(game)


def _games_that_seat(players: Any) -> list[Game]:
    games = list(envs.GAMES.values())
    seating = [game for game in games if players in game.players] or games
    if left_out := [game.name for game in games if game not in seating]:
        log.warning("Leaving out %s: not for %s players.", " and ".join(left_out), players)
    return seating


def is_ours(game: Game) -> bool:
    return game.module.startswith("cardzoo.")


def _source(game: Game) -> str:
    """What to type for the game."""
    return game.name if is_ours(game) else source_of(game)


def versions() -> dict[str, str]:
    return {"cardzoo": version("cardzoo"), "python": python_version()} | {
        name: version(name) for name in ("numpy", "numba")
    }


def pairs_of(settings: Mapping[str, Any]) -> list[PairKey]:
    """Who meets whom in which game, from `Settings.to_json()`."""
    names, runner = [agent["name"] for agent in settings["agents"]], settings["gauntlet"]
    pairs = itertools.combinations(names, 2) if runner is None else ((runner, b) for b in names if b != runner)
    return [PairKey(game["game"], a, b) for game, (a, b) in itertools.product(settings["games"], pairs)]


def command_for(settings: Mapping[str, Any], verb: str = "tournament", *more: str) -> str | None:
    """The command that plays the same games, from `Settings.to_json()`. None if an entrant cannot be typed."""
    words = ["cardzoo", verb, *(game["source"] for game in settings["games"])]
    for agent in settings["agents"]:
        if (argument := argument_for(agent["name"], agent["spec"])) is None:
            return None
        words += ["-a", argument]
    for name, value in settings["options"].items():
        words += ["-o", f"{name}={'x'.join(map(str, value)) if isinstance(value, list) else value}"]
    for name in ("deals", "seed", "gauntlet", "move_timeout"):
        if settings[name] is not None:
            words += [f"--{name.replace('_', '-')}", str(settings[name])]
    if settings["isolate"] and settings["move_timeout"] is None:
        words.append("--isolate")
    return shlex.join([*words, *more])
