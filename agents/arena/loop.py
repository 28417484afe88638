"""The one loop in which bots play games: for tournaments, single-seat environments, training and people."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import CancelledError
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cardzoo.agents.arena import autoplay
from cardzoo.agents.arena.answers import Cause, Contestant, Fault, Noted, illegal_move
from cardzoo.agents.arena.autoplay import LONGER_LOG, OUTSIDE
from cardzoo.agents.arena.bots import Bot, is_trusted, offers_of, reads_history
from cardzoo.agents.arena.compiled_play import choose_rows, heuristic_of
from cardzoo.envs import Turns
from cardzoo.envs.core.actions import NO_ACTION, action_numbers, refusal
from cardzoo.envs.core.drivers import LENGTH, Flags
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.faults import GameError
from cardzoo.envs.core.seeds import derive_key
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Words
from cardzoo.envs.kit.state import TRUNCATED

__all__ = ["OUTSIDE", "Arena", "SeatOutcomes", "ask", "ask_turns"]


class SeatOutcomes(NamedTuple):
    """How an arena's games ended. `won` and `scores` are rows by seats."""

    won: Flags  # A truncated game is a tie between all seats.
    scores: Words
    truncated: Flags
    faults: dict[int, tuple[int, Fault]]  # By row, with the seat that forfeited.

    def share(self, seats: Flags) -> Any:
        """The part of each game's win that went to the flagged seats."""
        return (self.won & seats).sum(axis=1) / self.won.sum(axis=1)


class Arena:
    """Bots at the rows of an engine. `lineup[row, seat]` is an index into `bots`, or OUTSIDE for a learner or a person.

    `play` goes on for as long as a bot is due, and `step` makes one move. A `Contestant` that fails forfeits its game,
    and the errors of any other bot pass through.

    With `inline`, random and heuristic moves and our agents' forced moves are made in compiled code, and with
    `skip_forced` those of the outside seats too. Our agents then draw their chance from other keys.
    """

    def __init__(
        self,
        engine: Engine,
        bots: Sequence[Bot | Contestant],
        lineup: ArrayLike = OUTSIDE,
        *,
        inline: bool = False,
        skip_forced: bool = False,
        stop: threading.Event | None = None,
    ) -> None:
        self.engine, self._bots, self._inline, self._stop = engine, bots, inline, stop
        self.lineup = np.full((len(engine.rows), engine.variant.players), lineup, np.int64)
        self.earned = np.zeros(self.lineup.shape)  # Adds up each seat's rewards, until its reader clears it.
        self.moves, self.seconds = [0] * len(bots), [0.0] * len(bots)  # Of each contestant.
        self.counts: list[Counter[str]] = [Counter() for _ in bots]  # What each contestant has `Noted`.
        self.notes: defaultdict[int, dict[int, dict[str, str]]] = defaultdict(dict)  # By row, and by moves made before.
        self._faults: dict[int, tuple[int, Fault]] = {}
        self._abandoned: list[int] = []
        self._replays = True  # Whether a game that a bot has lost track of starts again, or is forfeited.
        self._ways = autoplay.ways_of_moving(bots, inline=inline, skip_forced=skip_forced)
        self._key = derive_key("seating", engine.seed)
        self._keys = np.zeros(len(engine.rows), np.int64)  # To the chance of the bot that each row waits for.
        self._awaited = np.zeros(len(engine.rows), np.int64)
        self._play_on = autoplay.play_on(engine.game, policy=heuristic_of(engine.game) if inline else None)

    def play(self, rows: Words | None = None, actions: Words | None = None) -> "Arena":
        """Make the outside seats' legal moves, if any, then the bots' until each row is over or waits for outside."""
        rows, awaited, self._replays = self.engine.rows if rows is None else rows, self._awaited, True
        self._move(rows, actions)
        while len(rows := rows[awaited[rows] >= 0]):
            if self._stop is not None and self._stop.is_set():
                raise CancelledError
            for index in range(len(self._bots)):
                if len(due := rows[awaited[rows] == index]):
                    self._move(due, self._ask(index, due))
        for alone in self._restart_abandoned()[:, None]:  # So that only a game that fails on its own is lost.
            self.play(alone)
        return self

    def step(self, rows: Words | None = None, actions: Words | None = None) -> None:
        """Make one move in each row: the legal one in `actions` or, where that has NO_ACTION, the due bot's.

        A row that is over, or that waits for outside and is given no move, stays as it is. No game is played again.
        """
        self._replays = False
        rows = self.engine.rows if rows is None else rows
        actions = np.full(len(rows), NO_ACTION) if actions is None else np.array(actions, np.int64)
        self._move(rows[actions == NO_ACTION], None)
        awaited = np.where(actions == NO_ACTION, self._awaited[rows], OUTSIDE)
        for index in np.unique(awaited[awaited >= 0]).tolist():
            actions[awaited == index] = self._ask(index, rows[awaited == index])
        self._move(rows, actions)

    def _restart_abandoned(self) -> Words:
        """Every bot at those tables has seen the cards, so new copies take their seats."""
        rows, self._abandoned = np.array(self._abandoned, np.int64), []
        if len(rows):
            self.engine.restart(rows)
            self.earned[rows] = 0
            for row in rows.tolist():
                self.notes.pop(row, None)
            for index in np.unique(self.lineup[rows]).tolist():
                if isinstance(bot := self._bots[index], Contestant):
                    bot.renew()
        return rows

    def outcomes(self) -> SeatOutcomes:
        engine, seats = self.engine, np.arange(self.engine.variant.players)
        truncated = engine.field("status") == TRUNCATED
        won = (engine.field("winners")[:, None] >> seats & 1).astype(bool) | truncated[:, None]
        return SeatOutcomes(won, engine.field("scores")[:, : len(seats)].copy(), truncated, self._faults)

    def advice(self) -> Words:
        """The heuristic's move in every row, for a learner that imitates it."""
        engine, actions = self.engine, np.empty(len(self._keys), np.int64)
        choose_rows(engine.game, policy=heuristic_of(engine.game))(engine.states, self._keys, actions)
        return actions

    def _move(self, rows: Words, actions: Words | None) -> None:
        """Make the moves and any that need no asking, and note whom each row then waits for."""
        engine, moves = self.engine, np.full(len(rows), NO_ACTION) if actions is None else actions
        while len(rows):
            engine.make_room()
            engine.room = 0  # The loop logs any number of moves, so the room must be counted anew.
            games = (engine.states, engine.ledger, engine.moves, self.lineup, self._ways, self._key)
            try:
                self._play_on(*games, rows, moves, self._awaited, self._keys, self.earned)
            except GameError as error:
                raise engine.locate(error, rows) from None
            rows = rows[self._awaited[rows] == LONGER_LOG]
            moves = np.full(len(rows), NO_ACTION)

    def _ask(self, index: int, rows: Words) -> Words:
        engine, bot = self.engine, self._bots[index]
        if self._inline and is_trusted(bot) and hasattr(bot, "choose"):
            return bot.choose(engine.game, engine.states, rows, self._keys[rows])
        if not isinstance(bot, Contestant):
            return ask(bot, engine, rows)
        bot.prepare(engine.variant)  # Restarts a bot that has failed, off the clock.
        turns = engine.turns(rows, with_history=bot.reads_history)
        started = perf_counter()
        answers = bot.answer(turns)
        self.seconds[index] += perf_counter() - started
        self.moves[index] += len(rows)
        if bot.is_trusted:
            return np.asarray(answers)
        moves = zip(rows.tolist(), answers, strict=True)
        actions = np.array([move if isinstance(move, int) else self._settle(index, row, move) for row, move in moves])
        while (place := engine.find_illegal(rows, actions)) >= 0:
            turn = engine.turns(rows[place, None], with_history=False)[0]  # The bot may have changed the one it got.
            self._forfeit(int(rows[place]), illegal_move(turn, actions[place]))
        return actions

    def _settle(self, index: int, row: int, answer: Noted | Fault | None) -> int:
        """The move in an answer that is more than a move, or 0 once its game is forfeited."""
        if not isinstance(answer, Noted):
            self._forfeit(row, answer)
            return 0
        self.counts[index].update(answer.counts)
        if answer.note:
            self.notes[row][int(self.engine.ledger[LENGTH, row])] = answer.note
        return answer.move if isinstance(answer.move, int) else self._settle(index, row, answer.move)

    def _forfeit(self, row: int, fault: Fault | None) -> None:
        if fault is None and self._replays and OUTSIDE not in self.lineup[row]:
            self._abandoned.append(row)
        else:
            seat = int(self.engine.field("player")[row])
            self._faults[row] = seat, fault or Fault(Cause.CRASH, "Its process ended, with its memory of this game.")
        self.earned[row] += self.engine.forfeit(row)


