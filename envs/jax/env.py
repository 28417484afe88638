"""A game as pure functions of a state that holds all of it."""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from cardzoo.envs.aec import CardEnv
from cardzoo.envs.core.drivers import Flags
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.faults import located
from cardzoo.envs.core.turns import Turn, decisions_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.jax import loops
from cardzoo.envs.jax.host import Spec, on_host
from cardzoo.envs.kit import Floats, Game, Integer, Words
from cardzoo.envs.kit.options import is_integer
from cardzoo.envs.registry import make_variant


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State:
    """One whole game as a pytree. Its private part holds the hidden cards, so give a player only `observation`."""

    current_player: jax.Array
    """The seat to move, as an int32."""
    observation: jax.Array
    """What that seat sees, in float32."""
    legal_action_mask: jax.Array
    """A flag for each action. All are true once the game is over."""
    rewards: jax.Array
    """What each seat earned by the last step, in float32."""
    terminated: jax.Array
    """Whether the game has ended by its rules, or by an illegal action."""
    truncated: jax.Array
    """Whether the game was stopped at `max_steps`."""
    _step_count: jax.Array
    _words: jax.Array  # The game's record, in halves of words, since JAX has no 64-bit types by default.
    env_id: str = dataclasses.field(metadata={"static": True})
    """The id of the game."""

    def replace(self, **changes: Any) -> "State":
        """Return a copy in which some fields are changed."""
        return dataclasses.replace(self, **changes)


class Features(NamedTuple):
    """The features of one position, as the seat to move knows it."""

    position: jax.Array
    """The position's features, laid out as `game.features.position`."""
    moves: jax.Array
    """A row for each action, laid out as `game.features.move`. The row of an illegal action is all zeros."""


def make(game: str, **options: Any) -> "Env":
    """Make a game for JAX. It takes the same games and options as `envs.make`."""
    return Env(make_variant(game, options))


@dataclasses.dataclass(frozen=True, repr=False)
class Env:
    """A game as pure functions. Each takes one state: use `jax.vmap` for a batch. `make` returns one of these."""

    _variant: Variant

    @property
    def game(self) -> Game:
        """The game's spec, with the names of its actions and the layouts of its observation and features."""
        return self._variant.game

    @property
    def id(self) -> str:
        """The id of the game, such as `"belote-v0"`."""
        return self.game.id

    @property
    def version(self) -> str:
        """The version of the game, such as `"v0"`."""
        return f"v{self.game.version}"

    @property
    def num_players(self) -> int:
        """The number of seats."""
        return self._variant.players

    @property
    def num_actions(self) -> int:
        """The number of actions, legal or not."""
        return len(self.game.actions)

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """The shape of one observation."""
        return (self.game.observation.size,)

    @property
    def sides(self) -> tuple[int, ...]:
        """The side that each seat plays for. Partners have the same side."""
        return self._variant.sides

    def init(self, key: jax.Array) -> State:
        """Deal a new game. The key decides all of its cards, including those of later hands."""
        return _init(self._variant, key)

    def step(self, state: State, action: ArrayLike, key: jax.Array | None = None) -> State:
        """Return the state after an action. An illegal action loses the game, and a finished game stays as it is.

        The key is ignored. It is there for code that was written for Pgx.
        """
        return _step(self._variant, state, action)

    def observe(self, state: State, player: ArrayLike | None = None) -> jax.Array:
        """Return what one seat sees. By default that is the seat to move."""
        return _observe(self._variant, state, self._seat(state, player))

    def features(self, state: State) -> Features:
        """Return the features of the position and of each action, as the seat to move knows them."""
        return _features(self._variant, state)

    def sample_world(self, state: State, player: ArrayLike, key: jax.Array) -> State:
        """Return a game in which all that the player cannot know is drawn anew, including the cards of later hands.

        The result depends only on the key and on what the player knows.
        """
        return _sample_world(self._variant, state, self._seat(state, player), key)

    def state_of(self, source: CardEnv | Turn) -> State:
        """Return the position of a `CardEnv` or of a bot's `Turn` as a state. Call this outside of `jit`.

        A turn does not know the hidden cards, so sample worlds from its state before you search.
        """
        if isinstance(source, Turn):
            variant, words = (due := decisions_of(source)).variant, due.worlds
        else:
            variant, words = (engine := engine_of(source.unwrapped)).variant, engine.states
        if (variant.game, variant.options) != (self.game, self._variant.options):
            raise ValueError(f"This is {variant.game.id} with {variant.options}. Give jax.make that game and options.")
        return _state_at(self._variant, words[0].view(np.int32).copy())

    def _seat(self, state: State, player: ArrayLike | None) -> ArrayLike:
        if is_integer(player):
            Integer("player", 0, "", 0, self.num_players - 1).clean(player)
        return state.current_player if player is None else player

    def __repr__(self) -> str:
        return f"<{self.id} for JAX>"


# Each is compiled once for a variant, so that calls from outside of `jit` are quick too.
_compiled = partial(jax.jit, static_argnums=0)


