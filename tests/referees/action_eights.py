"""A referee for Action Eights."""

from referees.common import rank_of
from referees.crazy_eights import CrazyEights


class ActionEights(CrazyEights):
    def start_hand(self):
        self.direction = 1
        self.debt = 0
        super().start_hand()
        self.note("starter without its effect", rank_of(self.pile[-1]) in ("Q", "A", "2"))

    def after(self, seat, places=1):
        return super().after(seat, places * self.direction)

    def legal(self):
        if self.debt:
            return {"draw", *(card for card in self.hands[self.turn] if rank_of(card) == "2")}
        return super().legal()

    def apply(self, move):
        if move == "draw" and self.debt:
            self.pay_debt()
        else:
            super().apply(move)

    def pay_debt(self):
        taken = min(self.debt, len(self.stock) + (len(self.pile) - 1 if self.reshuffle else 0))
        self.note("short debt draw", 0 < taken < self.debt)
        self.note("empty debt draw", taken == 0)
        self.note("reshuffle within a debt", 0 < len(self.stock) < taken)
        for _ in range(taken):
            self.hands[self.turn].append(self.draw_owed_card())
        self.debt = self.passes = 0
        self.turn = self.after(self.turn)

    def draw_owed_card(self):
        if not self.stock:
            self.stock, self.pile = self.pile[:-1], self.pile[-1:]
            self.stock_order_known = False
        if self.stock_order_known:
            return self.stock.pop(0)
        # The order of a reshuffled stock is the table's secret, so take a card of it that did reach the hand.
        arrived = set(self.real_hand(self.turn)) & set(self.stock)
        assert arrived, f"no card was drawn from a stock of {self.stock}"
        self.stock.remove(min(arrived))
        return min(arrived)

    def play(self, card):
        rank = rank_of(card)
        if len(self.hands[self.turn]) == 1:
            self.note("out on an action card", rank in ("Q", "A", "2"))
            super().play(card)
            return
        if rank == "A":
            self.note("reversed")
            self.direction = -self.direction
        if rank == "2":
            self.note("stacked debt", self.debt > 0)
            self.debt += 2
        super().play(card)
        if rank == "Q":
            self.note("skipped")
            self.turn = self.after(self.turn)
