"""Rows of games in play. The AEC environment, the batch, training and tournaments are all built on this."""

import copy
from typing import Any

import numpy as np

from cardzoo.envs.core import drivers
from cardzoo.envs.core.actions import IllegalActionError, refusal
from cardzoo.envs.core.deals import stack_deck
from cardzoo.envs.core.drivers import DEAL, GENERATION, LEDGER_LINES, LEGAL, LENGTH, Mask
from cardzoo.envs.core.history import HistoryReplayer, Move, read_log
from cardzoo.envs.core.seeds import derive_keys
from cardzoo.envs.core.transitions import reward_since
from cardzoo.envs.core.turns import Decisions, Turns
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, Floats, Words
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.state import FORFEITED, PLAYING

RECORD_FORMAT = 1
MAX_DEAL_NUMBER = 2**53

# An odd number of cache lines, so that the rows' logs do not compete for the same few places in the cache.
_FIRST_LOG_WIDTH = 192
_LEAST_ROOM = 32


class Engine:
    """`size` games of one variant. `rows` is always an int64 array of row numbers, which the caller has checked.

    The cards of a game depend on `seed` and its deal number alone. The bots' chance depends on `label` too, so that
    two engines can play the same deals without handing bots the same keys.
    """

    def __init__(self, variant: Variant, size: int, seed: int, label: str = "") -> None:
        self.variant, self.game, self.seed, self._label = variant, variant.game, seed, label
        self.rows = np.arange(size)
        self.keys = derive_keys(2, "deals", seed).copy()
        self.states = np.zeros((size, variant.blank.shape[1]), np.int64)
        self.ledger = np.zeros((LEDGER_LINES, size), np.int64)
        self.moves = np.zeros((size, _FIRST_LOG_WIDTH), np.uint8)
        self.room = 0  # Moves that every row's log can still take.
        # An engine of one row can start from a stacked deal or a sampled world, which its seed does not give.
        self._origin: Words | None = None
        self._stacked: dict[str, Any] | None = None
        self._replayer: HistoryReplayer | None = None
        self._bots: _Bots | None = None

    def field(self, name: str) -> Any:
        """One field of every row's state, in place."""
        return self.variant.field(self.states, name)

    def deal(self, rows: Words, deal_numbers: Any) -> None:
        """Start a new game in each of the rows."""
        self._origin = self._stacked = None
        self.states[rows] = self.variant.blank
        self.ledger[DEAL, rows] = deal_numbers
        drivers.begin_rows(self.game)(self.states, self.ledger, rows, self.keys, True, True)

    def deal_stacked(self, deal_number: int, deal: dict[str, Any]) -> None:
        """Start the only row from a deal that `clean_deal` has passed."""
        begin = drivers.begin_rows(self.game)
        self.states[:] = self.variant.blank
        self.ledger[DEAL, 0] = deal_number
        begin(self.states, self.ledger, self.rows, self.keys, True, False)
        deck = self.field("deck")[0, : len(self.variant.setup.deck)]
        deck[:] = stack_deck(self.variant, deal, deck.tolist())
        if "dealer" in deal:
            self.field("dealer")[0] = deal["dealer"]
        begin(self.states, self.ledger, self.rows, self.keys, False, True)
        self._origin, self._stacked = self.states.copy(), deal

    def begin_at(self, position: Words) -> None:
        """Start the only row at a position. Such a game has no record."""
        self.states[:] = position
        drivers.begin_rows(self.game)(self.states, self.ledger, self.rows, self.keys, False, False)
        self._origin, self._stacked = self.states.copy(), None

    def first_positions(self, rows: Words) -> Words:
        """The states in which the rows' games began."""
        if self._origin is not None:
            return self._origin
        states = np.repeat(self.variant.blank, len(rows), axis=0)
        drivers.begin_rows(self.game)(states, self.ledger.take(rows, 1), np.arange(len(rows)), self.keys, True, True)
        return states

    def make_room(self) -> None:
        """Make sure that each log can take one more move, and count that move."""
        if not self.room:
            self.room = self.moves.shape[1] - int(self.ledger[LENGTH, :].max())
            if self.room < _LEAST_ROOM:
                extra = self.moves.shape[1] // 128 * 128
                self.moves = np.concatenate([self.moves, np.zeros((len(self.rows), extra), np.uint8)], axis=1)
                self.room += extra
        self.room -= 1

    def find_illegal(self, rows: Words, actions: Words) -> int:
        """The index of the first action that its row does not allow, or -1. A finished row takes anything."""
        return drivers.find_illegal(self.game)(self.ledger, rows, actions)

    def refusal(self, row: int, action: Any, where: str = "") -> IllegalActionError:
        rows = np.array([row])
        seats = self.field("player")[rows]
        return refusal(self.game, f"{where}player_{seats[0]}", action, self.mask(rows, seats)[0].nonzero()[0])

    def play(self, rows: Words, actions: Words) -> Floats:
        """Make one legal move in each of some distinct rows, and return each seat's reward. Finished rows wait."""
        self.make_room()
        rewards = np.zeros((len(rows), self.variant.players), np.float32)
        drivers.step_rows(self.game)(self.states, self.ledger, self.moves, rows, actions, rewards)
        return rewards

    def forfeit(self, row: int) -> list[float]:
        """End a game as lost by the side to move, and return each seat's reward."""
        s, sides = state_at(self.states, row, self.game.state), self.variant.sides
        s.status = FORFEITED
        s.winners = sum(1 << seat for seat, side in enumerate(sides) if side != sides[s.player])
        self.ledger[LEGAL:, row] = 0
        return [float(reward_since(s, seat, s.scores)) for seat in range(len(sides))]

    def playing(self) -> Words:
        """The rows whose games are still on."""
        return np.flatnonzero(self.field("status") == PLAYING)

    def observation(self, rows: Words, seats: Words) -> Floats:
        observation = np.empty((len(rows), self.game.observation.size), np.float32)
        drivers.observe_rows(self.game)(self.states, rows, seats, observation)
        return observation

    def mask(self, rows: Words, seats: Words) -> Mask:
        mask = np.zeros((len(rows), len(self.game.actions)), np.int8)
        drivers.mask_rows(self.game)(self.states, rows, seats, mask)
        return mask

    def whole_positions(self) -> Floats:
        """For each row, seat 0's observation and then all that is hidden."""
        hidden = np.zeros((len(self.rows), self.game.hidden.size), np.float32)
        drivers.reveal_rows(self.game)(self.states, hidden)
        return np.concatenate([self.observation(self.rows, np.zeros_like(self.rows)), hidden], axis=1)

    def history(self, row: int, seat: int) -> tuple[Move, ...]:
        logs, _ = self._logs(np.array([row]), np.array([seat]))
        return read_log(self.game, logs[0].tobytes())

    def _logs(self, rows: Words, seats: Words) -> tuple[drivers.Bytes, Words]:
        self._replayer = self._replayer or HistoryReplayer(self.variant, len(self.rows))
        return self._replayer.logs(self, rows, seats)

    def turns(self, rows: Words, *, with_history: bool = True) -> Turns:
        """The decision that is due in each row. Leaving out the history saves time for bots known not to read it."""
        worlds = self.states[rows]
        seats = self.variant.field(worlds, "player").copy()
        drivers.redraw_rows(self.game)(worlds, seats, 0)
        if with_history:
            logs, log_sizes = self._logs(rows, seats)
        else:
            logs, log_sizes = np.zeros((len(rows), 0), np.uint8), np.zeros_like(rows)
        bots = self._bots = self._bots or _Bots(len(self.rows), self.variant.players)
        bots.seat_newcomers(rows, self.ledger, ("bots", self.seed, self._label))
        keys, memories = bots.keys[rows, seats], bots.memories[rows, seats]
        return Turns(Decisions(self.variant, worlds, keys, logs, log_sizes, seats, memories))

    def record(self, row: int) -> dict[str, Any]:
        if self._origin is not None and self._stacked is None:
            raise ValueError("A sampled world has no record: no seed and moves lead to its position.")
        record = {
            "format": RECORD_FORMAT,
            "game": self.game.id,
            "options": self.variant.options,
            "seed": self.seed,
            "deal_number": int(self.ledger[DEAL, row]),
            "deal": copy.deepcopy(self._stacked),
            "moves": [self.game.actions[move] for move in self.moves[row, : self.ledger[LENGTH, row]].tolist()],
        }
        if self.field("status")[row] == FORFEITED:
            record["forfeit"] = self.variant.player_names[self.field("player")[row]]
        return record

    def copy(self) -> "Engine":
        twin = Engine.__new__(Engine)
        twin.__dict__ = {**self.__dict__, "_replayer": None, "_bots": self._bots and self._bots.copy()}
        twin.states, twin.ledger, twin.moves = self.states.copy(), self.ledger.copy(), self.moves.copy()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_replayer": None}  # A copy replays the history if it is asked for it.

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Take copies: unpickled arrays can be read-only views of shared buffers, and compiled code writes anyway."""
        self.__dict__ = {
            name: value.copy() if isinstance(value, np.ndarray) else value for name, value in state.items()
        }
        if self._bots is not None:
            self._bots.generations, self._bots.keys = self._bots.generations.copy(), self._bots.keys.copy()


def engine_of(env: Any) -> Engine:
    """The engine under a `CardEnv` or a `Batch` that has been reset: the way in for cardzoo's own code."""
    return env._started  # noqa: SLF001


class _Bots:
    """For each seat of each row, the key to its bot's chance and the bot's memory. Both last for one game."""

    def __init__(self, size: int, players: int) -> None:
        self.generations = np.zeros(size, np.int64)
        self.keys = np.zeros((size, MAX_PLAYERS), np.int64)
        self.memories = np.empty((size, players), object)

    def seat_newcomers(self, rows: Words, ledger: Words, labels: tuple[int | str, ...]) -> None:
        for row in rows[self.generations[rows] != ledger[GENERATION, rows]].tolist():
            self.generations[row] = ledger[GENERATION, row]
            self.keys[row] = derive_keys(MAX_PLAYERS, *labels, int(ledger[DEAL, row]))
            self.memories[row] = [{} for _ in range(self.memories.shape[1])]

    def copy(self) -> "_Bots":
        twin = _Bots.__new__(_Bots)
        twin.generations, twin.keys, twin.memories = self.generations.copy(), self.keys.copy(), self.memories.copy()
        twin.memories.flat[:] = [copy.deepcopy(memory) if memory else {} for memory in self.memories.ravel().tolist()]
        return twin
