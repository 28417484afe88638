"""A referee for Belote."""

from referees.common import SUITS, Referee, rank_of, suit_of

# Both run from the weakest card to the strongest.
TRUMP_POINTS = {"7": 0, "8": 0, "Q": 3, "K": 4, "10": 10, "A": 11, "9": 14, "J": 20}
PLAIN_POINTS = {"7": 0, "8": 0, "9": 0, "J": 2, "Q": 3, "K": 4, "10": 10, "A": 11}


class Belote(Referee):
    def __init__(self, deals, real_hand, players=4, target=501, rules="classic", **common):
        self.target = target
        self.french = rules == "french"
        self.held_over = 0
        super().__init__(deals, real_hand, players, **common)

    def side(self, seat):
        return seat % 2

    def start_hand(self):
        self.take_deal()
        self.turned = self.stock.pop(0)
        self.turn = self.after(self.dealer)
        self.passes = 0
        self.trump = None
        self.trick = []  # (seat, card) in the order played
        self.trick_winners = []
        self.card_points = [0, 0]

    def legal(self):
        if self.trump is not None:
            return set(self.playable())
        turned_suit = suit_of(self.turned)
        suits = [turned_suit] if self.passes < 4 else [suit for suit in SUITS if suit != turned_suit]
        return {"pass", *(f"take {suit}" for suit in suits)}

    def apply(self, move):
        if move == "pass":
            self.decline()
        elif move.startswith("take"):
            self.take(move[-1])
        else:
            self.play(move)

    def decline(self):
        self.passes += 1
        self.turn = self.after(self.turn)
        if self.passes == 8:
            self.note("void hand")
            self.note("void hand with points held", self.held_over > 0)
            self.dealer = self.after(self.dealer, 1 if self.french else -1)
            self.start_hand()

    def take(self, suit):
        self.note("taken in the second round", self.passes >= 4)
        self.trump = suit
        self.taker = self.turn
        self.hands[self.taker].append(self.turned)
        for places in (1, 2, 3, 4):
            hand = self.hands[self.after(self.dealer, places)]
            while len(hand) < 8:
                hand.append(self.stock.pop(0))
        self.belote = [0, 0]
        for seat, hand in enumerate(self.hands):
            if "K" + suit in hand and "Q" + suit in hand:
                self.belote[self.side(seat)] = 20
        self.turn = self.after(self.dealer) if self.french else self.dealer

    def points(self, card):
        return (TRUMP_POINTS if suit_of(card) == self.trump else PLAIN_POINTS)[rank_of(card)]

    def strength(self, card):
        if suit_of(card) == self.trump:
            return 100 + list(TRUMP_POINTS).index(rank_of(card))
        if suit_of(card) == suit_of(self.trick[0][1]):
            return list(PLAIN_POINTS).index(rank_of(card))
        return -1

    def winning(self):
        return max(self.trick, key=lambda played: self.strength(played[1]))

    def playable(self):
        hand = self.hands[self.turn]
        if not self.trick:
            return hand
        led = suit_of(self.trick[0][1])
        best_seat, best_card = self.winning()
        following = [card for card in hand if suit_of(card) == led]
        trumps = [card for card in hand if suit_of(card) == self.trump]
        winning_trumps = [card for card in trumps if self.strength(card) > self.strength(best_card)]
        if following and led != self.trump:
            return following
        partner_is_winning = self.side(best_seat) == self.side(self.turn)
        if partner_is_winning and not (self.french and led == self.trump):
            return following or hand
        return winning_trumps or trumps or hand

    def play(self, card):
        self.hands[self.turn].remove(card)
        self.trick.append((self.turn, card))
        self.turn = self.after(self.turn)
        if len(self.trick) < 4:
            return
        self.turn, _ = self.winning()
        self.trick_winners.append(self.turn)
        self.card_points[self.side(self.turn)] += sum(self.points(played) for _, played in self.trick)
        self.trick = []
        if len(self.trick_winners) == 8:
            self.score_hand()

    def add_bonuses(self):
        last_team = self.side(self.trick_winners[-1])
        self.card_points[last_team] += 10
        if any(self.side(seat) != last_team for seat in self.trick_winners):
            return
        alone = len(set(self.trick_winners)) == 1
        self.note("all tricks by one player" if alone else "all tricks by a team")
        self.note("all tricks by the defenders", last_team != self.side(self.taker))
        if self.french:
            self.card_points[last_team] = 252
        else:
            self.card_points[last_team] += 350 if alone else 252

    def score_hand(self):
        self.add_bonuses()
        takers = self.side(self.taker)
        defenders = 1 - takers
        totals = [self.card_points[team] + self.belote[team] for team in (0, 1)]
        gains = list(totals)
        if totals[takers] < totals[defenders]:
            self.note("failed")
            self.note("failed with Belote", self.belote[takers] > 0)
            gains[takers] -= self.card_points[takers]
            gains[defenders] += self.card_points[takers]
        if totals[takers] == totals[defenders]:
            self.note("equal totals")
            self.note("equal totals with Belote", any(self.belote))
            if self.french:
                self.note("held points build up", self.held_over > 0)
                gains[takers] -= self.card_points[takers]
                self.held_over += self.card_points[takers]
        elif self.held_over:
            self.note("held points paid")
            gains[totals.index(max(totals))] += self.held_over
            self.held_over = 0
        for team in (0, 1):
            self.scores[team] += gains[team]
        self.close_hand(self.target, self.leaders())
