"""Checks of a game's features. They read the true state, as training and playouts do."""

import numpy as np

from cardzoo.benchmarks.conformance.playing import noting_position, play_randomly, require, started
from cardzoo.envs import CardEnv
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.features import features_at, hidden_features_at
from cardzoo.envs.core.variant import Variant

_LARGEST = 1000


def features_by_segment(env: CardEnv) -> dict[str, bytes]:
    """The mover's features, under a description of each segment, for the searches for a leak."""
    engine = engine_of(env)
    found, layouts = features_at(engine.game, engine.states, engine.rows), engine.game.features
    parts = {"the position": (found.position, layouts.position), "the moves": (found.moves, layouts.move)}
    return {
        f"the segment {name!r} of {whose}": (values[:, at] + 0).tobytes()  # Adding turns -0.0 into 0.0.
        for whose, (values, layout) in parts.items()
        for name, at in layout.items()
    }


def check_features(variant: Variant, seed: int) -> int:
    """The kernels only read the state and the actions, and write numbers that a network can learn from."""
    env, game, positions = started(variant, seed), variant.game, 0
    engine = engine_of(env)
    with noting_position(env):
        for _ in play_randomly(env, seed, 400):
            before, legal = engine.states.copy(), env.observe(env.agent_selection)["action_mask"].nonzero()[0]
            found = features_at(game, engine.states, engine.rows)
            require(
                np.array_equal(engine.states, before) and np.array_equal(found.action, legal),
                "`write_features` changed the state or the actions. It may only read them.",
            )
            hidden = hidden_features_at(game, engine.states, engine.rows)
            require(np.array_equal(engine.states, before), "`write_hidden_features` changed the state.")
            layouts = game.features.position, game.features.move, game.features.hidden
            for values, layout in zip((found.position, found.moves, hidden), layouts, strict=True):
                for name, at in layout.items():
                    require(
                        (np.abs(values[:, at]) <= _LARGEST).all(),
                        f"The features' segment {name!r} is not from -{_LARGEST} to {_LARGEST}. A network learns best "
                        "from numbers near 1: divide by the usual size, and never by zero.",
                    )
            positions += 1
    return positions
