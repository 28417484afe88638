"""Chance in kernels. A stream is a seed and an index, so nothing here has state of its own."""

from typing import Any

from numpy.typing import NDArray

from cardzoo.envs.kit.intrinsics.primitives import State, Words, bit, count, lowest, nth, scratch, split, without_lowest
from cardzoo.envs.kit.jit import inline_kernel, kernel
from cardzoo.envs.kit.sets import count_moves, has, nth_move


@inline_kernel
def below(word: int, limit: int) -> int:
    """Turn a random word into a number from 0 to limit - 1."""
    return (word & 0xFFFFFFFF) * limit >> 32


@inline_kernel
def roll(seed: int, index: int, limit: int) -> int:
    """The index-th number of a seed's stream, from 0 to limit - 1."""
    return below(split(seed, index), limit)


@inline_kernel
def random_move(moves: tuple[int, ...], word: int) -> int:
    return nth_move(moves, below(word, count_moves(moves)))


@kernel
def shuffle(cards: NDArray[Any], size: int, seed: int) -> None:
    """Shuffle the first `size` cards."""
    for last in range(size - 1, 0, -1):
        other = roll(seed, last, last + 1)
        cards[last], cards[other] = cards[other], cards[last]


@inline_kernel
def shuffle_deck(s: State) -> None:
    """Give `s.deck` the game's next shuffle. Fill it in a fixed order first, or the deal will depend on the play."""
    shuffle(s.deck, s.deck_size, split(s.seed, s.shuffles))
    s.shuffles += 1


@kernel
def deal_hidden(possible: Words, places: int, seed: int, cards: Words) -> None:
    """Put a different card in each of `places` places: `cards[place]` becomes one of the set `possible[place]`.

    There must be as many cards as places, at most 64, and a solution. Any solution can come out. They are equally
    likely when each two sets are nested or disjoint; otherwise some are favoured, the more so the tighter the sets.
    """
    free, sizes = 0, 0
    for place in range(places):
        free |= possible[place]
        sizes |= bit(count(possible[place]) - 1)
    holder = scratch(64)
    while sizes:  # The places with the fewest choices go first.
        for place in range(places):
            if count(possible[place]) - 1 == lowest(sizes):
                choices = possible[place] & free
                if choices:
                    card = nth(choices, roll(seed, place, count(choices)))
                    cards[place], holder[card] = card, place
                else:
                    card = _make_room(possible, place, free, cards, holder)
                free &= ~bit(card)
        sizes = without_lowest(sizes)
    # Random swaps wear off the bias of dealing greedily, and keep a uniform sample uniform.
    for swap in range(places, 5 * places):
        word = split(seed, swap)
        one, other = below(word, places), below(word >> 32, places)
        if has(possible[one], cards[other]) & has(possible[other], cards[one]):
            cards[one], cards[other] = cards[other], cards[one]


@kernel
def _make_room(possible: Words, stuck: int, free: int, cards: Words, holder: Words) -> int:
    """Find `stuck` a card by passing cards along the shortest chain that ends in a free one, which is returned."""
    wanted_by = scratch(64)
    reached = frontier = possible[stuck]
    for card in range(64):
        wanted_by[card] = stuck
    while not reached & free:
        layer, frontier = frontier, 0
        while layer:
            place = holder[lowest(layer)]
            fresh = possible[place] & ~reached
            reached |= fresh
            frontier |= fresh
            while fresh:
                wanted_by[lowest(fresh)] = place
                fresh = without_lowest(fresh)
            layer = without_lowest(layer)
        if not frontier:
            raise ValueError("No deal of the hidden cards fits what is known of them.")
    taken = card = lowest(reached & free)
    while True:
        place = wanted_by[card]
        released = cards[place]
        cards[place], holder[card] = card, place
        if place == stuck:
            return taken
        card = released
