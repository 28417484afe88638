"""From a tournament's arguments to its plan: the settings to store, and the games and bots that they describe."""

import fnmatch
import hashlib
import heapq
import itertools
import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, NamedTuple

import msgspec

from cardzoo import envs
from cardzoo.agents.loading import Agents, AgentSpec, argument_for, name_agents, source_checksum
from cardzoo.agents.loading.built_in import PolicySpec
from cardzoo.benchmarks.statistics.groups import check_groups
from cardzoo.benchmarks.tournaments.play import MOST_LOADED
from cardzoo.benchmarks.tournaments.schedule import HEAD_TO_HEAD, LINEUPS, Chunk, Field, Matchup, deal_ranges, obstacle
from cardzoo.envs.core.deals import Deal, clean_deal
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.core.variant import Variant, options_of
from cardzoo.envs.kit import MAX_PLAYERS, Game, Integer
from cardzoo.envs.kit.options import is_integer
from cardzoo.envs.record_files import read_values
from cardzoo.envs.records import fold_keys
from cardzoo.envs.registry import find_game, make_variant, source_of
from cardzoo.envs.util.files import AnyPath, resolve
from cardzoo.envs.util.names import unknown
from cardzoo.envs.util.schema import checked
from cardzoo.envs.util.text import command_line

DEFAULT_DEALS, MAX_DEALS, MAX_STACKED_DEALS, MAX_ENTRANTS = 500, 100_000_000, 100_000, 200
_LONGEST_TIMEOUT = 86_400
_LONGEST_STRETCH = 1024  # The deals that one matchup plays before the others catch up.

Games = AnyPath | Game | Iterable[AnyPath | Game] | None
Groups = Mapping[str, str | Sequence[str]]
Stacked = AnyPath | Iterable[Mapping[str, Any]]
Checksums = dict[str, dict[str, str]]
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


class Settings(msgspec.Struct, frozen=True):
    """All that decides a tournament's games, as plain data. It is checked whether it was typed or stored."""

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
    sandbox: bool = False

    def __post_init__(self) -> None:
        Integer("deals", 1, "", 1, MAX_DEALS).clean(self.deals)
        if self.gauntlet is not None and self.gauntlet not in self.names:
            raise unknown("entrant", self.gauntlet, self.names)
        check_groups(self.names, self.members())
        if self.lineup not in LINEUPS:
            raise unknown("line-up", self.lineup, LINEUPS)
        if self.gauntlet is not None and self.lineup not in HEAD_TO_HEAD:
            raise ValueError(f"A gauntlet needs the line-up {' or '.join(HEAD_TO_HEAD)}, not {self.lineup}.")
        for game in self.games:
            if reason := obstacle(self.lineup, self._field(game)):
                others = ", ".join(lineup for lineup in LINEUPS if not obstacle(lineup, self._field(game)))
                raise ValueError(f"{game.game} cannot seat the line-up {self.lineup}: {reason}. It can seat: {others}.")
        timeout = self.move_timeout
        if timeout is not None and not (isinstance(timeout, float) and 0 < timeout <= _LONGEST_TIMEOUT):
            raise ValueError(f"The move timeout must be above 0 and at most {_LONGEST_TIMEOUT} s, not {timeout!r}.")

    @property
    def names(self) -> list[str]:
        return [agent.name for agent in self.agents]

    def _field(self, game: GameSettings) -> Field:
        return Field(self.names, game.players, game.sides, self.seed, self.gauntlet)

    def matchups(self) -> list[Matchup]:
        return [Matchup(game.id, *each) for game in self.games for each in LINEUPS[self.lineup](self._field(game))]

    def members(self) -> dict[str, list[str]]:
        """The entrants of each group."""
        members = {}
        for group, patterns in self.groups.items():
            found = [{each for each in self.names if each == at or fnmatch.fnmatchcase(each, at)} for at in patterns]
            if not all(found):
                raise ValueError(
                    f"The pattern {patterns[found.index(set())]!r} of the group {group!r} matches no entrant's name. "
                    f"* stands for any text, and the names are: {', '.join(self.names)}."
                )
            members[group] = [name for name in self.names if any(name in names for names in found)]
        return members

    def command(self, verb: str = "tournament", *more: str) -> str | None:
        """The command that plays the same games. None if an entrant, a group or the deals cannot be typed."""
        words = ["cardzoo", verb, *(game.source for game in self.games)]
        for agent in self.agents:
            if (argument := argument_for(agent.name, agent.spec, agent.version)) is None:
                return None
            words += ["-a", argument]
        words += option_flags(self.options)
        if (self.stacked_deals and self.stacked is None) or any("=" in group for group in self.groups):
            return None
        if self.lineup != "pairs":
            words += ["--lineup", self.lineup]
        for group, patterns in self.groups.items():
            words += [word for pattern in patterns for word in ("--group", f"{group}={pattern}")]
        for name in ("stacked", "deals", "seed", "gauntlet", "move_timeout"):
            if (value := getattr(self, name)) is not None:
                words += [f"--{name.replace('_', '-')}", str(value)]
        if self.sandbox or (self.isolate and self.move_timeout is None):
            words.append("--sandbox" if self.sandbox else "--isolate")
        return command_line([*words, *more])


