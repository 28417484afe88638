"""Bots seated at the rows of an engine, who play on until a learner must move."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.base import Bot, BuiltInAgent, HeuristicAgent, RandomAgent, ask
from cardzoo.agents.nn.agent import PolicyAgent
from cardzoo.agents.policies import choose, choose_rows, heuristic_of
from cardzoo.envs.core.actions import NO_ACTION
from cardzoo.envs.core.drivers import DEAL, LENGTH, Bytes, note_legal_moves
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.seeds import derive_key
from cardzoo.envs.core.transitions import advance, copy_scores, reward_since
from cardzoo.envs.kit import MAX_PLAYERS, State, Words, inline_kernel, scratch, split
from cardzoo.envs.kit.chance import random_move
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves
from cardzoo.envs.kit.state import PLAYING

# `driver` binds these for each game.
rules: Any = None
policy: Any = None
STATE: Any = None

# A seat's occupant is the learner, or bot number 1, 2 and so on. A row waits for an occupant, or for one of the others.
LEARNER, _NOBODY, _LONGER_LOG = 0, -1, -2
# How an occupant moves: two kinds within the compiled loop, and two for which it stops.
_RANDOM, _HEURISTIC, _ASKED_IF_FREE, _ALWAYS_ASKED = range(4)


class Seating:
    """`occupants[row, seat]` says who plays there. `earned[row, seat]` adds up rewards until its reader clears it."""

    def __init__(self, engine: Engine, bots: Sequence[Bot], *, skip_forced: bool = False) -> None:
        self.engine = engine
        self.occupants = np.zeros((len(engine.rows), engine.variant.players), np.int64)
        self.earned = np.zeros(self.occupants.shape)
        self._bots = dict(enumerate(bots, start=LEARNER + 1))
        self._manners = np.array([_ASKED_IF_FREE if skip_forced else _ALWAYS_ASKED, *map(_manner_of, bots)])
        self._key = derive_key("seating", engine.seed)
        self._keys = np.zeros(len(engine.rows), np.int64)  # To the chance of the occupant that each row waits for.
        self._play_on = _play_on(engine.game, policy=heuristic_of(engine.game))

    def play(self, rows: Words, actions: Words | None = None) -> None:
        """Make the learner's legal moves, if any, then the bots' until each row is over or the learner's again."""
        engine = self.engine
        actions = np.full(len(rows), NO_ACTION) if actions is None else actions
        while len(rows):
            engine.make_room()
            engine.room = 0  # The loop logs any number of moves, so the room must be counted anew.
            awaited = np.empty(len(rows), np.int64)
            games = (engine.states, engine.ledger, engine.moves, self.occupants, self._manners, self._key)
            self._play_on(*games, rows, actions, awaited, self._keys, self.earned)
            busy = (awaited != LEARNER) & (awaited != _NOBODY)
            rows, awaited = rows[busy], awaited[busy]
            actions = np.full(len(rows), NO_ACTION)
            for occupant in sorted(set(awaited.tolist()) - {_LONGER_LOG}):
                theirs = awaited == occupant
                actions[theirs] = self._ask(self._bots[occupant], rows[theirs])

    def advice(self) -> Words:
        """The heuristic's move in every row, for a learner that imitates it."""
        engine, actions = self.engine, np.empty(len(self._keys), np.int64)
        choose_rows(engine.game, policy=heuristic_of(engine.game))(engine.states, self._keys, actions)
        return actions

    def _ask(self, bot: Bot, rows: Words) -> Words:
        if type(bot) is PolicyAgent:  # It sees observations alone, so the hidden cards need not be redrawn for it.
            return bot.choose(self.engine.game, self.engine.states, rows, self._keys[rows])
        return ask(bot, self.engine, rows)


def _manner_of(bot: Bot) -> int:
    # A user's bot is asked for its forced moves too: it may be keeping notes.
    usual = _ASKED_IF_FREE if isinstance(bot, BuiltInAgent) else _ALWAYS_ASKED
    compiled: dict[type, int] = {RandomAgent: _RANDOM, HeuristicAgent: _HEURISTIC}
    return compiled.get(type(bot), usual)


@inline_kernel
def _unasked_move(rules: Any, policy: Any, s: State, manner: int, key: int) -> int:
    """The move of the seat on turn, or NO_ACTION if its occupant must be asked."""
    noise = split(key, s.steps)
    if manner == _HEURISTIC:
        return choose(rules, policy, s, noise)
    legal = rules.legal(s)
    if manner == _RANDOM or (manner == _ASKED_IF_FREE and count_moves(legal) == 1):
        return random_move(legal, noise)
    return NO_ACTION


@driver
def _play_on(
    states: Words,
    ledger: Words,
    moves: Bytes,
    occupants: Words,
    manners: Words,
    key: int,
    rows: Words,
    actions: Words,
    awaited: Words,
    keys: Words,
    earned: NDArray[np.float64],
) -> None:
    scores_before = scratch(MAX_PLAYERS)
    for index in range(len(rows)):
        row, action = rows[index], actions[index]
        s = state_at(states, row, STATE)
        awaited[index] = _NOBODY
        if s.status != PLAYING:
            continue
        copy_scores(s, scores_before)
        while s.status == PLAYING:
            if ledger[LENGTH, row] == moves.shape[1]:
                awaited[index] = _LONGER_LOG
                break
            if action == NO_ACTION:
                keys[row] = split(split(key, ledger[DEAL, row]), s.player)
                action = _unasked_move(rules, policy, s, manners[occupants[row, s.player]], keys[row])
            if action == NO_ACTION:
                awaited[index] = occupants[row, s.player]
                break
            moves[row, ledger[LENGTH, row]] = action
            ledger[LENGTH, row] += 1
            advance(rules, s, action)
            action = NO_ACTION
        note_legal_moves(rules, s, ledger, row)
        for seat in range(s.players):
            earned[row, seat] += reward_since(s, seat, scores_before)
