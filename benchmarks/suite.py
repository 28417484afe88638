"""`benchmarks.benchmark`: a frozen suite, played as one gauntlet. docs/benchmark.md is the guide."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

import msgspec
import numpy as np

from cardzoo.agents import StopRun
from cardzoo.agents.arena.bots import BuiltInAgent
from cardzoo.agents.arena.prints import bots_prints
from cardzoo.agents.loading import AgentSpec, name_agents, pinned
from cardzoo.benchmarks.best_response import measure_exploitability
from cardzoo.benchmarks.statistics.pairs import score_of_deals
from cardzoo.benchmarks.tournaments.folder import Folder, open_folder, read_header
from cardzoo.benchmarks.tournaments.plan import make_plan
from cardzoo.benchmarks.tournaments.play import Outcomes, Played, deals_played
from cardzoo.benchmarks.tournaments.results import Error, GameResults
from cardzoo.benchmarks.tournaments.run import Progress, Run, versions
from cardzoo.benchmarks.tournaments.workers import Compute
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.files import AnyPath
from cardzoo.envs.util.names import unknown
from cardzoo.envs.util.schema import checked
from cardzoo.envs.util.text import command_line

BENCHMARK_FORMAT = 2


@dataclass(frozen=True)
class Suite:
    """A task is one of `games`, with its default options, against one of `opponents` on the first `deals` deals.

    A game's id fixes its defaults. The agent plays under `entrant` whatever it is called, since names seed the games.
    """

    name: str
    games: tuple[str, ...]
    opponents: tuple[str, ...]
    deals: int
    seed: int | None  # None if each run draws its own, so that no bot can know the cards.
    entrant: str
    small_games: tuple[str, ...]  # For exploitability.

    def quick(self) -> "Suite":
        return replace(self, name=f"{self.name}-quick", deals=self.deals // 10)

    def checksum(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()


_V0 = Suite(
    name="benchmark-v0",
    games=("belote-v0", "crazy_eights-v0", "dominoes-v0", "pec-v0", "three_up_three_down-v0"),
    opponents=("heuristic-v0", "ppo-v0", "search-v0:rollouts=100"),
    deals=1000,
    seed=7_305_118_264_909_341,
    entrant="agent",
    small_games=("tiny_dominoes-v0", "tiny_eights-v0"),
)
_V1 = replace(
    _V0,
    name="benchmark-v1",
    games=("belote-v0", "crazy_eights-v0", "dominoes-v0", "pec-v0", "three_up_three_down-v1"),
    opponents=("heuristic-v0", "ppo-v1", "search-v0:rollouts=100"),
    seed=None,
)
SUITES, DEFAULT_SUITE = {suite.name: suite for suite in (_V0, _V1)}, _V1.name


class _Notes(msgspec.Struct):
    """What a benchmark keeps in its folder's header. A folder without them is of the first suite."""

    suite: str = _V0.name
    secret_deals: int | None = None  # How many were played before the seed was known. None while it is still unknown.


@dataclass(frozen=True)
class Task:
    """The agent's results against one `opponent` in one `game`, which is played with these `options`.

    `score` is its share of the wins, with a 95% interval from `low` to `high`. Of all its `games`, some may have been
    `truncated`, and some may be its own `forfeits`.
    """

    game: str
    options: dict[str, Any]
    opponent: str
    score: float
    low: float
    high: float
    games: int
    truncated: int
    forfeits: int


@dataclass(frozen=True)
class GameScore:
    """The mean `score` of the tasks of one `game`, with a 95% interval from `low` to `high`.

    They are None if most games were forfeited or truncated, as `reason` then says. `errors` explains the forfeits.
    """

    game: str
    score: float | None
    low: float | None
    high: float | None
    reason: str | None
    errors: list[Error]


@dataclass(frozen=True)
class Exploitability:
    """The `value` that a best response wins in a small `game`, in units of reward.

    `is_estimate` is true if the agent's probabilities are frequencies. Where there is no value, `reason` says why.
    """

    game: str
    value: float | None
    is_estimate: bool = False
    reason: str | None = None


@dataclass(frozen=True)
class Benchmark:
    """The results of an `agent` on a `suite`. `version` is that of a built-in agent, such as "ppo-v1".

    `score` is the mean of all the `tasks`, with a 95% interval from `low` to `high`. They are None unless all the
    `games` have a score, and `reason` then says why. `exploitability` is no part of the score.

    Each task had `deals` deals from `seed`. `repeat` is true if that seed was known before the games were played, so
    that the agent could have known the cards. `versions` has those of the software, and `checksums` those of the suite,
    the agent and the outcomes. `command` plays the same games again, and is None for a bot that was given as an object.
    """

    suite: str
    agent: str
    version: str | None
    score: float | None
    low: float | None
    high: float | None
    reason: str | None
    games: list[GameScore]
    tasks: list[Task]
    exploitability: list[Exploitability]
    deals: int
    seed: int
    versions: dict[str, str]
    checksums: dict[str, str | None]
    command: str | None
    repeat: bool = True

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"format": BENCHMARK_FORMAT, **asdict(self)}


