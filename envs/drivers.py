"""The compiled loops under the environments. They trust their arguments: the callers check.

Each row of `states` is a game. The same row of `ledger` and of `moves` holds the bookkeeping around it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.kit import MAX_PLAYERS, Floats, State, Words, has, inline_kernel, scratch, split, write_bits
from cardzoo.envs.kit.chance import random_move
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.primitives import copy_state, prefetch, spare_state, state_at
from cardzoo.envs.kit.state import PLAYING, TRUNCATED
from cardzoo.envs.play import advance, redraw, reward_since, shuffle_for_deal

Bytes = NDArray[np.uint8]
Mask = NDArray[np.int8]
Flags = NDArray[np.bool_]

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None
ACTION_COUNT = OBSERVATION_SIZE = 0

# The ledger's columns: the deal's number, how many games the row has begun, how many moves it has logged, the stream
# behind `sample_rows`, and four words of legal moves.
DEAL, GENERATION, LENGTH, STREAM, LEGAL = range(5)
LEGAL_WORDS = 4
LEDGER_WIDTH = LEGAL + LEGAL_WORDS
DEAL_KEY, SAMPLE_KEY = range(2)
# What `step_one` returns instead of the next seat. News is a change of score, or the end.
ILLEGAL, NEWS = -1, -2
MOST_SHOWN = 128
LONGEST_ENTRY = 3 + MOST_SHOWN
CACHE_LINE = 64
_ROWS_THAT_FIT, _ROWS_AHEAD = 2048, 3


@inline_kernel
def _legal_moves(ledger: Words, row: Any) -> tuple[int, ...]:
    return ledger[row, LEGAL], ledger[row, LEGAL + 1], ledger[row, LEGAL + 2], ledger[row, LEGAL + 3]


@inline_kernel
def _is_legal(ledger: Words, row: Any, action: int) -> bool:
    return 0 <= action < 64 * LEGAL_WORDS and has(ledger[row, LEGAL + (action >> 6)], action & 63)


@inline_kernel
def note_legal_moves(rules: Any, s: State, ledger: Words, row: int) -> None:
    if s.status == PLAYING:
        moves = rules.legal(s)
        for word in range(len(moves)):
            ledger[row, LEGAL + word] = moves[word]
    else:
        for column in range(LEGAL, LEDGER_WIDTH):
            ledger[row, column] = 0


@inline_kernel
def _open_ledger(ledger: Words, row: int, keys: Words) -> None:
    ledger[row, GENERATION] += 1
    ledger[row, LENGTH] = 0
    ledger[row, STREAM] = split(keys[SAMPLE_KEY], ledger[row, DEAL])


@inline_kernel
def _move(rules: Any, s: State, ledger: Words, moves: Bytes, row: int, action: int, rewards: Any) -> bool:
    """Make and log a legal move, write any rewards over the zeros in `rewards`, and tell whether it brought news."""
    before = scratch(MAX_PLAYERS)
    for seat in range(MAX_PLAYERS):
        before[seat] = s.scores[seat]
    moves[row, np.uint64(ledger[row, LENGTH])] = action
    ledger[row, LENGTH] += 1
    advance(rules, s, action)
    if s.status != PLAYING or s.pays_points:
        for seat in range(s.players):
            rewards[seat] = reward_since(s, seat, before)
    news = s.status
    for seat in range(MAX_PLAYERS):
        news |= before[seat] ^ s.scores[seat]
    return news != 0


@inline_kernel
def _fetch_ahead(states: Words, ledger: Words, moves: Bytes, observation: Floats, row: Any) -> None:
    """Ask for a later row's memory. In a batch that outgrows the caches, waiting for it would take most of the time."""
    if len(states) > _ROWS_THAT_FIT:
        later: Any = min(np.int64(row) + _ROWS_AHEAD, len(states) - 1)
        prefetch(ledger, later + _ROWS_AHEAD, 0)
        prefetch(moves, later, ledger[later, LENGTH])
        for byte in range(0, states.strides[0], CACHE_LINE):
            prefetch(states, later, byte)
        for byte in range(0, observation.strides[0], CACHE_LINE):
            prefetch(observation, later, byte)


@driver
def begin_rows(states: Words, ledger: Words, rows: Words, keys: Words, shuffle: bool, deal: bool) -> None:
    """Start games from blank states; without `shuffle`, from stacked decks; without `deal` too, from positions."""
    for row in rows:
        s = state_at(states, row, STATE)
        if shuffle:
            shuffle_for_deal(s, keys[DEAL_KEY], ledger[row, DEAL])
        if deal:
            rules.reset(s)
        _open_ledger(ledger, row, keys)
        note_legal_moves(rules, s, ledger, row)


@driver
def step_one(states: Words, ledger: Words, moves: Bytes, action: int, rewards: NDArray[np.float64]) -> int:
    if not _is_legal(ledger, 0, action):
        return ILLEGAL
    s = state_at(states, 0, STATE)
    rewards[:] = 0
    news = _move(rules, s, ledger, moves, 0, action, rewards)
    note_legal_moves(rules, s, ledger, 0)
    return NEWS if news else s.player


@driver
def observe_one(states: Words, seat: int, observation: Floats, mask: Mask) -> None:
    """Both arrays come zeroed."""
    s = state_at(states, 0, STATE)
    rules.observe(s, seat, observation)
    if s.status == PLAYING and s.player == seat:
        write_bits(mask, 0, rules.legal(s), ACTION_COUNT)


