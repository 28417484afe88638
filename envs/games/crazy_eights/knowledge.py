"""What a seat knows in Crazy Eights: what it can deduce, the same as plain data, and the worlds that fit it."""

from typing import Any

from cardzoo.envs.games.bits import append_cards, set_of
from cardzoo.envs.games.crazy_eights.cards import CARDS, RANKS, SUITS, cards_of_rank, cards_of_suit
from cardzoo.envs.games.crazy_eights.rules import stock_size
from cardzoo.envs.games.crazy_eights.tracking import SUIT_TRAIT, TRAITS, cards_of_lot
from cardzoo.envs.kit import (
    State,
    Words,
    bit,
    count,
    deal_hidden,
    has,
    inline_kernel,
    kernel,
    lowest,
    names_in,
    scratch,
    shuffle,
    without_lowest,
)
from cardzoo.envs.kit.state import FINISHED


@inline_kernel
def held_elsewhere(s: State, seat: int) -> int:
    return s.cards & ~(s.reshuffled | s.pile | s.hands[seat]) if s.reshuffled else 0


@kernel
def buried_in_stock(s: State) -> int:
    cards = s.buried
    for seat in range(s.players):
        cards &= ~s.hands[seat]
    return cards


@kernel
def shown_at_deal(s: State, seat: int, cards: Words) -> int:
    """The seat's hand, the eights that were turned up and buried, in that order, and the top card."""
    size = append_cards(cards, 0, s.hands[seat])
    for lot in range(1, s.lots + 1):
        size = append_cards(cards, size, s.buried & cards_of_lot(s, lot))
    cards[size] = s.top
    return size + 1


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    """A drawn card to its drawer, and at the end the other hands, which are laid down to be counted."""
    size = 0
    for other in range(after.players):
        if other == seat:
            size = append_cards(cards, size, after.hands[seat] & ~before.hands[seat])
        elif not is_concealed(after, seat, other):
            size = append_cards(cards, size, after.hands[other])
    return size


@inline_kernel
def is_concealed(s: State, viewer: int, seat: int) -> bool:
    return seat != viewer and s.status != FINISHED


def view(s: State, seat: int) -> dict[str, Any]:
    hands = s.hands.tolist()[: s.players]
    return {
        "hand": names_in(hands[seat], CARDS),
        "hand_sizes": [count(hand) for hand in hands],
        "laid_down": [names_in(hand, CARDS) for hand in hands] if s.status == FINISHED else None,
        "top": CARDS[s.top],
        "suit": SUITS[s.suit],
        "naming": bool(s.naming),
        "pile": names_in(s.pile, CARDS),
        "stock": stock_size(s),
        "passes": s.passes,
        "drew_on": [names_in(suits, SUITS) for suits in s.drew_on.tolist()[: s.players]],
        "lacks": [
            {trait: cards for trait, cards in zip(RANKS + SUITS, lacks, strict=True) if cards}
            for lacks in s.lacks[: s.players, :TRAITS].tolist()
        ],
        "buried_in_stock": names_in(buried_in_stock(s), CARDS),
        "buried_in_hands": [names_in(s.buried & hand, CARDS) for hand in hands],
        "held": names_in(held_elsewhere(s, seat), CARDS),
        "redrawn": [count(hand & s.reshuffled) for hand in hands],
    }


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    unseen = s.cards & ~s.pile
    for other in range(s.players):
        if not is_concealed(s, seat, other):
            unseen &= ~s.hands[other]
    cards = scratch(52)
    if s.lots or s.exposed & ~bit(seat):
        possible = scratch(52)
        _list_possible_cards(s, seat, unseen, possible)
        deal_hidden(possible, count(unseen), seed, cards)
    else:
        shuffle(cards, append_cards(cards, 0, unseen), seed)
    place = 0
    for other in range(s.players):
        if is_concealed(s, seat, other):
            s.hands[other] = set_of(cards, place, count(s.hands[other]))
            place += count(s.hands[other])
    for depth in range(52):  # The cards already drawn are wiped: they would tell who holds what.
        s.deck[depth] = cards[place + depth - s.drawn] if s.drawn <= depth < s.deck_size else 0


@kernel
def _list_possible_cards(s: State, seat: int, unseen: int, possible: Words) -> None:
    """The cards that could be at each hidden place: the other hands, oldest card first, and then the stock."""
    place = 0
    for other in range(s.players):
        if not is_concealed(s, seat, other):
            continue
        start, rest = place, s.hands[other]
        while rest:
            lot = _oldest_lot(s, rest, unseen)
            for _ in range(count(rest & lot)):
                possible[place] = lot
                place += 1
            rest &= ~lot
        for trait in range(TRAITS):
            lacked = cards_of_rank(trait) if trait < SUIT_TRAIT else cards_of_suit(trait - SUIT_TRAIT)
            for age in range(s.lacks[other, trait]):
                possible[start + age] &= ~lacked
    lot = 0
    for depth in range(s.drawn, s.deck_size):
        if not has(lot, s.deck[depth]):
            lot = _oldest_lot(s, bit(s.deck[depth]), unseen)
        possible[place] = lot
        place += 1


@kernel
def _oldest_lot(s: State, cards: int, unseen: int) -> int:
    """The unseen cards of the oldest lot that one of `cards` belongs to."""
    if not s.lots:
        return unseen
    oldest = s.lots
    while cards:
        oldest = min(oldest, s.lot[lowest(cards)])
        cards = without_lowest(cards)
    return cards_of_lot(s, oldest) & unseen
