"""All that decides a tournament's games: as plain data to store, and with the games and entrants ready to play."""

import fnmatch
import itertools
import logging
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from numbers import Real
from platform import python_version
from typing import Annotated, Any, NamedTuple

import msgspec

from cardzoo import envs
from cardzoo.agents.loading import parse
from cardzoo.agents.loading.built_in import PolicySpec
from cardzoo.benchmarks.statistics.groups import check_groups
from cardzoo.benchmarks.tournaments.entrants import MAX_ENTRANTS, Agents, Entrant, argument_for, name_entrants
from cardzoo.benchmarks.tournaments.lineups import HEAD_TO_HEAD, LINEUPS, Field, obstacle
from cardzoo.benchmarks.tournaments.stacked import Stacked, read_stacked
from cardzoo.envs.core.deals import Deal
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.core.variant import Variant, options_of
from cardzoo.envs.kit import MAX_PLAYERS, Game, Integer
from cardzoo.envs.kit.options import is_integer
from cardzoo.envs.registry import find_game, make_variant, source_of
from cardzoo.envs.util.names import unknown
from cardzoo.envs.util.schema import checked

DEFAULT_DEALS = 500
MAX_DEALS = 100_000_000
_LONGEST_TIMEOUT = 86_400

Games = str | os.PathLike[str] | Game | Iterable[str | os.PathLike[str] | Game] | None
Groups = Mapping[str, str | Sequence[str]]
log = logging.getLogger("cardzoo.tournament")


class GameSettings(msgspec.Struct, frozen=True):
    game: str
    id: str
    source: str  # What to type for it.
    options: dict[str, Any]
    teams: Annotated[int, msgspec.Meta(ge=2, le=MAX_PLAYERS)] | None = None

    def __post_init__(self) -> None:
        Integer("players", 2, "", 2, MAX_PLAYERS).clean(self.options.get("players"))

    @property
    def players(self) -> int:
        return self.options["players"]

    @property
    def sides(self) -> int:
        return min(self.teams or self.players, self.players)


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
    lineup: str = "pairs"
    groups: dict[str, list[str]] = {}
    stacked: str | None = None  # The file of stacked deals, if they came from one.
    stacked_deals: int = 0

    def __post_init__(self) -> None:
        """Whether they were typed or read from a folder."""
        Integer("deals", 1, "", 1, MAX_DEALS).clean(self.deals)
        if self.gauntlet is not None and self.gauntlet not in self.names:
            raise unknown("entrant", self.gauntlet, self.names)
        check_groups(self.names, self.members())
        self._check_lineup()
        timeout = self.move_timeout
        if timeout is not None and not (isinstance(timeout, float) and 0 < timeout <= _LONGEST_TIMEOUT):
            raise ValueError(f"The move timeout must be above 0 and at most {_LONGEST_TIMEOUT} s, not {timeout!r}.")

    @property
    def names(self) -> list[str]:
        return [agent.name for agent in self.agents]

    def field(self, game: GameSettings) -> Field:
        return Field(self.names, game.players, game.sides, self.seed, self.gauntlet)

    def members(self) -> dict[str, list[str]]:
        """The entrants of each group."""
        members = {}
        for group, patterns in self.groups.items():
            found = [[name for name in self.names if _matches(name, pattern)] for pattern in patterns]
            if not all(found):
                raise ValueError(
                    f"The pattern {patterns[found.index([])]!r} of the group {group!r} matches no entrant's name. "
                    f"* stands for any text, and the names are: {', '.join(self.names)}."
                )
            members[group] = [name for name in self.names if any(name in names for names in found)]
        return members

    def _check_lineup(self) -> None:
        if self.lineup not in LINEUPS:
            raise unknown("line-up", self.lineup, LINEUPS)
        if self.gauntlet is not None and self.lineup not in HEAD_TO_HEAD:
            raise ValueError(f"A gauntlet needs the line-up {' or '.join(HEAD_TO_HEAD)}, not {self.lineup}.")
        for game in self.games:
            if reason := obstacle(self.lineup, self.field(game)):
                possible = ", ".join(lineup for lineup in LINEUPS if not obstacle(lineup, self.field(game)))
                raise ValueError(
                    f"{game.game} cannot seat the line-up {self.lineup}: {reason}. It can seat: {possible}."
                )

    def command(self, verb: str = "tournament", *more: str) -> str | None:
        """The command that plays the same games. None if an entrant, a group or the deals cannot be typed."""
        words = ["cardzoo", verb, *(game.source for game in self.games)]
        for agent in self.agents:
            if (argument := agent.argument) is None:
                return None
            words += ["-a", argument]
        for name, value in self.options.items():
            words += ["-o", f"{name}={'x'.join(map(str, value)) if isinstance(value, list) else value}"]
        if (self.stacked_deals and self.stacked is None) or any("=" in group for group in self.groups):
            return None
        if self.lineup != "pairs":
            words += ["--lineup", self.lineup]
        for group, patterns in self.groups.items():
            words += [word for pattern in patterns for word in ("--group", f"{group}={pattern}")]
        for name in ("stacked", "deals", "seed", "gauntlet", "move_timeout"):
            if (value := getattr(self, name)) is not None:
                words += [f"--{name.replace('_', '-')}", str(value)]
        if self.isolate and self.move_timeout is None:
            words.append("--isolate")
        return shlex.join([*words, *more])


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatch.fnmatchcase(name, pattern)


