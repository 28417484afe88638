"""A referee for version 1 of 3UP 3DOWN, in which a stalled game loses its pile."""

from referees.three_up_three_down import ThreeUpThreeDown


class ThreeUpThreeDownV1(ThreeUpThreeDown):
    def start_hand(self):
        super().start_hand()
        self.moves_without_progress = 0

    def apply(self, move):
        stock, from_table = len(self.stock), move.startswith("play") and not self.hands[self.turn]
        is_stalled = move == "pick up" and self.moves_without_progress >= 100
        if is_stalled:
            self.note("stalled pick-up")
            self.pile = []
        super().apply(move)
        removed_pile = is_stalled or (move.startswith("play") and not self.pile)
        is_progress = len(self.stock) < stock or removed_pile or from_table or move == "flip"
        self.moves_without_progress = 0 if is_progress else self.moves_without_progress + 1
