"""Many games, stepped in one compiled call."""

import copy
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core import drivers
from cardzoo.envs.core.actions import action_numbers
from cardzoo.envs.core.buffers import Recycler
from cardzoo.envs.core.deals import clean_deals
from cardzoo.envs.core.drivers import DEAL, Flags, Mask
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.faults import GameError
from cardzoo.envs.core.features import Features, features_at
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.core.threads import PIECE, pool_loop, pool_size, run_in_pool
from cardzoo.envs.core.tokens import Tokens, clean_length
from cardzoo.envs.core.turns import WORLD_MAKERS, Decisions, Turns
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.core.worlds import many_worlds
from cardzoo.envs.kit import Flag, Floats, Game, Integer, Words
from cardzoo.envs.kit.jit import without_dispatch
from cardzoo.envs.kit.spec import MOST_STAGED
from cardzoo.envs.kit.state import PLAYING, TRUNCATED

NUM_ENVS = Integer("num_envs", 1, "Games in the batch.", 1, 1_000_000)
THREADS = Integer("threads", 1, "Threads that share the work.", 1, 256)
_AUTORESET = Flag("autoreset", True, "Whether a finished game restarts at once.")
_CACHED_BYTES = 2**23  # More observations than this would leave the caches before the caller reads them.
_step_loops: dict[Game, Any] = {}


@dataclass(slots=True, eq=False)
class BatchStep:
    """One row for each game. The arrays are the caller's to keep: later steps never write to them.

    When a game ends and restarts, `rewards`, `scores`, `terminated` and `truncated` are the old game's last, and
    `observation`, `action_mask` and `player` are the new game's first.
    """

    observation: Floats  # Of the seat to move.
    action_mask: Mask
    player: Words  # The seat to move.
    rewards: Floats  # By seat.
    scores: NDArray[np.int32]  # By seat.
    terminated: Flags
    truncated: Flags


