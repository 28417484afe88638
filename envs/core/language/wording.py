"""The phrases that all games share."""

from collections.abc import Iterable, Sequence
from typing import Any

View = dict[str, Any]

SUITS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
RANKS = {"A": "ace", "J": "jack", "Q": "queen", "K": "king"} | {str(rank): NUMBERS[rank] for rank in range(2, 11)}

CARD_NAMES = (
    "A card is written as its rank and then C, D, H or S for clubs, diamonds, hearts or spades: 10H is the ten of "
    "hearts, and JS the jack of spades."
)


def listed(things: Iterable[object], nothing: str = "none") -> str:
    return ", ".join(map(str, things)) or nothing


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"


def by_seat(label: str, values: Sequence[Any], names: Sequence[str]) -> list[str]:
    """One line with each seat's value, leaving out the empty lists; no line if all are empty."""
    parts = [
        f"{name}: {listed(value) if isinstance(value, list) else value}"
        for name, value in zip(names, values, strict=True)
        if value != []
    ]
    return [f"{label}. {'. '.join(parts)}."] if parts else []


def card_in_words(card: str) -> str:
    return f"the {RANKS[card[:-1]]} of {SUITS[card[-1]]}"


def bullets(*rules: str) -> str:
    """The rules that are not empty, a line each."""
    return "\n".join(f"- {rule}" for rule in rules if rule)
