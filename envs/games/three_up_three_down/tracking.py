"""What play reveals in 3UP 3DOWN, to everybody, in bags.

`s.unseen` is the cards that have never been shown. `s.known[seat]` is the part of a hand that was picked up.
`s.limits[seat]` has, for each other card of that hand, the highest kind that it can be.
"""

from cardzoo.envs.games.three_up_three_down.cards import CLEAR_2, at_least, below, copies, lowest_kind, one, size
from cardzoo.envs.kit import State, inline_kernel

ANY_CARD = CLEAR_2  # As an upper limit, the highest kind rules nothing out.


@inline_kernel
def note_drawn(s: State, seat: int, cards: int) -> None:
    s.limits[seat] += cards * one(ANY_CARD)


@inline_kernel
def note_flipped(s: State, kind: int) -> None:
    s.unseen -= one(kind)


@inline_kernel
def note_picked_up(s: State) -> None:
    s.known[s.player] += s.pile


@inline_kernel
def note_played(s: State, seat: int, kind: int, cards: int) -> None:
    """Take each card for the most constrained one that it could be: a known copy, else the lowest limit.

    Any hand that another choice would leave possible is then still possible.
    """
    known = min(cards, copies(s.known[seat], kind))
    s.known[seat] -= known * one(kind)
    s.unseen -= (cards - known) * one(kind)
    for _ in range(cards - known):
        s.limits[seat] -= one(lowest_kind(at_least(s.limits[seat], kind)))


@inline_kernel
def note_nothing_playable(s: State, top: int) -> None:
    """Every card in the player's hand is under the pile's top, which is no 1, or any card would go."""
    limits = s.limits[s.player]
    s.limits[s.player] = below(limits, top) + size(at_least(limits, top)) * one(top - 1)
