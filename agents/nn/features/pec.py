"""PEC! as `ppo-v1` reads it. A card's *wait* is how many others the centre must take before it.

A miss pays when it keeps a card back that the others need, so the features count every card that has been face up.
"""

from cardzoo.agents.nn.features.writing import put
from cardzoo.envs.games.pec.cards import RUN
from cardzoo.envs.games.pec.rules import CENTRE, FLIP, KEEP, cards_left, centre_needs, in_play, legal, top_discard
from cardzoo.envs.games.pec.tracking import NO_NUMBER
from cardzoo.envs.kit import Floats, Layout, State, kernel, lowest, seat_after, without_lowest

SEATS, DEPTH = 4, 2
SEAT_SIZE = 4 + RUN + RUN + DEPTH * RUN

POSITION = Layout()
HOLDINGS = POSITION.add(
    "seats", SEATS * SEAT_SIZE, "From the viewer on: its size, its cards' waits, top and next flips."
)
WAITS = POSITION.add("waits", 3 * RUN, "By wait: the card in play, the share held by others, and whether that is none.")
TABLE = POSITION.add(
    "table", 6, "The centre, the kind of decision, and the viewer's cards against the fewest of others."
)

MOVE = Layout()
KIND = MOVE.add("kind", 4, "A miss by `flip`, a miss by `keep`, the centre, a gift.")
TARGET = MOVE.add("target", 5, "For a gift: the seat's size, and the waits of its top card and its next flip.")
MISS = MOVE.add("miss", 5, "For a miss: whether it ends the hand, holds the centre up, and what comes next.")

HIDDEN = Layout()
FLIPS = HIDDEN.add("flips", SEATS * RUN, "The wait of each seat's next flip.")


@kernel
def _wait(s: State, number: int) -> int:
    return (number - centre_needs(s)) % RUN


@kernel
def _next_flip(s: State, seat: int) -> int:
    return s.after[s.stock[seat] if s.stock_size[seat] else s.pile[seat]]


@kernel
def _count_waits(s: State, seat: int, out: Floats) -> None:
    """Add the seat's cards by their waits. One that has never been face up is spread over the unseen numbers."""
    unknown, unseen = 0, 0
    for head in (s.stock[seat], s.pile[seat]):
        card = s.after[head]
        while card != head:
            if s.number[card] == NO_NUMBER:
                unknown += 1
            else:
                out[_wait(s, s.number[card])] += 0.25
            card = s.after[card]
    for kind in range(RUN):
        unseen += s.unseen[kind]
    for kind in range(RUN):
        out[_wait(s, kind + 1)] += 0.25 * unknown * s.unseen[kind] / max(unseen, 1)


@kernel
def _describe_seat(s: State, seat: int, out: Floats) -> None:
    held, card = cards_left(s, seat), _next_flip(s, seat)
    put(out, 0, (held / 18, 1 / (1 + held), s.stock_size[seat] / 18, 1.0 * (held == 1)))
    _count_waits(s, seat, out[4:])
    if s.pile_size[seat]:
        out[4 + RUN + _wait(s, top_discard(s, seat))] = 1
    for place in range(min(DEPTH, s.stock_size[seat] or s.pile_size[seat])):
        if s.number[card] != NO_NUMBER:
            out[4 + (2 + place) * RUN + _wait(s, s.number[card])] = 1
        card = s.after[card]


@kernel
def describe(s: State, position: Floats, moves: Floats, spare: Floats) -> None:
    fewest, own, others = s.deck_size, cards_left(s, s.player), position[WAITS + RUN :]
    for steps in range(s.players):
        seat = seat_after(s, s.player, steps)
        if steps < SEATS:
            _describe_seat(s, seat, position[HOLDINGS + steps * SEAT_SIZE :])
        if steps:
            _count_waits(s, seat, others)
            fewest = min(fewest, cards_left(s, seat))
    for wait in range(RUN):
        others[RUN + wait] = others[wait] == 0
    if in_play(s) != NO_NUMBER:
        position[WAITS + _wait(s, in_play(s))] = 1
    put(position, TABLE, (1.0 * (s.centre > 0), s.centre / s.deck_size, 1.0 * (s.flipped >= 0), s.players / 6))
    put(position, TABLE + 4, ((own - fewest) / 9, 1 / (1 + fewest)))
    actions = legal(s)[0]
    for row in range(len(moves)):
        _describe_move(s, lowest(actions), fewest, others[0], moves[row])
        actions = without_lowest(actions)


@kernel
def _describe_move(s: State, action: int, fewest: int, needed_elsewhere: float, out: Floats) -> None:
    put(out, KIND, (action == FLIP, action == KEEP, action == CENTRE, CENTRE < action < KEEP))
    if CENTRE < action < KEEP:
        seat = seat_after(s, s.player, action - CENTRE)
        held, flip = cards_left(s, seat), s.number[_next_flip(s, seat)]
        put(out, TARGET, (held / 18, 1 / (1 + held), (held - fewest) / 9, 1.0 * (_wait(s, top_discard(s, seat)) == 0)))
        out[TARGET + 4] = (flip != NO_NUMBER) & (_wait(s, flip) == 0)
    elif action != CENTRE:
        blocks = _wait(s, in_play(s)) == 0
        put(out, MISS, (fewest == 1, fewest == 2, blocks, blocks & (needed_elsewhere == 0)))
        out[MISS + 4] = blocks * needed_elsewhere


@kernel
def reveal(s: State, out: Floats) -> None:
    for steps in range(min(s.players, SEATS)):
        seat = seat_after(s, s.player, steps)
        if cards_left(s, seat):
            out[FLIPS + steps * RUN + _wait(s, s.deck[_next_flip(s, seat)] + 1)] = 1
