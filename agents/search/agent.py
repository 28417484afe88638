"""The search agent: its parameters, its settings for each game, and its call into compiled code."""

import importlib
from typing import NamedTuple

import numpy as np

from cardzoo.agents.base import BuiltInAgent
from cardzoo.agents.policies import heuristic_of
from cardzoo.agents.search.monte_carlo import TALLY_ROWS, flat_monte_carlo
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Integer, Words

ROLLOUTS = Integer("rollouts", None, "The most playouts for one decision. None takes the game's default.", 1, 1_000_000)


class _Tuning(NamedTuple):
    rollouts: int = 1000
    margin: float = 1.0  # The standard errors by which a move must lead the heuristic's to replace it.
    sampler: str | None = None  # A module of `samplers`.
    evaluator: str | None = None  # And one of `evaluators`.


_TUNINGS = {
    "belote": _Tuning(2000, 0.5, sampler="belote", evaluator="belote"),
    "crazy_eights": _Tuning(margin=2.0),  # The heuristic seldom errs, so most small leads are noise.
    "dominoes": _Tuning(margin=0.5),
}


class SearchAgent(BuiltInAgent):
    """Plays the move that does best in worlds sampled from its seat's knowledge."""

    PARAMETERS = (ROLLOUTS,)

    def __init__(self, rollouts: int | None = None) -> None:
        self.rollouts = ROLLOUTS.clean(rollouts)

    def act_batch(self, turns: Turns) -> Words:
        masks = turns.action_mask
        actions = masks.argmax(axis=1)  # Right already for a forced move, and for a game that is over.
        rows = np.flatnonzero(masks.sum(axis=1) > 1).tolist()
        if not rows:
            return actions
        due = decisions_of(turns)
        game = due.variant.game
        policy = heuristic_of(game)
        # A random move deserves no benefit of the doubt.
        tuning = _TUNINGS.get(game.name, _Tuning()) if policy else _Tuning(margin=0.0)
        sampler = importlib.import_module(f"{__package__}.samplers.{tuning.sampler}") if tuning.sampler else None
        evaluator = tuning.evaluator and importlib.import_module(f"{__package__}.evaluators.{tuning.evaluator}")
        table = evaluator.new_table() if evaluator else np.zeros(0, np.int64)
        run = flat_monte_carlo(game, policy=policy, sampler=sampler, evaluator=evaluator)
        rollouts = self.rollouts or tuning.rollouts
        for row in rows:  # A call each, since compiled code cannot be interrupted.
            moves, tallies = np.flatnonzero(masks[row]), np.zeros((TALLY_ROWS, len(game.actions)))
            actions[row] = run(due.worlds, row, due.keys[row], moves, rollouts, tuning.margin, tallies, table)
        return actions
