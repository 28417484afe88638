"""What a seat knows in Belote: what it can deduce, the same as plain data, and the worlds that fit it."""

from typing import Any

from cardzoo.envs.games.belote.rules import TURNED_AT, bidding, played_cards
from cardzoo.envs.games.belote.tricks import (
    CARDS,
    DECK,
    NOBODY,
    SUITS,
    belote_cards,
    cards_of_suit,
    if_able,
    outranked_by,
    seat_on,
    whole_suits,
)
from cardzoo.envs.games.bits import append_cards, first, only_if, set_of
from cardzoo.envs.kit import (
    State,
    Words,
    bit,
    count,
    deal_hidden,
    inline_kernel,
    kernel,
    names_in,
    nth,
    scratch,
    shuffle,
)


@inline_kernel
def unseen_by(s: State, seat: int) -> int:
    """The cards in the other hands and, during the bidding, in the stock."""
    return DECK & ~(s.hands[seat] | played_cards(s) | only_if(bidding(s), bit(s.turned)))


@inline_kernel
def may_hold(s: State, other: int, unseen: int) -> int:
    """Those of a viewer's unseen cards that nothing rules out for another seat."""
    return only_if(s.hands[other] != 0, unseen & ~s.lacks[other])


@inline_kernel
def _threatened_by(s: State, opponent: int, unseen: int) -> int:
    cards = if_able(only_if(s.played[opponent] & s.trick == 0, may_hold(s, opponent, unseen)), s.led)
    trumps = cards_of_suit(s.trump)
    return outranked_by(cards, s.trump) | only_if(cards & trumps != 0, DECK & ~whole_suits(cards))


@inline_kernel
def threatened(s: State, seat: int, unseen: int) -> int:
    """The cards that an opponent who has yet to play to this trick may beat, if all follow suit who still might."""
    return _threatened_by(s, seat_on(seat, 1), unseen) | _threatened_by(s, seat_on(seat, 3), unseen)


@inline_kernel
def best_card(s: State) -> int:
    """The card that is winning the trick, as a set; empty before the lead."""
    return s.trick & s.played[s.winner]


@inline_kernel
def passed_in(s: State, bidding_round: int) -> int:
    """The seats that passed in round 0 or 1 of the bidding, as places on from the dealer's successor."""
    return first(s.passes) >> 4 * bidding_round & 0b1111


@kernel
def shown_at_deal(s: State, seat: int, cards: Words) -> int:
    """The seat's hand, and the turned card."""
    size = append_cards(cards, 0, s.hands[seat])
    cards[size] = s.turned
    return size + 1


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    if after.shuffles != before.shuffles:
        return shown_at_deal(after, seat, cards)
    if after.belote != before.belote:
        return append_cards(cards, 0, belote_cards(after.trump) & ~bit(action))
    return append_cards(cards, 0, after.hands[seat] & ~before.hands[seat] & ~bit(after.turned))


def view(s: State, seat: int) -> dict[str, Any]:
    hands, played, lacks = s.hands.tolist(), s.played.tolist(), s.lacks.tolist()
    in_play = s.taker != NOBODY
    gone = played[0] | played[1] | played[2] | played[3]
    known = [0] * 4
    if in_play:
        known[s.taker] = 1 << s.turned
    if s.belote != NOBODY:
        known[s.belote] |= belote_cards(s.trump)
    placed = gone | known[0] | known[1] | known[2] | known[3]
    bids = ["pass"] * s.passes + [f"take {SUITS[s.trump]}"] * in_play
    trick_seats = [(s.player + step) % 4 for step in range(-s.trick_size, 0)]
    return {
        "hand": names_in(hands[seat], CARDS),
        "hand_sizes": [hand.bit_count() for hand in hands],
        "phase": "play" if in_play else "bidding",
        "turned": CARDS[s.turned],
        "stock": 0 if in_play else 31 - TURNED_AT,
        "bids": [{"seat": (s.dealer + 1 + turn) % 4, "bid": bid} for turn, bid in enumerate(bids)],
        "taker": s.taker if in_play else None,
        "trump": SUITS[s.trump] if in_play else None,
        "trick": [{"seat": other, "card": CARDS[(s.trick & played[other]).bit_length() - 1]} for other in trick_seats],
        "winning": s.winner if s.trick else None,
        **_view_of_the_past(s),
        "tricks": s.tricks.tolist(),
        "points": s.points.tolist(),
        "belote": None if s.belote == NOBODY else s.belote,
        "held": s.held,
        "played": [names_in(cards, CARDS) for cards in played],
        "known": [names_in(cards & ~gone, CARDS) for cards in known],
        "lacks": [names_in(cards & ~placed, CARDS) for cards in lacks],
    }