def benchmark(
    agent: Any,
    game: str | Iterable[str] | None = None,
    *,
    quick: bool = False,
    suite: str | None = None,
    seed: int | None = None,
    workers: int = 1,
    out: AnyPath | None = None,
    verify: bool = True,
    progress: Progress | None = None,
) -> Benchmark:
    """Score a spec or a bot on a frozen suite, as `cardzoo benchmark` does. docs/benchmark.md is the guide.

    `game` names the games of a bot that plays only some. A policy file knows its own. `suite` is "benchmark-v1" by
    default. Each run draws its own deals, unless you give a `seed`, which marks the result as a repeat.

    The games are stored in the folder `out`. If that holds a run already, it decides the suite and the seed, and its
    games are not played again, but for a few that `verify` the bot.
    """
    compute = Compute(workers, None)
    with open_folder(out, resume=out is not None) as folder:
        earlier = folder.earlier.settings if folder and folder.earlier else None
        whole, notes = _choose_suite(suite, seed, folder)
        chosen = whole.quick() if quick or str(suite).strip().lower().endswith("-quick") else whole
        is_repeat = seed is not None or (notes.secret_deals is not None and notes.secret_deals < chosen.deals)
        seed = resolve_seed(seed if seed is not None else whole.seed or (earlier.seed if earlier else None))
        stored = {each.name: each.version for each in earlier.agents} if earlier else {}
        ((_, spec),) = name_agents({chosen.entrant: agent}, stored)
        named = [] if game is None else _named(chosen, [game] if isinstance(game, str | os.PathLike) else game)
        playable = _playable(spec, named or [*chosen.games, *chosen.small_games])
        checksum, results, by_deal = spec.checksum(), None, {}
        if folder and whole.seed is None:
            folder.notes = msgspec.to_builtins(notes)
        if games := [each for each in chosen.games if each in playable]:
            entrants = {chosen.entrant: spec} | {opponent: opponent for opponent in chosen.opponents}
            plan = make_plan(games, entrants, deals=chosen.deals, seed=seed, gauntlet=chosen.entrant)
            results = (run := Run(plan, folder, compute, progress)).play(verify)
            by_deal = _scores_by_deal(run.played, chosen.deals)
        found = Benchmark(
            chosen.name,
            spec.label,
            spec.version,
            **_scores(chosen, spec, results.games if results else [], by_deal),
            exploitability=[_exploitability(each, spec) for each in chosen.small_games if each in playable],
            deals=chosen.deals,
            seed=seed,
            versions=results.versions if results else versions(),
            checksums={"suite": chosen.checksum(), "agent": checksum, "outcomes": _checksum(by_deal)},
            command=_command(spec, named, chosen, seed),
            repeat=is_repeat,
        )
        if folder:
            if notes.secret_deals is None and (results or earlier):
                folder.notes["secret_deals"] = chosen.deals if results else 0
                folder.write_header(read_header(folder.path))
            folder.run.write_json(f"{chosen.name}.json", found.to_json())
    return found


def _choose_suite(name: str | None, seed: int | None, folder: Folder | None) -> tuple[Suite, _Notes]:
    """The suite that is asked for or stored, and the notes for the folder as they stand before any play."""
    asked = None if name is None else str(name).strip().lower().removesuffix("-quick")
    notes, played = _Notes(asked or DEFAULT_SUITE), 0
    if folder and folder.earlier:
        notes, played = checked(folder.notes, _Notes, "benchmark's folder"), min(deals_played(folder.played).values())
        if asked in SUITES and asked != notes.suite:
            raise folder.run.refusal(f"it holds a run of {notes.suite}, not of {asked}")
        if seed not in (None, folder.earlier.settings.seed):  # The usual refusal would give the seed away.
            raise folder.run.refusal("it was begun with another seed", "Leave out --seed, or choose another folder.")
    if strange := {notes.suite, asked or notes.suite} - SUITES.keys():
        raise unknown("suite", strange.pop(), SUITES)
    if (suite := SUITES[notes.suite]).seed is not None:
        if seed not in (None, suite.seed):
            raise ValueError(f"{suite.name} has a fixed seed. Leave out --seed, or use {DEFAULT_SUITE}.")
        notes.secret_deals = 0
    elif seed is not None or notes.secret_deals is not None:
        notes.secret_deals = played if notes.secret_deals is None else min(played, notes.secret_deals)
    return suite, notes


