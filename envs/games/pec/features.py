"""The features of PEC!, which hold all that a seat with a perfect memory knows of the stocks and piles.

Skill lies in seeing where the remembered cards lead. So a move is also described by *counting ahead*: everybody goes on
placing what fits, and the count stops before the first card that has never been face up.
"""

from cardzoo.envs.games.pec.cards import MOST_CARDS, RUN
from cardzoo.envs.games.pec.rules import CENTRE, FLIP, KEEP, apply, cards_left, centre_needs, in_play, top_discard
from cardzoo.envs.games.pec.tracking import NO_NUMBER
from cardzoo.envs.kit import (
    MAX_PLAYERS,
    FeatureLayout,
    Floats,
    Layout,
    State,
    Words,
    has,
    kernel,
    lowest,
    put,
    seat_after,
    without_lowest,
)
from cardzoo.envs.kit.intrinsics.primitives import spare_state

ROUNDS = (0, 1, 2, 4)  # Counting ahead looks at the table when the viewer's turn ends, and so many rounds later.
OUTLOOK_SIZE, SEAT_SIZE = 8, 5 + RUN

POSITION = Layout()
SEATS = POSITION.add(
    "seats",
    MAX_PLAYERS * SEAT_SIZE,
    "For each seat: its stock, its pile, how few cards it has, its score, and its top discard.",
)
CARDS = POSITION.add(
    "cards",
    MOST_CARDS,
    "Number / 6 of every card that has been face up, else 0. Seat by seat: the stock from its top, then the pile from "
    "its bottom.",
)
IN_PLAY = POSITION.add("in_play", RUN + 2, "The card in play, whether it was just flipped, and whether it fits.")
CENTRE_PILE = POSITION.add("centre", RUN + 2, "The number that the centre takes, whether it has begun, and its size.")
UNSEEN = POSITION.add("unseen", RUN + 1, "For each number and in all, the share of cards that were never face up.")

MOVE = Layout()
KIND = MOVE.add("kind", 5, "Whether it flips, plays to the centre, gives or keeps, and whether it is a miss.")
TARGET = MOVE.add("target", 4, "For a gift: how few cards its taker has, if the fewest, if it is next, and its stock.")
AHEAD = MOVE.add(
    "ahead",
    len(ROUNDS) * OUTLOOK_SIZE,
    "Counting ahead on remembered cards, to the end of the turn and for 1, 2 and 4 more rounds: whether the count gets "
    "there, who goes out, and the cards left to the viewer and to its nearest rival.",
)

HIDDEN = Layout()
TRUE_AHEAD = HIDDEN.add("ahead", len(ROUNDS) * OUTLOOK_SIZE, "The same count on all cards, if nobody misses.")

FEATURES = FeatureLayout(POSITION, MOVE, HIDDEN)


@kernel
def write_features(s: State, actions: Words, position: Floats, moves: Floats) -> None:
    place, per_card, unseen = CARDS, 1 / s.deck_size, 0
    for offset in range(s.players):
        seat, start = seat_after(s, s.player, offset), SEATS + SEAT_SIZE * offset
        left, score = cards_left(s, seat), min(s.scores[seat], s.target) / max(s.target, 1)
        put(position, start, (s.stock_size[seat] / 12, s.pile_size[seat] / 12, 1 / (1 + left), 1.0 * (left < 3), score))
        _put_number(position, start + 5, top_discard(s, seat))
        for head in (s.stock[seat], s.pile[seat]):
            card = s.after[head]
            while card != head:
                position[place] = s.number[card] / RUN
                place, card = place + 1, s.after[card]
    _put_number(position, IN_PLAY, in_play(s))
    put(position, IN_PLAY + RUN, (s.flipped >= 0, s.fits != 0))
    _put_number(position, CENTRE_PILE, centre_needs(s))
    put(position, CENTRE_PILE + RUN, (1.0 * (s.centre > 0), s.centre * per_card))
    for kind in range(RUN):
        position[UNSEEN + kind] = RUN * s.unseen[kind] * per_card
        unseen += s.unseen[kind]
    position[UNSEEN + RUN] = unseen * per_card
    for row in range(len(moves)):
        if actions[row] <= KEEP:  # A variant describes its own actions.
            _describe_move(s, actions[row], moves[row])


@kernel
def _put_number(out: Floats, start: int, number: int) -> None:
    if number != NO_NUMBER:
        out[start + number - 1] = 1


@kernel
def _describe_move(s: State, action: int, out: Floats) -> None:
    is_gift, is_miss = CENTRE < action < KEEP, (s.fits != 0) & (not has(s.fits, action))
    put(out, KIND, (action == FLIP, action == CENTRE, is_gift, action == KEEP, is_miss))
    if is_gift:
        taker = seat_after(s, s.player, action - CENTRE)
        left = cards_left(s, taker)
        put(out, TARGET, (2 / (1 + left), 1.0 * (left == _fewest(s, s.player)), 1.0 * (action == CENTRE + 1)))
        out[TARGET + 3] = 1 / (1 + s.stock_size[taker])
    _count_ahead(s, action, False, out[AHEAD:])


@kernel
def _fewest(s: State, seat: int) -> int:
    """The cards of the seat's rival who is nearest to going out."""
    fewest = MOST_CARDS
    for steps in range(1, s.players):
        fewest = min(fewest, cards_left(s, seat_after(s, seat, steps)))
    return fewest


@kernel
def _plain_move(s: State) -> int:
    """Never miss, and give a card to the rival who has fewest."""
    best, fewest, places = KEEP if s.flipped >= 0 else FLIP, MOST_CARDS, s.fits
    while places:
        left = cards_left(s, seat_after(s, s.player, lowest(places) - CENTRE))
        if left < fewest:
            best, fewest = lowest(places), left
        places = without_lowest(places)
    return best


@kernel
def _flips_unseen(s: State, action: int) -> bool:
    head = s.stock[s.player] if s.stock_size[s.player] else s.pile[s.player]
    return (action == FLIP) & (s.fits == 0) & (s.number[s.after[head]] == NO_NUMBER)


@kernel
def _count_ahead(s: State, action: int, sees_all: bool, out: Floats) -> None:
    seat, turns, later = s.player, 0, spare_state(s)
    later.target = 0  # Or the end of the hand would deal the next.
    for index in range(len(ROUNDS)):
        last_turn = ROUNDS[index] * s.players
        while turns <= last_turn and not later.winners and (sees_all or not _flips_unseen(later, action)):
            mover = later.player
            apply(later, action)
            turns, action = turns + (later.player != mover), _plain_move(later)
        own, rival = cards_left(later, seat), _fewest(later, seat)
        won, is_over, start = has(later.winners, seat), later.winners != 0, OUTLOOK_SIZE * index
        put(out, start, (is_over | (turns > last_turn), won, is_over & (not won)))
        shed, gap = cards_left(s, seat) + (s.flipped >= 0) - own, (rival - own) / (rival + own + 1)
        put(out, start + 3, (shed / 4, (_fewest(s, seat) - rival) / 4, 1 / (1 + own), 1 / (1 + rival), 2 * gap))


@kernel
def write_hidden_features(s: State, out: Floats) -> None:
    if not s.winners:
        _count_ahead(s, _plain_move(s), True, out[TRUE_AHEAD:])
