"""A referee for Belote with melds."""

from itertools import groupby
from typing import NamedTuple

from referees.belote import Belote
from referees.common import SUITS, rank_of

FOURS = {"Q": 100, "K": 100, "10": 100, "A": 100, "9": 150, "J": 200}  # From the weakest to the strongest.
RUN_ORDER = ["7", "8", "9", "10", "J", "Q", "K", "A"]


class Meld(NamedTuple):
    strength: tuple
    points: int
    cards: list


def melds_in(hand, trump):
    fours = [rank for rank in FOURS if all(rank + suit in hand for suit in SUITS)]
    melds = [Meld((1, list(FOURS).index(rank)), FOURS[rank], [rank + suit for suit in SUITS]) for rank in fours]
    rest = [card for card in hand if rank_of(card) not in fours]
    for suit in SUITS:
        for is_held, cards in groupby((rank + suit for rank in RUN_ORDER), key=rest.__contains__):
            run = list(cards)
            if is_held and len(run) >= 3:
                points = {3: 20, 4: 50}.get(len(run), 100)
                melds.append(Meld((0, points, RUN_ORDER.index(rank_of(run[-1])), suit == trump), points, run))
    return melds


class BeloteMelds(Belote):
    def __init__(self, deals, real_hand, players=4, target=1000, **common):
        super().__init__(deals, real_hand, players, target, "french", **common)

    def start_hand(self):
        super().start_hand()
        self.scoring_melds = [[] for _ in range(4)]

    @property
    def shown(self):
        """For each seat, the cards of its melds that everybody has seen."""
        return [{card for meld in melds for card in meld.cards if self.trick_winners} for melds in self.scoring_melds]

    def take(self, suit):
        super().take(suit)
        melds = [melds_in(hand, suit) for hand in self.hands]
        best = [max((meld.strength for meld in melds[team] + melds[team + 2]), default=()) for team in (0, 1)]
        self.note("four", any(strength[:1] == (1,) for strength in best))
        self.note("tied melds", best[0] == best[1] != ())
        self.note("melds decided by trumps", best[0] != best[1] and best[0][:3] == best[1][:3])
        self.scoring_melds = [melds[seat] if best[seat % 2] > best[1 - seat % 2] else [] for seat in range(4)]

    def add_bonuses(self):
        super().add_bonuses()
        teams_with_tricks = {self.side(seat) for seat in self.trick_winners}
        self.meld_points = [0, 0]
        for seat, melds in enumerate(self.scoring_melds):
            team = self.side(seat)
            self.note("melds lost without a trick", bool(melds) and team not in teams_with_tricks)
            self.meld_points[team if team in teams_with_tricks else 1 - team] += sum(meld.points for meld in melds)
        # From here on, melds go wherever their team's card points go.
        self.card_points = [cards + melds for cards, melds in zip(self.card_points, self.meld_points, strict=True)]
        takers = self.side(self.taker)
        lead = sum(
            sign * (self.card_points[team] + self.belote[team]) for sign, team in ((1, takers), (-1, 1 - takers))
        )
        self.note("melds lost with the contract", self.meld_points[takers] > 0 and lead < 0)
        self.note("melds held over", self.meld_points[takers] > 0 and lead == 0)