@_compiled
def _init(variant: Variant, key: jax.Array) -> State:
    def deal(keys: loops.Keys, states: Words, _rewards: Floats) -> None:
        loops.deal(variant.game)(variant.blank, keys, states)

    return _changed(variant, deal, [_key_words(key)])


@_compiled
def _step(variant: Variant, state: State, action: jax.Array) -> State:
    def step(actions: loops.Numbers, is_over: Flags, states: Words, rewards: Floats) -> None:
        loops.step(variant.game)(variant.players, actions, is_over, states, rewards)

    # Wrappers end a game by setting these flags, and `auto_reset` leaves them set on a new game.
    words, terminated, truncated = _words_of(variant, state), state.terminated, state.truncated
    is_over = jnp.asarray(terminated | truncated, bool)
    after = _changed(variant, step, [_number(action, "action"), is_over], words)
    return after.replace(terminated=after.terminated | terminated, truncated=after.truncated | truncated)


@_compiled
def _sample_world(variant: Variant, state: State, player: jax.Array, key: jax.Array) -> State:
    def redraw(seats: loops.Numbers, keys: loops.Keys, states: Words, _rewards: Floats) -> None:
        loops.redraw_for(variant.game)(variant.players, seats, keys, states)

    world = _changed(variant, redraw, [_number(player, "player"), _key_words(key)], _words_of(variant, state))
    return world.replace(
        rewards=state.rewards, terminated=world.terminated | state.terminated, truncated=state.truncated
    )


@_compiled
def _state_at(variant: Variant, words: jax.Array) -> State:
    return _changed(variant, lambda *_: None, [], words)


@_compiled
def _observe(variant: Variant, state: State, player: jax.Array) -> jax.Array:
    def observe(halves: loops.Numbers, seats: loops.Numbers, observation: Floats) -> None:
        with _naming_faults(variant):
            loops.observe(variant.game)(variant.players, halves.view(np.int64), seats, observation)

    inputs = [_words_of(variant, state), _number(player, "player")]
    return on_host(observe, inputs, [((variant.game.observation.size,), np.float32)])[0]


@_compiled
def _features(variant: Variant, state: State) -> Features:
    def write(halves: loops.Numbers, position: Floats, moves: Floats) -> None:
        loops.write_features(variant.game)(variant.players, halves.view(np.int64), position, moves)

    layout, actions = variant.game.features, len(variant.game.actions)
    outputs = [((layout.position.size,), np.float32), ((actions, layout.move.size), np.float32)]
    return Features(*on_host(write, [_words_of(variant, state)], outputs))


def _changed(
    variant: Variant, change: Callable[..., None], inputs: Sequence[jax.Array], words: jax.Array | None = None
) -> State:
    """The state after `change(*inputs, states, rewards)`, with all its fields filled in the same call to the host."""
    game, players = variant.game, variant.players

    def fill(*arrays: Any) -> None:
        *given, halves, rewards, observation, mask, seats, steps, terminated, truncated = arrays
        states, rewards[:] = halves.view(np.int64), 0
        with _naming_faults(variant):
            change(*given, states, rewards)
            loops.read(game)(players, states, seats, steps, terminated, truncated, mask.view(np.int8))
            loops.observe(game)(players, states, seats, observation)

    outputs: dict[str, Spec] = {
        "_words": ((2 * variant.blank.shape[1],), np.int32),
        "rewards": ((players,), np.float32),
        "observation": ((game.observation.size,), np.float32),
        "legal_action_mask": ((len(game.actions),), np.bool_),
        **dict.fromkeys(("current_player", "_step_count"), ((), np.int32)),
        **dict.fromkeys(("terminated", "truncated"), ((), np.bool_)),
    }
    arrays = on_host(fill, inputs, list(outputs.values()), words)
    return State(**dict(zip(outputs, arrays, strict=True)), env_id=game.id)


def _naming_faults(variant: Variant) -> AbstractContextManager[None]:
    return located(variant, variant.blank[:0])  # The rows are not searched for the fault, as some may be padding.


def _words_of(variant: Variant, state: State) -> jax.Array:
    if (words := state._words).ndim != 1:  # noqa: SLF001 (the two classes are one design)
        raise ValueError("This takes one state, not a batch of them. Wrap the function in jax.vmap.")
    if (state.env_id, state.rewards.shape) != (variant.game.id, (variant.players,)):
        raise ValueError(
            f"This is a state of {state.env_id} for {state.rewards.size} players, "
            f"but the environment plays {variant.game.id} with {variant.players}."
        )
    if words.dtype != np.int32:
        raise ValueError("The arrays of this state have been cast to another type, which has destroyed the game.")
    return words


def _number(value: jax.Array, name: str) -> jax.Array:
    if value.shape or not jnp.issubdtype(value.dtype, jnp.integer):
        raise ValueError(f"The {name} must be one whole number, not {value.dtype} of shape {value.shape}.")
    narrow = value.astype(np.int32)
    return jnp.where(value >> 31 == 0, narrow, -1) if value.dtype.itemsize > 4 else narrow


def _key_words(key: jax.Array) -> jax.Array:
    if (words := jax.random.key_data(key)).ndim != 1:
        raise ValueError("This takes one key, not a batch of them. Wrap the function in jax.vmap.")
    return words
