"""A seat's log: all that it has seen, as tokens of `Game.vocabulary`.

A log opens with the first deal: the cards seen, the dealer, and any scores. Then comes each move, followed by the cards
that it showed. Histories, tokens and information states are all read from it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core.faults import GameError, located
from cardzoo.envs.core.transitions import checked_observe
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Game, Integer, State, Words, inline_kernel, kernel, scratch, seat_after, seats_from
from cardzoo.envs.kit.intrinsics.primitives import is_built_in, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.spec import TokenStarts

Logs = NDArray[np.int16]
Tokens = NDArray[np.int32]

# `driver` binds these for each game.
rules: Any = None
dealing: Any = None
STATE: Any = None
TOKENS: Any = None

MOST_SHOWN = 128
LONGEST_ENTRY = 1 + MOST_SHOWN
# An odd number of cache lines, so that logs do not compete for the same few places in the cache.
FIRST_WIDTH = 7 * 32

_LENGTH = Integer("length", 1, "Tokens for each game.", 1, 1_000_000)
_MOST_TOKENS = 2**30
_MINUS = 10  # It follows the digits.


@inline_kernel
def _log_cards(rules: Any, starts: TokenStarts, cards: Words, shown: int, log: Logs, size: int) -> int:
    if not is_built_in(rules):
        is_valid = 0 <= shown <= MOST_SHOWN
        for index in range(shown if is_valid else 0):
            is_valid &= 0 <= cards[index] < starts.moves - starts.cards
        if not is_valid:
            raise GameError("shown() and shown_at_deal() must write up to 128 card numbers, and return their count.")
    for index in range(shown):
        log[size + index] = starts.cards + cards[index]
    return size + shown


@inline_kernel
def log_move(
    rules: Any,
    starts: TokenStarts,
    before: State,
    action: int,
    after: State,
    seat: int,
    cards: Words,
    log: Logs,
    size: int,
) -> int:
    """Add a move to a log that has room for LONGEST_ENTRY, and return its size. `cards` is scratch for MOST_SHOWN."""
    log[size] = starts.moves + starts.actions * seats_from(before, seat, before.player) + action
    return _log_cards(rules, starts, cards, int(rules.shown(before, action, after, seat, cards)), log, size + 1)


@kernel
def _log_token(log: Logs, size: int, token: int) -> int:
    if size < len(log):
        log[size] = token
    return size + 1


@kernel
def _log_number(starts: TokenStarts, log: Logs, size: int, number: int) -> int:
    if number < 0:
        size, number = _log_token(log, size, starts.digits + _MINUS), -number
    unit = 1
    while number // unit >= 10:
        unit *= 10
    while unit:
        size = _log_token(log, size, starts.digits + number // unit % 10)
        unit //= 10
    return size


@kernel
def _log_observation(starts: TokenStarts, observation: Floats, log: Logs) -> int:
    size = 0
    for index in range(len(observation)):
        if observation[index]:
            size = _log_token(log, size, starts.entries + index)
            if observation[index] != 1:
                size = _log_number(starts, log, size, int(1e6 * observation[index] + 0.5))
    return size


@inline_kernel
def log_deal(
    rules: Any, dealing: Any, starts: TokenStarts, s: State, seat: int, cards: Words, observation: Floats, log: Logs
) -> int:
    """Open a log that has room for MOST_SHOWN, and return its size. If that is past its end, it is cut short.

    `dealing` is the game's module if that has `shown_at_deal`, or else None. `cards` and `observation` are scratch.
    """
    if dealing is None:
        observation[:] = 0
        checked_observe(rules, s, seat, observation)
        size = _log_observation(starts, observation, log)
    else:
        size = _log_cards(rules, starts, cards, int(dealing.shown_at_deal(s, seat, cards)), log, 0)
    size = _log_token(log, size, starts.dealer + seats_from(s, seat, s.dealer))
    any_score = 0
    for other in range(s.players):
        any_score |= s.scores[other]
    for steps in range(s.players if any_score else 0):
        size = _log_number(starts, log, _log_token(log, size, starts.score), s.scores[seat_after(s, seat, steps)])
    return size


@driver
def _open_logs(states: Words, observation: Floats, logs: Logs, sizes: Words) -> None:
    cards = scratch(MOST_SHOWN)
    for row in range(len(states)):
        s = state_at(states, row, STATE)
        for seat in range(s.players):
            sizes[row, seat] = log_deal(rules, dealing, TOKENS, s, seat, cards, observation, logs[row, seat])


def first_logs(variant: Variant, states: Words) -> tuple[Logs, Words]:
    """Each seat's log in games that begin at the states, rows by seats and padded with zeros, and the logs' sizes."""
    observation = np.empty(variant.game.observation.size, np.float32)
    sizes, width = np.zeros((len(states), variant.players), np.int64), MOST_SHOWN
    while True:
        logs = np.zeros((*sizes.shape, width), np.int16)
        with located(variant, states):
            _open_logs(variant.game)(states, observation, logs, sizes)
        if (longest := int(sizes.max(initial=0))) <= width:
            return logs[:, :, :longest].copy(), sizes
        width = longest


@inline_kernel
def _copy_end(logs: Logs, end: int, size: int, out: Any, start: int) -> None:
    source, target = np.uint64(end - size), np.uint64(start)  # Unsigned, these become vector code.
    for place in range(np.uint64(size)):
        out[target + place] = logs[source + place]


@driver
def _pad_ends(logs: Logs, ends: Words, sizes: Words, tokens: Tokens) -> None:
    length = tokens.shape[1]
    for index in range(len(ends)):
        kept, out = min(sizes[index], length), tokens[index]
        for place in range(np.uint64(length - kept)):
            out[place] = 0
        _copy_end(logs, ends[index], kept, out, length - kept)


@driver
def _join_logs(logs: Logs, ends: Words, sizes: Words, joined: Logs) -> None:
    start = 0
    for index in range(len(ends)):
        _copy_end(logs, ends[index], sizes[index], joined, start)
        start += sizes[index]


def clean_length(length: Any, rows: int) -> int:
    length = _LENGTH.clean(length)
    if length * rows > _MOST_TOKENS:
        raise ValueError(f"{rows:,} games of {length:,} tokens pass the limit of {_MOST_TOKENS:,}. Ask for fewer.")
    return length


def last_tokens(game: Game, logs: Logs, ends: Words, sizes: Words, length: int) -> Tokens:
    """The last tokens of some logs, padded on the left. `logs` is flat, and `ends` and `sizes` say where each lies."""
    tokens = np.empty((len(ends), length), np.int32)
    _pad_ends(game)(logs, ends, sizes, tokens)
    return tokens


def joined_logs(game: Game, logs: Logs, ends: Words, sizes: Words) -> Logs:
    """Likewise whole, each straight after the one before."""
    joined = np.empty(sizes.sum(), np.int16)
    _join_logs(game)(logs, ends, sizes, joined)
    return joined
