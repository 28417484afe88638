"""What a bot is handed.

A turn never holds the true game. Its `_world` is a copy in which all that the seat cannot know has been redrawn from
a constant, and the costly parts are built from that when they are asked for. So no attribute can lead to a hidden card.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core import drivers
from cardzoo.envs.core.drivers import Mask
from cardzoo.envs.core.faults import GameError, locate
from cardzoo.envs.core.features import Features, features_at
from cardzoo.envs.core.history import Move, SeatLogs, read_moves
from cardzoo.envs.core.language.parser import parse_reply
from cardzoo.envs.core.language.prose import listed_moves, rules_text, turn_text
from cardzoo.envs.core.tokens import Logs, Tokens, clean_length, last_tokens
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Game, Words, split

# The environments build turns, and a turn builds environments. So they put their constructors here.
WORLD_MAKERS: dict[str, Callable[..., Any]] = {}


@dataclass(slots=True, eq=False, repr=False)
class Decisions:
    """The columns behind turns, a row for each. Our own agents read these, through `decisions_of`."""

    variant: Variant
    worlds: Words
    keys: Words  # Each seeds one seat's chance in one game.
    seats: Words
    seen: SeatLogs
    memories: Sequence[dict[Any, Any]] | NDArray[np.object_]

    @property
    def columns(self) -> tuple[Any, ...]:
        """All between the variant and the memories, in the order that the constructor takes it."""
        return self.worlds, self.keys, self.seats, self.seen

    def take(self, rows: Words) -> "Decisions":
        seen, memories = self.seen.take(self.variant.game, rows), [self.memories[row] for row in rows]
        return Decisions(self.variant, self.worlds[rows], self.keys[rows], self.seats[rows], seen, memories)


def information_state(seat: int, root: int, log: Logs) -> tuple[int, ...]:
    return (seat, root, *_known(log).tolist())


def _known(logs: Logs) -> Logs:
    if not len(logs):  # Every log opens with the dealer, at least.
        raise RuntimeError("These turns were made without their history. An agent that reads it sets `reads_history`.")
    return logs


@dataclass(eq=False, repr=False)
class Turn:
    """One decision, with all that its `seat` knows in the game whose name is `game`.

    `legal_actions` has the numbers of the legal moves, and `action_names` has the name of every move. `view` is the
    position as plain data, and `observation` and `action_mask` are the same as arrays. `history` has the moves so far,
    each with the cards that it showed to this seat. `memory` is a dict for the bot's own notes on this game.
    """

    _variant: Variant
    _world: Words  # One row.
    _key: int  # Seeds this seat's chance in this game. It comes out of a one-way hash.
    _seat: int
    _log: Logs
    _inherited: int
    _root: int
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
        try:
            drivers.observe_one(game)(self._world, self.seat, observation, mask)
        except GameError as error:
            raise locate(error, self._variant, self._world) from None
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
        return read_moves(self._variant, self.seat, self._log[self._inherited :])

    @cached_property
    def information_state(self) -> tuple[int, ...]:
        """A key for all that this seat has seen, from the first deal on."""
        return information_state(self.seat, self._root, self._log)

    @cached_property
    def rng(self) -> np.random.Generator:
        """A generator for this decision. The same seed gives the same draws, however the games are batched."""
        steps = int(self._variant.field(self._world, "steps")[0])
        return np.random.default_rng(split(self._key, steps) % 2**64)

    def features(self) -> Features:
        """The features of the position and of each legal move, as for a batch of one game."""
        return self.as_batch().features()

    def sample_world(self, seed: int | None = None) -> Any:
        """A playable `CardEnv` that fits what this seat knows. Without a seed, one is drawn from `rng`."""
        seed = int(self.rng.integers(2**53)) if seed is None else seed
        return WORLD_MAKERS["env"](self._decisions, seed)

    @property
    def rules(self) -> str:
        """The game's rules in words. They stay the same from turn to turn, so a prompt can cache them."""
        return rules_text(self._variant)

    def text(self, recent: int | None = None) -> str:
        """What has happened, or its `recent` last moves, the position and the legal moves, in words."""
        return turn_text(self._variant, self.view, self.history, self.legal_actions, recent)

    def parse(self, reply: str) -> int:
        """The one legal move that a reply names. Otherwise a ValueError, whose words can be sent back."""
        return parse_reply(reply, self._variant.game, listed_moves(self._variant, self.view, self.legal_actions))

    def as_batch(self) -> "Turns":
        """This turn as a batch of one, for what takes `Turns`."""
        return Turns(self._decisions)

    @property
    def _decisions(self) -> Decisions:
        key, seat, seen = (
            np.array([self._key]),
            np.array([self.seat]),
            SeatLogs.of_one(self._log, self._inherited, self._root),
        )
        return Decisions(self._variant, self._world, key, seat, seen, [self.memory])

    def __repr__(self) -> str:
        return f"<Turn of player_{self.seat} in {self.game}>"