def option_flags(options: Mapping[str, Any]) -> list[str]:
    typed = {name: "x".join(map(str, value)) if isinstance(value, list) else value for name, value in options.items()}
    return [word for name, value in typed.items() for word in ("-o", f"{name}={value}")]


class Plan(NamedTuple):
    """Settings, with the games (by id), the bots (by name) and the stacked deals that they describe."""

    settings: Settings
    variants: dict[str, Variant]
    specs: dict[str, AgentSpec]
    stacked: list[Deal]

    @property
    def runs_code(self) -> bool:
        return any(spec.runs_code for spec in self.specs.values())

    def stacked_lines(self) -> bytes:
        return "".join(json.dumps(deal, sort_keys=True) + "\n" for deal in self.stacked).encode()

    def checksums(self) -> Checksums:
        """Of the entrants' and the games' files, for those that have some, and of the stacked deals."""
        games = {key: source_checksum(source_of(each.game)) for key, each in self.variants.items()}
        sums = {"agents": {name: spec.checksum() for name, spec in self.specs.items()}, "games": games}
        if self.stacked:  # Of the deals rather than of their file, which may be saved again in another way.
            sums["deals"] = {"the stacked deals": hashlib.sha256(self.stacked_lines()).hexdigest()}
        return {kind: {name: value for name, value in each.items() if value} for kind, each in sums.items()}

    def chunk(self, matchup: Matchup, deals: range, keep_records: bool) -> Chunk:
        stacked = self.stacked and [self.stacked[deal % len(self.stacked)] for deal in deals]
        first = deals.start % len(self.stacked) if self.stacked else deals.start
        return Chunk(matchup, deals, self.settings.seed, keep_records, stacked, range(first, first + len(deals)))

    def chunks(self, played: Mapping[Matchup, int], keep_records: bool) -> Iterator[Chunk]:
        """What is left after the deals `played`. A game's matchups go abreast, so a run cut short has results."""
        places = {name: place for place, name in enumerate(self.specs)}

        def of_matchup(matchup: Matchup) -> Iterator[Chunk]:
            specs = [self.specs[name] for name in matchup.entrants]
            quick, seatings = all(spec.is_quick for spec in specs), len(matchup.seatings)
            period = len(self.stacked) * any(spec.has_memory for spec in specs)  # No chunk may show a deal twice.
            for deals in deal_ranges(played[matchup], self.settings.deals, quick=quick, seatings=seatings):
                cuts = range(deals.start + period - deals.start % period, deals.stop, period) if period else ()
                for start, stop in itertools.pairwise([deals.start, *cuts, deals.stop]):
                    yield self.chunk(matchup, range(start, stop), keep_records)

        def turn(chunk: Chunk) -> tuple[int, ...]:
            """Matchups play ever longer stretches, a few entrants against all others, so that bots are reused."""
            start, entrants = chunk.deals.start, chunk.matchup.entrants
            stretch = min(start, _LONGEST_STRETCH).bit_length() + start // _LONGEST_STRETCH
            return stretch, places[entrants[0]] // (MOST_LOADED - 2), places[entrants[-1]]

        for _, of_game in itertools.groupby(played, key=lambda matchup: matchup.game):
            yield from heapq.merge(*map(of_matchup, of_game), key=turn)


def make_plan(
    game: Games,
    agents: Agents | None,
    *,
    options: Mapping[str, Any] | None = None,
    deals: int | None = None,
    seed: int | None = None,
    isolate: bool = False,
    move_timeout: float | None = None,
    sandbox: bool = False,
    lineup: str | None = None,
    gauntlet: str | None = None,
    groups: Groups | None = None,
    stacked: Stacked | None = None,
    earlier: Settings | None = None,
) -> Plan:
    """The arguments are those of `tournament`. On resuming, a bare name means the version that it has in `earlier`."""
    if not isinstance(options, Mapping | None):
        raise ValueError(f"options is a dict, such as {{'players': 3}}, not {options!r:.60}.")
    lineup = "pairs" if lineup is None else str(lineup).strip().lower()
    variants = make_variants(game, options or {}, [each.id for each in earlier.games] if earlier else [])
    versions = {each.name: each.version for each in earlier.agents} if earlier else {}
    specs = dict(name_agents([] if agents is None else agents, versions))
    if not 2 <= len(specs) <= MAX_ENTRANTS:
        raise ValueError(f"Give from 2 to {MAX_ENTRANTS} agents, not {len(specs)}: for example random and heuristic.")
    if game is None:
        able = [
            each for each in variants if not obstacle(lineup, Field(list(specs), each.players, len(set(each.sides))))
        ]
        if able and (left_out := [each.game.name for each in variants if each not in able]):
            log.warning("Leaving out %s: not for the line-up %s with these entrants.", " and ".join(left_out), lineup)
        variants = able or variants  # If none can seat them, all stay, for the error to name one.
    stacked_deals = [] if stacked is None else _read_stacked(stacked, variants)
    deals = (len(stacked_deals) or DEFAULT_DEALS) if deals is None else deals
    settings = Settings(
        games=[_described(variant) for variant in variants],
        agents=[AgentSettings(name, spec.text, spec.version) for name, spec in specs.items()],
        options={key: value for each in variants for key, value in each.options.items() if key in (options or {})},
        deals=int(deals) if is_integer(deals) else deals,
        seed=resolve_seed(seed),
        gauntlet=gauntlet,
        isolate=bool(isolate or sandbox) or move_timeout is not None,
        sandbox=bool(sandbox),
        move_timeout=float(move_timeout) if isinstance(move_timeout, Real) else move_timeout,
        lineup=lineup,
        groups=clean_groups({} if groups is None else groups),
        stacked=os.fspath(stacked) if isinstance(stacked, str | os.PathLike) else None,
        stacked_deals=len(stacked_deals),
    )
    _warn_of_twins(settings.members(), specs)
    return Plan(settings, {each.game.id: each for each in variants}, specs, stacked_deals)


