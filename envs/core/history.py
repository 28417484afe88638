"""What each seat has seen happen. It is worked out by replaying the moves, so games that never ask pay nothing."""

from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from cardzoo.envs.core.drivers import DEAL, DEAL_KEY, GENERATION, LENGTH, Bytes
from cardzoo.envs.core.faults import GameError, locate
from cardzoo.envs.core.origins import Origins, widened
from cardzoo.envs.core.tokens import (
    FIRST_WIDTH,
    LONGEST_ENTRY,
    MOST_SHOWN,
    Logs,
    Tokens,
    joined_logs,
    last_tokens,
    log_deal,
    log_move,
)
from cardzoo.envs.core.transitions import advance, shuffle_for_deal
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Game, Words, kernel, scratch
from cardzoo.envs.kit.intrinsics.primitives import copy_state, spare_state, state_at
from cardzoo.envs.kit.jit import driver, without_dispatch
from cardzoo.envs.kit.spec import token_starts

# `driver` binds these for each game.
rules: Any = None
dealing: Any = None
STATE: Any = None
TOKENS: Any = None

WHOLE = 2**40  # More tokens, or moves, than any game has.
# For each row, which of its games is being followed, and how many moves of that have been replayed.
_FOLLOWED, _REPLAYED = range(2)
_FIRST_ROW, _contiguous = np.zeros(1, np.int64), np.ascontiguousarray


class Move(NamedTuple):
    """One entry of a seat's history."""

    seat: int
    action: str
    shown: tuple[str, ...]  # The cards that the move showed to the viewer, beyond any in its name.


def read_moves(variant: Variant, seat: int, log: Logs) -> tuple[Move, ...]:
    """The moves in a seat's log, or in any stretch at its end. What comes before the first of them is passed over."""
    game, starts = variant.game, token_starts(variant.game)
    moves: list[Move] = []
    shown: list[str] = []
    for token in reversed(log.tolist()):
        if token < starts.moves:
            shown.append(game.cards[token - starts.cards])
        elif token < starts.dealer:
            steps, action = divmod(token - starts.moves, starts.actions)
            moves.append(Move((seat + steps) % variant.players, game.actions[action], tuple(reversed(shown))))
            shown = []
    return tuple(reversed(moves))


class Games(Protocol):
    """What the replayer reads of an engine."""

    ledger: Words
    moves: Bytes
    keys: Words
    origins: Origins | None


class SeatLogs(NamedTuple):
    """One seat's log in each of some games."""

    logs: Logs  # Flat, each straight after the one before.
    ends: Words
    inherited: Words  # How much of a log came from the game that its world was sampled from.
    roots: Words  # See `Opening`.

    @classmethod
    def empty(cls, size: int) -> "SeatLogs":
        return cls(np.zeros(0, np.int16), *np.zeros((3, size), np.int64))

    @classmethod
    def of_one(cls, log: Logs, inherited: int, root: int) -> "SeatLogs":
        numbers = np.array([len(log), inherited, root])
        return cls(log, numbers[:1], numbers[1:2], numbers[2:])

    @property
    def sizes(self) -> Words:
        sizes = self.ends.copy()
        sizes[1:] -= self.ends[:-1]
        return sizes

    def padded(self) -> Logs:
        """A row for each log, with zeros after it."""
        sizes = self.sizes
        is_token = np.arange(sizes.max(initial=0)) < sizes[:, None]
        logs = np.zeros(is_token.shape, np.int16)
        logs[is_token] = self.logs
        return logs

    def take(self, game: Game, rows: Words) -> "SeatLogs":
        sizes = self.sizes[rows]
        logs = joined_logs(game, self.logs, self.ends[rows], sizes) if len(self.logs) else self.logs
        return SeatLogs(logs, sizes.cumsum(), self.inherited[rows], self.roots[rows])


