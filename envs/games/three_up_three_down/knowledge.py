"""What a seat knows in 3UP 3DOWN: what it can deduce, the same as plain data, and the worlds that fit it."""

from typing import Any

from cardzoo.envs.games.bits import only_if
from cardzoo.envs.games.three_up_three_down.cards import (
    CARDS,
    KINDS,
    at_least,
    below,
    copies,
    highest_kind,
    lowest_kind,
    names,
    one,
    size,
)
from cardzoo.envs.games.three_up_three_down.rules import FLIP, next_down, stock_size
from cardzoo.envs.games.three_up_three_down.tracking import ANY_CARD
from cardzoo.envs.kit import State, Words, inline_kernel, kernel, roll, scratch, shuffle, split


@inline_kernel
def unseen_by(s: State, seat: int) -> int:
    return s.unseen - (s.hands[seat] - s.known[seat])


@inline_kernel
def known_choices(s: State, seat: int) -> int:
    """The cards that the seat plays from, as far as everybody knows them."""
    return s.known[seat] + only_if(s.known[seat] | s.limits[seat] | stock_size(s) == 0, s.up[seat])


@inline_kernel
def highest_possible(s: State, seat: int) -> int:
    """The highest kind that the seat might be able to play, for all that the others know."""
    cards = known_choices(s, seat) | s.limits[seat]
    return highest_kind(cards) if cards else ANY_CARD


@kernel
def _list_bag(bag: int, cards: Words) -> int:
    """Write a bag's cards, lowest first, and return how many they are."""
    total = 0
    for kind in range(KINDS):
        for _ in range(copies(bag, kind)):
            cards[total] = kind
            total += 1
    return total


@kernel
def shown_at_deal(s: State, seat: int, cards: Words) -> int:
    """The seat's hand."""
    return _list_bag(s.hands[seat], cards)


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    if action == FLIP:
        cards[0] = before.deck[next_down(before, before.player)]
        return 1
    drawn = after.drawn - before.drawn if seat == before.player else 0
    for place in range(drawn):
        cards[place] = before.deck[before.drawn + place]
    return drawn


def view(s: State, seat: int) -> dict[str, Any]:
    known = [names(bag) for bag in s.known.tolist()[: s.players]]
    limits = [names(bag) for bag in s.limits.tolist()[: s.players]]
    pile = names(s.pile)
    return {
        "hand": names(int(s.hands[seat])),
        "hand_sizes": [len(seen) + len(other) for seen, other in zip(known, limits, strict=True)],
        "up": [names(bag) for bag in s.up.tolist()[: s.players]],
        "down": s.down.tolist()[: s.players],
        "known": known,
        "at_most": [[limit for limit in hand if limit != CARDS[ANY_CARD]] for hand in limits],
        "pile": pile,
        "top": pile[-1] if pile else None,
        "removed": names(s.removed),
        "stock": stock_size(s),
        "laying": s.to_lay > 0,
        "owed": s.owed,
        "may_draw": bool(s.may_draw),
    }


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    unseen, cards = unseen_by(s, seat), scratch(84)
    total = _list_bag(unseen, cards)
    dealt = _deal_hands(s, seat, unseen, cards, split(seed, 0))
    shuffle(cards[dealt:], total - dealt, split(seed, 1))
    for place in range(s.drawn):  # The cards already dealt are wiped: they would tell who holds what.
        s.deck[place] = 0
    for other in range(s.players):
        for place in range(s.down[other]):
            s.deck[next_down(s, other) + place] = cards[dealt]
            dealt += 1
    for depth in range(stock_size(s)):
        s.deck[s.drawn + depth] = cards[dealt + depth]


@kernel
def _deal_hands(s: State, seat: int, unseen: int, cards: Words, seed: int) -> int:
    """Fill the other hands from the sorted `cards`, move those to the front, and return how many they are.

    The lowest limits go first. Each limit allows all that the lower ones do, so no choice changes how many choices
    follow, and every deal is equally likely.
    """
    limits = dealt = 0
    for other in range(s.players):
        if other != seat:
            s.hands[other] = s.known[other]
            limits |= s.limits[other]
    while limits:
        limit = lowest_kind(limits)
        allowed = size(below(unseen, limit + 1))
        for other in range(s.players):
            for _ in range(copies(s.limits[other], limit) if other != seat else 0):
                pick = dealt + roll(seed, dealt, allowed - dealt)
                cards[dealt], cards[pick] = cards[pick], cards[dealt]
                s.hands[other] += one(cards[dealt])
                dealt += 1
        limits = at_least(limits, limit + 1)
    return dealt
