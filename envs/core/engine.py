"""Rows of games in play. The AEC environment, the batch, training and tournaments are all built on this."""

import copy
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from cardzoo.envs.core import drivers
from cardzoo.envs.core.actions import IllegalActionError, refusal
from cardzoo.envs.core.deals import Deal, stack
from cardzoo.envs.core.drivers import DEAL, GENERATION, LEDGER_LINES, LEGAL, LENGTH, Mask
from cardzoo.envs.core.faults import GameError, locate
from cardzoo.envs.core.history import WHOLE, HistoryReplayer, Move, SeatLogs, read_moves
from cardzoo.envs.core.origins import Origins, Past
from cardzoo.envs.core.seeds import derive_keys
from cardzoo.envs.core.tokens import Tokens
from cardzoo.envs.core.transitions import forfeit, reward_since
from cardzoo.envs.core.turns import Decisions, Turn, Turns
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Game, Words
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import without_dispatch
from cardzoo.envs.kit.state import FORFEITED, PLAYER_WORD, PLAYING

RECORD_FORMAT = 1
MAX_DEAL_NUMBER = 2**53

# An odd number of cache lines, so that the rows' logs do not compete for the same few places in the cache.
_FIRST_LOG_WIDTH = 192
_LEAST_ROOM = 32
_WORD = np.dtype(np.int64)


