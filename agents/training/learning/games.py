"""The games that labels come from: rows that a mix of players keeps going."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cardzoo.agents.arena.loop import ask
from cardzoo.agents.players.base import Bot, RandomAgent
from cardzoo.agents.players.search.value import UNFINISHED, hand_values
from cardzoo.envs.core.drivers import DEAL, Doubles, Flags
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Words
from cardzoo.envs.kit.state import PLAYING


class Step(NamedTuple):
    """What one move did in each row."""

    gains: Doubles | Floats  # By seat: the reward or, if the hand is over, what search makes of its end.
    ended: Flags  # The hand.
    slipped: Flags  # The move was a random one.


class MixedGames:
    """Each seat of each game goes to one of the bots at random. Any move is a random one with the chance `slips`."""

    def __init__(self, variant: Variant, bots: Sequence[Bot], size: int, seed: int, slips: float = 0.0) -> None:
        self.engine, self.rng = Engine(variant, size, seed), np.random.default_rng(seed)
        self.variant, self._bots, self._slips = variant, [*bots, RandomAgent()], slips
        self._lineup = np.zeros((size, variant.players), np.int64)
        self._deal(self.engine.rows, self.engine.rows)

    def spread_out(self, most_moves: int) -> None:
        """Games that began together would be at the same stage for a long time."""
        moves = self.rng.integers(most_moves, size=len(self._lineup))
        for made in range(moves.max()):
            self.step(np.flatnonzero(moves > made))

    def step(self, rows: Words) -> Step:
        engine, slipped = self.engine, self.rng.random(len(rows)) < self._slips
        holders = np.where(slipped, len(self._bots) - 1, self._lineup[rows, engine.field("player")[rows]])
        actions, scores = np.empty(len(rows), np.int64), engine.field("scores").copy()
        for index, bot in enumerate(self._bots):
            if (is_due := holders == index).any():
                actions[is_due] = ask(bot, engine, rows[is_due])
        rewards = engine.play(rows, actions)
        values = hand_values(self.variant, engine.states, rows, scores)
        ended = values[:, 0] != UNFINISHED
        if len(over := rows[engine.field("status")[rows] != PLAYING]):
            self._deal(over, engine.ledger[DEAL, over] + len(self._lineup))
        return Step(np.where(ended[:, None], values, rewards), ended, slipped)

    def _deal(self, rows: Words, numbers: Words) -> None:
        self.engine.deal(rows, numbers)
        self._lineup[rows] = self.rng.integers(len(self._bots) - 1, size=self._lineup[rows].shape)
