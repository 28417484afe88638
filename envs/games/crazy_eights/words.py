"""Crazy Eights for agents that read."""

from collections.abc import Sequence

from cardzoo.envs.core.language.wording import CARD_NAMES, SUITS, View, bullets, by_seat, card_in_words, counted, listed
from cardzoo.envs.core.variant import Variant


def rules(variant: Variant) -> str:
    chosen, deck = variant.setup.fields, [variant.game.cards[card] for card in variant.setup.deck]
    return bullets(
        f"The deck has {'all 52 cards' if len(deck) == 52 else f'only these cards: {listed(deck)}'}. {CARD_NAMES}",
        f"Everybody is dealt {counted(chosen['hand_size'], 'card')}, and the next is turned up to begin the pile; an "
        "eight that is turned up goes under the stock. The player after the dealer starts.",
        "On your turn lay a card of the current suit or of the top card's rank. The move is the card's name.",
        'An eight goes on anything. Its player then names the new suit in a second move, such as "suit H".',
        'Instead you may "draw" one card from the stock, and it is still your turn.'
        if chosen["voluntary_draw"]
        else 'Only with nothing to lay, "draw" one card from the stock. It is still your turn.',
        "When the stock is empty, a draw first shuffles the pile, but for its top card, into a new one."
        * chosen["reshuffle"],
        'With nothing to lay and nothing to draw, "pass".',
        "Laying your last card wins. If everybody passes in a row, the lightest hand wins.",
        "A hand weighs 50 for an eight, 10 for a jack, queen or king, 1 for an ace, and the number on any other card. "
        "At the end each player scores minus that weight.",
    )


def position(view: View, names: Sequence[str]) -> list[str]:
    suit = "You name the new suit." if view["naming"] else f"The current suit is {SUITS[view['suit']]}."
    return [
        f"Your hand: {listed(view['hand'])}.",
        f"The top card is {view['top']}. {suit}",
        *by_seat("Cards in hand", view["hand_sizes"], names),
        f"The stock has {counted(view['stock'], 'card')}. The pile holds {listed(view['pile'])}.",
        *[f"Under the stock: {listed(view['buried_in_stock'])}."] * bool(view["buried_in_stock"]),
        *by_seat("Cards known to be held", view["buried_in_hands"], names),
        *[f"Passes in a row: {view['passes']}."] * bool(view["passes"]),
    ]


def meaning(move: str, view: View, names: Sequence[str]) -> str:
    if move in ("draw", "pass"):
        return ""
    return f"name {SUITS[move[-1]]}" if move.startswith("suit") else card_in_words(move)
