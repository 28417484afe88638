"""Random legal play in cardzoo, through each of its interfaces. Units are decisions, unless it says otherwise."""

import itertools
import random
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from cardzoo import agents, envs
from cardzoo.agents.arena import compiled_play
from cardzoo.agents.arena.loop import Arena, ask_turns
from cardzoo.agents.solver import build_tree, exploitability_of
from cardzoo.benchmarks.speed.timing import Workload
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.registry import make_variant

Chooser = Callable[[envs.Batch], Any]

BATCH_SIZE = 1024
_DEALS_AT_A_TIME = 500
_STEPS_TO_MIX = 100  # Fresh games all stand in the same phase, which would flatter the branch predictor.


def aec_loop(env: Any) -> Workload:
    """PettingZoo's usual loop, with an observation for each decision. It drives PettingZoo's own games too."""
    env.reset(seed=0)
    uniform = random.Random(0).random

    def work() -> int:
        decisions = 0
        for _ in range(10):
            env.reset()
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    legal = observation["action_mask"].nonzero()[0]
                    env.step(legal.item(int(uniform() * len(legal))))
                    decisions += 1
        return decisions

    return work


def plain_loop(game: str) -> Workload:
    """The loop that one writes over OpenSpiel: the legal moves, an observation and a step."""
    env, uniform = envs.make(game), random.Random(0).random
    env.reset(seed=0)

    def work() -> int:
        decisions = 0
        for _ in range(10):
            env.reset()
            while legal := env.legal_actions():
                env.observe(env.agent_selection)
                env.step(legal[int(uniform() * len(legal))])
                decisions += 1
        return decisions

    return work


def bot_loop(game: str, spec: str) -> Workload:
    """One game at a time, with `bot.act(env.turn())` for each move. Stepping and dealing count too."""
    env, bot = envs.make(game), agents.make(spec)
    env.reset(seed=0)

    def work() -> int:
        decisions = 0
        for _ in range(10):
            env.reset()
            while not (env.terminations[env.agent_selection] or env.truncations[env.agent_selection]):
                env.step(bot.act(env.turn()))
                decisions += 1
        return decisions

    return work


def chosen_by(spec: str) -> Chooser:
    bot: Any = agents.make(spec)
    return lambda games: bot.act_batch(games.turns())


def after_tokens(length: int) -> Chooser:
    """Random moves, once the tokens have been asked for."""

    def choose(games: envs.Batch) -> Any:
        games.tokens(length)
        return games.sample()

    return choose


def batch(game: str, size: int = BATCH_SIZE, threads: int = 1, choose: Chooser = envs.Batch.sample) -> Workload:
    """Choosing, checking, stepping and restarting, with observations and masks."""
    games = envs.make_batch(game, size, seed=0, threads=threads)
    latest = None  # Held during the next step, as a user's loop would, so that two sets of arrays are in use.

    def work() -> int:
        nonlocal latest
        steps = max(2, 20_000 // (size + 100))
        if latest is None:
            latest, steps = games.reset(), _STEPS_TO_MIX
        for _ in range(steps):
            latest = games.step(choose(games))
        return steps * size

    return work


def array_writing(game: str, size: int = BATCH_SIZE) -> Workload:
    """Only filling two sets of a batch's observations and masks with zeros, in turn."""
    spec = envs.GAMES[game]
    arrays = [np.empty((size, 4 * spec.observation.size + len(spec.actions)), np.uint8) for _ in range(2)]

    def work() -> int:
        rounds = max(1, 20_000 // (size + 100))
        for array in arrays * rounds:
            array.fill(0)
        return 2 * rounds * size

    return work


def playouts(game: str) -> Workload:
    """Dealing and playing whole games in compiled code, without observations."""
    variant, first_deals = make_variant(game, {}), itertools.count(0, _DEALS_AT_A_TIME)
    play = compiled_play.play_deals_out(variant.game, policy=None)
    return lambda: play(variant.blank, 0, next(first_deals), _DEALS_AT_A_TIME)


def on_threads(workload: Workload, threads: int, calls: int) -> Workload:
    """So many calls of a workload, each made by whichever thread is free."""
    pool = ThreadPoolExecutor(threads)

    def work() -> float:
        to_do = iter(range(calls))

        def take_calls() -> float:
            return sum(workload() for _ in to_do)

        helpers = [pool.submit(take_calls) for _ in range(threads - 1)]
        return take_calls() + sum(helper.result() for helper in helpers)

    return work


def belote_card_play(playouts_per_deal: int) -> Workload:
    """Hands played out from the first lead."""
    env = envs.make("belote", target=0)
    env.reset(seed=0)

    def work() -> int:
        env.reset()
        env.step(env.observe(env.agent_selection)["action_mask"].argmax())  # The first seat takes.
        engine = engine_of(env)
        with compiled_play.traced(engine.variant) as trace:
            compiled_play.play_many_out(engine.game, policy=None)(
                engine.states, 0, playouts_per_deal, np.zeros(4), trace
            )
        return playouts_per_deal

    return work


def in_mid_game(game: str, call: Callable[[envs.CardEnv], object], rounds: int = 1, **keywords: Any) -> Workload:
    """Calls of a function on positions all through a game."""
    env, bot = envs.make(game, **keywords), agents.make("heuristic")
    positions: list[envs.CardEnv] = []

    def work() -> int:
        if not positions:
            env.reset(seed=0)
            while not any(env.last(False)[2:4]):
                positions.append(env.clone())
                env.step(bot.act(env.turn()))
            positions[:] = positions[:: max(1, len(positions) // 20)]
        for position in positions * rounds:
            call(position)
        return len(positions) * rounds

    return work


def exploitability(game: str) -> Workload:
    """Answers for uniform play. Each walks the tree anew, as the peer does."""
    variant, bot = make_variant(game, {}), agents.make("random")

    def work() -> int:
        build_tree.cache_clear()
        exploitability_of(build_tree(variant), bot)
        return 1

    return work


def clones(game: str) -> Workload:
    return in_mid_game(game, envs.CardEnv.clone, rounds=50)


def self_play(game: str, spec: str) -> Workload:
    """An agent in every seat. Only decisions with a choice count, since forced ones would flatter the mean."""
    games, bot = envs.make_batch(game, 1, seed=0), agents.make(spec)
    games.reset()

    def work() -> int:
        turns = games.turns()
        games.step(ask_turns(bot, turns))
        return int(turns.action_mask.sum() > 1)

    return work


def count_decisions(game: str, spec: str, deals: int) -> int:
    """How many moves the first deals of seed 0 take, with one agent in every seat."""
    games, bot = envs.make_batch(game, deals, seed=0, autoreset=False), agents.make(spec)
    games.reset()
    return int(Arena(engine_of(games), [bot], 0).play().engine.field("steps").sum())


def bytes_per_game(game: str) -> float:
    """All that a batch in full swing holds, with two steps' results."""
    work = batch(game)
    batch(game)()  # Loading the compiled code is not the batch's memory.
    tracemalloc.start()
    try:
        for _ in range(100):
            work()
        return tracemalloc.get_traced_memory()[0] / BATCH_SIZE
    finally:
        tracemalloc.stop()