class Batch:
    """Many games that step together. `envs.make_batch` makes it.

    Row i of its `num_envs` plays the deals i, i + num_envs, i + 2 * num_envs and so on of its `seed`. `action_names`
    has the name of every move, and `sides` has the side of each seat.
    """

    def __init__(
        self,
        variant: Variant,
        num_envs: int,
        seed: int | None,
        autoreset: bool,
        threads: int,
        engine: Engine | None = None,
    ) -> None:
        self.num_envs: int = NUM_ENVS.clean(num_envs) or 1
        self.seed = resolve_seed(seed)
        self.action_names = variant.game.actions
        self.sides = variant.sides
        self._variant = variant
        self._autoreset = _AUTORESET.clean(autoreset)
        self._threads = pool_size(THREADS.clean(threads) or 1, self.num_envs)
        self._engine = engine
        # A thread that only reads waits its turn. Two that step are a mistake, since each has chosen for old positions.
        self._lock, self._is_changing = threading.RLock(), False
        self._observations = Recycler((self.num_envs, variant.game.observation.size), np.float32)
        floats = variant.game.observation.size
        is_large = 4 * floats * self.num_envs > _CACHED_BYTES and floats <= MOST_STAGED
        self._streamed_rows = self.num_envs // PIECE * PIECE if is_large else 0
        self._masks = Recycler((self.num_envs, len(self.action_names)), np.int8)

    def reset(self, rows: Any = None, *, seed: int | None = None, deals: Any = None) -> BatchStep:
        """Start the next deal in the given rows, or in all. A `seed` starts the whole batch over.

        `deals` stacks them: it is a list with a deal, or None, for each row that starts.
        """
        return self._change(self._reset, rows, seed, deals)

    def step(self, actions: Any) -> BatchStep:
        """Make one move in each game, by number or by name. If any is illegal, no game moves.

        With `autoreset=False` a finished row ignores its action, and stays terminated or truncated until its reset.
        """
        return self._change(self._step, actions)

    def _change(self, method: Callable[..., BatchStep], *arguments: Any) -> BatchStep:
        if self._is_changing:
            raise RuntimeError("Another thread is stepping this batch. Give each thread a batch of its own.")
        with self._lock:
            try:
                self._is_changing = True
                return method(*arguments)
            finally:
                self._is_changing = False

    def _reset(self, rows: Any, seed: int | None, deals: Any) -> BatchStep:
        if rows is not None and (seed is not None or self._engine is None):
            raise ValueError("The first reset(), and one with a seed, start every row: leave out `rows`.")
        if seed is not None or self._engine is None:
            stacked = clean_deals(self._variant, deals, self.num_envs)
            self.seed = self.seed if seed is None else resolve_seed(seed)
            engine = self._engine = Engine(self._variant, self.num_envs, self.seed)
            engine.deal(engine.rows, engine.rows, stacked)
        else:
            engine, chosen = self._engine, self._rows(rows)
            if len(np.unique(chosen)) < len(chosen):
                raise ValueError("A row is named twice. To give a flag for each row, use booleans.")
            stacked = clean_deals(self._variant, deals, len(chosen))
            engine.deal(chosen, engine.ledger[DEAL, chosen] + self.num_envs, stacked)
        player, status, players = engine.field("player").copy(), engine.field("status"), self._variant.players
        return BatchStep(
            observation=engine.observation(engine.rows, player),
            action_mask=engine.mask(engine.rows, player),
            player=player,
            rewards=np.zeros((self.num_envs, players), np.float32),
            scores=engine.field("scores")[:, :players].astype(np.int32),
            terminated=(status != PLAYING) & (status != TRUNCATED),
            truncated=status == TRUNCATED,
        )

    def _step(self, actions: Any) -> BatchStep:
        engine, size = self._started, self.num_envs
        game, players = engine.game, self._variant.players
        numbers = action_numbers(game, actions, size)
        engine.make_room()
        results = (
            self._observations.empty(),
            self._masks.empty(),
            np.empty(size, np.int64),
            np.empty((size, players), np.float32),
            np.empty((size, players), np.int32),
            np.empty(size, np.bool_),
            np.empty(size, np.bool_),
        )
        arguments = (
            engine.states,
            engine.ledger,
            engine.moves,
            self._variant.blank,
            engine.keys,
            self._autoreset,
            self._streamed_rows,
            numbers,
            *results,
        )
        if game not in _step_loops:
            _step_loops[game] = pool_loop(drivers.step_and_observe(game), *arguments)
        try:
            is_legal = run_in_pool(self._threads, _step_loops[game], arguments)
        except GameError as error:
            raise engine.locate(error) from None
        if not is_legal:
            row = engine.find_illegal(engine.rows, numbers)
            raise engine.refusal(row, actions[row], f"In row {row}, ")
        return BatchStep(*results)

    def sample(self) -> Words:
        """A random legal action for each row; 0 for a finished one."""
        actions = np.empty(self.num_envs, np.int64)
        with self._lock:
            _sample_loop(self._variant.game)(self._started.ledger, actions)
        return actions

    def observe(self, seats: Any) -> dict[str, Any]:
        """The `observation` and `action_mask` of one seat in every row, or of a seat for each row."""
        engine, chosen = self._started, np.asarray(seats)
        is_seat = chosen.dtype.kind in "iu" and ((chosen >= 0) & (chosen < self._variant.players)).all()
        if not is_seat or chosen.shape not in ((), (self.num_envs,)):
            raise ValueError(
                f"Give a seat from 0 to {self._variant.players - 1}, or one for each row: not {seats!r:.60}."
            )
        chosen = np.broadcast_to(chosen, self.num_envs).astype(np.int64)
        with self._lock:
            observation, mask = engine.observation(engine.rows, chosen), engine.mask(engine.rows, chosen)
        return {"observation": observation, "action_mask": mask}

    def tokens(self, length: int) -> Tokens:
        """The last `length` events that the seat to move in each row has seen, padded with zeros on the left."""
        engine, length = self._started, clean_length(length, self.num_envs)
        with self._lock:
            return engine.tokens(engine.rows, engine.field("player").copy(), length)

    def features(self, rows: Any = None) -> Features:
        """The features of the position and of each legal move, for the seat to move in the given rows or in all."""
        with self._lock:
            return features_at(self._variant.game, self._started.states, self._rows(rows))

    def state(self) -> Floats:
        """Each row's whole position, as `env.state()` gives it."""
        with self._lock:
            return self._started.whole_positions()

    def record(self, row: int) -> dict[str, Any]:
        """The record of the game now in a row. To keep finished games, make the batch with `autoreset=False`."""
        with self._lock:
            return self._started.record(int(self._rows([row])[0]))

    def turns(self, rows: Any = None) -> Turns:
        """What the bots to move may know, in the given rows or in all, ready for `act_batch`."""
        with self._lock:
            return self._started.turns(self._rows(rows))

    def clone(self) -> "Batch":
        """An independent copy, with the same future deals."""
        twin: Batch = Batch.__new__(type(self))
        with self._lock:
            twin.__setstate__({**self.__dict__, "_engine": self._engine and self._engine.copy()})
        twin._observations, twin._masks = copy.copy(self._observations), copy.copy(self._masks)
        return twin

    __copy__ = clone

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.RLock(), _is_changing=False)

    @property
    def _started(self) -> Engine:
        if self._engine is None:
            raise RuntimeError("The batch has not started: call reset() first.")
        return self._engine

    def _rows(self, rows: Any) -> Words:
        if rows is None:
            return self._started.rows
        chosen = np.asarray(rows)
        if chosen.dtype == np.bool_ and chosen.shape == (self.num_envs,):
            return np.flatnonzero(chosen)
        is_row = chosen.dtype.kind in "iu" and ((chosen >= 0) & (chosen < self.num_envs)).all()
        if chosen.ndim != 1 or (chosen.size and not is_row):
            raise ValueError(
                f"Rows are a list of numbers from 0 to {self.num_envs - 1}, or a flag for each row: not {rows!r:.60}."
            )
        return chosen.astype(np.int64)


@cache
def _sample_loop(game: Game) -> Any:
    return without_dispatch(drivers.sample_rows(game), np.zeros((1, 1), np.int64), np.zeros(1, np.int64))


def _sampled_worlds(due: Decisions, count: int, seed: int | None, draw: int) -> Batch:
    turns = len(due.seats)
    if not 1 <= turns <= NUM_ENVS.high:
        raise ValueError(f"Worlds are sampled for 1 to {NUM_ENVS.high:,} turns, not {turns:,}.")
    count = Integer(f"With {turns:,} turns, count", 1, "", 1, NUM_ENVS.high // turns).clean(count) or 1
    engine = many_worlds(due, count, seed, draw)
    return Batch(due.variant, turns * count, engine.seed, False, 1, engine)


WORLD_MAKERS["batch"] = _sampled_worlds
