"""The compiled walk through every line of play of some deals.

An information state's key is a 64-bit hash of the seat and all its tokens. Among four million states, two share a key
less than once in a million games.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.solver.refusals import too_large
from cardzoo.envs.core.faults import located
from cardzoo.envs.core.tokens import LONGEST_ENTRY, MOST_SHOWN, Logs, first_logs, log_move
from cardzoo.envs.core.transitions import advance, checked_observe, copy_scores, reward_since
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, Floats, State, Words, inline_kernel, kernel, scratch, split
from cardzoo.envs.kit.intrinsics.primitives import copy_state, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves, nth_move
from cardzoo.envs.kit.state import PLAYING

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None
TOKENS: Any = None

MOST_MOVES = 200  # In one line of play.
MOST_HISTORIES_IN_A_DEAL = 1_000_000
MOST_STATES = 4_000_000
MOST_SEQUENCES = 4 * MOST_STATES
_SLOTS = 2**23  # Of the hash table, which so stays half empty.

# Why a walk stops.
DONE, LEAVES_FULL, TOO_LONG, TOO_BUSHY, TOO_MANY_STATES, AMBIGUOUS = range(6)
_LIMITS = {
    TOO_LONG: ("moves in a game", MOST_MOVES),
    TOO_BUSHY: ("histories in one deal", MOST_HISTORIES_IN_A_DEAL),
    TOO_MANY_STATES: ("information states", MOST_STATES),
}
# The columns of `Records.states`. PARENT is the seat's own latest sequence, and LATEST that of either seat. DEAL is one
# in which the state arises, and FACE a hash of what it shows.
COLUMNS = 8
KEY, SEAT, DEPTH, FIRST_SEQUENCE, PARENT, LATEST, DEAL, FACE = range(COLUMNS)
# `Records.counts`. CULPRIT is the state that was found ambiguous.
STATES, SEQUENCES, LEAVES, CULPRIT = range(4)
# A line of play is a stack of frames, because Numba cannot cache a function that calls itself. A frame holds each
# seat's key and latest sequence, the mover's first sequence here, and how many of its moves have been tried.
_KEYS, _SEQUENCES, _LATEST, _FIRST, _TRIED, _FRAME = 0, 2, 4, 5, 6, 7


class Records(NamedTuple):
    """What walks have found. Both seats share one numbering of states and sequences, in the order of discovery."""

    counts: Words
    slots: NDArray[np.int32]  # The hash table: a state's number plus one.
    states: Words
    actions: NDArray[np.uint8]  # By sequence.
    leaves: NDArray[np.int32]  # For each ending that pays anything: each seat's latest sequence.
    payoffs: NDArray[np.float64]  # And seat 0's reward.


def new_records(*, with_room: bool = True) -> Records:
    """Memory is taken only as it is filled."""
    leaves = 2 * MOST_HISTORIES_IN_A_DEAL * with_room
    return Records(
        np.array([0, 1, 0, 0]),
        np.zeros(_SLOTS * with_room, np.int32),
        np.empty((MOST_STATES * with_room, COLUMNS), np.int64),
        np.zeros(MOST_SEQUENCES * with_room, np.uint8),
        np.empty((leaves, 2), np.int32),
        np.empty(leaves),
    )


class Walk(NamedTuple):
    """Why a walk stopped, and the deals that it finished."""

    status: int
    digests: Words  # A hash of each deal's tree: what the seats see along every line, and what it pays.
    histories: Words


def walk(variant: Variant, roots: Words, records: Records | None = None, first_deal: int = 0) -> Walk:
    """Walk from each of the first positions in `roots`, and add to the records, if there are any. A limit raises."""
    game = variant.game
    stack, frames = np.zeros((MOST_MOVES + 1, roots.shape[1]), np.int64), np.empty((MOST_MOVES + 1, _FRAME), np.int64)
    logs, sizes = first_logs(variant, roots)
    # Our own games' tests show that a state has one observation. Other games are checked here.
    observation = np.empty(0 if game.built_in else game.observation.size, np.float32)
    spare = stack, frames, np.empty(LONGEST_ENTRY, logs.dtype), observation
    digests, histories = np.zeros(len(roots), np.int64), np.zeros(len(roots), np.int64)
    records = records or new_records(with_room=False)
    with located(variant, stack):
        status, done = walk_deals(game)(roots, logs, sizes, first_deal, *spare, *records, digests, histories)
    if status in _LIMITS:
        raise too_large(variant, *_LIMITS[status])
    return Walk(status, digests[:done], histories[:done])


@driver
def walk_deals(
    roots: Words,
    logs: Logs,
    log_sizes: Words,
    first_deal: int,
    stack: Words,
    frames: Words,
    log: Logs,
    observation: Floats,
    counts: Words,
    slots: NDArray[np.int32],
    states: Words,
    actions: NDArray[np.uint8],
    leaves: NDArray[np.int32],
    payoffs: NDArray[np.float64],
    digests: Words,
    histories: Words,
) -> tuple[int, int]:
    """Return a status, and how many deals are finished."""
    is_recording, scores, cards = len(slots) > 0, scratch(MAX_PLAYERS), scratch(MOST_SHOWN)
    for deal in range(len(roots)):
        if is_recording and counts[LEAVES] + MOST_HISTORIES_IN_A_DEAL > len(leaves):
            return LEAVES_FULL, deal
        copy_state(state_at(stack, 0, STATE), state_at(roots, deal, STATE))
        copy_scores(state_at(roots, deal, STATE), scores)
        frames[0] = 0
        for seat in range(2):
            frames[0, _KEYS + seat] = hashed(seat, logs[deal, seat], log_sizes[deal, seat])
        depth, histories[deal] = 0, 1
        while depth >= 0:
            s, frame = state_at(stack, depth, STATE), frames[depth]
            if s.status != PLAYING:
                payoff = reward_since(s, 0, scores)
                digests[deal] += split(split(frame[_KEYS], frame[_KEYS + 1]), int(payoff))
                if is_recording and payoff:
                    leaf = counts[LEAVES]
                    leaves[leaf, 0], leaves[leaf, 1], payoffs[leaf] = frame[_SEQUENCES], frame[_SEQUENCES + 1], payoff
                    counts[LEAVES] += 1
                depth -= 1
                continue
            legal = rules.legal(s)
            if not frame[_TRIED]:
                face = _face(rules, s, legal, observation)
                digests[deal] += split(frame[_KEYS + s.player], face)
                if is_recording:
                    status = _look_up(
                        frame, s.player, depth, first_deal + deal, face, legal, counts, slots, states, actions
                    )
                    if status != DONE:
                        return status, deal
            if frame[_TRIED] == count_moves(legal):
                depth -= 1
                continue
            histories[deal] += 1
            if depth == MOST_MOVES or histories[deal] > MOST_HISTORIES_IN_A_DEAL:
                return (TOO_LONG if depth == MOST_MOVES else TOO_BUSHY), deal
            depth += 1
            action, after, following = nth_move(legal, frame[_TRIED]), state_at(stack, depth, STATE), frames[depth]
            copy_state(after, s)
            advance(rules, after, action)
            for seat in range(2):
                size = log_move(rules, TOKENS, s, action, after, seat, cards, log, 0) if after.status == PLAYING else 0
                following[_KEYS + seat] = hashed(split(frame[_KEYS + seat], action), log, size)
                following[_SEQUENCES + seat] = frame[_SEQUENCES + seat]
            following[_SEQUENCES + s.player] = following[_LATEST] = frame[_FIRST] + frame[_TRIED]
            following[_TRIED] = 0
            frame[_TRIED] += 1
    return DONE, len(roots)


@kernel
def hashed(key: int, log: Logs, size: int) -> int:
    for index in range(size):
        key = split(key, log[index])
    return key


@inline_kernel
def _face(rules: Any, s: State, legal: tuple[int, ...], observation: Floats) -> int:
    """A hash of the mover's legal moves and, if there is room for it, its observation."""
    face = 0
    for word in legal:
        face = split(face, word)
    if len(observation):
        observation[:] = 0
        checked_observe(rules, s, s.player, observation)
        for index in range(len(observation)):
            if observation[index]:
                face = split(face + index, int(observation[index] * 2**30))
    return face