class Engine:
    """`size` games of one variant. `rows` is always an int64 array of row numbers, which the caller has checked.

    The cards of a game depend on `seed` and its deal number alone. The bots' chance depends on `label` too, so that
    two engines can play the same deals without handing bots the same keys.
    """

    __slots__ = (  # They make `copy` much quicker.
        *("variant", "game", "seed", "_label", "rows", "keys", "room", "origins"),
        *("states", "ledger", "moves", "_replayer", "_bots"),
    )

    def __init__(self, variant: Variant, size: int, seed: int, label: str = "") -> None:
        self.variant, self.game, self.seed, self._label = variant, variant.game, seed, label
        self.rows = np.arange(size)
        self.keys = derive_keys(2, "deals", seed).copy()
        self.states = np.zeros((size, variant.blank.shape[1]), np.int64)
        self.ledger = np.zeros((LEDGER_LINES, size), np.int64)
        self.moves = np.zeros((size, _FIRST_LOG_WIDTH), np.uint8)
        self.room = 0  # Moves that every row's log can still take.
        self.origins: Origins | None = None
        self._replayer: HistoryReplayer | None = None
        self._bots: _Bots | None = None

    def field(self, name: str) -> Any:
        """One field of every row's state, in place."""
        return self.variant.field(self.states, name)

    def deal(self, rows: Words, deal_numbers: Any, stacked: Sequence[Deal | None] = ()) -> None:
        """Start a new game in each of the rows. `stacked` may hold, for each, a deal that `clean_deal` has passed."""
        chosen_rows = slice(None) if rows is self.rows else rows  # A slice is quicker.
        self.states[chosen_rows], self.ledger[DEAL, chosen_rows] = self.variant.blank, deal_numbers
        if stacked.count(None) == len(stacked):
            self._begin(rows, shuffle=True, deal=True)
            return
        self._begin(rows, shuffle=True, deal=False)
        chosen = {row: deal for row, deal in zip(rows.tolist(), stacked, strict=True) if deal is not None}
        for row, deal in chosen.items():
            stack(self.variant, self.states[row, None], deal)
        self._begin(rows, shuffle=False, deal=True)
        self._note_origins(np.array(list(chosen)), list(chosen.values()))

    def begin_at(self, positions: Words, past: Past | None = None) -> None:
        """Start each row at a position. Such a game has no record, and its history starts there."""
        self.states[:], self.ledger[DEAL] = positions, self.rows
        self._begin(self.rows, shuffle=False, deal=False)
        self.origins = Origins(self.ledger[GENERATION].copy(), self.states.copy(), np.full(len(self.rows), None), past)

    def restart(self, rows: Words) -> None:
        """Take the rows' games back to their first positions. The bots forget them."""
        special = rows[self._has_origin(rows)]
        self.states[rows] = self.first_positions(rows)
        self._begin(rows, shuffle=False, deal=False)
        if self.origins is not None:
            self._note_origins(special, self.origins.deals[special])

    def first_positions(self, rows: Words) -> Words:
        """The states in which the rows' games began."""
        states, special = np.repeat(self.variant.blank, len(rows), axis=0), self._has_origin(rows)
        begin = drivers.begin_rows(self.game)
        begin(states, self.ledger.take(rows, 1), np.flatnonzero(~special), self.keys, True, True)
        if self.origins is not None:
            states[special] = self.origins.states[rows[special]]
        return states

    def _begin(self, rows: Words, *, shuffle: bool, deal: bool) -> None:
        try:
            drivers.begin_rows(self.game)(self.states, self.ledger, rows, self.keys, shuffle, deal)
        except GameError as error:
            raise self.locate(error, rows) from None

    def _note_origins(self, rows: Words, deals: Any) -> None:
        origins = self.origins or Origins.empty(self.states)
        self.origins = origins.noting(rows, self.ledger[GENERATION, rows], self.states[rows], deals)

    def _has_origin(self, rows: Any) -> Any:
        generations = 0 if self.origins is None else self.origins.generations[rows]
        return (generations == self.ledger[GENERATION, rows]) & (generations != 0)

    def locate(self, error: GameError, rows: Words | None = None) -> GameError:
        """A fault that compiled code found in a user's game, with its position and the way there."""
        rows = self.rows if rows is None else rows
        steps, actions = self.field("steps"), None
        if len(refused := rows[(self.ledger[LENGTH, rows] == steps[rows] + 1) & ("heuristic" in str(error))]):
            rows = refused  # The move is in the log, but was never made.
            self.ledger[LENGTH, rows] -= 1
            actions = self.moves[rows, self.ledger[LENGTH, rows]].astype(np.int64)

        def describe(index: int) -> str:
            row = rows[index]
            moves = self._move_names(row) if steps[row] else []  # A new deal's log is not cleared yet.
            start = "a given start" if self._has_origin(row) else f"deal {self.ledger[DEAL, row]} of seed {self.seed}"
            return f"It is move {len(moves) + 1} from {start}" + (f", after {moves[-20:]}." if moves else ".")

        return locate(error, self.variant, self.states[rows], actions, describe)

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
        try:
            drivers.step_rows(self.game)(self.states, self.ledger, self.moves, rows, actions, rewards)
        except GameError as error:
            raise self.locate(error, rows) from None
        return rewards

    def forfeit(self, row: int) -> list[float]:
        """End a game as lost by the side to move, and return each seat's reward."""
        forfeit(s := state_at(self.states, row, self.game.state))
        self.ledger[LEGAL:, row] = 0
        return [float(reward_since(s, seat, s.scores)) for seat in range(self.variant.players)]

    def playing(self) -> Words:
        """The rows whose games are still on."""
        return np.flatnonzero(self.field("status") == PLAYING)

    def observation(self, rows: Words, seats: Words) -> Floats:
        observation = np.empty((len(rows), self.game.observation.size), np.float32)
        try:
            drivers.observe_rows(self.game)(self.states, rows, seats, observation)
        except GameError as error:
            raise self.locate(error, rows) from None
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
        seen = self.seat_logs(np.array([row]), np.array([seat]))
        return read_moves(self.variant, seat, seen.logs[seen.inherited[0] :])

    def seat_logs(self, rows: Words, seats: Words) -> SeatLogs:
        return self._replayer_that_keeps(WHOLE).seat_logs(self, rows, seats)

    def tokens(self, rows: Words, seats: Words, length: int) -> Tokens:
        """The last tokens of one seat in each row. Only the moves since the last call are replayed."""
        return self._replayer_that_keeps(length).tokens(self, rows, seats, length)

    def past(self) -> Past:
        """All that every seat has seen, for an engine that is to go on from these positions."""
        shape = len(self.rows), self.variant.players
        rows, seats = np.indices(shape).reshape(2, -1)
        seen = self.seat_logs(rows, seats)
        return Past(seen.padded().reshape(*shape, -1), seen.sizes.reshape(shape), seen.roots.reshape(shape), self.rows)

    def _replayer_that_keeps(self, tokens: int) -> HistoryReplayer:
        if self._replayer is None or self._replayer.keep < tokens:
            self._replayer = HistoryReplayer(self.variant, len(self.rows), tokens)
        return self._replayer

    def turns(self, rows: Words, *, with_history: bool = True, seats: Words | None = None) -> Turns:
        """The decision that is due in each row. Leaving out the history saves time for bots known not to read it.

        `seats` gives what those seats know instead, for games that ended on another seat's move.
        """
        worlds = self._concealed(np.ascontiguousarray(rows))
        movers = self.variant.field(worlds, "player")
        if seats is not None and len(others := np.flatnonzero(seats != movers)):
            redrawn = self.states[rows[others]]
            drivers.redraw_rows(self.game)(redrawn, seats[others], np.zeros_like(others))
            worlds[others] = redrawn
        seats = (movers if seats is None else seats).copy()
        seen = self.seat_logs(rows, seats) if with_history else SeatLogs.empty(len(rows))
        bots, generations = self._seated_bots(), self.ledger[GENERATION]
        for row in rows[bots.generations.take(rows) != generations.take(rows)].tolist():
            bots.seat(row, self.ledger)
        places = rows * self.variant.players + seats
        return Turns(Decisions(self.variant, worlds, bots.keys.take(places), seats, seen, bots.memories.take(places)))

    def only_turn(self) -> Turn:
        """`turns(rows)[0]` for an engine of one row, in a fifth of the time."""
        world, bots = self._concealed(self.rows), self._bots or self._seated_bots()
        seat = world.item(PLAYER_WORD)
        log, inherited, root = self._replayer_that_keeps(WHOLE).first_row_log(self, seat)
        if bots.generations.item(0) != self.ledger.item(GENERATION, 0):
            bots.seat(0, self.ledger)
        return Turn(self.variant, world, bots.keys.item(seat), seat, log, inherited, root, bots.memories.item(seat))

    def _concealed(self, rows: Words) -> Words:
        worlds = np.empty((len(rows), self.states.shape[1]), _WORD)
        _conceal_loop(self.game)(self.states, rows, worlds)
        return worlds

    def _seated_bots(self) -> "_Bots":
        if self._bots is None:
            self._bots = _Bots(len(self.rows), self.variant.players, ("bots", self.seed, self._label))
        return self._bots

    def stacked_deal(self, row: int) -> Deal | None:
        return self.origins.deals[row] if self.origins is not None and self._has_origin(row) else None

    def record(self, row: int) -> dict[str, Any]:
        if (deal := self.stacked_deal(row)) is None and self._has_origin(row):
            raise ValueError("A sampled world has no record: no seed and moves lead to its position.")
        record = {
            "format": RECORD_FORMAT,
            "game": self.game.id,
            "options": self.variant.options,
            "seed": self.seed,
            "deal_number": int(self.ledger[DEAL, row]),
            "deal": copy.deepcopy(deal),
            "moves": self._move_names(row),
        }
        if self.field("status")[row] == FORFEITED:
            record["forfeit"] = self.variant.player_names[self.field("player")[row]]
        return record

    def _move_names(self, row: int) -> list[str]:
        return [self.game.actions[move] for move in self.moves[row, : self.ledger[LENGTH, row]].tolist()]

    def copy(self) -> "Engine":
        twin, bots = object.__new__(Engine), self._bots
        twin.variant, twin.game, twin.seed = self.variant, self.game, self.seed
        twin._label, twin.rows, twin.keys = self._label, self.rows, self.keys
        twin.room, twin.origins, twin._replayer = self.room, self.origins, None
        twin.states, twin.ledger, twin.moves = self.states.copy(), self.ledger.copy(), self.moves.copy()
        # Bots that remember nothing are left behind, since their keys can be derived again.
        twin._bots = bots.copy() if bots is not None and any(bots.memories.flat) else None
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in self.__slots__}
        return state | {"_replayer": None}  # A copy replays the history if it is asked for it.

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Take copies: unpickled arrays can be read-only views of shared buffers, and compiled code writes anyway."""
        for name, value in state.items():
            setattr(self, name, value.copy() if isinstance(value, np.ndarray) else value)
        if self._bots is not None:
            self._bots.generations, self._bots.keys = self._bots.generations.copy(), self._bots.keys.copy()


def engine_of(env: Any) -> Engine:
    """The engine under a `CardEnv` or a `Batch` that has been reset: the way in for cardzoo's own code."""
    return env._started  # noqa: SLF001


@cache
def _conceal_loop(game: Game) -> Any:
    table = np.zeros((1, 1), np.int64)
    return without_dispatch(drivers.conceal_rows(game), table, table[0], table)


class _Bots:
    """For each seat of each row, the key to its bot's chance and the bot's memory. Both last for one game."""

    def __init__(self, size: int, players: int, labels: tuple[int | str, ...]) -> None:
        self.generations = np.zeros(size, np.int64)
        self.keys = np.zeros((size, players), np.int64)
        self.memories = np.empty((size, players), object)
        self._labels = labels

    def seat(self, row: int, ledger: Words) -> None:
        """Begin the game that is now in a row."""
        players, memories = self.keys.shape[1], self.memories
        self.generations[row] = ledger.item(GENERATION, row)
        self.keys[row] = derive_keys(players, *self._labels, ledger.item(DEAL, row))
        for seat in range(players):
            memories[row, seat] = {}

    def copy(self) -> "_Bots":
        twin = copy.copy(self)
        twin.generations, twin.keys, twin.memories = self.generations.copy(), self.keys.copy(), self.memories.copy()
        twin.memories.flat[:] = [copy.deepcopy(memory) if memory else {} for memory in self.memories.ravel().tolist()]
        return twin
