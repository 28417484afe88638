"""`benchmarks.benchmark`: a frozen suite, played as one gauntlet. docs/benchmark.md is the guide."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

import numpy as np

from cardzoo.agents import StopRun
from cardzoo.agents.arena.bots import BuiltInAgent
from cardzoo.agents.arena.prints import bots_prints
from cardzoo.agents.loading import AgentSpec, parse, pinned
from cardzoo.benchmarks.best_response import measure_exploitability
from cardzoo.benchmarks.statistics.pairs import score_of_deals
from cardzoo.benchmarks.tournaments.folder import open_folder
from cardzoo.benchmarks.tournaments.plan import make_plan
from cardzoo.benchmarks.tournaments.play import Outcomes, Played
from cardzoo.benchmarks.tournaments.results import Error, GameResults
from cardzoo.benchmarks.tournaments.run import Progress, Run, versions
from cardzoo.benchmarks.tournaments.workers import Compute
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.files import AnyPath, replacing, resolve

BENCHMARK_FORMAT = 1


@dataclass(frozen=True)
class Suite:
    """A task is one of `games`, with its default options, against one of `opponents` on the first `deals` deals.

    A game's id fixes its defaults. The agent plays under `entrant` whatever it is called, since names seed the games.
    """

    name: str
    games: tuple[str, ...]
    opponents: tuple[str, ...]
    deals: int
    seed: int
    entrant: str
    small_games: tuple[str, ...]  # For exploitability.

    def checksum(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()


FULL = Suite(
    name="benchmark-v0",
    games=("belote-v0", "crazy_eights-v0", "dominoes-v0", "pec-v0", "three_up_three_down-v0"),
    opponents=("heuristic-v0", "ppo-v0", "search-v0:rollouts=100"),
    deals=1000,
    seed=7_305_118_264_909_341,  # Arbitrary, and too long to be anybody's training seed by chance.
    entrant="agent",
    small_games=("tiny_dominoes-v0", "tiny_eights-v0"),
)
QUICK = replace(FULL, name="benchmark-v0-quick", deals=100)


@dataclass(frozen=True)
class Task:
    """The agent's share of the wins against one opponent in one game, with its 95% interval. `forfeits` are its own."""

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
    """The mean of one game's tasks. It is None if most games were forfeited or truncated, as `reason` then says."""

    game: str
    score: float | None
    low: float | None
    high: float | None
    reason: str | None
    errors: list[Error]


@dataclass(frozen=True)
class Exploitability:
    """What a best response wins in a small game, in units of reward. Where there is no `value`, `reason` says why."""

    game: str
    value: float | None
    is_estimate: bool = False
    reason: str | None = None


@dataclass(frozen=True)
class Benchmark:
    """`score` is the mean of all the suite's tasks. It is None unless every game has a score, and `reason` says why.

    `version` is that of a built-in agent, such as "ppo-v0". `command` is None for a bot that was given as an object.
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

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"format": BENCHMARK_FORMAT, **asdict(self)}


def benchmark(
    agent: Any,
    game: str | Iterable[str] | None = None,
    *,
    quick: bool = False,
    workers: int = 1,
    out: AnyPath | None = None,
    verify: bool = True,
    progress: Progress | None = None,
) -> Benchmark:
    """Score a spec or a bot on the frozen suite, as `cardzoo benchmark` does. docs/benchmark.md is the guide.

    `game` names the games of a bot that plays only some. A policy file knows its own. The games are stored in the
    folder `out`, and those that are there already are not played again, but for a few that `verify` the bot.
    """
    suite, spec, out, compute = QUICK if quick else FULL, parse(agent), resolve(out), Compute(workers, None)
    named = [] if game is None else _named(suite, [game] if isinstance(game, str | os.PathLike) else game)
    playable = _playable(spec, named or [*suite.games, *suite.small_games])
    agent_checksum = spec.checksum()
    by_deal: dict[str, Doubles] = {}
    played: list[GameResults] = []
    if games := [each for each in suite.games if each in playable]:
        entrants = {suite.entrant: spec} | {opponent: opponent for opponent in suite.opponents}
        with open_folder(out, resume=out is not None) as folder:
            plan = make_plan(games, entrants, deals=suite.deals, seed=suite.seed, gauntlet=suite.entrant)
            results = (run := Run(plan, folder, compute, progress)).play(verify)
        played, by_deal = results.games, _scores_by_deal(run.played, suite.deals)
    scores = [_game_score(each, by_deal[each.id], suite) for each in played]
    scored = [each for each, score in zip(played, scores, strict=True) if score.score is not None]
    if played and not scored:
        raise ValueError(f"{spec.label} gets no score in any game. In {scores[0].game}, {_why_not(scores[0])}")
    lacking = [each for each in suite.games if each not in {game.id for game in scored}]
    # All tasks play the same numbered deals, so the deal stays the one independent unit.
    score, low, high = [None] * 3 if lacking else astuple(score_of_deals(np.mean([*by_deal.values()], axis=(0, 1))))
    found = Benchmark(
        suite.name,
        spec.label,
        spec.version,
        score=score,
        low=low,
        high=high,
        reason=f"The agent has no score in {', '.join(lacking)}." if lacking else None,
        games=scores,
        tasks=[task for each in scored for task in _tasks(each)],
        exploitability=[_exploitability(each, spec) for each in suite.small_games if each in playable],
        deals=suite.deals,
        seed=suite.seed,
        versions=results.versions if played else versions(),
        checksums={"suite": suite.checksum(), "agent": agent_checksum, "outcomes": _checksum(by_deal)},
        command=_command(spec, named, quick),
    )
    if out is not None:
        with replacing(out / f"{suite.name}.json") as file:
            file.write((json.dumps(found.to_json(), indent=2) + "\n").encode())
    return found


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


def _command(spec: AgentSpec, games: Sequence[str], quick: bool) -> str | None:
    if (text := pinned(spec.text, spec.version)) is None:
        return None
    return shlex.join(["cardzoo", "benchmark", *games, "-a", text, *["--quick"] * quick])
