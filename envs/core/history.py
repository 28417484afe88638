"""What each seat has seen happen. It is worked out by replaying the moves, so games that never ask pay nothing."""

from typing import Any, NamedTuple

import numpy as np

from cardzoo.envs.core import drivers
from cardzoo.envs.core.drivers import GENERATION, LONGEST_ENTRY, Bytes
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Game, Words


class Move(NamedTuple):
    """One entry of a seat's history."""

    seat: int
    action: str
    shown: tuple[str, ...]  # The cards that the move showed to the viewer, beyond any in its name.


def read_log(game: Game, log: bytes) -> tuple[Move, ...]:
    """Decode a seat's log, or the part of it that was added after some move."""
    moves, start = [], 0
    while start < len(log):
        end = start + 3 + log[start + 2]
        shown = tuple(game.cards[card] for card in log[start + 3 : end]) if end > start + 3 else ()
        moves.append(Move(log[start], game.actions[log[start + 1]], shown))
        start = end
    return tuple(moves)


class HistoryReplayer:
    """Follows an engine's games on copies of its own, and keeps a log for each seat."""

    def __init__(self, variant: Variant, size: int) -> None:
        self._game = variant.game
        self._shadows = np.repeat(variant.blank, size, axis=0)
        self._generations, self._replayed = np.zeros((2, size), np.int64)
        self._logs = np.zeros((size, variant.players, 2 * LONGEST_ENTRY), np.uint8)
        self._sizes = np.zeros((size, variant.players), np.int64)

    def logs(self, engine: Any, rows: Words, seats: Words) -> tuple[Bytes, Words]:
        """A copy of one seat's log for each row, padded with zeros, and the logs' lengths."""
        fresh = rows[self._generations[rows] != engine.ledger[GENERATION, rows]]
        if len(fresh):
            self._shadows[fresh] = engine.first_positions(fresh)
            self._generations[fresh] = engine.ledger[GENERATION, fresh]
            self._replayed[fresh] = self._sizes[fresh] = self._logs[fresh] = 0
        catch_up = drivers.replay_rows(self._game)
        while not catch_up(self._shadows, engine.ledger, engine.moves, rows, self._replayed, self._logs, self._sizes):
            self._logs = np.concatenate([self._logs, np.zeros_like(self._logs)], axis=2)
        sizes = self._sizes[rows, seats]
        return self._logs[rows, seats, : max(sizes.tolist(), default=0)], sizes
