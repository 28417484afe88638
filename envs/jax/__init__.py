"""The games as pure functions for JAX, with the interface of Pgx. This needs the `jax` extra."""

from cardzoo.envs.util.extras import import_extra

import_extra("jax", "jax")

from cardzoo.envs.jax.env import Env, Features, State, make  # noqa: E402 (after the advice on a missing extra)

__all__ = ["Env", "Features", "State", "make"]
