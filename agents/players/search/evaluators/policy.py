"""Playouts in which a bot moves for every seat. All of them advance together, so the bot is asked in batches."""

from dataclasses import dataclass

import numpy as np

from cardzoo.agents.arena.loop import ask
from cardzoo.agents.players.base import Bot
from cardzoo.agents.players.network.agent import plays_true_states
from cardzoo.agents.players.search.evaluators import Evaluator
from cardzoo.agents.players.search.value import UNFINISHED, hand_values
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words


@dataclass(frozen=True)
class PolicyPlayouts:
    variant: Variant
    policy: Bot
    depth: int
    evaluator: Evaluator | None  # For the hands that are still on at that depth.

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        self.variant.field(positions, "max_steps")[:] += self.depth  # Search never plays to run the clock down.
        engine = engine_at(self.variant, positions, seeds)
        rows, scores = engine.rows, engine.field("scores").copy()
        values, earned = np.full(len(rows), UNFINISHED), np.zeros(len(rows))
        for _ in range(self.depth):
            earned[rows] += engine.play(rows, self._moves(engine, rows, seeds))[:, seat]
            values[rows] = hand_values(self.variant, engine.states, rows, scores)[:, seat]
            if not len(rows := rows[values[rows] == UNFINISHED]):
                return values
        if self.evaluator:
            values[rows] = earned[rows] + self.evaluator.evaluate(engine.states[rows], seat, seeds[rows])
        return values

    def _moves(self, engine: Engine, rows: Words, seeds: Words) -> Words:
        if plays_true_states(self.policy):
            return self.policy.choose(engine.game, engine.states, rows, seeds[rows])
        return ask(self.policy, engine, rows)


def engine_at(variant: Variant, positions: Words, seeds: Words) -> Engine:
    engine = Engine(variant, len(positions), int(seeds[0]) % 2**53, "search")
    engine.begin_at(positions)
    return engine