def _scores(suite: Suite, spec: AgentSpec, played: list[GameResults], by_deal: dict[str, Doubles]) -> dict[str, Any]:
    scores = [_game_score(each, by_deal[each.id], suite) for each in played]
    scored = [each for each, score in zip(played, scores, strict=True) if score.score is not None]
    if played and not scored:
        raise ValueError(f"{spec.label} gets no score in any game. In {scores[0].game}, {_why_not(scores[0])}")
    found = {"games": scores, "tasks": [task for each in scored for task in _tasks(each)]}
    if lacking := [each for each in suite.games if each not in {game.id for game in scored}]:
        reason = f"The agent has no score in {', '.join(lacking)}."
        return found | {"score": None, "low": None, "high": None, "reason": reason}
    # All tasks play the same numbered deals, so the deal stays the one independent unit.
    score, low, high = astuple(score_of_deals(np.mean([*by_deal.values()], axis=(0, 1))))
    return found | {"score": score, "low": low, "high": high, "reason": None}


def _named(suite: Suite, names: Iterable[str]) -> list[str]:
    known = [*suite.games, *suite.small_games]
    ids = [find_game(name, known).id for name in names]
    if others := [each for each in ids if each not in known]:
        raise ValueError(f"{others[0]} is not in {suite.name}, which has {', '.join(known)}. Use `cardzoo tournament`.")
    return ids


def _playable(spec: AgentSpec, games: Sequence[str]) -> list[str]:
    """Only our own agents can say which games they play. A user's bot shows it by forfeiting."""
    if spec.runs_code or not isinstance(bot := spec.make(), BuiltInAgent):
        return list(games)
    refusals = {}
    for game in games:
        try:
            bot.check_game(find_game(game))
        except ValueError as refusal:
            refusals[game] = refusal
    if len(refusals) == len(set(games)):
        raise ValueError(f"{spec.label} plays none of {', '.join(games)}. {refusals[games[0]]}")
    return [game for game in games if game not in refusals]


def _scores_by_deal(played: Played, deals: int) -> dict[str, Doubles]:
    """For each game an array (opponents, deals). The runner of a gauntlet is the first entrant of every matchup."""
    scores: dict[str, list[Doubles]] = {}
    for matchup, chunks in played.items():
        scores.setdefault(matchup.game, []).append(Outcomes.joined(chunks, deals).shares[:, :, 0].mean(axis=1))
    return {game: np.array(rows) for game, rows in scores.items()}


def _tasks(game: GameResults) -> list[Task]:
    return [
        Task(
            game.id, game.options, pair.b, pair.score, pair.low, pair.high, pair.games, pair.truncated, pair.forfeits_a
        )
        for pair in game.pairs
    ]


def _game_score(game: GameResults, by_deal: Doubles, suite: Suite) -> GameScore:
    """Forfeits count as losses and truncated games as ties, unless they are most of the games."""
    forfeits = next(standing.forfeits for standing in game.standings if standing.agent == suite.entrant)
    for count, fate in ((forfeits, "forfeited"), (game.truncated, "truncated")):
        if 2 * count > game.games:
            return GameScore(game.id, None, None, None, f"{count:,} of {game.games:,} games were {fate}.", game.errors)
    score = score_of_deals(by_deal.mean(axis=0))
    return GameScore(game.id, score.value, score.low, score.high, None, game.errors)


def _why_not(game: GameScore) -> str:
    commonest = max(game.errors, key=lambda error: error.count, default=None)
    return f"{game.reason} {commonest.error}" if commonest else str(game.reason)


def _exploitability(game: str, spec: AgentSpec) -> Exploitability:
    try:
        with bots_prints():
            found = measure_exploitability(game, spec)
    except StopRun:
        raise
    except (Exception, SystemExit) as error:  # A bot need not know the small games, and keeps its score.
        said = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        return Exploitability(game, None, reason=said)
    return Exploitability(game, found.exploitability, not found.exact)


def _checksum(by_deal: dict[str, Doubles]) -> str | None:
    """Equal for two runs in which every deal came out the same."""
    rounded = {game: scores.round(6).tolist() for game, scores in by_deal.items()}
    return hashlib.sha256(json.dumps(rounded).encode()).hexdigest() if by_deal else None


def _command(spec: AgentSpec, games: Sequence[str], suite: Suite, seed: int) -> str | None:
    if (text := pinned(spec.text, spec.version)) is None:
        return None
    return command_line(["cardzoo", "benchmark", *games, "-a", text, "--suite", suite.name, "--seed", str(seed)])
