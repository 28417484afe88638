"""The search agent: its parameters, its settings for each game, and its calls into compiled code."""

import importlib
from types import ModuleType
from typing import Literal, NamedTuple, overload

import numpy as np

from cardzoo.agents.base import BuiltInAgent, fixed_keys
from cardzoo.agents.policies import Doubles, heuristic_of, traced
from cardzoo.agents.search.monte_carlo import TALLY_ROWS, flat_monte_carlo, halving_rounds
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.turns import Decisions, decisions_of
from cardzoo.envs.kit import Game, Integer, Words

ROLLOUTS = Integer("rollouts", None, "The most playouts for one decision. None takes the game's default.", 1, 1_000_000)
SEEDS = Integer("seeds", 32, "The searches that `probabilities` counts over. It does not change play.", 1, 1_000_000)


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

    PARAMETERS = (ROLLOUTS, SEEDS)

    def __init__(self, rollouts: int | None = None, seeds: int = SEEDS.default) -> None:
        self.rollouts, self.seeds = ROLLOUTS.clean(rollouts), SEEDS.clean(seeds)

    def act_batch(self, turns: Turns) -> Words:
        masks, due = turns.action_mask, decisions_of(turns)
        actions = masks.argmax(axis=1)  # Right already for a forced move, and for a game that is over.
        if rows := np.flatnonzero(masks.sum(axis=1) > 1).tolist():
            search = _Search(due, self.rollouts)
            actions[rows] = [search.best_move(row, due.keys[row], np.flatnonzero(masks[row])) for row in rows]
        return actions

    def probabilities(self, turns: Turns) -> Doubles:
        """An estimate: how often each move is played over `seeds` seeds, which depend on the seat's knowledge alone."""
        masks, due = turns.action_mask, decisions_of(turns)
        shares = masks.astype(np.float64)
        if rows := np.flatnonzero(masks.sum(axis=1) > 1).tolist():
            search = _Search(due, self.rollouts)
            for row in rows:
                moves = np.flatnonzero(masks[row])
                played = [search.best_move(row, key, moves) for key in fixed_keys(due, row, self.seeds)]
                shares[row] = np.bincount(played, minlength=masks.shape[1]) / self.seeds
        return shares

    def estimated_over(self, game: Game) -> int | None:
        return self.seeds

    @overload
    def values(self, turns: Turns, errors: Literal[False] = False) -> Doubles: ...
    @overload
    def values(self, turns: Turns, errors: Literal[True]) -> tuple[Doubles, Doubles]: ...
    def values(self, turns: Turns, errors: bool = False) -> Doubles | tuple[Doubles, Doubles]:
        """The reward that the mover can expect after each action, and with `errors` the standard errors too.

        An action that is not legal has the value -inf and the error 0.
        """
        masks, search = turns.action_mask, _Search(decisions_of(turns), self.rollouts)
        means, standard_errors = np.full(masks.shape, -np.inf), np.zeros(masks.shape)
        for row in np.flatnonzero(masks.any(axis=1)).tolist():
            moves = np.flatnonzero(masks[row])
            samples = search.sample_values(row, moves)
            means[row, moves] = samples.mean(axis=0)
            standard_errors[row, moves] = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
        return (means, standard_errors) if errors else means

    def sample_values(self, turn: Turn) -> Doubles:
        """What `values` averages: worlds by legal moves. Differences within a row are free of the luck of the deal."""
        if not turn.legal_actions:
            raise ValueError("The game is over, so there is no move to evaluate.")
        return _Search(decisions_of(turn), self.rollouts).sample_values(0, np.array(turn.legal_actions))


class _Search:
    """Searches in one thread. Each decision is a call of its own, since compiled code cannot be interrupted."""

    def __init__(self, due: Decisions, rollouts: int | None) -> None:
        game = due.variant.game
        policy = heuristic_of(game)
        usual = _Tuning() if policy else _Tuning(margin=0.0)  # A random move deserves no benefit of the doubt.
        tuning = _TUNINGS.get((game.parent or game).name, usual) if game.built_in else usual
        sampler, evaluator = _part("samplers", tuning.sampler), _part("evaluators", tuning.evaluator)
        self._due, self._rollouts, self._margin = due, rollouts or tuning.rollouts, tuning.margin
        self._table = evaluator.new_table() if evaluator else np.zeros(0, np.int64)
        self._loop = flat_monte_carlo(game, policy=policy, sampler=sampler, evaluator=evaluator)

    def best_move(self, row: int, key: int, moves: Words) -> int:
        return self._run(row, key, moves, self._rollouts, halving_rounds(len(moves)), np.empty((1, len(moves))))[0]

    def sample_values(self, row: int, moves: Words) -> Doubles:
        rollouts = max(self._rollouts, 2 * len(moves))  # A standard error takes two worlds.
        values = np.empty((rollouts // len(moves), len(moves)))
        return values[: self._run(row, self._due.keys[row], moves, rollouts, 1, values)[1]]

    def _run(self, row: int, key: int, moves: Words, rollouts: int, rounds: int, values: Doubles) -> tuple[int, int]:
        budget, tallies = (rollouts, rounds, self._margin), np.zeros((TALLY_ROWS, len(moves)))
        with traced(self._due.variant) as trace:
            return self._loop(self._due.worlds, row, key, moves, *budget, values, tallies, self._table, trace)


def _part(folder: str, name: str | None) -> ModuleType | None:
    return importlib.import_module(f"{__package__}.{folder}.{name}") if name else None
