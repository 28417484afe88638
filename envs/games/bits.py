"""The bit tricks that several games use."""

from typing import Any

from numpy.typing import NDArray

from cardzoo.envs.kit import bit, inline_kernel, kernel, lowest, without_lowest


@inline_kernel
def only_if(condition: bool, cards: int) -> int:
    """The cards or none, without a branch."""
    return cards * condition


@inline_kernel
def either(condition: bool, if_so: int, if_not: int) -> int:
    """A choice without a branch, for conditions that the processor cannot predict."""
    return if_not ^ only_if(condition, if_so ^ if_not)


@inline_kernel
def first(size: int) -> int:
    """The set of the members from 0 to size - 1. In an observation, that is a thermometer code."""
    return bit(size) - 1


@inline_kernel
def as_index(number: int, size: int) -> int:
    """The number modulo a power of two. The compiler then sees that it is not negative, and drops that test."""
    return int(number) & size - 1


@kernel
def append_cards(listed: NDArray[Any], size: int, cards: int) -> int:
    """Add a set of cards, lowest first, to a list of that size, and return its new size."""
    while cards:
        listed[size] = lowest(cards)
        size += 1
        cards = without_lowest(cards)
    return size


@inline_kernel
def set_of(listed: NDArray[Any], start: int, size: int) -> int:
    """That many cards of a list, as a set."""
    cards = 0
    for place in range(start, start + size):
        cards |= bit(listed[place])
    return cards
