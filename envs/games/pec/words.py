"""PEC! for agents that read."""

from collections.abc import Sequence

from cardzoo.envs.core.language.wording import View, bullets, by_seat, counted, listed
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.games.pec.cards import RUN


def rules(variant: Variant) -> str:
    options, cards = variant.options, len(variant.setup.deck)
    return bullets(
        f"There are {cards} cards, {cards // RUN} of each number from 1 to 6. They are shared out into face-down "
        "stocks. Each player also builds a face-up discard pile. The player after the dealer starts.",
        "Your card in play is the one that you have just flipped or, without one, the top of your own pile.",
        'The centre takes a 1 first, climbs to 6, and starts again at 1. "centre" puts your card there. A card that '
        "the centre takes cannot be given away.",
        "Once the centre has begun, any other card can be given to an opponent whose pile shows the number before it; "
        'a 6 takes a 1, and an empty pile takes nothing. "give 1" gives it to the next player, "give 2" to the player '
        "two seats on, and so on.",
        'Placing a card keeps the turn. "flip" turns up the next card of your stock, and "keep" puts that card on '
        "your own pile and ends your turn. With an empty stock, a flip first turns your pile over as a new one.",
        "To keep or to flip while your card in play has a place is a miss: your turn ends, and every opponent puts "
        "one of their cards under your stock. A missed flip turns up no card."
        if options["mistakes"]
        else "While your card in play has a place, you must place it.",
        "The first player to have no card wins the hand, and scores a point for each full run of 1 to 6 in the centre.",
        f"The deal moves on after each hand, and the first to reach {options['target']} points wins."
        if options["target"]
        else "Whoever wins the one hand wins the game.",
    )


def position(view: View, names: Sequence[str]) -> list[str]:
    source = "which you have just flipped" if view["flipped"] else "the top of your pile"
    known = [[card or "?" for card in stock] if any(stock) else [] for stock in view["stocks"]]
    return [
        f"Your card in play is a {view['in_play']}, {source}." if view["in_play"] else "You have no card in play.",
        f"The centre has {counted(view['centre'], 'card')}, and takes a {view['centre'] % RUN + 1} next.",
        *(
            f"{name} has {counted(len(stock), 'card')} in stock. Its pile from the top: {listed(pile[::-1], 'empty')}."
            for name, stock, pile in zip(names, view["stocks"], view["piles"], strict=True)
        ),
        *by_seat("Stocks from the top, as far as their cards have been seen", known, names),
    ]


def meaning(move: str, view: View, names: Sequence[str]) -> str:
    return f"to {names[(view['seat'] + int(move[-1])) % len(names)]}" if move.startswith("give") else ""
