"""The compiled loops under the environments. They trust their arguments: the callers check.

Each row of `states` is a game. `moves[row]` is its log, and `ledger[:, row]` the bookkeeping around it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core.faults import check_position
from cardzoo.envs.core.threads import CALLER, PIECE, REFUSED, claim, finish_job, open_job
from cardzoo.envs.core.transitions import (
    advance,
    checked_observe,
    conceal,
    copy_scores,
    redraw,
    reward_since,
    shuffle_for_deal,
)
from cardzoo.envs.kit import MAX_PLAYERS, Floats, State, Words, inline_kernel, scratch, split, write_bits
from cardzoo.envs.kit.chance import below
from cardzoo.envs.kit.intrinsics.atomics import atomic_read
from cardzoo.envs.kit.intrinsics.lists import as_list
from cardzoo.envs.kit.intrinsics.primitives import copy_state, nth, prefetch, state_at
from cardzoo.envs.kit.intrinsics.streaming import LINE, spare_floats, stream_lines
from cardzoo.envs.kit.jit import brief_driver, driver
from cardzoo.envs.kit.sets import count_moves, is_among, nth_move
from cardzoo.envs.kit.state import PLAYING, TRUNCATED

Bytes = NDArray[np.uint8]
Doubles = NDArray[np.float64]
Mask = NDArray[np.int8]
Flags = NDArray[np.bool_]

# `driver` binds these for each game.
rules: Any = None
concealing: Any = None
STATE: Any = None
ACTION_COUNT = OBSERVATION_SIZE = STAGED_SIZE = STATE_BYTES = 0

# The ledger's lines: the deal's number, how many games the row has begun, how many moves it has logged, the stream
# behind `sample_rows`, and four words of legal moves. Sampling and checking so read little memory, and in order.
DEAL, GENERATION, LENGTH, STREAM, LEGAL = range(5)
LEGAL_WORDS = 4
LEDGER_LINES = LEGAL + LEGAL_WORDS
DEAL_KEY, SAMPLE_KEY = range(2)
# What `step_one` returns instead of the next seat. News is a change of score, or the end.
ILLEGAL, NEWS = -1, -2
CACHE_LINE = 64
_ROWS_THAT_FIT, _ROWS_AHEAD = 2048, 3


@inline_kernel
def _legal_moves(ledger: Words, row: Any, action_count: int) -> tuple[int, ...]:
    """`action_count` is a constant, so the words that a game does not use cost nothing."""
    return (
        ledger[LEGAL, row],
        ledger[LEGAL + 1, row] if action_count > 64 else 0,
        ledger[LEGAL + 2, row] if action_count > 128 else 0,
        ledger[LEGAL + 3, row] if action_count > 192 else 0,
    )


@inline_kernel
def _is_refused(moves: tuple[int, ...], action: int) -> bool:
    """A finished row has no moves, and takes anything."""
    return (moves[0] | moves[1] | moves[2] | moves[3] != 0) & (not is_among(moves, action))


@inline_kernel
def note_legal_moves(rules: Any, s: State, ledger: Words, row: int) -> None:
    if s.status == PLAYING:
        moves = rules.legal(s)
        for word in range(len(moves)):
            ledger[LEGAL + word, row] = moves[word]
    else:
        for line in range(LEGAL, LEDGER_LINES):
            ledger[line, row] = 0


@inline_kernel
def _open_ledger(ledger: Words, row: int, keys: Words) -> None:
    ledger[GENERATION, row] += 1
    ledger[LENGTH, row] = 0
    ledger[STREAM, row] = split(keys[SAMPLE_KEY], ledger[DEAL, row])


@inline_kernel
def log_and_advance(rules: Any, s: State, ledger: Words, moves: Bytes, row: int, action: int) -> None:
    moves[row, np.uint64(ledger[LENGTH, row])] = action
    ledger[LENGTH, row] += 1
    advance(rules, s, action)


@inline_kernel
def _move(rules: Any, s: State, ledger: Words, moves: Bytes, row: int, action: int, rewards: Any) -> None:
    """Make and log a legal move, and write any rewards over the zeros in `rewards`."""
    before = scratch(MAX_PLAYERS)
    if s.pays_points:
        copy_scores(s, before)
    log_and_advance(rules, s, ledger, moves, row, action)
    if s.status != PLAYING or s.pays_points:
        for seat in range(s.players):
            rewards[seat] = reward_since(s, seat, before)


@inline_kernel
def _fetch_ahead(states: Words, ledger: Words, moves: Bytes, row: Any, state_bytes: int) -> None:
    """Ask for a later row's memory. In a batch that outgrows the caches, waiting for it would take most of the time.

    `state_bytes` is a constant, so that the loop is unrolled.
    """
    later: Any = min(np.int64(row) + _ROWS_AHEAD, len(states) - 1)
    prefetch(moves, later, ledger[LENGTH, later])
    for byte in range(0, state_bytes, CACHE_LINE):
        prefetch(states, later, byte)


@inline_kernel
def _pass_on(staged: Floats, observation: Floats, row: Any, size: int) -> None:
    """Stream the cache lines that a staged row has completed, and keep the rest for the next row to complete."""
    start: Any = np.int64(row) * size
    lines = (start % LINE + size) // LINE
    stream_lines(observation, start // LINE, staged, lines)
    for place in range(LINE):
        staged[place] = staged[np.uint64(lines * LINE + place)]


@driver
def begin_rows(states: Words, ledger: Words, rows: Words, keys: Words, shuffle: bool, deal: bool) -> None:
    """Start games from blank states; without `shuffle`, from stacked decks; without `deal` too, from positions.

    With `shuffle` alone it only shuffles, for a deck that is to be stacked.
    """
    for row in rows:
        s = state_at(states, row, STATE)
        if shuffle:
            shuffle_for_deal(s, keys[DEAL_KEY], ledger[DEAL, row])
        if deal:
            rules.reset(s)
        elif shuffle:
            continue
        check_position(rules, s)
        _open_ledger(ledger, row, keys)
        note_legal_moves(rules, s, ledger, row)


@brief_driver
def step_one(states: Words, ledger: Words, moves: Bytes, action: int) -> int:
    if not is_among(_legal_moves(ledger, 0, ACTION_COUNT), action):
        return ILLEGAL
    s = state_at(states, 0, STATE)
    before = scratch(MAX_PLAYERS)
    copy_scores(s, before)
    log_and_advance(rules, s, ledger, moves, 0, action)
    note_legal_moves(rules, s, ledger, 0)
    news = s.status
    for seat in range(MAX_PLAYERS):
        news |= before[seat] ^ s.scores[seat]
    return NEWS if news else s.player


@brief_driver
def read_one(states: Words, scores: Words, rewards: NDArray[np.float64]) -> tuple[int, int]:
    """Write what each seat has earned since `scores`, and bring those up to date. Returns the status and the player."""
    s = state_at(states, 0, STATE)
    for seat in range(s.players):
        rewards[seat] = reward_since(s, seat, scores)
    for seat in range(s.players):
        scores[seat] = s.scores[seat]
    return s.status, s.player


@brief_driver
def list_legal_one(ledger: Words) -> list[int]:
    return as_list(_legal_moves(ledger, 0, ACTION_COUNT))


@brief_driver
def observe_one(states: Words, seat: int, observation: Floats, mask: Mask) -> None:
    write_bits(observation, 0, 0, OBSERVATION_SIZE)
    write_bits(mask, 0, 0, ACTION_COUNT)
    s = state_at(states, 0, STATE)
    checked_observe(rules, s, seat, observation)
    if s.status == PLAYING and s.player == seat:
        write_bits(mask, 0, rules.legal(s), ACTION_COUNT)


@driver
def find_illegal(ledger: Words, rows: Words, actions: Words) -> int:
    """The index of the first action that its row does not allow, or -1. A finished row takes anything."""
    for index in range(len(rows)):
        if _is_refused(_legal_moves(ledger, rows[index], ACTION_COUNT), actions[index]):
            return index
    return -1


@driver
def sample_rows(ledger: Words, actions: Words) -> None:
    streams = ledger[STREAM]
    for row in range(len(actions)):  # On its own, this part becomes vector code.
        streams[row] += 1
        actions[row] = below(split(streams[row], 0), count_moves(_legal_moves(ledger, row, ACTION_COUNT)))
    for row in range(len(actions)):
        moves = _legal_moves(ledger, row, ACTION_COUNT)
        move = nth(moves[0], actions[row]) if ACTION_COUNT <= 64 else nth_move(moves, actions[row])
        actions[row] = move if moves[0] | moves[1] | moves[2] | moves[3] else 0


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
    thread: int,
    wake_flag: Words,
    counters: Words,
    states: Words,
    ledger: Words,
    moves: Bytes,
    blank: Words,
    keys: Words,
    autoreset: bool,
    streamed_rows: int,
    actions: Words,
    observation: Floats,
    mask: Mask,
    player: Words,
    rewards: Floats,
    scores: NDArray[np.int32],
    terminated: Flags,
    truncated: Flags,
) -> int:
    """A batch's whole step, as one thread of a pool makes it. It is refused if any action is illegal.

    The observations of the first `streamed_rows`, which are whole pieces, are written past the caches.
    """
    if thread == CALLER:
        refused = 0
        for index in range(len(actions)):
            refused += _is_refused(_legal_moves(ledger, index, ACTION_COUNT), actions[index])
        if refused:
            return REFUSED
        open_job(wake_flag, counters, len(states))
    flag_at_start, finished = atomic_read(wake_flag, 0), 0
    first, staged = claim(counters, thread), spare_floats(STAGED_SIZE)
    while first >= 0:
        last = min(first + PIECE, len(states))
        rewards[first:last] = 0
        for row in range(np.uint64(first), np.uint64(last)):  # Unsigned indices need no check for wrapping round.
            if len(states) > _ROWS_THAT_FIT:
                _fetch_ahead(states, ledger, moves, row, STATE_BYTES)
            s = state_at(states, row, STATE)
            if s.status == PLAYING:
                _move(rules, s, ledger, moves, row, actions[row], rewards[row])
            for seat in range(MAX_PLAYERS):  # A constant count is unrolled.
                if seat < scores.shape[1]:
                    scores[row, seat] = s.scores[seat]
            truncated[row] = s.status == TRUNCATED
            terminated[row] = (s.status != PLAYING) & (s.status != TRUNCATED)
            if s.status != PLAYING and autoreset:
                ledger[DEAL, row] += len(states)
                copy_state(s, state_at(blank, 0, STATE))
                shuffle_for_deal(s, keys[DEAL_KEY], ledger[DEAL, row])
                rules.reset(s)
                check_position(rules, s)
                _open_ledger(ledger, row, keys)
            note_legal_moves(rules, s, ledger, row)
            write_bits(mask[row], 0, _legal_moves(ledger, row, ACTION_COUNT), ACTION_COUNT)
            player[row] = s.player
            out, start = observation[row], np.int64(row) * OBSERVATION_SIZE % LINE
            if first < streamed_rows:
                out = staged[start : start + OBSERVATION_SIZE]
            write_bits(out, 0, 0, OBSERVATION_SIZE)
            checked_observe(rules, s, s.player, out)
            if first < streamed_rows:
                _pass_on(staged, observation, row, OBSERVATION_SIZE)
        first, finished = claim(counters, thread), finished + 1
    return finish_job(wake_flag, counters, thread, finished, flag_at_start)


@driver
def observe_rows(states: Words, rows: Words, seats: Words, observation: Floats) -> None:
    for index in range(len(rows)):
        write_bits(observation[index], 0, 0, OBSERVATION_SIZE)
        checked_observe(rules, state_at(states, rows[index], STATE), seats[index], observation[index])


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
def redraw_rows(states: Words, seats: Words, seeds: Words) -> None:
    for row in range(len(states)):
        redraw(rules, state_at(states, row, STATE), seats[row], seeds[row])


@driver
def conceal_rows(states: Words, rows: Words, worlds: Words) -> None:
    """Copy each row's state, with nothing left in it that the seat to move cannot know."""
    for index in range(len(rows)):
        world = state_at(worlds, index, STATE)
        copy_state(world, state_at(states, rows[index], STATE))
        conceal(rules, concealing, world, world.player)
