"""The compiled half of the arena: making moves, and playing on for as long as nobody need be asked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.arena.bots import is_trusted
from cardzoo.agents.arena.compiled_play import choose
from cardzoo.envs.core.actions import NO_ACTION
from cardzoo.envs.core.drivers import DEAL, LENGTH, Bytes, log_and_advance, note_legal_moves
from cardzoo.envs.core.transitions import copy_scores, reward_since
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

# A row waits for a bot, by its index, or for one of these.
OUTSIDE, NOBODY, LONGER_LOG = -1, -2, -3
# How a seat moves: two kinds within the compiled loop, and two for which it stops.
_RANDOM, _HEURISTIC, _ASKED_IF_FREE, _ALWAYS_ASKED = range(4)


def ways_of_moving(bots: Sequence[Any], *, inline: bool, skip_forced: bool) -> Words:
    """How each bot moves, and last, where OUTSIDE points, how the outside seats do."""
    ways = {"random": _RANDOM, "heuristic": _HEURISTIC, None: _ASKED_IF_FREE}
    # A user's bot is asked for its forced moves too: it may be keeping notes.
    of_bots = [ways[bot.compiled] if inline and is_trusted(bot) else _ALWAYS_ASKED for bot in bots]
    return np.array([*of_bots, _ASKED_IF_FREE if skip_forced else _ALWAYS_ASKED])


@inline_kernel
def _unasked_move(rules: Any, policy: Any, s: State, way: int, key: int) -> int:
    """The move of the seat on turn, or NO_ACTION if it must be asked for."""
    if way == _ALWAYS_ASKED:
        return NO_ACTION
    noise = split(key, s.steps)
    if way == _HEURISTIC:
        return choose(rules, policy, s, noise)
    legal = rules.legal(s)
    return random_move(legal, noise) if way == _RANDOM or count_moves(legal) == 1 else NO_ACTION


@driver
def play_on(
    states: Words,
    ledger: Words,
    moves: Bytes,
    lineup: Words,
    ways: Words,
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
        awaited[row] = NOBODY
        if s.status != PLAYING:
            continue
        copy_scores(s, scores_before)
        while s.status == PLAYING:
            if ledger[LENGTH, row] == moves.shape[1]:
                awaited[row] = LONGER_LOG
                break
            if action == NO_ACTION:
                keys[row] = split(split(key, ledger[DEAL, row]), s.player)
                action = _unasked_move(rules, policy, s, ways[lineup[row, s.player]], keys[row])
            if action == NO_ACTION:
                awaited[row] = lineup[row, s.player]
                break
            log_and_advance(rules, s, ledger, moves, row, action)
            action = NO_ACTION
        note_legal_moves(rules, s, ledger, row)
        for seat in range(s.players):
            earned[row, seat] += reward_since(s, seat, scores_before)
