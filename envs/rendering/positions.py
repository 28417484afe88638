"""The positions that a game has passed through, each with the move that led to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from cardzoo.envs.core.drivers import LENGTH
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.history import HistoryReplayer, Move
from cardzoo.envs.core.tokens import LONGEST_ENTRY
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words
from cardzoo.envs.kit.scene import View
from cardzoo.envs.kit.state import FINISHED, FORFEITED, PLAYING, TRUNCATED
from cardzoo.envs.rendering.results import Forfeit, Result


@dataclass
class Position:
    variant: Variant
    state: Words  # One row.
    number: int  # The moves made so far.
    before: Words | None = None
    moves: tuple[Move, ...] = ()  # The latest move, as each seat saw it.
    after: Words | None = None  # Where that move led, if a forfeit has changed the state since.
    forfeit: Forfeit = field(default_factory=Forfeit)
    _views: dict[int, View] = field(default_factory=dict)

    def view(self, seat: int) -> View:
        if seat not in self._views:
            self._views[seat] = self.variant.view(self.state[0], seat)
        return self._views[seat]

    def read(self, name: str) -> int:
        return int(self.variant.field(self.state, name)[0])

    def result(self) -> Result | None:
        status, sides = self.read("status"), self.variant.sides
        if status == FORFEITED:
            return Result.of_forfeit(sides, self.read("player"), self.forfeit.entrants)
        if status == TRUNCATED:
            return Result("truncated", sides)
        winners = [seat for seat in range(len(sides)) if self.read("winners") >> seat & 1]
        return None if status == PLAYING else Result("finished", sides, winners)


def moves_made(engine: Engine) -> int:
    return int(engine.ledger[LENGTH, 0])


def current_position(engine: Engine) -> Position:
    return next(positions(engine, moves_made(engine)))


def positions(
    engine: Engine, first: int = 0, last: int | None = None, forfeit: Forfeit | None = None
) -> Iterator[Position]:
    """The positions of an engine's only game, from the one after `first` moves to the one after `last`."""
    variant, total = engine.variant, moves_made(engine)
    replayer = HistoryReplayer(variant, 1, keep=LONGEST_ENTRY)
    state = replayer.states
    replayer.catch_up(engine, engine.rows, max(first - 1, 0))
    for number in range(first, (total if last is None else last) + 1):
        before = state.copy() if number else None
        replayer.catch_up(engine, engine.rows, number)
        position = Position(variant, state.copy(), number, before, replayer.latest_moves(0) if number else ())
        if number == total:  # A forfeit is no move, so only the engine's own state has it.
            position.state, position.after = engine.states.copy(), position.state
            position.forfeit = forfeit or Forfeit()
        yield position


def hand_end(position: Position) -> Position | None:
    """Where the latest move ended a hand of a match, the table as it lay before the next deal.

    The rules deal again within that move, so it is made once more in a game that ends with the hand.
    """
    variant, before = position.variant, position.before
    if before is None or not position.read("target") or position.read("status") == FINISHED:
        return None
    if variant.field(before, "shuffles")[0] == position.read("shuffles"):
        return None
    last_hand, engine = before.copy(), Engine(variant, 1, 0)
    variant.field(last_hand, "target")[:] = 0
    engine.begin_at(last_hand)
    engine.play(engine.rows, np.array([variant.game.actions.index(position.moves[0].action)]))
    if engine.field("status")[0] != FINISHED:
        return None
    moves = tuple(engine.history(0, seat)[-1] for seat in range(variant.players))
    return Position(variant, engine.states, position.number, before, moves)
