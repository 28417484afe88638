"""Flat Monte Carlo search with sequential halving. The policy's own move is the favourite, and the others challenge it.

Every candidate is tried in the same worlds with the same noise, and is judged by its gains over the favourite, so the
luck of the deal cancels. Rounds halve the challengers down to one.
"""

from collections.abc import Callable, Iterator

import numpy as np

from cardzoo.agents.players.search.value import UNFINISHED
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.seeds import split_all
from cardzoo.envs.kit import Words

# From a seed for each world, and some moves, to their values: worlds by moves.
TryMoves = Callable[[Words, Words], Doubles]

LEAST_ROUNDS = 4  # Even two moves get several, so that a clear case ends early.
CLEAR = 3.0  # Standard errors at which a comparison is settled.
_TRIALS_AT_ONCE = 2048  # This bounds memory, and compiled code cannot be interrupted.


def best_move(
    try_moves: TryMoves, seed: Words, moves: Words, trials: int, margin: float, priors: Doubles | None = None
) -> int:
    """The first of the `moves` is the favourite. Another replaces it if it leads by `margin` standard errors.

    `priors` are head starts, each in standard deviations of the move's gain in one world.
    """
    rounds, sampled = max((len(moves) - 1).bit_length(), LEAST_ROUNDS), 0
    seeds = split_all(seed, np.arange(trials // 2))
    candidates, (gains, squares, leads, errors) = np.arange(len(moves)), np.zeros((4, len(moves)))
    for rounds_left in range(rounds, 0, -1):
        if trials < len(candidates):
            break
        worlds = max(trials // rounds_left // len(candidates), 1)
        for values in _in_pieces(try_moves, seeds[sampled : sampled + worlds], moves[candidates]):
            latest = values - values[:, :1]
            gains[candidates] = _added(gains[candidates], latest.copy())
            squares[candidates] = _added(squares[candidates], latest * latest)
        trials, sampled = trials - worlds * len(candidates), sampled + worlds
        errors = np.sqrt(squares)
        leads = gains if priors is None else gains + priors * errors * np.sqrt(sampled)
        candidates = _thinned_out(candidates.tolist(), leads.tolist(), errors.tolist(), rounds_left)
        last = candidates[-1]
        if len(candidates) == 1 or (len(candidates) == 2 and leads[last] > max(CLEAR, margin) * errors[last]):
            break
    challenger = candidates[min(1, len(candidates) - 1)]
    return int(moves[challenger if leads[challenger] > margin * errors[challenger] else 0])


def sample_values(try_moves: TryMoves, seed: Words, moves: Words, trials: int) -> Doubles:
    """Every move in every world: worlds by moves. A standard error takes two worlds, so there are no fewer."""
    seeds = split_all(seed, np.arange(max(trials // len(moves), 2)))
    return np.concatenate(list(_in_pieces(try_moves, seeds, moves)))


def standard_errors(values: Doubles, worlds: Words) -> Doubles:
    """Of each move's mean. Rows with the same key in `worlds` are one world picked again, and count as one cluster."""
    distinct, clusters = np.unique(worlds, return_inverse=True)
    if len(distinct) == 1:  # Only the luck of the playouts can be seen.
        distinct, clusters = worlds, np.arange(len(worlds))
    totals = np.zeros((len(distinct), values.shape[1]))
    np.add.at(totals, clusters, values - values.mean(axis=0))
    return np.sqrt((totals**2).sum(axis=0) * len(distinct) / (len(distinct) - 1)) / len(values)


def _in_pieces(try_moves: TryMoves, seeds: Words, moves: Words) -> Iterator[Doubles]:
    """A playout that never ends is worth no more than any that does in its world, so stalling is no way out."""
    size = _TRIALS_AT_ONCE // len(moves)
    for start in range(0, len(seeds), size):
        values = try_moves(seeds[start : start + size], moves)
        if values.max() == UNFINISHED:
            values = np.where(values == UNFINISHED, values.min(axis=1, keepdims=True, initial=0), values)
        yield values


def _added(totals: Doubles, rows: Doubles) -> Doubles:
    """In strict order, unlike `sum`, so that a tie always falls the same way. It writes to `rows`."""
    rows[0] += totals
    return rows.cumsum(axis=0)[-1]


def _thinned_out(candidates: list[int], leads: list[float], errors: list[float], rounds_left: int) -> Words:
    """The favourite, and the challengers that go on, best first."""
    challengers = sorted(candidates[1:], key=lambda move: -leads[move])[: 1 << max(rounds_left - 2, 0)]
    while challengers and leads[challengers[-1]] < -CLEAR * errors[challengers[-1]]:
        challengers.pop()
    return np.array([0, *challengers])
