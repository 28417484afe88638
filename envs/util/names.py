"""Reading names as people type them, and suggesting the nearest when one is unknown."""

import difflib
import functools
import re
import unicodedata
from collections.abc import Iterable

_SYMBOLS = str.maketrans(
    dict(zip("♣♦♥♠♧♢♡♤", "cdhscdhs", strict=True))
    | dict.fromkeys("\N{HYPHEN}\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}|:", "-")
    | dict.fromkeys("\N{MULTIPLICATION SIGN}*", "x")
    | dict.fromkeys("\N{VARIATION SELECTOR-15}\N{VARIATION SELECTOR-16}\N{ZERO WIDTH SPACE}\ufeff", "")
    | {"_": " "}
)
_LONGEST_NAME = 100


def _spelling(name: str) -> str:
    """The one form that all ways of typing a card's or a move's name share."""
    text = unicodedata.normalize("NFKC", name).casefold().translate(_SYMBOLS)
    text = re.sub(r"\b(club|diamond|heart|spade)s?\b", lambda suit: suit[1][0], text).replace("center", "centre")
    text = re.sub(r"(?<=\d)\s+(?=\d)", ",", text)  # "play 1 0" is not "play 10".
    text = re.sub(r"\s+", "", text)
    text = re.sub(r"(?<=\d)x1$", "", text)
    text = re.sub(r"^t(?=[cdhs]$)", "10", text)
    return re.sub(r"^(\d)-(\d)(?!\d)", lambda tile: f"{max(tile[1], tile[2])}-{min(tile[1], tile[2])}", text)


@functools.cache
def _numbers(names: tuple[str, ...]) -> dict[str, int]:
    loose = {_spelling(name): number for number, name in enumerate(names)}
    return loose | {name: number for number, name in enumerate(names)}


def find_name(typed: str, names: tuple[str, ...]) -> int | None:
    """The number of the card or move that `typed` means, or None."""
    numbers = _numbers(names)
    if typed in numbers:
        return numbers[typed]
    return numbers.get(_spelling(typed)) if len(typed) <= _LONGEST_NAME else None


def unknown(kind: str, typed: object, valid: Iterable[str]) -> ValueError:
    """The error for a name that is not among the valid ones."""
    names = list(valid)
    by_small_letters = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(str(typed)[:_LONGEST_NAME].lower(), by_small_letters, n=1, cutoff=0.5)
    hint = f" Did you mean {by_small_letters[nearest[0]]!r}?" if nearest else ""
    return ValueError(f"Unknown {kind} {typed!r:.60}.{hint} Choose from: {', '.join(names)}.")