@driver
def find_illegal(ledger: Words, rows: Words, actions: Words) -> int:
    """The index of the first action that its row does not allow, or -1. A finished row takes anything."""
    for index in range(len(rows)):
        row, action = np.uint64(rows[index]), actions[index]
        if not _is_legal(ledger, row, action) and _legal_moves(ledger, row) != (0, 0, 0, 0):
            return index
    return -1


@driver
def sample_rows(ledger: Words, actions: Words) -> None:
    for row in range(len(ledger)):
        moves = _legal_moves(ledger, row)
        ledger[row, STREAM] += 1
        word = split(ledger[row, STREAM], 0)
        if ACTION_COUNT <= 64:
            actions[row] = random_move(moves[:1], word) if moves[0] else 0
        else:
            actions[row] = random_move(moves, word) if moves[0] | moves[1] | moves[2] | moves[3] else 0


@driver
def step_rows(states: Words, ledger: Words, moves: Bytes, rows: Words, actions: Words, rewards: Floats) -> None:
    """`rewards` comes zeroed."""
    for index in range(len(rows)):
        s = state_at(states, rows[index], STATE)
        if s.status == PLAYING:
            _move(rules, s, ledger, moves, rows[index], actions[index], rewards[index])
            note_legal_moves(rules, s, ledger, rows[index])


@driver
def step_and_observe(
    first: int,
    last: int,
    states: Words,
    ledger: Words,
    moves: Bytes,
    blank: Words,
    keys: Words,
    autoreset: bool,
    actions: Words,
    observation: Floats,
    mask: Mask,
    player: Words,
    rewards: Floats,
    scores: NDArray[np.int32],
    terminated: Flags,
    truncated: Flags,
) -> None:
    """A batch's whole step, in one pass over rows `first` to `last`. Only `rewards` comes zeroed."""
    for row in range(np.uint64(first), np.uint64(last)):  # Unsigned indices need no check for wrapping round.
        _fetch_ahead(states, ledger, moves, observation, row)
        s = state_at(states, row, STATE)
        if s.status == PLAYING:
            _move(rules, s, ledger, moves, row, actions[row], rewards[row])
        for seat in range(MAX_PLAYERS):  # A constant count is unrolled.
            if seat < scores.shape[1]:
                scores[row, seat] = s.scores[seat]
        truncated[row] = s.status == TRUNCATED
        terminated[row] = (s.status != PLAYING) & (s.status != TRUNCATED)
        if s.status != PLAYING and autoreset:
            ledger[row, DEAL] += len(states)
            copy_state(s, state_at(blank, 0, STATE))
            shuffle_for_deal(s, keys[DEAL_KEY], ledger[row, DEAL])
            rules.reset(s)
            _open_ledger(ledger, row, keys)
        note_legal_moves(rules, s, ledger, row)
        write_bits(mask[row], 0, _legal_moves(ledger, row), ACTION_COUNT)
        player[row] = s.player
        write_bits(observation[row], 0, 0, OBSERVATION_SIZE)
        rules.observe(s, s.player, observation[row])


@driver
def observe_rows(states: Words, rows: Words, seats: Words, observation: Floats) -> None:
    for index in range(len(rows)):
        write_bits(observation[index], 0, 0, OBSERVATION_SIZE)
        rules.observe(state_at(states, rows[index], STATE), seats[index], observation[index])


@driver
def mask_rows(states: Words, rows: Words, seats: Words, mask: Mask) -> None:
    """`mask` comes zeroed."""
    for index in range(len(rows)):
        s = state_at(states, rows[index], STATE)
        if s.status == PLAYING and s.player == seats[index]:
            write_bits(mask[index], 0, rules.legal(s), ACTION_COUNT)


@driver
def reveal_rows(states: Words, hidden: Floats) -> None:
    """`hidden` comes zeroed."""
    for row in range(len(states)):
        rules.reveal(state_at(states, row, STATE), hidden[row])


@driver
def redraw_rows(states: Words, seats: Words, seed: int) -> None:
    for row in range(len(states)):
        redraw(rules, state_at(states, row, STATE), seats[row], seed)


@driver
def witness_rows(
    shadows: Words, ledger: Words, moves: Bytes, rows: Words, replayed: Words, logs: Bytes, log_sizes: Words
) -> bool:
    """Replay the moves not yet witnessed, and log for each seat: the mover, the move, a count, and the cards shown.

    Returns False if a log has no more room. Call it again with longer ones.
    """
    cards = scratch(MOST_SHOWN)
    for row in rows:
        s = state_at(shadows, row, STATE)
        while replayed[row] < ledger[row, LENGTH]:
            for seat in range(s.players):
                if log_sizes[row, seat] + LONGEST_ENTRY > logs.shape[2]:
                    return False
            before = spare_state(s)
            action: Any = np.int64(moves[row, replayed[row]])
            advance(rules, s, action)
            replayed[row] += 1
            for seat in range(s.players):
                shown = rules.shown(before, action, s, seat, cards)
                log, end = logs[row, seat], log_sizes[row, seat]
                log[end], log[end + 1], log[end + 2] = before.player, action, shown
                for index in range(shown):
                    log[end + 3 + index] = cards[index]
                log_sizes[row, seat] += 3 + shown
    return True
