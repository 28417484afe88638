"""What all the referees share: seats, the match, the step limit and rewards."""

from collections import Counter

SUITS = "CDHS"


def rank_of(card):
    return card[:-1]


def suit_of(card):
    return card[-1]


class Referee:
    """Follows one game. A subclass gives `start_hand`, `legal` and `apply`, and keeps `turn` and `hands` current.

    A referee never shuffles. `deals(k)` gives it the k-th deal of cards, the first with its dealer, and
    `real_hand(seat)` the cards that a seat holds at the table being followed.
    """

    def __init__(self, deals, real_hand, players, reward="win", max_steps=5000):
        self.deals = deals
        self.real_hand = real_hand
        self.players = players
        self.reward = reward
        self.max_steps = max_steps
        self.scores = [0] * len({self.side(seat) for seat in range(players)})
        self.rewards = [0] * players
        self.winners = None
        self.truncated = False
        self.steps = 0
        self.deals_used = 0
        self.dealer = deals(0).get("dealer")
        # How often each notable thing has happened, so that a test can show that its games got there.
        self.events = Counter()
        self.start_hand()

    @property
    def terminated(self):
        return self.winners is not None

    @property
    def over(self):
        return self.terminated or self.truncated

    def side(self, seat):
        return seat

    def after(self, seat, places=1):
        return (seat + places) % self.players

    def take_deal(self):
        deal = self.deals(self.deals_used)
        self.deals_used += 1
        self.hands = [list(hand) for hand in deal["hands"]]
        self.stock = list(deal.get("stock", []))
        return deal

    def visible_hand(self, seat):
        return self.hands[seat]

    def note(self, event, happened=True):
        if happened:
            self.events[event] += 1

    def leaders(self):
        return [side for side, score in enumerate(self.scores) if score == max(self.scores)]

    def close_hand(self, target, hand_winners):
        """End the game if this hand has decided it. Otherwise the next seat deals."""
        if target == 0:
            self.winners = hand_winners
        elif max(self.scores) >= target and len(self.leaders()) == 1:
            self.winners = self.leaders()
        else:
            self.note("level at the target", max(self.scores) >= target)
            self.note("next hand")
            if self.dealer is not None:
                self.dealer = self.after(self.dealer)
            self.start_hand()

    def step(self, move):
        assert not self.over
        assert move in self.legal()
        scores_before = list(self.scores)
        self.apply(move)
        self.steps += 1
        self.truncated = not self.terminated and self.steps >= self.max_steps
        self.note("truncated", self.truncated)
        paid = self.points_paid(scores_before) if self.reward == "points" else self.win_paid()
        self.rewards = [paid[self.side(seat)] for seat in range(self.players)]

    def points_paid(self, scores_before):
        changes = [now - before for now, before in zip(self.scores, scores_before, strict=True)]
        return [change - (sum(changes) - change) / (len(changes) - 1) for change in changes]

    def win_paid(self):
        sides = len(self.scores)
        if not self.terminated:
            return [0] * sides
        shares = [1 / len(self.winners) if side in self.winners else 0 for side in range(sides)]
        return [(sides * share - 1) / (sides - 1) for share in shares]