def ask(bot: Bot, engine: Engine, rows: Words) -> Words:
    """`ask_turns` for some rows of an engine."""
    return ask_turns(bot, engine.turns(rows, with_history=reads_history(bot)))


def ask_turns(bot: Bot, turns: Turns, role: str = "") -> Words:
    """The bot's moves. Its errors pass through, and an illegal move raises `IllegalActionError`, which names `role`."""
    if is_trusted(bot):
        return bot.act_batch(turns)
    game, masks, seats = decisions_of(turns).variant.game, turns.action_mask.copy(), turns.seat.copy()
    offers = offers_of(bot, turns)
    turns.action_mask[:] = masks  # The bot may have written to it.
    if isinstance(offers, list | tuple):
        offers = [_without_notes(bot, offer) for offer in offers]
    actions = action_numbers(game, offers, len(turns))
    is_legal = (masks * (np.arange(masks.shape[1]) == actions[:, None])).any(axis=1)
    for index in np.flatnonzero(masks.any(axis=1) & ~is_legal).tolist():
        who = f"{type(bot).__name__}, {role}," if role else f"{type(bot).__name__} as player_{seats[index]}"
        raise refusal(game, who, offers[index], masks[index].nonzero()[0])
    return actions


def _without_notes(bot: Bot, offer: Any) -> Any:
    move = offer.move if isinstance(offer, Noted) else offer
    if isinstance(move, Fault):
        raise ValueError(f"{type(bot).__name__} has no move ({move.cause}). {move.error}")
    return move
