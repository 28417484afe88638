"""Sampled worlds are games like any other, and the true deal is always among them."""

import random

import numpy as np

from cardzoo.agents.loading import default_opponent
from cardzoo.agents.loading.playouts import playout
from cardzoo.benchmarks.conformance.invariants import check_hands, check_position, position
from cardzoo.benchmarks.conformance.playing import is_over, noting_position, play_randomly, require, started
from cardzoo.envs import CardEnv, GameError
from cardzoo.envs.core import drivers
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.seeds import split_all
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Game, Words

_WORLDS_TO_COMPARE = 32
# Worlds are drawn in rounds of these sizes, until the true deal is seen to be possible.
_ROUNDS = (256, 2048, *[4096] * 5)
_FEW_WORLDS = 50  # Among so few, all those draws find the true one.


def check_worlds(variant: Variant, seed: int) -> int:
    """A sampled world is a game like any other, and another seed gives another."""
    env, positions = started(variant, seed), 0
    with noting_position(env):
        _check_variety(env, seed % variant.players)
        for number, _ in enumerate(play_randomly(env, seed, 200)):
            if number % 40 == 1 and not is_over(env):
                with noting_position(env, f".turn().sample_world({number}), and play on"):
                    positions += _play_in_world(env, number)
    return positions


def _check_variety(env: CardEnv, seat: int) -> None:
    drawn = {env.sample_world(seat, seed=seed).state().tobytes() for seed in range(_WORLDS_TO_COMPARE)}
    require(
        len(drawn) > 1 or drawn == {env.state().tobytes()},
        f"`resample` gave player_{seat} the same world for {_WORLDS_TO_COMPARE} seeds, and not the true one. "
        "Draw from its `seed`, with `roll`, `shuffle` or `deal_hidden`.",
    )


def _play_in_world(env: CardEnv, seed: int) -> int:
    world, moves = env.turn().sample_world(seed), 0
    require(
        position(world) == position(env.sample_world(env.agent_selection, seed=seed)),
        "Resampling a sampled world gave another than resampling the game. `resample` must read nothing hidden.",
    )
    for moves, _ in enumerate(play_randomly(world, seed, 60)):
        seat = moves % world.max_num_agents
        check_position(world, seat)
        require(len(world.history(0)) == moves, "A sampled world's history does not start at the sample.")
        check_hands(world.sample_world(seat, seed=0), "`resample` must leave what the others know fitting too.")
    for spec in {"random", default_opponent(engine_of(env).game)}:
        require(abs(playout(world, spec, seed=0).sum()) < 1e-9, "A playout's rewards do not sum to zero.")
    return moves + 1


def check_true_deal(variant: Variant, seed: int, positions: int = 10) -> int:
    """`resample` rules out nothing that is true."""
    env, rng = started(variant, seed), random.Random(seed)
    with noting_position(env):
        copies = [env.clone() for _ in play_randomly(env, seed, 300)]
    chosen = rng.sample(copies, min(positions, len(copies)))
    for real in chosen:
        seat = rng.randrange(variant.players)
        with noting_position(real, f", and compare its .state() with that of its .sample_world({seat})"):
            _require_possible(variant.game, engine_of(real).states, seat, rng.getrandbits(62))
    return len(chosen)


def _require_possible(game: Game, state: Words, seat: int, seed: int) -> None:
    """Most positions have too many worlds to find the true one, so each hidden entry is looked for by itself."""
    (truth,) = _revealed(game, state)
    is_seen, distinct = np.zeros(len(truth), np.bool_), set[bytes]()
    for number, size in enumerate(_ROUNDS):
        worlds = np.repeat(state, size, axis=0)
        seeds = split_all(np.array([seed + number]), np.arange(size))
        drivers.redraw_rows(game)(worlds, np.full(size, seat), seeds)
        hidden = _revealed(game, worlds)
        is_seen |= ((hidden != 0) == (truth != 0)).any(axis=0)
        distinct.update(row.tobytes() for row in hidden)
        if is_seen.all() and (truth.tobytes() in distinct or len(distinct) > _FEW_WORLDS):
            return
    missed = [
        f"In none is entry {index} of the hidden segment {name!r} {'set' if truth[part][index] else 'clear'}, as it is."
        for name, part in game.hidden.items()
        for index in np.flatnonzero(~is_seen[part])
    ]
    found = missed[0] if missed else f"There are only {len(distinct)} different ones, and it is none of them."
    fault = f"`resample` rules out the true deal in {sum(_ROUNDS):,} worlds of player_{seat}."
    raise GameError(f"{fault} {found} {advice_on_worlds(game)}")


def _revealed(game: Game, states: Words) -> Floats:
    hidden = np.zeros((len(states), game.hidden.size), np.float32)
    drivers.reveal_rows(game)(states, hidden)
    return hidden


def advice_on_worlds(game: Game) -> str:
    if game.parent is None:
        return "It infers something from play that is not always so."
    return (
        f"{game.parent.id} infers hidden cards from its rules, such as a void from a duty to follow suit, and "
        f"{game.id} has changed one of them. Undo that inference in `apply`, or define a `resample` without it."
    )
