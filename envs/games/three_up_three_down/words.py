"""3UP 3DOWN for agents that read."""

from collections.abc import Iterator, Sequence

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


def synonyms(move: str, seat: int, players: int) -> Iterator[str]:
    verb, _, cards = move.partition(" ")
    if verb == "play":
        card, _, copies = cards.partition("x")
        for words in _cards(card, int(copies or 1)):
            yield from (words, f"play {words}")
    elif verb == "up":
        for words in _cards(cards, 1):
            yield from (words, f"up {words}", f"{words} up", f"{words} face up", f"{words} face - up")
    elif move == "pick up":
        yield from ("pickup", "pick - up", "pick up the pile", "pick the pile up", "take the pile")


def _cards(card: str, copies: int) -> Iterator[str]:
    """What so many copies of a card are called. "The 7s" may be any number of them."""
    if not card.isdigit():
        yield from (card, card.replace("+", " plus "), card.replace("+", " "))
        return
    word = NUMBERS[int(card)]
    plurals = (f"{card}s", f"{word}{'es' if word == 'six' else 's'}")
    yield from (
        card,
        f"{card}x{copies}",
        *(f"{the} {name}" for the in ("the", "my") for name in (card, word, *plurals)),
    )
    yield from plurals
    if copies == 1:
        yield from (f"{one} {name}" for one in ("a", "an", "one", "a single", "single") for name in (card, word))
        return
    amounts = (copies, NUMBERS[copies], *["pair of", "both"] * (copies == 2), f"all {NUMBERS[copies]}")
    for amount in amounts:
        yield from (f"{the} {amount} {plural}" for the in ("", "a", "the", "my") for plural in plurals)
    yield from (link.join([card] * copies) for link in (" ", " , ", " and "))
