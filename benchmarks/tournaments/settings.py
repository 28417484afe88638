"""All that decides a tournament's games: as plain data to store, and with the games and entrants ready to play."""

import itertools
import logging
import os
import shlex
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from numbers import Real
from platform import python_version
from typing import Annotated, Any, NamedTuple

import msgspec

from cardzoo import envs
from cardzoo.agents.spec import parse
from cardzoo.benchmarks.tournaments.entrants import MAX_ENTRANTS, Agents, Entrant, argument_for, name_entrants
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.core.variant import Variant, options_of
from cardzoo.envs.kit import MAX_PLAYERS, Game, Integer
from cardzoo.envs.kit.options import is_integer
from cardzoo.envs.registry import find_game, make_variant, source_of
from cardzoo.envs.util.names import unknown

DEFAULT_DEALS = 500
MAX_DEALS = 100_000_000
_LONGEST_TIMEOUT = 86_400

Games = str | os.PathLike[str] | Game | Iterable[str | os.PathLike[str] | Game] | None
log = logging.getLogger("cardzoo.tournament")


class GameSettings(msgspec.Struct, frozen=True):
    game: str
    id: str
    source: str  # What to type for it.
    options: dict[str, Any]

    def __post_init__(self) -> None:
        Integer("players", 2, "", 2, MAX_PLAYERS).clean(self.options.get("players"))

    @property
    def players(self) -> int:
        return self.options["players"]


class AgentSettings(msgspec.Struct, frozen=True):
    name: str
    spec: str | None
    version: Annotated[str, msgspec.Meta(pattern=r"-v[0-9]{1,9}$")] | None = None  # Such as "ppo-v0".

    @property
    def number(self) -> int | None:
        return int(self.version.rpartition("-v")[2]) if self.version else None

    @property
    def spec_with_version(self) -> str | None:
        """The spec, with a built-in agent's version in place of a bare name."""
        return self.version + "".join(self.spec.partition(":")[1:]) if self.spec and self.version else self.spec

    @property
    def argument(self) -> str | None:
        """What follows `--agent`. The version is spelled out once the bare name has come to mean a newer one."""
        try:
            is_newest = self.spec is None or parse(self.spec).version == self.version
        except ValueError:  # An agent of a later release.
            is_newest = False
        return argument_for(self.name, self.spec if is_newest else self.spec_with_version)


class Settings(msgspec.Struct, frozen=True):
    games: Annotated[list[GameSettings], msgspec.Meta(min_length=1)]
    agents: Annotated[list[AgentSettings], msgspec.Meta(min_length=2, max_length=MAX_ENTRANTS)]
    options: dict[str, Any]  # Only those that were given.
    deals: int
    seed: int
    gauntlet: str | None
    isolate: bool
    move_timeout: float | None

    def __post_init__(self) -> None:
        """Whether they were typed or read from a folder."""
        Integer("deals", 1, "", 1, MAX_DEALS).clean(self.deals)
        if self.gauntlet is not None and self.gauntlet not in self.names:
            raise unknown("entrant", self.gauntlet, self.names)
        timeout = self.move_timeout
        if timeout is not None and not (isinstance(timeout, float) and 0 < timeout <= _LONGEST_TIMEOUT):
            raise ValueError(f"The move timeout must be above 0 and at most {_LONGEST_TIMEOUT} s, not {timeout!r}.")

    @property
    def names(self) -> list[str]:
        return [agent.name for agent in self.agents]

    def command(self, verb: str = "tournament", *more: str) -> str | None:
        """The command that plays the same games. None if an entrant cannot be typed."""
        words = ["cardzoo", verb, *(game.source for game in self.games)]
        for agent in self.agents:
            if (argument := agent.argument) is None:
                return None
            words += ["-a", argument]
        for name, value in self.options.items():
            words += ["-o", f"{name}={'x'.join(map(str, value)) if isinstance(value, list) else value}"]
        for name in ("deals", "seed", "gauntlet", "move_timeout"):
            if (value := getattr(self, name)) is not None:
                words += [f"--{name.replace('_', '-')}", str(value)]
        if self.isolate and self.move_timeout is None:
            words.append("--isolate")
        return shlex.join([*words, *more])


class Tournament(NamedTuple):
    """Settings, with the games and the entrants that they describe."""

    settings: Settings
    variants: tuple[Variant, ...]
    entrants: tuple[Entrant, ...]

    @property
    def runs_code(self) -> bool:
        return any(entrant.spec.runs_code for entrant in self.entrants)


def make_tournament(
    game: Games,
    agents: Agents | None,
    options: Mapping[str, Any] | None,
    deals: int | None,
    seed: int | None,
    isolate: bool,
    move_timeout: float | None,
    gauntlet: str | None = None,
    agent_versions: Mapping[str, int] | None = None,
) -> Tournament:
    if not isinstance(options, Mapping | None):
        raise ValueError(f"options is a dict, such as {{'players': 3}}, not {options!r:.60}.")
    variants = make_variants(game, options or {})
    entrants = name_entrants([] if agents is None else agents, agent_versions)
    settings = Settings(
        [GameSettings(each.game.name, each.game.id, _source(each.game), each.options) for each in variants],
        [AgentSettings(name, spec.text, spec.version) for name, spec in entrants],
        {key: value for each in variants for key, value in each.options.items() if key in (options or {})},
        int(deals) if is_integer(deals) else DEFAULT_DEALS if deals is None else deals,
        resolve_seed(seed),
        gauntlet,
        bool(isolate) or move_timeout is not None,
        float(move_timeout) if isinstance(move_timeout, Real) else move_timeout,
    )
    return Tournament(settings, variants, entrants)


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


def _source(game: Game) -> str:
    if not game.built_in:
        return source_of(game)
    return game.name if find_game(game.name) is game else game.id


def versions() -> dict[str, str]:
    return {"cardzoo": version("cardzoo"), "python": python_version()} | {
        name: version(name) for name in ("numpy", "numba")
    }
