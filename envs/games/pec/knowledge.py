"""What a seat knows in PEC!: as plain data, and the worlds that fit it.

Every seat knows the same: where each card is, and the number of each that has ever been face up.
"""

from typing import Any

from cardzoo.envs.games.pec.cards import CARDS, MOST_CARDS, RUN
from cardzoo.envs.games.pec.rules import FLIP, in_play
from cardzoo.envs.games.pec.tracking import NO_NUMBER
from cardzoo.envs.kit import State, Words, kernel, scratch, shuffle

NAMES = (None, *CARDS)  # By number.


@kernel
def shown_at_deal(s: State, seat: int, cards: Words) -> int:
    """Nobody may look at a stock."""
    return 0


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    if action != FLIP or after.flipped < 0:
        return 0
    cards[0] = after.deck[after.flipped]
    return 1


def view(s: State, seat: int) -> dict[str, Any]:
    after, number = s.after.tolist(), s.number.tolist()

    def listed(head: int) -> list[str | None]:
        cards, card = [], after[head]
        while card != head:
            cards.append(NAMES[number[card]])
            card = after[card]
        return cards

    return {
        "hand": [],
        "stocks": [listed(head) for head in s.stock.tolist()[: s.players]],
        "piles": [listed(head) for head in s.pile.tolist()[: s.players]],
        "flipped": NAMES[number[s.flipped]] if s.flipped >= 0 else None,
        "in_play": NAMES[in_play(s)],
        "centre": s.centre,
        "centre_top": CARDS[(s.centre - 1) % RUN] if s.centre else None,
        "faces": s.centre // RUN,
        "unseen": dict(zip(CARDS, s.unseen.tolist(), strict=True)),
        "set_aside": s.deck_size % s.players,
    }


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    cards, total = scratch(MOST_CARDS), 0
    for kind in range(RUN):
        for _ in range(s.unseen[kind]):
            cards[total] = kind
            total += 1
    shuffle(cards, total, seed)
    for card in range(s.deck_size):
        if s.number[card] == NO_NUMBER:
            total -= 1
            s.deck[card] = cards[total]
