"""What lies on a table, as plain data. A game says what is there, and never where or how large."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

View = dict[str, Any]
Hands = Sequence[Sequence[str] | None]  # By seat, and None where the picture may not show the hand.

SUIT_NAMES = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}


class Group(NamedTuple):
    """Cards that lie together. A card is its name, or None if it is face down."""

    label: str
    cards: tuple[str | None, ...]
    art: str
    form: Literal["row", "stack", "trick"] = "row"
    marked: int | None = None  # The index of a card that stands out.
    seats: tuple[int, ...] = ()  # In a trick, who played each card.


class Seat(NamedTuple):
    """The `groups` of cards in front of a player, and a few words as `notes`, such as "dealer"."""

    groups: Sequence[Group] = ()
    notes: Sequence[str] = ()


class Tile(NamedTuple):
    """A domino, which stands out if it is `marked`. Each of its `halves` is a number and the place of its middle."""

    halves: Sequence[tuple[int, float, float]]
    marked: bool = False


class Marker(NamedTuple):
    """A `letter` at the place `x`, `y` of a board. It is red if that place is `blocked`."""

    letter: str
    x: float
    y: float
    blocked: bool = False


class Board(NamedTuple):
    """`tiles` and `markers` on a grid of this `size`. Places are in squares from its centre, with y upwards."""

    size: tuple[int, int] | None  # None for a grid without edges.
    tiles: Sequence[Tile]
    markers: Sequence[Marker] = ()


class Table(NamedTuple):
    """A whole scene: the `seats`, the groups in the `centre`, sentences as `notes`, and perhaps a `board`."""

    seats: Sequence[Seat]
    centre: Sequence[Group] = ()
    notes: Sequence[str] = ()
    board: Board | None = None


class Award(NamedTuple):
    """The `points` that a `rule` gave to the side of a `seat`, or took from it."""

    seat: int
    points: int
    rule: str  # As in "for the last trick".


class Spot(NamedTuple):
    """A group of cards, or one card in it, that a person can click."""

    seat: int | None  # None for the centre.
    group: str  # Its label, without the count.
    card: str | None = None


class Control(NamedTuple):
    """How a person makes a move: by a button with this label, or by clicks on the table."""

    label: str
    clicks: tuple[Spot | Marker, ...] = ()


def row(label: str, cards: Iterable[str | None], art: str = "plain", *, marked: int | None = None) -> Group:
    """Cards spread out so that each can be read."""
    return Group(label, tuple(cards), art, "row", marked)


def hand(cards: Sequence[str] | None, size: int, art: str = "plain", *, known: Sequence[str] = ()) -> Group:
    """A seat's hand. A hidden one shows backs, but for the cards that the whole table knows to be in it."""
    return row(f"hand ({size})", [*[None] * (size - len(known)), *known] if cards is None else cards, art)


def stack(label: str, size: int, art: str = "plain", *, top: str | None = None, marked: bool = False) -> Group:
    """A pile of which only the top card shows, face down unless it is named."""
    cards = (*[None] * (min(size, 3) - 1), top) if size else ()
    return Group(f"{label} ({size})", cards, art, "stack", len(cards) - 1 if marked and size else None)


def trick(label: str, cards: Mapping[int, str], art: str = "plain", *, winner: int | None = None) -> Group:
    """Cards by seat, in the order of play. Each lies in front of its player."""
    seats = tuple(cards)
    return Group(label, tuple(cards.values()), art, "trick", seats.index(winner) if winner in seats else None, seats)


def suit(label: str, letter: str) -> Group:
    """A token for one of C, D, H and S."""
    return row(label, [SUIT_NAMES[letter]], "suit")
