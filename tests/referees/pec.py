"""A referee for PEC! Stocks (`hands`) list their top card first, discard piles and the centre their top card last."""

from referees.common import Referee


def follows(card, below):
    return int(card) == int(below) % 6 + 1


class Pec(Referee):
    def __init__(self, deals, real_hand, players=3, decks=None, mistakes=True, target=0, **common):
        self.decks = decks or (1 if players <= 3 else 2)
        self.mistakes = mistakes
        self.target = target
        super().__init__(deals, real_hand, players, **common)

    def start_hand(self):
        self.take_deal()
        assert [len(stock) for stock in self.hands] == [36 * self.decks // self.players] * self.players
        self.discards = [[] for _ in range(self.players)]
        self.centre = []
        self.flipped = None
        self.turn = self.after(self.dealer)

    def visible_hand(self, seat):
        return []

    def placements(self):
        own_pile = self.discards[self.turn]
        card = self.flipped or (own_pile[-1] if own_pile else None)
        if card is None:
            return set()
        if not self.centre:
            return {"centre"} if card == "1" else set()
        if follows(card, self.centre[-1]):
            return {"centre"}
        piles = {places: self.discards[self.after(self.turn, places)] for places in range(1, self.players)}
        return {f"give {places}" for places, pile in piles.items() if pile and follows(card, pile[-1])}

    def legal(self):
        moves = self.placements()
        if self.mistakes or not moves:
            moves.add("keep" if self.flipped else "flip")
        return moves

    def apply(self, move):
        missed = move in ("keep", "flip") and bool(self.placements())
        if move == "keep":
            self.discards[self.turn].append(self.flipped)
            self.flipped = None
        if missed:
            self.note(f"missed {move}")
            self.penalise()
        elif move == "keep":
            self.turn = self.after(self.turn)
        elif move == "flip":
            self.flip()
        else:
            self.place(move)

    def flip(self):
        if not self.hands[self.turn]:
            self.note("pile turned over")
            self.hands[self.turn], self.discards[self.turn] = self.discards[self.turn], []
        self.flipped = self.hands[self.turn].pop(0)

    def place(self, move):
        card = self.flipped or self.discards[self.turn].pop()
        self.flipped = None
        pile = self.centre if move == "centre" else self.discards[self.after(self.turn, int(move[-1]))]
        pile.append(card)
        if self.is_out(self.turn):
            self.note("won by placing")
            self.win_hand(self.turn)

    def penalise(self):
        opponents = [self.after(self.turn, places) for places in range(1, self.players)]
        for seat in opponents:
            self.note("penalty from a discard pile", not self.hands[seat])
            self.hands[self.turn].append((self.hands[seat] or self.discards[seat]).pop(0))
        out = [seat for seat in opponents if self.is_out(seat)]
        if out:
            self.note("won by a penalty")
            self.note("several out by a penalty", len(out) > 1)
            self.win_hand(out[0])
        else:
            self.turn = self.after(self.turn)

    def is_out(self, seat):
        return not self.hands[seat] and not self.discards[seat]

    def win_hand(self, seat):
        self.scores[seat] += len(self.centre) // 6
        self.close_hand(self.target, [seat])
