"""Making a move whose shuffles are decided from outside.

A kernel shuffles in the middle of a move, from a seed, and compiled code cannot be stopped there. So such a move is
made again with the kernels as plain Python, on a state that swaps in the wanted deck as each shuffle is counted.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cardzoo.envs.kit import Game, State, Words

Deck = tuple[int, ...]


class _UndecidedShuffle(Exception):
    """Stops a kernel at a shuffle for which there is no deck yet."""


class _StackedState:
    def __init__(self, record: State, decks: Sequence[Deck]) -> None:
        vars(self).update(_record=record, _decks=iter(decks))

    def __getattr__(self, name: str) -> Any:
        return self._record[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "shuffles":
            if (deck := next(self._decks, None)) is None:
                raise _UndecidedShuffle
            self.deck[: self.deck_size] = deck
        self._record[name] = value

    __getitem__, __setitem__ = __getattr__, __setattr__


def run_stacked(game: Game, state: Words, step: Callable[[State], None], decks: Sequence[Deck]) -> Deck | None:
    """Run `step` on the one row of `state`, with a deck for each of its shuffles.

    If it shuffles more often than that, the state is left as it was, and the cards of the next shuffle are returned.
    """
    records = state[0].view(game.state)
    wide = records.astype(_widened(game.state))
    s = _StackedState(wide[0], decks)
    try:
        step(s)
    except _UndecidedShuffle:
        return tuple(sorted(s.deck[: s.deck_size].tolist()))
    records[:] = wide
    return None


@functools.cache
def _widened(record: np.dtype[Any]) -> np.dtype[Any]:
    """Compiled code widens a small integer as it reads it, where NumPy would overflow."""
    kinds = [(name, record[name]) for name in record.names or ()]
    return np.dtype([(name, (np.int64, kind.shape) if kind.base.kind in "iu" else kind) for name, kind in kinds])
