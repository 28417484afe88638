"""What each seat has seen happen. It is worked out by replaying the moves, so games that never ask pay nothing."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from cardzoo.envs.core.drivers import DEAL, DEAL_KEY, GENERATION, LENGTH, Bytes
from cardzoo.envs.core.faults import GameError, locate
from cardzoo.envs.core.origins import Origins, widened
from cardzoo.envs.core.tokens import FIRST_WIDTH, LONGEST_ENTRY, MOST_SHOWN, Logs, log_deal, log_move
from cardzoo.envs.core.transitions import advance, shuffle_for_deal
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Words, kernel, scratch
from cardzoo.envs.kit.intrinsics.primitives import copy_state, spare_state, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.spec import token_starts

# `driver` binds these for each game.
rules: Any = None
dealing: Any = None
STATE: Any = None
TOKENS: Any = None

WHOLE = 2**40  # More tokens, or moves, than any game has.
# For each row, which of its games is being followed, and how many moves of that have been replayed.
_FOLLOWED, _REPLAYED = range(2)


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

    logs: Logs  # Padded with zeros.
    sizes: Words
    inherited: Words  # How much of a log came from the game that its world was sampled from.
    roots: Words  # See `Opening`.

    @classmethod
    def empty(cls, size: int) -> "SeatLogs":
        return cls(np.zeros((size, 0), np.int16), *np.zeros((3, size), np.int64))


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

    def catch_up(self, games: Games, rows: Words, moves: int = WHOLE) -> None:
        """Replay the rows' games as far as they have come, or up to a number of moves."""
        if games.origins is not None:
            self._open_at_origins(games.origins, games.ledger[GENERATION, rows], rows)
        replay, source = _replay_rows(self._variant.game), (games.ledger, games.moves, games.keys, self._variant.blank)
        try:
            while not replay(
                *source, rows, moves, self.keep, self._progress, self.states, self._observation, self.logs, self.sizes
            ):
                self._widen()
        except GameError as error:
            self._progress[rows] = 0
            raise locate(error, self._variant, self.states[rows]) from None

    def seat_logs(self, games: Games, rows: Words, seats: Words) -> SeatLogs:
        self.catch_up(games, rows)
        sizes = self.sizes[rows, seats]
        if games.origins is None or self._openings is None:
            inherited, roots = np.zeros((2, len(rows)), np.int64)
        else:
            has_origin = games.origins.generations[rows] == games.ledger[GENERATION, rows]
            inherited, roots = self._openings[:, rows, seats] * has_origin
            if games.origins.past is not None and games.origins.past.is_history:
                inherited[:] = 0
        return SeatLogs(self.logs[rows, seats, : sizes.max(initial=0)], sizes, inherited, roots)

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
        self.logs[rows, :, : logs.shape[2]], self.logs[rows, :, logs.shape[2] :] = logs, 0
        self._progress[rows, _FOLLOWED], self._progress[rows, _REPLAYED] = origins.generations[rows], 0

    def _widen(self) -> None:
        self.logs = widened(self.logs, self.logs.shape[2] // 64 * 128 + 96)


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
                log = logs[row, seat]
                log[: sizes[row, seat]] = 0  # Whole logs are handed to bots, padding and all.
                sizes[row, seat] = log_deal(rules, dealing, TOKENS, s, seat, cards, observation, log)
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