def make_variants(game: Games, options: Mapping[str, Any], stored: Sequence[str] = ()) -> list[Variant]:
    """Each game with those of the options that it takes. None is every game that can seat the players."""
    if game is None:
        games = [each for each in envs.GAMES.values() if options.get("players") in each.players]
        if games and (left_out := [each.name for each in envs.GAMES.values() if each not in games]):
            log.warning("Leaving out %s: not for %s players.", " and ".join(left_out), options["players"])
        games = games or list(envs.GAMES.values())
    else:
        listed = [game] if isinstance(game, str | os.PathLike) or not isinstance(game, Iterable) else game
        games = list(dict.fromkeys(_find(each, stored) for each in listed))
    if not games:
        raise ValueError(f"Name at least one game out of {', '.join(envs.GAMES)}.")
    if len(games) == 1:
        return [make_variant(games[0], options)]
    taken = {each: [option.name for option in options_of(each)] for each in games}
    known = dict.fromkeys(itertools.chain(*taken.values()))
    if strange := [name for name in options if name not in known]:
        raise unknown("option", strange[0], known)
    variants = []
    for each, names in taken.items():
        try:
            variants.append(make_variant(each, {name: options[name] for name in options if name in names}))
        except ValueError as error:
            raise ValueError(f"In {each.name}, {error}") from None
    return variants


def _find(game: Any, stored: Sequence[str]) -> Game:
    is_file = isinstance(game, os.PathLike) or (isinstance(game, str) and game.endswith(".py"))
    return envs.register(game) if is_file else find_game(game, stored)


def _described(variant: Variant) -> GameSettings:
    game = variant.game
    return GameSettings(game.name, game.id, game.id if game.built_in else source_of(game), variant.options, game.teams)


def clean_groups(groups: Groups) -> dict[str, list[str]]:
    names = Annotated[str, msgspec.Meta(min_length=1)]
    given: dict[str, Any] = checked(groups, dict[names, str | list[str]], "argument groups")
    return {name: [patterns] if isinstance(patterns, str) else patterns for name, patterns in given.items()}


def _warn_of_twins(groups: Mapping[str, Sequence[str]], specs: Mapping[str, AgentSpec]) -> None:
    for group, names in groups.items():
        firsts: dict[str, str] = {}
        for name in names:
            agent = specs[name].checksum() if isinstance(specs[name], PolicySpec) else specs[name].text
            if agent and firsts.setdefault(agent, name) != name:
                message = "%r and %r are the same agent, so the interval of the group %r does not cover training seeds."
                log.warning(message, firsts[agent], name, group)
                break


def _read_stacked(source: Stacked, variants: Sequence[Variant]) -> list[Deal]:
    if len(variants) != 1:
        raise ValueError("Stacked deals hold the cards of one game. Name that game, and no other.")
    if isinstance(source, str | os.PathLike):
        if not (path := resolve(source)).exists() or path.is_dir():
            raise ValueError(f"There is no file {source} of stacked deals.")
        listed = read_values(path)
    elif isinstance(source, Iterable) and not isinstance(source, Mapping):
        listed = ((f"Stacked deal {number}", deal) for number, deal in enumerate(source, 1))
    else:
        raise ValueError(f"stacked is a file or a list of deals, not {source!r:.60}.")
    deals = []
    for place, deal in itertools.islice(listed, MAX_STACKED_DEALS + 1):
        try:
            deals.append(clean_deal(variants[0], fold_keys(deal, "A deal")))
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
    if not 1 <= len(deals) <= MAX_STACKED_DEALS:
        found = "more" if deals else "none"
        raise ValueError(f"A tournament takes from 1 to {MAX_STACKED_DEALS:,} stacked deals, and was given {found}.")
    return deals
