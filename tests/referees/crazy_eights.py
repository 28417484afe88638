"""A referee for Crazy Eights."""

from referees.common import SUITS, Referee, rank_of, suit_of

PENALTIES = {"8": 50, "K": 10, "Q": 10, "J": 10, "A": 1}


def penalty(card):
    return PENALTIES.get(rank_of(card)) or int(rank_of(card))


class CrazyEights(Referee):
    def __init__(
        self, deals, real_hand, players=4, hand_size=5, voluntary_draw=True, reshuffle=False, suits=SUITS, **common
    ):
        self.suits = suits
        self.hand_size = hand_size
        self.voluntary_draw = voluntary_draw
        self.reshuffle = reshuffle
        super().__init__(deals, real_hand, players, **common)

    def start_hand(self):
        self.take_deal()
        assert [len(hand) for hand in self.hands] == [self.hand_size] * self.players
        while rank_of(self.stock[0]) == "8":
            self.note("eight turned up")
            self.stock.append(self.stock.pop(0))
        self.pile = [self.stock.pop(0)]
        self.suit = suit_of(self.pile[-1])  # None while a suit is to be named
        self.stock_order_known = True
        self.passes = 0
        self.turn = self.after(self.dealer)

    def matches(self, card):
        return rank_of(card) in ("8", rank_of(self.pile[-1])) or suit_of(card) == self.suit

    def legal(self):
        if self.suit is None:
            return {f"suit {suit}" for suit in self.suits}
        moves = {card for card in self.hands[self.turn] if self.matches(card)}
        drawable = self.stock or (self.reshuffle and len(self.pile) > 1)
        if drawable and (self.voluntary_draw or not moves):
            moves.add("draw")
        return moves or {"pass"}

    def apply(self, move):
        self.passes = self.passes + 1 if move == "pass" else 0
        if move == "draw":
            self.hands[self.turn].append(self.draw())
        elif move == "pass":
            self.note("pass")
            self.turn = self.after(self.turn)
            if self.passes == self.players:
                self.note("all passed")
                self.score_hands()
                self.winners = self.leaders()
        elif move.startswith("suit"):
            self.suit = move[-1]
            self.turn = self.after(self.turn)
        else:
            self.play(move)

    def draw(self):
        if not self.stock:
            self.note("reshuffle")
            self.stock, self.pile = self.pile[:-1], self.pile[-1:]
            self.stock_order_known = False
        if self.stock_order_known:
            return self.stock.pop(0)
        # The order of a reshuffled stock is the table's secret, so see what was drawn and check that it was there.
        (card,) = set(self.real_hand(self.turn)) - set(self.hands[self.turn])
        assert card in self.stock, f"{card} was drawn from a stock of {self.stock}"
        self.stock.remove(card)
        return card

    def play(self, card):
        self.hands[self.turn].remove(card)
        self.pile.append(card)
        if not self.hands[self.turn]:
            self.note("out on an eight", rank_of(card) == "8")
            self.score_hands()
            self.winners = [self.turn]
        elif rank_of(card) == "8":
            self.suit = None
        else:
            self.suit = suit_of(card)
            self.turn = self.after(self.turn)

    def score_hands(self):
        self.scores = [-sum(map(penalty, hand)) for hand in self.hands]
