"""A referee for Partnership Dominoes."""

from referees.common import Referee
from referees.dominoes import numbers, pips


class PartnershipDominoes(Referee):
    def __init__(self, deals, real_hand, players=4, target=100, **common):
        self.target = target
        super().__init__(deals, real_hand, players, **common)

    def side(self, seat):
        return seat % 2

    def start_hand(self):
        self.take_deal()
        assert [len(hand) for hand in self.hands] == [7] * 4
        (opener,) = (seat for seat, hand in enumerate(self.hands) if "6-6" in hand)
        self.hands[opener].remove("6-6")
        self.ends = {"a": 6, "b": 6}
        self.passes = 0
        self.turn = self.after(opener)

    def legal(self):
        hand = self.hands[self.turn]
        moves = {f"{tile} {end}" for tile in hand for end, number in self.ends.items() if number in numbers(tile)}
        return moves or {"pass"}

    def apply(self, move):
        mover, self.turn = self.turn, self.after(self.turn)
        self.passes = self.passes + 1 if move == "pass" else 0
        if move != "pass":
            tile, end = move.split()
            self.hands[mover].remove(tile)
            self.ends[end] = pips([tile]) - self.ends[end]
        left = [pips(self.hands[team] + self.hands[team + 2]) for team in (0, 1)]
        if not self.hands[mover]:
            self.note("went out")
            self.note("went out with more pips", left[self.side(mover)] > left[1 - self.side(mover)])
            self.win_round(self.side(mover), left)
        elif self.passes == 4 and left[0] == left[1]:
            self.note("blocked on equal pips")
            self.close_hand(self.target, [0, 1])
        elif self.passes == 4:
            self.note("blocked")
            self.win_round(left.index(min(left)), left)

    def win_round(self, team, left):
        self.scores[team] += left[1 - team]
        self.close_hand(self.target, [team])
