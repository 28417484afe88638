"""The positions that a game has passed through, each with the move that led to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cardzoo.envs.core.drivers import LENGTH
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.history import HistoryReplayer, Move
from cardzoo.envs.core.tokens import LONGEST_ENTRY
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words
from cardzoo.envs.kit.scene import View


@dataclass
class Position:
    variant: Variant
    state: Words  # One row.
    number: int  # The moves made so far.
    before: Words | None = None
    moves: tuple[Move, ...] = ()  # The latest move, as each seat saw it.
    _views: dict[int, View] = field(default_factory=dict)

    def view(self, seat: int) -> View:
        if seat not in self._views:
            self._views[seat] = self.variant.view(self.state[0], seat)
        return self._views[seat]

    def read(self, name: str) -> int:
        return int(self.variant.field(self.state, name)[0])


def moves_made(engine: Engine) -> int:
    return int(engine.ledger[LENGTH, 0])


def current_position(engine: Engine) -> Position:
    return next(positions(engine, moves_made(engine)))


def positions(engine: Engine, first: int = 0, last: int | None = None) -> Iterator[Position]:
    """The positions of an engine's only game, from the one after `first` moves to the one after `last`."""
    variant, total = engine.variant, moves_made(engine)
    replayer = HistoryReplayer(variant, 1, keep=LONGEST_ENTRY)
    state = replayer.states
    replayer.catch_up(engine, engine.rows, max(first - 1, 0))
    for number in range(first, (total if last is None else last) + 1):
        before = state.copy() if number else None
        replayer.catch_up(engine, engine.rows, number)
        seen = replayer.latest_moves(0) if number else ()
        # A forfeit is no move, so only the engine's own state has it.
        reached = engine.states if number == total else state
        yield Position(variant, reached.copy(), number, before, seen)
