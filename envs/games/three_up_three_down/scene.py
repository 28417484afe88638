"""3UP 3DOWN in pictures and in words."""

from collections import Counter
from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.kit.scene import Award, Control, Group, Hands, Seat, Spot, Table, View, hand, row, stack

_MOST_SINGLY = 9  # In a larger hand, equal cards are shown as one with their number.
_PILE_SHOWN = 5  # Enough to see whether the next card completes a set.
_COUNTS = dict(enumerate(("two", "three", "four", "five", "six", "seven"), 2))


def cover_cards() -> Group:
    return row("", ["3", "7", "clear+1"], "number")


def scene(view: View, hands: Hands) -> Table:
    seats = [
        Seat(
            [
                _hand(cards, view["hand_sizes"][seat], view["known"][seat]),
                row("up", view["up"][seat], "number"),
                stack("down", view["down"][seat], "number"),
            ]
        )
        for seat, cards in enumerate(hands)
    ]
    pile = view["pile"][-_PILE_SHOWN:]
    centre = [
        stack("stock", view["stock"], "number"),
        row(f"pile ({len(view['pile'])})", pile, "number", marked=len(pile) - 1),
        stack("cleared", len(view["removed"]), "number"),
    ]
    notes = ["Each player lays three cards face up."] if view["laying"] else []
    return Table(seats, centre, notes + [f"Plays still owed: {view['owed']}"] * (view["owed"] > 0))


def _hand(cards: Sequence[str] | None, size: int, known: Sequence[str]) -> Group:
    group = hand(cards, size, "number", known=known)
    if size <= _MOST_SINGLY:
        return group
    kinds = Counter(group.cards)
    backs = [None] * kinds.pop(None, 0)
    return row(group.label, [*backs, *(card if n == 1 else f"{card}x{n}" for card, n in kinds.items())], "number")


def _spoken(cards: str) -> str:
    """`10x2` as "two 10s", and `clear+1` as "a Clear +1"."""
    kind, _, copies = cards.partition("x")
    if copies:
        return f"{_COUNTS[int(copies)]} {kind}s"
    return f"{'an' if kind == '8' else 'a'} {kind.capitalize().replace('+', ' +')}"


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    who, (verb, _, cards) = names[move.seat], move.action.partition(" ")
    shown = ", ".join(map(_spoken, move.shown))
    if verb == "up":
        return f"{who} laid {_spoken(cards)} face up."
    if verb == "draw":
        return f"{who} drew {shown or 'up to three cards'}."
    if verb == "flip":
        words = f"{who} flipped {shown}"
        if after["hand_sizes"][move.seat]:
            return f"{words}, too low, and picked up the pile ({len(before['pile'])})."
    else:
        did = f"played {_spoken(cards)}" if verb == "play" else f"picked up the pile ({len(before['pile'])})"
        words = f"{who} {did}"
        words += f" and drew {shown}" if shown else ""
    return f"{words}.{' The pile was cleared.' * (len(after['removed']) > len(before['removed']))}"


def explain_scores(move: Move, before: View, after: View) -> list[Award]:
    left = zip(after["hand_sizes"], after["up"], after["down"], strict=True)
    return [
        Award(seat, -held - len(up) - down, "for cards left, one each") for seat, (held, up, down) in enumerate(left)
    ]


def explain_ending(view: View) -> str:
    return "The first player with no cards left wins."


def move_control(action: str, view: View, names: Sequence[str]) -> Control:
    seat, (verb, _, cards) = view["seat"], action.partition(" ")
    if verb == "pick":
        return Control("Pick up the pile", (Spot(None, "pile"),))
    if verb == "flip":
        return Control("Flip a face-down card", (Spot(seat, "down"),))
    if verb == "draw":
        return Control("Draw up to three cards", (Spot(None, "stock"),))
    kind = cards.partition("x")[0]
    drawn = _hand(view["hand"], len(view["hand"]), []).cards
    name = next((card for card in drawn if card and card.partition("x")[0] == kind), kind)
    label = f"Lay {_spoken(cards)} face up" if verb == "up" else f"Play {_spoken(cards)}"
    return Control(label, (Spot(seat, "hand" if view["hand"] else "up", name),))


def why_not(spot: Spot, view: View, legal: Sequence[str]) -> str | None:
    if view["laying"]:
        return "First choose three cards from your hand to lay face up. They are played late in the game."
    if spot.seat == view["seat"] and spot.group != "hand" and (view["hand"] or view["stock"]):
        return "The cards on the table wait until your hand and the stock are gone."
    if spot == Spot(view["seat"], "down"):
        return "The face-down cards come last, after the face-up ones."
    if spot.card is not None:
        return f"The pile shows {view['top']}. Play that or higher, or a Clear."
    if spot == Spot(None, "pile"):
        return "You pick up the pile only when you have no card to play."
    return None
