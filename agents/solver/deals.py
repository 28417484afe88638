"""Every deal of a small game, once. A deal here is all of a game's chance: the dealer, the deck and any later shuffles.

Most orders of the deck give the same game as others do: a hand is the same in any order, and so are cards that are
never drawn. So the deck is cut into *runs* of places whose order does not matter, and each run gets a set of cards.
Likewise one seed stands for all that give the same later shuffles. Where to cut, and how many shuffles to look ahead,
is found by probing random deals. The tree's builder then checks both in every deal.
"""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.solver import walk
from cardzoo.agents.solver.refusals import not_solvable, too_large
from cardzoo.envs.core import drivers
from cardzoo.envs.core.faults import located
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words, scratch, shuffle, split
from cardzoo.envs.kit.jit import driver

Decks = NDArray[np.int8]

MOST_DEALS = 10_000_000
MOST_HISTORIES = 1_000_000_000
MOST_FUTURES = 20_000
_LEAST_PROBES, _MOST_PROBES, _PROBED_HISTORIES = 8, 128, 1_000_000
_SEEDS_TO_A_FUTURE = 40  # On average. So many that none goes without.


def check_seats_and_hands(variant: Variant) -> None:
    """The refusals that need nothing compiled."""
    if variant.players != 2:
        raise not_solvable(variant, f"it has {variant.players} players, and only two-player zero-sum games can be")
    piles = np.cumsum([0, *(size for size in variant.setup.piles.values() for _ in range(2))])
    if 2 * _deck_count([*piles.tolist(), len(variant.setup.deck)]) > MOST_DEALS:
        raise too_large(variant, "deals", MOST_DEALS)


def _deck_count(cuts: Sequence[int]) -> int:
    return math.prod(math.comb(cuts[-1] - start, end - start) for start, end in pairwise(cuts))


class Futures:
    """The ways in which the next `shuffles` shuffles of the whole deck can fall, each with seeds that give it."""

    def __init__(self, variant: Variant, shuffles: int) -> None:
        size = len(variant.setup.deck)
        self.shuffles, self.count = shuffles, math.factorial(size) ** shuffles
        if self.count > MOST_FUTURES or shuffles > math.log2(MOST_FUTURES):
            limit = f"shuffles of the whole deck with at most {MOST_FUTURES:,} outcomes in all"
            raise not_solvable(variant, f"it has more chance after the deal than can be walked, which is {limit}")
        outcomes = np.zeros(_SEEDS_TO_A_FUTURE * self.count, np.int64)
        if shuffles:
            _shuffle_ahead(variant.game)(size, shuffles, outcomes)
        self._seeds = np.argsort(outcomes, kind="stable")
        _, self._starts, self._sizes = np.unique(outcomes[self._seeds], return_index=True, return_counts=True)

    def seeds(self, futures: Words, rng: np.random.Generator | None = None) -> Words:
        """For each future the lowest seed that gives it or, with a generator, another."""
        return self._seeds[self._starts[futures] + (rng.integers(1, self._sizes[futures]) if rng else 0)]


@driver
def _shuffle_ahead(size: int, shuffles: int, outcomes: Words) -> None:
    """For each seed from 0 up, a number that tells the orders which `shuffle_deck` gives after the deal."""
    places = scratch(8)  # A larger deck has too many futures.
    for seed in range(len(outcomes)):
        for later in range(1, shuffles + 1):
            for place in range(size):
                places[place] = place
            shuffle(places, size, split(seed, later))
            for place in range(size):
                outcomes[seed] = outcomes[seed] * size + places[place]


