"""Playing a copy of a game to its end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.arena import compiled_play
from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.arena.loop import Arena
from cardzoo.agents.loading import parse
from cardzoo.agents.players.base import HeuristicAgent, RandomAgent
from cardzoo.envs.core.engine import Engine, engine_of
from cardzoo.envs.core.seeds import derive_key, resolve_seed

_COMPILED = {"random": RandomAgent(), "heuristic": HeuristicAgent()}


def playout(env: Any, spec: str | Bot = "random", seed: int | None = None) -> NDArray[np.float64]:
    """Play a copy of the game to its end with one agent in every seat, and return each seat's reward.

    The reward is the whole game's, so a game that is already over gives its result. `random` and `heuristic` run in
    one compiled call. Any other agent is asked move by move. The copy has the game's true hidden cards: a bot plays
    out `turn.sample_world()`.
    """
    if not hasattr(env, "unwrapped"):
        raise ValueError(f"playout takes an environment, such as turn.sample_world(), not {env!r:.60}.")
    engine: Engine = engine_of(env.unwrapped)
    bot = _COMPILED[spec] if isinstance(spec, str) and spec in _COMPILED else parse(spec).make()
    seed, states, policy = resolve_seed(seed), engine.states, None
    if isinstance(bot, RandomAgent):
        policy = bot.policy_for(engine.game)
    else:
        states = _play_by_turns(engine, bot, seed)
    rewards = np.zeros(engine.variant.players)
    with compiled_play.traced(engine.variant) as trace:
        compiled_play.play_many_out(engine.game, policy=policy)(states, derive_key("playout", seed), 1, rewards, trace)
    return rewards - _head_start(engine)


def _head_start(engine: Engine) -> NDArray[np.float64]:
    """What the scores that a stacked deal gave would have paid. They were not won in this game."""
    variant = engine.variant
    scores = np.array((engine.stacked_deal(0) or {}).get("scores", [0] * variant.players))
    sides = len(set(variant.sides))
    return (sides * scores - scores[:sides].sum()) / (sides - 1) * (variant.options["reward"] == "points")


def _play_by_turns(original: Engine, bot: Bot, seed: int) -> NDArray[np.int64]:
    engine = Engine(original.variant, 1, seed, "playout")
    engine.begin_at(original.states, original.past())
    return Arena(engine, [bot], 0).play().engine.states
