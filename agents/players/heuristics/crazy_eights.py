"""Crazy Eights by rule of thumb: never draw by choice, save eights, and steer to suits that we hold and others lack."""

from cardzoo.envs.games.crazy_eights.cards import EIGHTS, PENALTIES, cards_of_rank, cards_of_suit, rank_of, suit_of
from cardzoo.envs.games.crazy_eights.rules import DRAW, NAME_SUIT, PASS, can_draw, playable
from cardzoo.envs.games.crazy_eights.tracking import SUIT_TRAIT
from cardzoo.envs.kit import State, count, has, kernel, lowest, seat_after, without_lowest

# What each feature of a move is worth, in penalty points shed.
PER_CARD_OF_THE_SUIT = 40
NEXT_LACKS_SUIT, NEXT_LACKS_SUIT_NEAR_THE_END = 20, 60
PER_CLOSED_CARD = 12
NEARLY_OUT = 2  # Cards in hand.


@kernel
def heuristic(s: State, noise: int) -> int:
    hand = s.hands[s.player]
    if s.naming:
        return NAME_SUIT + _best_suit(s, hand & ~EIGHTS)
    choices = playable(s, hand)
    if not choices:
        return DRAW if can_draw(s) else PASS
    if not choices & ~EIGHTS:
        return lowest(choices)  # An eight, as the last resort.
    return _best_card(s, hand & ~EIGHTS, choices & ~EIGHTS)


@kernel
def _suit_value(s: State, plain_cards: int, suit: int) -> int:
    """Stay in your long suit, and in one that the next player seems to lack, above all if they are nearly out."""
    value = PER_CARD_OF_THE_SUIT * count(plain_cards & cards_of_suit(suit))
    following = seat_after(s, s.player, 1)
    if has(s.drew_on[following], suit) or s.lacks[following, SUIT_TRAIT + suit]:
        value += NEXT_LACKS_SUIT_NEAR_THE_END if count(s.hands[following]) <= NEARLY_OUT else NEXT_LACKS_SUIT
    return value


@kernel
def _best_suit(s: State, plain_cards: int) -> int:
    """Of two equal suits, name the one with more cards gone."""
    best, best_value = 0, -1
    for suit in range(4):
        value = _suit_value(s, plain_cards, suit) + count(s.pile & cards_of_suit(suit))
        if value > best_value:
            best, best_value = suit, value
    return best


@kernel
def _best_card(s: State, plain_cards: int, choices: int) -> int:
    best, best_value = 0, -1
    while choices:
        card = lowest(choices)
        rank = cards_of_rank(rank_of(card))
        # A rank whose other cards are ours or gone gives the next player no way to change the suit.
        closed = count(rank & (plain_cards | s.pile))
        value = _suit_value(s, plain_cards, suit_of(card)) + PER_CLOSED_CARD * closed + PENALTIES[card]
        if value > best_value:
            best, best_value = card, value
        choices = without_lowest(choices)
    return best
