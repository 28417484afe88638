"""Partnership Dominoes for networks."""

from cardzoo.envs.games.bits import first
from cardzoo.envs.games.dominoes.tiles import pips
from cardzoo.envs.games.partnership_dominoes.knowledge import unseen_by
from cardzoo.envs.games.partnership_dominoes.rules import laying_moves, seat_on
from cardzoo.envs.kit import Floats, Layout, State, bit, count, inline_kernel, kernel, write_bits

MOST_PIPS, ALL_PIPS, MANY_POINTS = 69, 168, 200

OBSERVATION = Layout()
HAND = OBSERVATION.add("hand", 28, "The viewer's tiles.")
PLAYABLE = OBSERVATION.add("playable", 56, "By action, the viewer's tiles that match an end.")
PLAYED = OBSERVATION.add("played", 4 * 28, "For each seat, the tiles that it has laid in this round.")
MAY_HOLD = OBSERVATION.add("may_hold", 3 * 28, "For each other seat, the unseen tiles that no pass rules out for it.")
VOIDS = OBSERVATION.add("voids", 4 * 7, "For each seat, the numbers on which it has passed.")
HAND_SIZES = OBSERVATION.add("hand_sizes", 4 * 7, "For each seat, whether it has at least 1, 2, ... 7 tiles.")
END_NUMBERS = OBSERVATION.add("ends", 2 * 7, "The open number at end a, then at end b.")
TO_MOVE = OBSERVATION.add("to_move", 4, "The seat to move.")
PASSES = OBSERVATION.add("passes", 4, "Whether there have been at least 1, 2, 3 and 4 passes in a row.")
PIPS = OBSERVATION.add("pips", 2, "The viewer's pips / 69, and the unseen ones / 168.")
SCORES = OBSERVATION.add("scores", 4, "Our score and theirs / `target`, then the points each needs / 200; at most 1.")
ONE_ROUND = OBSERVATION.add("options", 1, "Whether `target` is 0.")

HIDDEN = Layout()
ALL_HANDS = HIDDEN.add("hands", 4 * 28, "Each seat's tiles.")


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    hand, unseen, voids, sizes = s.hands[seat], unseen_by(s, seat), 0, 0
    write_bits(out, HAND, hand, 28)
    write_bits(out, PLAYABLE, laying_moves(s, hand), 56)
    for steps in range(4):
        other = seat_on(seat, steps)
        write_bits(out, PLAYED + 28 * steps, s.played[other], 28)
        voids |= s.voids[other] << 7 * steps
        sizes |= first(count(s.hands[other])) << 7 * steps
    for steps in range(3):
        write_bits(out, MAY_HOLD + 28 * steps, unseen & ~s.lacks[seat_on(seat, steps + 1)], 28)
    write_bits(out, VOIDS, voids | sizes << 28, 56)
    flags = bit(s.number[0]) | bit(7 + s.number[1]) | bit(14 + seat_on(s.player, -seat)) | first(s.passes) << 18
    write_bits(out, END_NUMBERS, flags, 22)
    out[PIPS], out[PIPS + 1] = pips(hand) * (1 / MOST_PIPS), pips(unseen) * (1 / ALL_PIPS)
    per_point = 1 / max(s.target, 1)
    for steps in range(2):
        score = min(s.scores[seat_on(seat, steps)], s.target)
        out[SCORES + steps] = score * per_point
        out[SCORES + 2 + steps] = min(s.target - score, MANY_POINTS) * (1 / MANY_POINTS)
    out[ONE_ROUND] = s.target == 0


@kernel
def reveal(s: State, out: Floats) -> None:
    for seat in range(4):
        write_bits(out, ALL_HANDS + 28 * seat, s.hands[seat], 28)