class Tournament(NamedTuple):
    """Settings, with the games and the entrants that they describe."""

    settings: Settings
    variants: tuple[Variant, ...]
    entrants: tuple[Entrant, ...]
    stacked: list[Deal]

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
    lineup: str | None = None,
    gauntlet: str | None = None,
    groups: Groups | None = None,
    stacked: Stacked | None = None,
    agent_versions: Mapping[str, int] | None = None,
) -> Tournament:
    if not isinstance(options, Mapping | None):
        raise ValueError(f"options is a dict, such as {{'players': 3}}, not {options!r:.60}.")
    variants = make_variants(game, options or {})
    entrants = name_entrants([] if agents is None else agents, agent_versions)
    lineup = "pairs" if lineup is None else str(lineup).strip().lower()
    if game is None:
        variants = _seating(lineup, variants, [entrant.name for entrant in entrants])
    stacked_deals = [] if stacked is None else read_stacked(stacked, variants)
    deals = (len(stacked_deals) or DEFAULT_DEALS) if deals is None else deals
    settings = Settings(
        games=[_described(variant) for variant in variants],
        agents=[AgentSettings(name, spec.text, spec.version) for name, spec in entrants],
        options={key: value for each in variants for key, value in each.options.items() if key in (options or {})},
        deals=int(deals) if is_integer(deals) else deals,
        seed=resolve_seed(seed),
        gauntlet=gauntlet,
        isolate=bool(isolate) or move_timeout is not None,
        move_timeout=float(move_timeout) if isinstance(move_timeout, Real) else move_timeout,
        lineup=lineup,
        groups=clean_groups({} if groups is None else groups),
        stacked=os.fspath(stacked) if isinstance(stacked, str | os.PathLike) else None,
        stacked_deals=len(stacked_deals),
    )
    _warn_of_copies(settings.members(), entrants)
    return Tournament(settings, variants, entrants, stacked_deals)


def _warn_of_copies(groups: Mapping[str, Sequence[str]], entrants: Sequence[Entrant]) -> None:
    specs = dict(entrants)
    for group, names in groups.items():
        firsts: dict[str, str] = {}
        for name in names:
            spec = specs[name]
            agent = spec.checksum() if isinstance(spec, PolicySpec) else spec.text
            if agent and firsts.setdefault(agent, name) != name:
                message = "%r and %r are the same agent, so the interval of the group %r does not cover training seeds."
                log.warning(message, firsts[agent], name, group)
                break


def clean_groups(groups: Groups) -> dict[str, list[str]]:
    names = Annotated[str, msgspec.Meta(min_length=1)]
    given: dict[str, Any] = checked(groups, dict[names, str | list[str]], "argument groups")
    return {name: [patterns] if isinstance(patterns, str) else patterns for name, patterns in given.items()}


def _seating(lineup: str, variants: tuple[Variant, ...], names: list[str]) -> tuple[Variant, ...]:
    """Those that can seat the line-up. If none can, all stay, for the error to name one."""
    able = [each for each in variants if not obstacle(lineup, Field(names, each.players, len(set(each.sides))))]
    if able and (left_out := [each.game.name for each in variants if each not in able]):
        log.warning("Leaving out %s: not for the line-up %s with these entrants.", " and ".join(left_out), lineup)
    return tuple(able) or variants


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


def _described(variant: Variant) -> GameSettings:
    game = variant.game
    source = source_of(game) if not game.built_in else game.name if find_game(game.name) is game else game.id
    return GameSettings(game.name, game.id, source, variant.options, game.teams)


def versions() -> dict[str, str]:
    return {"cardzoo": version("cardzoo"), "python": python_version()} | {
        name: version(name) for name in ("numpy", "numba")
    }
