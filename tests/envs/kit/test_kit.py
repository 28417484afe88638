import itertools
import random
from collections import Counter

import numba
import numpy as np
import pytest

from cardzoo.envs import kit
from cardzoo.envs.kit.intrinsics.atomics import atomic_add, atomic_read
from cardzoo.envs.kit.intrinsics.writing import write_fractions, write_nibbles


@numba.njit
def compiled(word, n, out):
    kit.write_bits(out, 3, (word, n), 70)
    kit.write_scaled(out, 74, np.arange(n, n + 21).astype(np.int8), 21, 0.25)
    write_nibbles(out, 97, word, 13, 1 / 7)
    write_fractions(out, 111, (n, n, n, 3, 0, n), (7, 0, 64, n, n, 1))
    counters = np.array([n, word >> 1])
    return (
        atomic_add(counters, 1, n),
        atomic_read(counters, 1),
        kit.count(word),
        kit.lowest(word),
        kit.highest(word),
        kit.without_lowest(word),
        kit.split(word, n),
        kit.nth(word, n),
    )


def test_primitives_equal_their_python_definitions():
    rng = random.Random(0)
    for word in [1, -1, -(2**63), *(rng.getrandbits(64) - 2**63 for _ in range(200))]:
        n, outs = rng.randrange(kit.count(word)), np.full((2, 118), 7, np.float32)
        assert compiled(word, n, outs[0]) == compiled.py_func(word, n, outs[1])
        assert np.array_equal(*outs)


def test_split_is_splitmix64():
    assert [kit.split(1234567, index) % 2**64 for index in range(2)] == [6457827717110365317, 3203168211198807973]


@numba.njit
def deal_many(possible, cards):
    for seed in range(len(cards)):
        kit.deal_hidden(possible, len(possible), seed, cards[seed])


@pytest.mark.parametrize(
    ("possible", "tolerance"),
    [
        ([0b00011, 0b00111, 0b11111, 0b11111, 0b01111], 0.12),  # Nested, so exactly even.
        ([0b000111, 0b001110, 0b011100, 0b111000, 0b110001, 0b100011], None),  # Greedy dealing gets stuck in a ring.
        ([0b001111, 0b001111, 0b111100, 0b111100, 0b110011, 0b111111], 0.5),  # Hands with a void each.
    ],
)
def test_hidden_cards_are_dealt_in_every_way_that_fits(possible, tolerance):
    orders = itertools.permutations(range(len(possible)))
    fitting = {order for order in orders if all(kit.has(*place) for place in zip(possible, order, strict=True))}
    cards = np.zeros((1000 * len(fitting), len(possible)), np.int64)
    deal_many(np.array(possible), cards)
    counts = Counter(map(tuple, cards.tolist()))
    assert set(counts) == fitting
    assert tolerance is None or all(abs(count / 1000 - 1) < tolerance for count in counts.values())