def _view_of_the_past(s: State) -> dict[str, Any]:
    cards, gains = s.last_trick.tolist(), s.last_gains.tolist()
    seats = [] if s.last_winner == NOBODY else [(s.last_leader + step) % 4 for step in range(4)]
    return {
        "last_trick": [{"seat": seat, "card": CARDS[cards[seat]]} for seat in seats],
        "last_winner": s.last_winner if seats else None,
        "last_gains": gains if any(gains) else None,
    }


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    unseen = unseen_by(s, seat)
    cards = scratch(32)
    if bidding(s):
        shuffle(cards, append_cards(cards, 0, unseen), seed)
    else:
        possible, places = scratch(24), 0
        for steps in range(1, 4):
            other = seat_on(seat, steps)
            for _ in range(count(s.hands[other])):
                possible[places] = may_hold(s, other, unseen)
                places += 1
        deal_hidden(possible, places, seed, cards)
    place = 0
    for steps in range(1, 4):
        other = seat_on(seat, steps)
        s.hands[other] = set_of(cards, place, count(s.hands[other]))
        place += count(s.hands[other])
    _wipe_deck(s)
    if bidding(s):
        for depth in range(TURNED_AT + 1, 32):
            s.deck[depth] = cards[place + depth - TURNED_AT - 1]


@inline_kernel
def _wipe_deck(s: State) -> None:
    """The cards already dealt would tell who holds what. The turned card stays for as long as it is undealt."""
    for depth in range(32):
        s.deck[depth] = 0
    s.deck[TURNED_AT] = only_if(bidding(s), s.turned)


@inline_kernel
def conceal(s: State, seat: int) -> None:
    """Like `resample`, but always to the same world: each seat takes what it must, and then the lowest that it may."""
    unseen = unseen_by(s, seat)
    left, partner, right = seat_on(seat, 1), seat_on(seat, 2), seat_on(seat, 3)
    for_left, for_partner, for_right = unseen & ~s.lacks[left], unseen & ~s.lacks[partner], unseen & ~s.lacks[right]
    # The first seat takes what neither of the others may hold, and what only one may but has no room for.
    must = unseen & ~for_partner & ~for_right
    for cards, other in ((for_partner & ~for_right, partner), (for_right & ~for_partner, right)):
        must |= _lowest_few(cards & for_left, max(count(cards) - count(s.hands[other]), 0))
    unseen &= ~_give_hand(s, left, must, for_left)
    unseen &= ~_give_hand(s, partner, unseen & ~for_right, unseen & for_partner)
    unseen &= ~_give_hand(s, right, 0, unseen)
    _wipe_deck(s)
    append_cards(s.deck, TURNED_AT + 1, unseen)  # In the bidding, the stock is left over.


@inline_kernel
def _give_hand(s: State, seat: int, must: int, may: int) -> int:
    s.hands[seat] = must | _lowest_few(may & ~must, count(s.hands[seat]) - count(must))
    return s.hands[seat]


@inline_kernel
def _lowest_few(cards: int, size: int) -> int:
    return cards & first(nth(cards | ~DECK, size))
