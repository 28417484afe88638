"""Crazy Eights by rule of thumb: never draw by choice, save eights, and steer to suits that we hold and others lack."""

from cardzoo.envs.games.crazy_eights.rules import (
    DRAW,
    EIGHTS,
    NAME_SUIT,
    PASS,
    PENALTIES,
    SUIT_TRAIT,
    can_draw,
    cards_of_rank,
    cards_of_suit,
    playable,
    rank_of,
    suit_of,
)
from cardzoo.envs.kit import State, count, has, kernel, lowest, seat_after, without_lowest


@kernel
def heuristic(s: State, noise: int) -> int:
    hand = s.hands[s.player]
    if s.naming:
        return NAME_SUIT + _best_suit(s, hand & ~EIGHTS)
    choices = playable(s, hand)
    if not choices:
        return DRAW if can_draw(s) else PASS
    if not choices & ~EIGHTS:
        return lowest(choices)
    return _best_card(s, hand & ~EIGHTS, choices & ~EIGHTS)


@kernel
def _suit_worth(s: State, plain_cards: int, suit: int) -> int:
    """How good it is to leave this suit current."""
    worth = 40 * count(plain_cards & cards_of_suit(suit))
    following = seat_after(s, s.player, 1)
    if has(s.drew_on[following], suit) or s.lacks[following, SUIT_TRAIT + suit]:
        worth += 60 if count(s.hands[following]) <= 2 else 20
    return worth


@kernel
def _best_suit(s: State, plain_cards: int) -> int:
    best, best_worth = 0, -1
    for suit in range(4):
        worth = _suit_worth(s, plain_cards, suit) + count(s.pile & cards_of_suit(suit))
        if worth > best_worth:
            best, best_worth = suit, worth
    return best


@kernel
def _best_card(s: State, plain_cards: int, choices: int) -> int:
    best, best_worth = 0, -1
    while choices:
        card = lowest(choices)
        rank = cards_of_rank(rank_of(card))
        # A rank whose other cards are ours or gone gives the next player no way to change the suit.
        closed = count(rank & (plain_cards | s.pile))
        worth = _suit_worth(s, plain_cards, suit_of(card)) + 12 * closed + PENALTIES[card]
        if worth > best_worth:
            best, best_worth = card, worth
        choices = without_lowest(choices)
    return best