@dataclass(eq=False, repr=False)
class Turns(Sequence[Turn]):
    """One decision in each of many games. A game that is over has an all-zero mask, and its action is ignored.

    `game` and `action_names` are those of a `Turn`. `seat`, `observation` and `action_mask` have a row for each game.
    """

    _decisions: Decisions
    _samples_drawn: int = field(default=0, init=False)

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
        try:
            drivers.observe_rows(game)(self._decisions.worlds, np.arange(len(self)), self._decisions.seats, observation)
        except GameError as error:
            raise locate(error, self._decisions.variant, self._decisions.worlds) from None
        return observation

    @cached_property
    def action_mask(self) -> Mask:
        game = self._decisions.variant.game
        mask = np.zeros((len(self), len(game.actions)), np.int8)
        drivers.mask_rows(game)(self._decisions.worlds, np.arange(len(self)), self._decisions.seats, mask)
        return mask

    @cached_property
    def seat(self) -> Words:
        return self._decisions.seats.copy()

    def tokens(self, length: int) -> Tokens:
        """The last `length` events that each seat has seen, padded with zeros on the left."""
        seen, length = self._decisions.seen, clean_length(length, len(self))
        logs = _known(seen.logs) if len(self) else seen.logs
        return last_tokens(self._decisions.variant.game, logs, seen.ends, seen.sizes, length)

    def features(self) -> Features:
        """The features of each position and of each legal move. `game.features` names their parts."""
        due = self._decisions
        features = features_at(due.variant.game, due.worlds, np.arange(len(self)))
        if (ended := due.seats != due.variant.field(due.worlds, "player")).any():  # With another seat to move.
            features.position[ended] = 0 if due.variant.game.features.declared else self.observation[ended]
        return features

    def sample_worlds(self, count: int, seed: int | None = None) -> Any:
        """A `Batch`, ready to step, of `count` games that fit what the first turn's seat knows, then the second's...

        Without a seed each turn's worlds come from its own chance, however the games are batched.
        """
        self._samples_drawn += seed is None
        return WORLD_MAKERS["batch"](self._decisions, count, seed, self._samples_drawn)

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
        index, seen = int(index), each.seen
        # Copies, since a slice of an array would lead back to the other games' seats.
        world, end = each.worlds[index, None].copy(), seen.ends.item(index)
        log = seen.logs[seen.ends.item(index - 1) if index % len(self) else 0 : end].copy()
        key, seat, memory = each.keys.item(index), each.seats.item(index), each.memories[index]
        return Turn(each.variant, world, key, seat, log, seen.inherited.item(index), seen.roots.item(index), memory)

    def __repr__(self) -> str:
        return f"<{len(self)} turns in {self.game}>"


def decisions_of(turns: Turn | Turns) -> Decisions:
    """The way in for cardzoo's own code. A public attribute would have to be kept for ever."""
    return turns._decisions  # noqa: SLF001


def world_of(turn: Turn) -> tuple[Game, Words, int]:
    """The game, the world and the key: all that a compiled agent needs, and far quicker than `decisions_of`."""
    return turn._variant.game, turn._world, turn._key  # noqa: SLF001
