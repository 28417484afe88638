"""The cards of 3UP 3DOWN, and bags of them.

A *bag* is a word that counts each kind of card in four bits, lowest kind first. No kind has more than seven copies,
so bags add and subtract like numbers.
"""

from cardzoo.envs.kit import count, highest, inline_kernel, lowest

CARDS = (*map(str, range(1, 11)), "clear", "clear+1", "clear+2")
KINDS, NUMBERS = 13, 10
CLEAR, CLEAR_1, CLEAR_2 = 10, 11, 12
MOST_COPIES = 7

ONE_OF_EACH = sum(1 << 4 * kind for kind in range(KINDS))


@inline_kernel
def one(kind: int) -> int:
    return 1 << 4 * kind


@inline_kernel
def copies(bag: int, kind: int) -> int:
    return bag >> 4 * kind & 15


@inline_kernel
def size(bag: int) -> int:
    return count(bag & ONE_OF_EACH) + 2 * count(bag & ONE_OF_EACH << 1) + 4 * count(bag & ONE_OF_EACH << 2)


@inline_kernel
def below(bag: int, kind: int) -> int:
    return bag & one(kind) - 1


@inline_kernel
def at_least(bag: int, kind: int) -> int:
    return bag & -one(kind)


@inline_kernel
def lowest_kind(bag: int) -> int:
    """16 for an empty bag."""
    return lowest(bag) >> 2


@inline_kernel
def highest_kind(bag: int) -> int:
    """-1 for an empty bag."""
    return highest(bag) >> 2


def names(bag: int) -> list[str]:
    """A bag's cards, lowest first. For views: this is no kernel."""
    found: list[str] = []
    while bag:
        kind = (bag & -bag).bit_length() - 1 >> 2
        found += [CARDS[kind]] * (bag >> 4 * kind & 15)
        bag &= -16 << 4 * kind
    return found
