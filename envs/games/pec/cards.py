"""The cards of PEC!, and the linked lists that hold them.

A card is known by its place in the deck, where it stays. A stock or a pile is a ring, linked both ways through a
*head*, which is numbered after the cards. A stock runs from its top and a pile from its bottom, so a pile that is
turned over is a stock as it stands.
"""

from cardzoo.envs.kit import MAX_PLAYERS, State, inline_kernel

CARDS = ("1", "2", "3", "4", "5", "6")
RUN, ONE_DECK, MOST_DECKS = 6, 36, 4
MOST_CARDS = ONE_DECK * MOST_DECKS
LINKS = MOST_CARDS + 2 * MAX_PLAYERS


@inline_kernel
def append(s: State, head: int, card: int) -> None:
    last = s.before[head]
    s.before[card], s.after[card] = last, head
    s.after[last] = s.before[head] = card


@inline_kernel
def unlink(s: State, card: int) -> int:
    earlier, later = s.before[card], s.after[card]
    s.after[earlier], s.before[later] = later, earlier
    return card
