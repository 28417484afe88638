"""The 52 cards, numbered by suit and then by rank, and sets of them."""

import numpy as np

from cardzoo.envs.kit import count, inline_kernel, kernel

SUITS = ("C", "D", "H", "S")
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
CARDS = tuple(rank + suit for suit in SUITS for rank in RANKS)

EIGHT = RANKS.index("8")
CLUBS = (1 << 13) - 1
ACES = sum(1 << 13 * suit for suit in range(4))
EIGHTS = ACES << EIGHT
PENALTIES = np.array([1, 2, 3, 4, 5, 6, 7, 50, 9, 10, 10, 10, 10] * 4)


@inline_kernel
def suit_of(card: int) -> int:
    return card * 79 >> 10  # card // 13, without the correction for a negative card.


@inline_kernel
def rank_of(card: int) -> int:
    return card - 13 * suit_of(card)


@inline_kernel
def cards_of_suit(suit: int) -> int:
    return CLUBS << 13 * suit


@inline_kernel
def cards_of_rank(rank: int) -> int:
    return ACES << rank


@kernel
def penalty(hand: int) -> int:
    total = 0
    for rank in range(13):
        total += PENALTIES[rank] * count(hand & cards_of_rank(rank))
    return total
