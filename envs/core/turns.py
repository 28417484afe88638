"""What a bot is handed.

A turn never holds the true game. Its `_world` is a copy in which all that the seat cannot know has been redrawn from
a constant, and the costly parts are built from that when they are asked for. So no attribute can lead to a hidden card.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core import drivers
from cardzoo.envs.core.drivers import Bytes, Mask
from cardzoo.envs.core.history import Move, read_log
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Words, split

# The environments build turns, and a turn builds environments. So they put their constructors here.
WORLD_MAKERS: dict[str, Callable[..., Any]] = {}


@dataclass(slots=True, eq=False, repr=False)
class Decisions:
    """The columns behind turns, a row for each. Our own agents read these, through `decisions_of`."""

    variant: Variant
    worlds: Words
    keys: Words  # Each seeds one seat's chance in one game.
    logs: Bytes
    log_sizes: Words
    seats: Words
    memories: Sequence[dict[Any, Any]] | NDArray[np.object_]

    def take(self, rows: Words) -> "Decisions":
        columns: tuple[Any, ...] = (self.worlds, self.keys, self.logs, self.log_sizes, self.seats)
        worlds, keys, logs, log_sizes, seats = (column[rows] for column in columns)
        return Decisions(self.variant, worlds, keys, logs, log_sizes, seats, [self.memories[row] for row in rows])


@dataclass(eq=False, repr=False)
class Turn:
    """One decision, with all that its seat knows."""

    _variant: Variant
    _world: Words  # One row.
    _key: int  # Seeds this seat's chance in this game. It comes out of a one-way hash.
    _log: bytes
    _seat: int
    memory: dict[Any, Any]  # The bot's own, for this seat in this game.

    @property
    def seat(self) -> int:
        return self._seat

    @property
    def game(self) -> str:
        return self._variant.game.name

    @property
    def action_names(self) -> tuple[str, ...]:
        return self._variant.game.actions

    @cached_property
    def _encoding(self) -> dict[str, Any]:
        game = self._variant.game
        observation, mask = np.empty(game.observation.size, np.float32), np.empty(len(game.actions), np.int8)
        drivers.observe_one(game)(self._world, self.seat, observation, mask)
        return {"observation": observation, "action_mask": mask}

    @property
    def observation(self) -> Floats:
        return self._encoding["observation"]

    @property
    def action_mask(self) -> Mask:
        return self._encoding["action_mask"]

    @cached_property
    def legal_actions(self) -> list[int]:
        return self.action_mask.nonzero()[0].tolist()

    @cached_property
    def view(self) -> dict[str, Any]:
        return self._variant.view(self._world[0], self.seat)

    @cached_property
    def history(self) -> tuple[Move, ...]:
        return read_log(self._variant.game, self._log)

    @cached_property
    def rng(self) -> np.random.Generator:
        """A generator for this decision. The same seed gives the same draws, however the games are batched."""
        steps = int(self._variant.field(self._world, "steps")[0])
        return np.random.default_rng(split(self._key, steps) % 2**64)

    def sample_world(self, seed: int | None = None) -> Any:
        """A playable `CardEnv` that fits what this seat knows. Without a seed, one is drawn from `rng`."""
        seed = int(self.rng.integers(2**53)) if seed is None else seed
        return WORLD_MAKERS["env"](self._variant, self._world, self.seat, seed)

    @property
    def _decisions(self) -> Decisions:
        log, seats = np.frombuffer(self._log, np.uint8)[None], np.array([self.seat])
        return Decisions(
            self._variant, self._world, np.array([self._key]), log, np.array([log.size]), seats, [self.memory]
        )

    def __repr__(self) -> str:
        return f"<Turn of player_{self.seat} in {self.game}>"


@dataclass(eq=False, repr=False)
class Turns(Sequence[Turn]):
    """One decision in each of many games. A game that is over has an all-zero mask, and its action is ignored."""

    _decisions: Decisions

    @property
    def game(self) -> str:
        return self._decisions.variant.game.name

    @property
    def action_names(self) -> tuple[str, ...]:
        return self._decisions.variant.game.actions

    @cached_property
    def observation(self) -> Floats:
        game = self._decisions.variant.game
        observation = np.empty((len(self), game.observation.size), np.float32)
        drivers.observe_rows(game)(self._decisions.worlds, np.arange(len(self)), self._decisions.seats, observation)
        return observation

    @cached_property
    def action_mask(self) -> Mask:
        game = self._decisions.variant.game
        mask = np.zeros((len(self), len(game.actions)), np.int8)
        drivers.mask_rows(game)(self._decisions.worlds, np.arange(len(self)), self._decisions.seats, mask)
        return mask

    def __len__(self) -> int:
        return len(self._decisions.seats)

    @overload
    def __getitem__(self, index: int) -> Turn: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> "Turns": ...
    def __getitem__(self, index: Any) -> "Turn | Turns":
        """One turn, or some of them: by a slice, by their numbers, or by a flag for each."""
        each = self._decisions
        if not isinstance(index, int | np.integer):
            return Turns(each.take(np.arange(len(self))[index]))
        index = int(index)
        # Copies, since a slice of an array would lead back to the other games' seats.
        world, log = each.worlds[index, None].copy(), each.logs[index, : each.log_sizes[index]].tobytes()
        return Turn(each.variant, world, int(each.keys[index]), log, int(each.seats[index]), each.memories[index])

    def __repr__(self) -> str:
        return f"<{len(self)} turns in {self.game}>"


def decisions_of(turns: Turn | Turns) -> Decisions:
    """The way in for cardzoo's own code. A public attribute would have to be kept for ever."""
    return turns._decisions  # noqa: SLF001