class Deals:
    """All the deals, by number. They are equally likely."""

    def __init__(self, variant: Variant) -> None:
        check_seats_and_hands(variant)
        self.variant, self._rng = variant, np.random.default_rng(0)
        deck = np.array(variant.setup.deck, np.int8)
        self._size, self._cuts, self._futures = len(deck), [0, len(deck)], Futures(variant, 0)
        decks = self._reordered(np.tile(deck, (_LEAST_PROBES, 1)))
        self.mean_histories = float(self._probe(decks, np.zeros(len(decks), np.int64)).histories.mean())
        self._learn_from(deck)
        self._list_decks()

    @property
    def count(self) -> int:
        return 2 * _deck_count(self._cuts) * self._futures.count

    def roots(self, numbers: Words) -> Words:
        """The first positions of some deals."""
        futures, decks, dealers = self._parts(numbers)
        return first_positions(self.variant, decks, dealers, self._futures.seeds(futures))

    def twins(self, numbers: Words) -> Words:
        """The same deals, with each run in a random order and with another seed. They must play alike."""
        futures, decks, dealers = self._parts(numbers)
        return first_positions(self.variant, self._reordered(decks), dealers, self._futures.seeds(futures, self._rng))

    def refine(self, number: int) -> None:
        """Tell more deals apart, because one played unlike its twin. This numbers them anew."""
        before, every_place = self.count, list(range(self._size + 1))
        self._learn_from(self._parts(number)[1])
        if self.count == before and self._cuts != every_place:
            self._cuts = every_place
        elif self.count == before:
            self._look_further()
        self._list_decks()

    def _parts(self, numbers: Words | int) -> tuple[Words, Decks, Words]:
        futures, decks, dealers = np.unravel_index(numbers, (self._futures.count, len(self._decks), 2))
        return futures, self._decks[decks], dealers

    def _learn_from(self, deck: Decks) -> None:
        """In random orders of the deck's runs, see what changes the game: another seed, or swapping two neighbours."""
        probes = int(np.clip(_PROBED_HISTORIES / (self.mean_histories * self._size), _LEAST_PROBES, _MOST_PROBES))
        decks = self._reordered(np.tile(deck, (probes, 1)))
        while True:
            futures = self._rng.integers(self._futures.count, size=probes)
            seeds, other_seeds = self._futures.seeds(futures), self._futures.seeds(futures, self._rng)
            digests = self._probe(decks, seeds).digests
            if (self._probe(decks, other_seeds).digests == digests).all():
                break
            self._look_further()
        for place in sorted(set(range(self._size)) - set(self._cuts)):
            swapped = decks.copy()
            swapped[:, [place - 1, place]] = decks[:, [place, place - 1]]
            if (self._probe(swapped, seeds).digests != digests).any():
                self._cuts = sorted([*self._cuts, place])
                self._check_size()

    def _look_further(self) -> None:
        self._futures = Futures(self.variant, self._futures.shuffles + 1)

    def _probe(self, decks: Decks, seeds: Words) -> walk.Walk:
        return walk.walk(self.variant, first_positions(self.variant, decks, np.arange(len(decks)) % 2, seeds))

    def _reordered(self, decks: Decks) -> Decks:
        return np.hstack([self._rng.permuted(decks[:, start:end], axis=1) for start, end in pairwise(self._cuts)])

    def _check_size(self) -> None:
        if self.count > MOST_DEALS:
            raise too_large(self.variant, "deals", MOST_DEALS)
        if self.count * self.mean_histories > MOST_HISTORIES:
            raise too_large(self.variant, "histories", MOST_HISTORIES)

    def _list_decks(self) -> None:
        self._check_size()
        decks = np.array([self.variant.setup.deck], np.int8)
        for start, end in pairwise(self._cuts):
            places = range(start, self._size)
            runs = combinations(places, end - start)
            orders = [(*range(start), *run, *(place for place in places if place not in run)) for run in runs]
            decks = decks[:, orders].reshape(-1, self._size)
        self._decks = decks


def first_positions(variant: Variant, decks: Decks, dealers: Words, seeds: Words) -> Words:
    states = np.repeat(variant.blank, len(decks), axis=0)
    variant.field(states, "deck")[:, : decks.shape[1]] = decks
    for name, value in {"dealer": dealers, "seed": seeds, "shuffles": 1}.items():
        variant.field(states, name)[:] = value
    ledger, keys = np.zeros((drivers.LEDGER_LINES, len(decks)), np.int64), np.zeros(2, np.int64)  # Neither is read.
    with located(variant, states):
        drivers.begin_rows(variant.game)(states, ledger, np.arange(len(decks)), keys, False, True)
    return states
