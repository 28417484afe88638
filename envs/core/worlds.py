"""Sampled worlds: games that fit what one seat knows, with all else drawn anew."""

import numpy as np

from cardzoo.envs.core import drivers
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.history import SeatLogs
from cardzoo.envs.core.origins import Past
from cardzoo.envs.core.seeds import derive_key, derive_seed, resolve_seed, split_all
from cardzoo.envs.core.turns import Decisions
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words


def one_world(variant: Variant, state: Words, seat: Words, seen: SeatLogs, seed: int | None) -> Engine:
    seed = resolve_seed(seed)
    return _worlds(variant, state, seat, seen, np.array([[derive_key("world", seed)]]), seed)


def many_worlds(due: Decisions, count: int, seed: int | None, draw: int) -> Engine:
    """`count` worlds for each decision. Without a seed they follow from its key and from `draw`."""
    if seed is None:
        keys = split_all(split_all(due.keys ^ derive_key("worlds"), due.variant.field(due.worlds, "steps")), draw)
        seed = derive_seed(*keys.tolist())
    else:
        seed = resolve_seed(seed)
        keys = split_all(np.array([derive_key("worlds", seed)]), np.arange(len(due.keys)))
    return _worlds(due.variant, due.worlds, due.seats, due.seen, split_all(keys[:, None], np.arange(count)), seed)


def _worlds(variant: Variant, states: Words, seats: Words, seen: SeatLogs, keys: Words, seed: int) -> Engine:
    """`keys` has a row for each state, and in that a key for each of its worlds."""
    given, shape = np.arange(len(states)), (len(states), variant.players)
    sources = np.repeat(given, keys.shape[1])
    positions = states[sources]
    drivers.redraw_rows(variant.game)(positions, seats[sources], keys.ravel())
    padded = seen.padded()
    logs, (sizes, roots) = np.zeros((*shape, padded.shape[1]), np.int16), np.zeros((2, *shape), np.int64)
    logs[given, seats], sizes[given, seats], roots[given, seats] = padded, seen.sizes, seen.roots
    # Hashed, so that sampling with the real game's seed does not bring back its deals.
    engine = Engine(variant, len(sources), derive_seed("after world", seed))
    engine.begin_at(positions, Past(logs, sizes, roots, sources))
    return engine
