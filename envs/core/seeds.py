"""Users' seeds, and the independent keys that one seed gives through a one-way hash."""

import hashlib
import secrets
from typing import Any

import numpy as np

from cardzoo.envs.kit import Words
from cardzoo.envs.kit.intrinsics.primitives import GAMMA, ROUNDS
from cardzoo.envs.kit.options import is_integer

_SEED_BITS = 128


def resolve_seed(seed: Any) -> int:
    """The seed as an int, or a fresh one for None."""
    if seed is None:
        return secrets.randbits(53)  # The most that survives any JSON reader.
    if not is_integer(seed) or not 0 <= int(seed) < 2**_SEED_BITS:
        raise ValueError(f"seed must be a whole number from 0 to 2**{_SEED_BITS} - 1, or None, not {seed!r:.60}.")
    return int(seed)


def derive_keys(count: int, *labels: int | str) -> Words:
    """Up to eight words that depend on the labels, and tell nothing of them or of each other."""
    return np.frombuffer(hashlib.blake2b(repr(labels).encode()).digest(), "<i8", count)


def derive_key(*labels: int | str) -> int:
    return int(derive_keys(1, *labels)[0])


def derive_seed(*labels: int | str) -> int:
    """Like a key, but valid wherever a user's seed is."""
    return derive_key(*labels) % 2**53


def split_all(seeds: Words, indices: Any) -> Words:
    """The kit's `split`, for arrays that broadcast together."""
    words = seeds.astype(np.uint64) + (np.atleast_1d(indices) + 1).astype(np.uint64) * np.uint64(GAMMA)
    for shift, factor in ROUNDS:
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return (words ^ words >> np.uint64(31)).view(np.int64)
