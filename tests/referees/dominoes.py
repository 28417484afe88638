"""A referee for Dominoes. Tiles are rectangles, measured in squares from the table's centre, with north as +y."""

from typing import NamedTuple

from referees.common import Referee


class Rectangle(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    def overlaps(self, other):
        return (
            self.west < other.east and other.west < self.east and self.south < other.north and other.south < self.north
        )


class End(NamedTuple):
    """An end of the chain. Points and headings are complex numbers, so that a left turn is a product with 1j."""

    number: int
    centre: complex  # of the open half, or of the whole tile if it is a double
    heading: complex
    on_double: bool


TURNS = {"straight": 1, "left": 1j, "right": -1j}


def numbers(tile):
    high, low = tile.split("-")
    return int(high), int(low)


def is_double(tile):
    high, low = numbers(tile)
    return high == low


def pips(tiles):
    return sum(sum(numbers(tile)) for tile in tiles)


def covering(*half_centres):
    """The rectangle of a tile whose two halves are centred on these points."""
    xs = [centre.real for centre in half_centres]
    ys = [centre.imag for centre in half_centres]
    return Rectangle(min(xs) - 0.5, min(ys) - 0.5, max(xs) + 0.5, max(ys) + 0.5)


def placed(tile, end, direction):
    """Where a tile would lie, and the end that it would leave."""
    high, low = numbers(tile)
    heading = end.heading * TURNS[direction]
    near = end.centre + heading
    if high == low:
        across = heading * 1j / 2
        return covering(near + across, near - across), End(high, near, heading, True)
    far = near + heading
    return covering(near, far), End(low if high == end.number else high, far, heading, False)


class Dominoes(Referee):
    def __init__(self, deals, real_hand, players=2, target=100, table=(28, 16), reserve=2, **common):
        self.target = target
        self.table = table
        self.reserve = reserve
        super().__init__(deals, real_hand, players, **common)

    def start_hand(self):
        self.take_deal()
        opening = max(self.hands[0] + self.hands[1], key=lambda tile: (is_double(tile), pips([tile]), numbers(tile)))
        opener = 0 if opening in self.hands[0] else 1
        self.hands[opener].remove(opening)
        high, low = numbers(opening)
        if high == low:
            self.laid = [covering(0.5j, -0.5j)]
            self.ends = {"a": End(low, 0, -1, True), "b": End(high, 0, 1, True)}
        else:
            self.note("plain opening")
            self.laid = [covering(-0.5, 0.5)]
            self.ends = {"a": End(low, -0.5, -1, False), "b": End(high, 0.5, 1, False)}
        self.chosen = None  # (tile, end letter) while its direction is awaited
        self.passes = 0
        self.turn = self.after(opener)

    def is_on_table(self, spot):
        width, height = self.table
        return max(-spot.west, spot.east) <= width / 2 and max(-spot.south, spot.north) <= height / 2

    def has_room(self, spot):
        return self.is_on_table(spot) and not any(spot.overlaps(other) for other in self.laid)

    def directions(self, tile, letter):
        end = self.ends[letter]
        if self.table is None:
            return ["straight"]
        allowed = ["straight"] if is_double(tile) or end.on_double else list(TURNS)
        return [direction for direction in allowed if self.has_room(placed(tile, end, direction)[0])]

    def matching(self):
        hand = self.hands[self.turn]
        return [(tile, letter) for tile in hand for letter, end in self.ends.items() if end.number in numbers(tile)]

    def legal(self):
        if self.chosen:
            return set(self.directions(*self.chosen))
        moves = {f"{tile} {letter}" for tile, letter in self.matching() if self.directions(tile, letter)}
        return moves or {"draw" if len(self.stock) > self.reserve else "pass"}

    def apply(self, move):
        if move in ("draw", "pass"):
            self.note("matching tile without room", bool(self.matching()))
        self.passes = self.passes + 1 if move == "pass" else 0
        if move == "draw":
            self.hands[self.turn].append(self.stock.pop(0))
        elif move == "pass":
            self.turn = self.after(self.turn)
            if self.passes == 2:
                self.score_blocked_round()
        elif move in TURNS:
            self.lay(*self.chosen, move)
        else:
            self.chosen = tuple(move.split())
            directions = self.directions(*self.chosen)
            if len(directions) == 1:
                self.note("forced turn", directions != ["straight"])
                self.lay(*self.chosen, directions[0])

    def lay(self, tile, letter, direction):
        if self.table is not None:
            ahead, _ = placed(tile, self.ends[letter], "straight")
            self.note("turned aside by a tile", self.is_on_table(ahead) and not self.has_room(ahead))
        spot, self.ends[letter] = placed(tile, self.ends[letter], direction)
        self.laid.append(spot)
        self.hands[self.turn].remove(tile)
        self.chosen = None
        opponent = self.after(self.turn)
        if self.hands[self.turn]:
            self.turn = opponent
            return
        self.note("went out")
        self.note("went out for nothing", pips(self.hands[opponent]) == 0)
        self.scores[self.turn] += pips(self.hands[opponent])
        self.close_hand(self.target, [self.turn])

    def score_blocked_round(self):
        left = [pips(hand) for hand in self.hands]
        winners = [seat for seat in (0, 1) if left[seat] == min(left)]
        self.note("blocked" if len(winners) == 1 else "blocked on equal pips")
        self.scores[winners[0]] += max(left) - min(left)
        self.close_hand(self.target, winners)
