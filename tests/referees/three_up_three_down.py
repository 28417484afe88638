"""A referee for 3UP 3DOWN."""

from collections import Counter

from referees.common import Referee

EXTRA_PLAYS = {"clear": 0, "clear+1": 1, "clear+2": 2}


class ThreeUpThreeDown(Referee):
    def __init__(self, deals, real_hand, players=2, cards=84, **common):
        self.deck = Counter({str(number): 7 if cards == 84 else 6 for number in range(1, 11)})
        self.deck.update({"clear": 6, "clear+1": 6, "clear+2": 2})
        super().__init__(deals, real_hand, players, **common)

    def start_hand(self):
        self.down = [list(cards) for cards in self.take_deal()["down"]]
        assert Counter(card for cards in [*self.hands, *self.down, self.stock] for card in cards) == self.deck
        self.up = [[] for _ in range(self.players)]
        self.laying_up = True
        self.pile = []
        self.start_turn(self.after(self.dealer))

    def start_turn(self, seat):
        self.turn = seat
        self.owed = 1
        self.may_draw = False

    def open_cards(self):
        """The cards that the player on turn chooses from."""
        hand = self.hands[self.turn]
        return hand if hand or self.stock else self.up[self.turn]

    def is_playable(self, card):
        return card in EXTRA_PLAYS or not self.pile or int(card) >= int(self.pile[-1])

    def legal(self):
        hand = self.hands[self.turn]
        if self.laying_up:
            return {f"up {card}" for card in hand}
        moves = {"draw"} if self.may_draw and self.stock and len(hand) < 3 else set()
        if not self.open_cards():
            return moves or {"flip"}
        for card, held in Counter(self.open_cards()).items():
            if self.is_playable(card):
                moves.add(f"play {card}")
                if card not in EXTRA_PLAYS:
                    moves.update(f"play {card}x{count}" for count in range(2, held + 1))
        return moves or {"pick up"}

    def apply(self, move):
        self.may_draw = False
        if move.startswith("up"):
            self.lay_up(move.removeprefix("up "))
        elif move == "draw":
            self.note("chosen draw" if self.hands[self.turn] else "forced draw")
            self.refill()
        elif move == "pick up":
            self.note("picked up over face-up cards", not self.hands[self.turn])
            self.pick_up()
        elif move == "flip":
            self.flip()
        else:
            card, _, count = move.removeprefix("play ").partition("x")
            cards = [card] * int(count or 1)
            source = self.open_cards()
            for played in cards:
                source.remove(played)
            self.play(cards)

    def lay_up(self, card):
        self.hands[self.turn].remove(card)
        self.up[self.turn].append(card)
        if len(self.up[self.turn]) == 3:
            self.laying_up = self.turn != self.dealer
            self.start_turn(self.after(self.turn))

    def flip(self):
        card = self.down[self.turn].pop(0)
        if self.is_playable(card):
            self.note("flipped a Clear with extra plays", card in ("clear+1", "clear+2"))
            self.play([card])
        else:
            self.note("flipped too low")
            self.pile.append(card)
            self.pick_up()

    def pick_up(self):
        self.hands[self.turn] += self.pile
        self.pile = []
        self.end_turn()

    def play(self, cards):
        card = cards[0]
        self.pile += cards
        self.owed -= 1
        if card in EXTRA_PLAYS:
            self.note(f"{card} with a play still owed", self.owed > 0)
            self.pile = []
            self.owed = max(self.owed, EXTRA_PLAYS[card])
            self.may_draw = EXTRA_PLAYS[card] > 0
        elif self.pile[-3:] == [card] * 3:
            self.note("three of a number with a play still owed", self.owed > 0)
            self.pile = []
        if self.cards_left(self.turn) == 0:
            self.note("won with a play owed", self.owed > 0)
            self.scores = [-self.cards_left(seat) for seat in range(self.players)]
            self.winners = [self.turn]
        elif self.owed == 0:
            self.end_turn()
        elif self.stock and not self.hands[self.turn] and not self.may_draw:
            self.note("owed play lapsed")
            self.end_turn()

    def cards_left(self, seat):
        return len(self.hands[seat] + self.up[seat] + self.down[seat])

    def refill(self):
        while self.stock and len(self.hands[self.turn]) < 3:
            self.hands[self.turn].append(self.stock.pop(0))

    def end_turn(self):
        self.refill()
        self.start_turn(self.after(self.turn))
