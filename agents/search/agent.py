"""The search agent's parameters, and its call into compiled code."""

import numpy as np

from cardzoo.agents.base import BuiltInAgent
from cardzoo.agents.policies import heuristic_of
from cardzoo.agents.search.race import search_rows
from cardzoo.envs import Turns
from cardzoo.envs.kit import Integer, Words

ROLLOUTS = Integer("rollouts", 2000, "The most playouts for one decision, over all its moves.", 1, 1_000_000)

# Compiled code cannot be interrupted, so a large batch goes in calls of a fraction of a second.
_ROLLOUTS_PER_CALL = 100_000
# How many standard errors a move must be ahead by to replace the heuristic's.
_MARGIN = 1.0


class SearchAgent(BuiltInAgent):
    """Plays the move that does best in worlds sampled from its seat's knowledge."""

    PARAMETERS = (ROLLOUTS,)

    def __init__(self, rollouts: int = ROLLOUTS.default) -> None:
        ROLLOUTS.clean(rollouts)
        self.rollouts = int(rollouts)

    def act_batch(self, turns: Turns) -> Words:
        game = turns._variant.game
        policy = heuristic_of(game)
        search = search_rows(game, policy=policy, expert=None)
        margin = 0.0 if policy is None else _MARGIN
        actions = np.empty(len(turns), np.int64)
        tallies, table = np.empty((3, len(game.actions))), np.zeros(0, np.int64)
        size = max(_ROLLOUTS_PER_CALL // self.rollouts, 1)
        for first in range(0, len(turns), size):
            rows = slice(first, first + size)
            search(turns._worlds[rows], turns._keys[rows], self.rollouts, margin, tallies, table, actions[rows])
        return actions
