"""PEC! for networks."""

from typing import Any

from cardzoo.envs.games.bits import first
from cardzoo.envs.games.pec.cards import MOST_CARDS, RUN
from cardzoo.envs.games.pec.rules import CENTRE, cards_left, centre_needs, in_play
from cardzoo.envs.kit import (
    MAX_PLAYERS,
    Floats,
    Layout,
    State,
    bit,
    inline_kernel,
    kernel,
    seat_after,
    seats_from,
    write_bits,
)

PILE_DEPTH, FLIP_DEPTH = 2, 3
PILE_SIZE, FLIPS_SIZE = PILE_DEPTH * RUN, FLIP_DEPTH * RUN

OBSERVATION = Layout()
FITS = OBSERVATION.add("fits", MAX_PLAYERS, "Where the card in play fits: `centre`, then `give 1` to `give 5`.")
MUST_PLACE = OBSERVATION.add("must_place", 1, "It fits somewhere, so `flip` or `keep` would be a miss.")
FLIPPED = OBSERVATION.add("flipped", 1, "The card in play has just been flipped.")
IN_PLAY = OBSERVATION.add("in_play", RUN, "The number of the card in play.")
NEEDS = OBSERVATION.add("centre_needs", RUN, "The number that the centre takes next.")
CENTRE_SIZE = OBSERVATION.add("centre", 2, "Whether the centre has begun, and its share of all the cards.")
TO_MOVE = OBSERVATION.add("to_move", MAX_PLAYERS, "The seat to move.")
UNSEEN = OBSERVATION.add("unseen", RUN, "For each number, the share of its cards that have never been face up.")
RULES = OBSERVATION.add("options", 4, "`players` / 6, `decks` / 4, `mistakes`, and 1 / `target` (0 for one hand).")
PILES = OBSERVATION.add("piles", MAX_PLAYERS * PILE_SIZE, "The top two cards of each seat's pile, one-hot, top first.")
FLIPS = OBSERVATION.add(
    "next_flips",
    MAX_PLAYERS * FLIPS_SIZE,
    "The next three cards of each seat's stock or, with none, of its pile turned over: one-hot if they have been seen.",
)
STOCK_SIZES = OBSERVATION.add("stock_sizes", MAX_PLAYERS, "Each seat's stock, as a share of all the cards.")
PILE_SIZES = OBSERVATION.add("pile_sizes", MAX_PLAYERS, "Each seat's pile, as a share of all the cards.")
SHORTNESS = OBSERVATION.add("shortness", MAX_PLAYERS, "1 / (1 + the cards in each seat's stock and pile).")
SCORES = OBSERVATION.add("scores", MAX_PLAYERS, "Each seat's faces / `target`, at most 1.")

HIDDEN = Layout()
ALL_CARDS = HIDDEN.add(
    "cards", MOST_CARDS, "Number / 6 of each card, seat by seat: the stock from its top, then the pile from its bottom."
)


@inline_kernel
def _one_hot(number: int) -> int:
    return bit(number) >> 1


@inline_kernel
def _numbers_along(s: State, links: Any, head: int, length: int, depth: int) -> int:
    """The first `depth` cards of a linked list, each as six bits."""
    numbers, card = 0, head
    for place in range(depth):
        card = links[card]
        numbers |= _one_hot(s.number[card]) << RUN * place
    return numbers & first(RUN * min(length, depth))  # A short list has come round again.


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    per_card, per_face = 1 / s.deck_size, min(s.target, 1) / max(s.target, 1)
    write_bits(out, FITS, s.fits >> CENTRE, MAX_PLAYERS)
    out[MUST_PLACE] = s.fits != 0
    out[FLIPPED] = s.flipped >= 0
    write_bits(out, IN_PLAY, _one_hot(in_play(s)), RUN)
    out[NEEDS + centre_needs(s) - 1] = 1
    out[CENTRE_SIZE] = s.centre > 0
    out[CENTRE_SIZE + 1] = s.centre * per_card
    out[TO_MOVE + seats_from(s, seat, s.player)] = 1
    for kind in range(RUN):
        out[UNSEEN + kind] = RUN * s.unseen[kind] * per_card
    out[RULES] = s.players * (1 / MAX_PLAYERS)
    out[RULES + 1] = s.deck_size * (1 / MOST_CARDS)
    out[RULES + 2] = s.mistakes
    out[RULES + 3] = per_face
    for offset in range(s.players):
        other = seat_after(s, seat, offset)
        stock, pile = s.stock_size[other], s.pile_size[other]
        discards = _numbers_along(s, s.before, s.pile[other], pile, PILE_DEPTH)
        head, length = (s.stock[other], stock) if stock else (s.pile[other], pile)
        write_bits(out, PILES + PILE_SIZE * offset, discards, PILE_SIZE)
        write_bits(out, FLIPS + FLIPS_SIZE * offset, _numbers_along(s, s.after, head, length, FLIP_DEPTH), FLIPS_SIZE)
        out[STOCK_SIZES + offset] = stock * per_card
        out[PILE_SIZES + offset] = pile * per_card
        out[SHORTNESS + offset] = 1 / (1 + cards_left(s, other))
        out[SCORES + offset] = min(s.scores[other], s.target) * per_face


@kernel
def reveal(s: State, out: Floats) -> None:
    place = ALL_CARDS
    for seat in range(s.players):
        for head in (s.stock[seat], s.pile[seat]):
            card = s.after[head]
            while card != head:
                out[place] = (s.deck[card] + 1) / RUN
                place += 1
                card = s.after[card]
