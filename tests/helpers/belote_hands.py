"""Whole hands of Belote with hearts as trump, and ways to deal them.

In a hand each row is a trick and each column a seat. Seat 0 leads, and every card is legal under both sets of rules.
Names give the card points of seats 0 and 2, then those of seats 1 and 3.
"""

from helpers.scripted import Table

DECK = [rank + suit for suit in "CDHS" for rank in ["7", "8", "9", "10", "J", "Q", "K", "A"]]

HAND_74_AND_BELOTE_TO_88 = [
    "7H 10H JC JH",  # 32 to seat 3
    "JD KD 8S 8D",  # 6 to seat 1
    "AC KC 9C QC",  # 18 to seat 0
    "KH AH 7S 9H",  # 29 to seat 3
    "AD JS 7C 7D",  # 13 to seat 0
    "10S AS 9S 9D",  # 21 to seat 1
    "QH KS QS QD",  # 13 to seat 0
    "8H 8C 10C 10D",  # 20 and the last 10 to seat 0
]
# The king and queen of trump lie with partners here, which is no Belote.
HAND_88_TO_74 = [
    "JD KD AD 8D",  # 17 to seat 2
    "7H 9H AH JH",  # 45 to seat 3
    "10C KS 9C 7C",  # 14 to seat 0
    "JC 10S QD KC",  # 19 to seat 3
    "KH 9S QS AS",  # 18 to seat 0
    "10D 9D 7D 8H",  # 10 to seat 3
    "8C 8S 10H JS",  # 12 to seat 2
    "QC 7S QH AC",  # 17 and the last 10 to seat 2
]
HAND_81_ALL = [
    "AS 7S JS QS",  # 16 to seat 0
    "7H QH AH 9H",  # 28 to seat 3
    "7C 9C 10C QC",  # 13 to seat 2
    "KH 10H JC AC",  # 27 to seat 1
    "8D JD 7D 9D",  # 2 to seat 1
    "JH 8H KC 8S",  # 24 to seat 0
    "AD KD 10D QD",  # 28 to seat 0
    "9S 10S KS 8C",  # 14 and the last 10 to seat 1
]
HAND_71_AND_BELOTE_TO_91 = [
    "QH JH 9H AH",  # 48 to seat 1
    "JC QC KC 8H",  # 9 to seat 3
    "JS 10S 9S 8S",  # 12 to seat 1
    "QS AS KS KD",  # 22 to seat 1
    "10H 7S AC JD",  # 23 to seat 0
    "KH 7C AD 9D",  # 15 to seat 0
    "7H 10C 9C 8D",  # 10 to seat 0
    "8C 7D QD 10D",  # 13 and the last 10 to seat 0
]
# After six tricks seat 0 knows that it has the last trump, and that an opponent has a club. Leading 7C would win.
HAND_THROWN_AWAY_79_TO_83 = [
    "QH AH 9H JH",  # 48 to seat 3
    "10S KS 9S AS",  # 25 to seat 3
    "AD JD QD 9D",  # 16 to seat 0
    "AC JC QS QC",  # 19 to seat 0
    "10H 8H KH KC",  # 18 to seat 0
    "10D 10C JS KD",  # 26 to seat 0
    "7H 8C 7S 7D",  # 0 to seat 0
    "7C 9C 8S 8D",  # The last 10 to seat 1
]
FIVE_TRICKS_TO_SEAT_0 = ["JH 7S 7H 7D", "9H 8S 8H 8D", "AH 9S QH 9D", "10H 10S 10C 10D", "KH JS JC JD"]
HAND_SWEPT_BY_SEAT_0 = [*FIVE_TRICKS_TO_SEAT_0, "AC QS 7C QD", "KC KS 8C KD", "QC AS 9C AD"]
HAND_SWEPT_BY_A_TEAM = [*FIVE_TRICKS_TO_SEAT_0, "7C QS AC QD", "8C KS KC KD", "9C AS QC AD"]
HAND_SWEPT_WITH_BELOTE = [" ".join(card[:-1] + suit for suit in "HSCD") for card in DECK[:8]]


def after_bidding(hands, trump="H", taker=0, rules="classic", game="belote", **options):
    """A table at which the seats hold these eight cards each and seat 0 is to lead."""
    dealer = 0 if (game, rules) == ("belote", "classic") else 3
    options |= {"rules": rules} if game == "belote" else {}
    bidders = [(dealer + places) % 4 for places in (1, 2, 3, 4)]
    hands = [list(hand) for hand in hands]
    turned = hands[taker].pop()
    stock = [turned, *(card for seat in bidders for card in hands[seat][5:])]
    first_fives = [" ".join(hand[:5]) for hand in hands]
    table = Table(game, hands=first_fives, stock=" ".join(stock), dealer=dealer, **options)
    passes = bidders.index(taker) + (0 if turned.endswith(trump) else 4)
    return table.play("pass", passes).play(f"take {trump}")


def dealt_for(tricks, **options):
    return after_bidding(zip(*(trick.split() for trick in tricks), strict=True), **options)


def play_tricks(table, tricks):
    for trick in tricks:
        for _ in range(4):
            table.play(trick.split()[table.turn])
    return table


def played(tricks, **options):
    return play_tricks(dealt_for(tricks, **options), tricks)
