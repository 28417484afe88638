"""`benchmarks.benchmark`: the suite as one gauntlet, and the scores from its games."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from cardzoo.agents import StopRun
from cardzoo.agents.arena.prints import bots_prints
from cardzoo.agents.loading import AgentSpec, parse
from cardzoo.agents.players.base import BuiltInAgent
from cardzoo.benchmarks.best_response import measure_exploitability
from cardzoo.benchmarks.statistics.checks import Doubles
from cardzoo.benchmarks.statistics.pairs import score_of_deals
from cardzoo.benchmarks.suite.definition import FULL, QUICK, Suite
from cardzoo.benchmarks.suite.results import Benchmark, Exploitability, GameScore, Task
from cardzoo.benchmarks.tournaments.dispatch import Compute
from cardzoo.benchmarks.tournaments.results import GameResults, Results, outcomes_of
from cardzoo.benchmarks.tournaments.runs import Progress, Run
from cardzoo.benchmarks.tournaments.settings import make_tournament, versions
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.files import AnyPath, replacing, resolve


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
        gauntlet = make_tournament(games, entrants, None, suite.deals, suite.seed, False, None, gauntlet=suite.entrant)
        results = Run(gauntlet, compute, progress).play(out, out is not None, verify)
        played, by_deal = results.games, _scores_by_deal(results)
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
    known, ids = [*suite.games, *suite.small_games], [find_game(name).id for name in names]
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


def _scores_by_deal(results: Results) -> dict[str, Doubles]:
    """For each game an array (opponents, deals). The runner of a gauntlet is the first entrant of every matchup."""
    return {
        game.id: np.array(
            [
                outcomes.shares[:, :, 0].mean(axis=1)
                for matchup, outcomes in outcomes_of(results).items()
                if matchup.game == game.id
            ]
        )
        for game in results.games
    }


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
    if spec.text is None:
        return None
    _, colon, settings = spec.text.partition(":")
    pinned = spec.version + colon + settings if spec.version else spec.text  # A bare name moves on with releases.
    return shlex.join(["cardzoo", "benchmark", *games, "-a", pinned, *["--quick"] * quick])
