"""Sets held in words: cards, seats, and the legal moves, which take a tuple of words (64 actions to each)."""

from collections.abc import Sequence

from cardzoo.envs.kit.intrinsics.primitives import bit, count, nth
from cardzoo.envs.kit.jit import inline_kernel


@inline_kernel
def has(word: int, member: int) -> bool:
    """Whether the set has the member."""
    return word & bit(member) != 0


@inline_kernel
def is_among(moves: tuple[int, ...], action: int) -> bool:
    found = False
    for word in range(len(moves)):
        found |= (action >> 6 == word) & has(moves[word], action & 63)
    return found


@inline_kernel
def count_moves(moves: tuple[int, ...]) -> int:
    total = 0
    for word in moves:
        total += count(word)
    return total


@inline_kernel
def nth_move(moves: tuple[int, ...], n: int) -> int:
    first = 0
    for index in range(len(moves) - 1):
        if n < count(moves[index]):
            return first + nth(moves[index], n)
        n -= count(moves[index])
        first += 64
    return first + nth(moves[-1], n)


def names_in(word: int, names: Sequence[str]) -> list[str]:
    """The names of a set's members, in order. For views: this is no kernel."""
    found, rest = [], int(word) & (2**64 - 1)
    while rest:
        found.append(names[(rest & -rest).bit_length() - 1])
        rest &= rest - 1
    return found