class HistoryReplayer:
    """Follows an engine's games on copies of its own, and keeps at least the last `keep` tokens of each seat's log."""

    def __init__(self, variant: Variant, size: int, keep: int = WHOLE) -> None:
        if variant.game.tokens.size > 2**15:
            raise ValueError(f"{variant.game.id}'s observation is too large to put in tokens. Add `shown_at_deal`.")
        self._variant, self.keep = variant, keep
        self.states = np.repeat(variant.blank, size, axis=0)
        self.logs = np.zeros((size, variant.players, FIRST_WIDTH), np.int16)
        self.sizes = np.zeros((size, variant.players), np.int64)
        self._progress = np.zeros((size, 2), np.int64)
        self._openings: Words | None = None  # The sizes and the roots that rows with origins began with.
        self._observation = np.empty(variant.game.observation.size, np.float32)
        self._replay = _replay_loop(variant.game)

    def catch_up(self, games: Games, rows: Words, moves: int = WHOLE) -> None:
        """Replay the rows' games as far as they have come, or up to a number of moves."""
        if games.origins is not None:
            self._open_at_origins(games.origins, games.ledger[GENERATION, rows], rows)
        replay, rows, blank = self._replay, _contiguous(rows), self._variant.blank
        ledger, played, keys, progress = games.ledger, games.moves, games.keys, self._progress
        keep, states, observation = self.keep, self.states, self._observation
        try:
            while not replay(
                ledger, played, keys, blank, rows, moves, keep, progress, states, observation, self.logs, self.sizes
            ):
                self._widen()
        except GameError as error:
            self._progress[rows] = 0
            raise locate(error, self._variant, self.states[rows]) from None

    def seat_logs(self, games: Games, rows: Words, seats: Words) -> SeatLogs:
        self.catch_up(games, rows)
        if games.origins is None or self._openings is None:
            inherited, roots = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64)
        else:
            has_origin = games.origins.generations[rows] == games.ledger[GENERATION, rows]
            inherited, roots = self._openings[:, rows, seats] * has_origin
            if games.origins.past is not None and games.origins.past.is_history:
                inherited[:] = 0
        ends, sizes = self._find(rows, seats)
        return SeatLogs(
            joined_logs(self._variant.game, self.logs.ravel(), ends, sizes), sizes.cumsum(), inherited, roots
        )

    def first_row_log(self, games: Games, seat: int) -> tuple[Logs, int, int]:
        """What `SeatLogs.of_one` takes. This is many times as quick as `seat_logs` for one row."""
        self.catch_up(games, _FIRST_ROW)
        log, origins = self.logs[0, seat, : self.sizes.item(0, seat)].copy(), games.origins
        if origins is None or self._openings is None or origins.generations.item(0) != games.ledger.item(GENERATION, 0):
            return log, 0, 0
        is_history = origins.past is not None and origins.past.is_history
        return log, 0 if is_history else self._openings.item(0, 0, seat), self._openings.item(1, 0, seat)

    def tokens(self, games: Games, rows: Words, seats: Words, length: int) -> Tokens:
        self.catch_up(games, rows)
        return last_tokens(self._variant.game, self.logs.ravel(), *self._find(rows, seats), length)

    def _find(self, rows: Words, seats: Words) -> tuple[Words, Words]:
        """Where some logs end in the flattened array, and their sizes."""
        places = rows * self._variant.players + seats
        sizes = self.sizes.take(places)
        return places * self.logs.shape[2] + sizes, sizes

    def latest_moves(self, row: int) -> tuple[Move, ...]:
        """The last move that was replayed in a row, as each seat saw it."""
        starts = token_starts(self._variant.game)
        moves: list[Move] = []
        for seat, (log, size) in enumerate(zip(self.logs[row], self.sizes[row].tolist(), strict=True)):
            start = size - 1
            while log[start] < starts.moves:
                start -= 1
            moves += read_moves(self._variant, seat, log[start:size])
        return tuple(moves)

    def _open_at_origins(self, origins: Origins, generations: Words, rows: Words) -> None:
        rows = rows[(origins.generations[rows] == generations) & (self._progress[rows, _FOLLOWED] != generations)]
        if not len(rows):
            return
        logs, sizes, roots = origins.opening(self._variant, rows)
        while self.logs.shape[2] < logs.shape[2] + LONGEST_ENTRY:
            self._widen()
        if self._openings is None:
            self._openings = np.zeros((2, *self.sizes.shape), np.int64)
        self.states[rows], self.sizes[rows], self._openings[:, rows] = origins.states[rows], sizes, (sizes, roots)
        self.logs[rows, :, : logs.shape[2]] = logs
        self._progress[rows, _FOLLOWED], self._progress[rows, _REPLAYED] = origins.generations[rows], 0

    def _widen(self) -> None:
        self.logs = widened(self.logs, self.logs.shape[2] // 64 * 128 + 96)


@cache
def _replay_loop(game: Game) -> Any:
    table, words = np.zeros((1, 1), np.int64), np.zeros(1, np.int64)
    moves, observation, logs = np.zeros((1, 1), np.uint8), np.zeros(1, np.float32), np.zeros((1, 1, 1), np.int16)
    examples = table, moves, words, table, words, 0, 0, table, table, observation, logs, table
    return without_dispatch(_replay_rows(game), *examples)


@kernel
def _keep_end(log: Logs, size: int, keep: int) -> int:
    """Drop all but the end of a log, and return its new size."""
    for place in range(np.uint64(keep)):
        log[place] = log[np.uint64(size - keep) + place]
    return keep


@driver
def _replay_rows(
    ledger: Words,
    moves: Bytes,
    keys: Words,
    blank: Words,
    rows: Words,
    most_moves: int,
    keep: int,
    progress: Words,
    states: Words,
    observation: Floats,
    logs: Logs,
    sizes: Words,
) -> bool:
    """Returns False if a log has no more room. Call it again with wider ones."""
    cards, full = scratch(MOST_SHOWN), logs.shape[2] - LONGEST_ENTRY
    for row in rows:
        s = state_at(states, row, STATE)
        if progress[row, _FOLLOWED] != ledger[GENERATION, row]:
            copy_state(s, state_at(blank, 0, STATE))
            shuffle_for_deal(s, keys[DEAL_KEY], ledger[DEAL, row])
            rules.reset(s)
            for seat in range(s.players):
                sizes[row, seat] = log_deal(rules, dealing, TOKENS, s, seat, cards, observation, logs[row, seat])
                if sizes[row, seat] > full:
                    return False
            progress[row, _FOLLOWED], progress[row, _REPLAYED] = ledger[GENERATION, row], 0
        while progress[row, _REPLAYED] < min(ledger[LENGTH, row], most_moves):
            for seat in range(s.players):
                if sizes[row, seat] > full:
                    if keep + keep // 4 > full:
                        return False
                    sizes[row, seat] = _keep_end(logs[row, seat], sizes[row, seat], keep)
            before = spare_state(s)
            action: Any = np.int64(moves[row, progress[row, _REPLAYED]])
            advance(rules, s, action)
            progress[row, _REPLAYED] += 1
            for seat in range(s.players):
                log, size = logs[row, seat], sizes[row, seat]
                sizes[row, seat] = log_move(rules, TOKENS, before, action, s, seat, cards, log, size)
    return True