@inline_kernel
def _look_up(
    frame: Words,
    seat: int,
    depth: int,
    deal: int,
    face: int,
    legal: tuple[int, ...],
    counts: Words,
    slots: NDArray[np.int32],
    states: Words,
    actions: NDArray[np.uint8],
) -> int:
    """Find the mover's information state, or add it, and note its first sequence in the frame. Return a status."""
    key = frame[_KEYS + seat]
    slot = key & _SLOTS - 1
    while slots[slot] and states[slots[slot] - 1, KEY] != key:
        slot = slot + 1 & _SLOTS - 1
    if not slots[slot]:
        if counts[STATES] == len(states) or counts[SEQUENCES] + count_moves(legal) > len(actions):
            return TOO_MANY_STATES
        new = states[counts[STATES]]
        new[KEY], new[SEAT], new[DEPTH], new[FIRST_SEQUENCE] = key, seat, depth, counts[SEQUENCES]
        new[PARENT], new[LATEST], new[DEAL], new[FACE] = frame[_SEQUENCES + seat], frame[_LATEST], deal, face
        for index in range(count_moves(legal)):
            actions[counts[SEQUENCES] + index] = nth_move(legal, index)
        counts[SEQUENCES] += count_moves(legal)
        counts[STATES] += 1
        slots[slot] = counts[STATES]
    counts[CULPRIT] = slots[slot] - 1
    frame[_FIRST] = states[counts[CULPRIT], FIRST_SEQUENCE]
    return DONE if states[counts[CULPRIT], FACE] == face else AMBIGUOUS
