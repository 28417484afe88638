"""3UP 3DOWN for agents that read."""

from collections.abc import Sequence

from cardzoo.envs.core.language.wording import NUMBERS, View, bullets, by_seat, counted, listed
from cardzoo.envs.core.variant import Variant

_MEANINGS = {"flip": "play your next face-down card", "pick up": "take the pile", "draw": "fill your hand to three"}


def rules(variant: Variant) -> str:
    return bullets(
        f"The deck has {variant.setup.deck.count(0)} of each number from 1 to 10, and three kinds of Clear: six of "
        "clear, six of clear+1 and two of clear+2.",
        "Everybody gets three cards face down, unseen even by their owner, and a hand of six. Starting after the "
        'dealer, each player lays three of the six face up, in three moves such as "up 10".',
        'A play is a single Clear, or one or more cards of a number that is not under the top of the pile: "play 7" '
        'is one 7, and "play 7x3" is three of them.',
        'A player who has no play must "pick up" the pile into their hand, and the turn passes.',
        "When the pile ends in three or more equal numbers, whoever played them, it leaves the game. That earns no "
        "further play. A Clear leaves the game too, and takes the pile along.",
        "After clear+1 you must make another play, and after clear+2 two. Right after either, a hand of under three "
        'cards may "draw" up to three, and an empty hand has to. A Clear among those plays leaves you owing what it '
        "asks or what you still owed, whichever is more.",
        "While the stock lasts, your hand is made up to three cards as your turn ends.",
        'With no hand and no stock, you play your face-up cards like a hand. After them you "flip" one face-down card '
        "for each play; if it is too low you pick it up with the pile. Whoever has picked up must empty their hand "
        "before going back to the table.",
        "Getting rid of every card wins on the spot. Each player then scores minus the number of cards they have left.",
    )


def position(view: View, names: Sequence[str]) -> list[str]:
    return [
        f"Your hand: {listed(view['hand'], 'empty')}.",
        *["Cards are still being laid face up."] * view["laying"],
        f"The pile, from its top: {listed(view['pile'][::-1], 'empty')}.",
        *[f"Plays that you still owe in this turn: {view['owed']}."] * bool(view["owed"]),
        *by_seat("Cards in hand", view["hand_sizes"], names),
        *by_seat("Cards known to be in hand", view["known"], names),
        *by_seat("Face-up cards", view["up"], names),
        *by_seat("Number of face-down cards", view["down"], names),
        f"The stock has {counted(view['stock'], 'card')}. Out of the game: {listed(view['removed'])}.",
    ]


def meaning(move: str, view: View, names: Sequence[str]) -> str:
    card, _, copies = move.removeprefix("play ").partition("x")
    return f"{NUMBERS[int(copies)]} {card}s" if copies else _MEANINGS.get(move, "")
