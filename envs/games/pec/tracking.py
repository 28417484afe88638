"""What play reveals in PEC!, to everybody.

`s.number[card]` is 1 to 6 once the card has been face up, and NO_NUMBER until then and for the head of a list.
`s.unseen` counts the cards of each number that have never been face up.
"""

from cardzoo.envs.games.pec.cards import RUN
from cardzoo.envs.kit import State, inline_kernel

NO_NUMBER = 0


@inline_kernel
def note_new_deal(s: State) -> None:
    for card in range(s.deck_size):
        s.number[card] = NO_NUMBER
    for kind in range(RUN):
        s.unseen[kind] = s.deck_size // RUN


@inline_kernel
def note_face_up(s: State, card: int) -> None:
    s.unseen[s.deck[card]] -= s.number[card] == NO_NUMBER
    s.number[card] = s.deck[card] + 1
