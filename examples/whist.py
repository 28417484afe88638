"""Short Whist: two teams play five tricks with twenty cards, and spades are always trump.

The cards are 10, J, Q, K and A in each suit. Everybody gets five, and the player after the dealer leads. You must
follow suit if you can. The highest spade wins the trick, or else the highest card of the suit that was led. The winner
leads next. A team scores its tricks, and the team with more tricks wins.
"""

from typing import Any

import numpy as np

from cardzoo.envs import kit
from cardzoo.envs.kit import Floats, State, Words, bit, count, has, kernel, lowest, nth, seat_after, seats_from

CARDS = tuple(rank + suit for suit in "CDHS" for rank in ("10", "J", "Q", "K", "A"))
DECK, SPADES = bit(20) - 1, 0b11111 << 15  # Sets of cards: bit n stands for CARDS[n].

OBSERVATION = kit.Layout()
HAND = OBSERVATION.add("hand", 20, "The viewer's cards.")
TRICK = OBSERVATION.add("trick", 20, "The cards in the trick.")
BEATERS = OBSERVATION.add("beaters", 20, "The cards that would now win the trick.")
MAY_HOLD = OBSERVATION.add("may_hold", 3 * 20, "For each other seat, the cards that it may hold.")
WINNING = OBSERVATION.add("winning", 4, "The seat that is winning the trick, or that leads.")
TRICKS = OBSERVATION.add("tricks", 2, "Our tricks and theirs / 5.")
HIDDEN = kit.Layout()
ALL_HANDS = HIDDEN.add("hands", 4 * 20, "Each seat's cards.")

GAME = kit.Game(
    module=__name__,
    name="short_whist",
    title="Short Whist",
    players=range(4, 5),
    default_players=4,
    teams=2,  # The number of teams. Seat k plays for team k % 2.
    cards=CARDS,
    actions=CARDS,
    state=kit.state_record(
        deck=20,
        hands=(np.int64, 4),  # All the other fields are public.
        voids=(np.int64, 4),  # For each seat, the cards of the suits that it has failed to follow.
        played=np.int64,
        trick=np.int64,
        led=np.int64,  # All the cards of the suit that was led.
        beaters=np.int64,
        winning=np.int64,
        tricks=(np.int64, 2),
    ),
    observation=OBSERVATION,
    hidden=HIDDEN,
)


def setup(options: dict[str, Any]) -> kit.Setup:
    return kit.Setup(deck=range(20), piles={"hands": 5}, stock=False)


@kernel
def reset(s: State) -> None:
    for place in range(20):
        s.hands[place // 5] |= bit(s.deck[place])
        s.deck[place] = 0  # Left as it is, the deck would tell a bot who holds what.
    start_trick(s, seat_after(s, s.dealer, 1))


@kernel
def start_trick(s: State, leader: int) -> None:
    s.player = s.winning = leader
    s.trick, s.led, s.beaters = 0, 0, DECK


@kernel
def legal(s: State) -> tuple[int]:
    hand = s.hands[s.player]
    return (hand & s.led if hand & s.led else hand,)


@kernel
def apply(s: State, card: int) -> None:
    suit = 0b11111 << card // 5 * 5
    s.led = s.led if s.trick else suit
    if suit != s.led:
        s.voids[s.player] |= s.led
    if has(s.beaters, card):
        s.winning, s.beaters = s.player, (suit | SPADES) & -bit(card + 1)
    s.hands[s.player] &= ~bit(card)
    s.played |= bit(card)
    s.trick |= bit(card)
    s.player = seat_after(s, s.player, 1)
    if count(s.trick) == 4:
        s.tricks[s.winning % 2] += 1
        start_trick(s, s.winning)
    if s.played == DECK:
        for seat in range(4):
            s.scores[seat] = s.tricks[seat % 2]  # Both partners hold the team's score.
        kit.finish(s, 0b0101 if s.tricks[0] > s.tricks[1] else 0b1010)  # Both partners win.


@kernel
def may_hold(s: State, viewer: int, other: int) -> int:
    return DECK & ~(s.played | s.hands[viewer] | s.voids[other])


@kernel
def observe(s: State, seat: int, out: Floats) -> None:
    kit.write_bits(out, HAND, s.hands[seat], 20)
    kit.write_bits(out, TRICK, s.trick, 20)
    kit.write_bits(out, BEATERS, s.beaters, 20)
    for steps in range(1, 4):
        kit.write_bits(out, MAY_HOLD + 20 * (steps - 1), may_hold(s, seat, seat_after(s, seat, steps)), 20)
    out[WINNING + seats_from(s, seat, s.winning)] = 1
    out[TRICKS], out[TRICKS + 1] = s.tricks[seat % 2] / 5, s.tricks[1 - seat % 2] / 5


@kernel
def reveal(s: State, out: Floats) -> None:
    for seat in range(4):
        kit.write_bits(out, ALL_HANDS + 20 * seat, s.hands[seat], 20)


@kernel
def shown_at_deal(s: State, seat: int, cards: Words) -> int:
    for place in range(count(s.hands[seat])):
        cards[place] = nth(s.hands[seat], place)
    return count(s.hands[seat])


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    return 0  # A move shows only the card that it names.


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    """Each card in another hand is a place, and the voids limit which cards can be there."""
    owners, possible, cards, places = kit.scratch(15), kit.scratch(15), kit.scratch(15), 0
    for steps in range(1, 4):
        other = seat_after(s, seat, steps)
        for _ in range(count(s.hands[other])):
            owners[places], possible[places] = other, may_hold(s, seat, other)
            places += 1
        s.hands[other] = 0
    kit.deal_hidden(possible, places, seed, cards)
    for place in range(places):
        s.hands[owners[place]] |= bit(cards[place])


@kernel
def heuristic(s: State, noise: int) -> int:
    """Lead the highest card. Later, win cheaply if an opponent is winning, and otherwise play the lowest card."""
    (moves,) = legal(s)
    if not s.trick:
        return kit.highest(moves)
    return lowest(moves & s.beaters if moves & s.beaters and s.winning % 2 != s.player % 2 else moves)


def view(s: State, seat: int) -> dict[str, Any]:
    return {
        "hand": kit.names_in(s.hands[seat], CARDS),
        "hand_sizes": [count(hand) for hand in s.hands],
        "trick": kit.names_in(s.trick, CARDS),
        "led": CARDS[lowest(s.led)][-1] if s.trick else None,
        "winning": int(s.winning) if s.trick else None,
        "tricks": [int(s.tricks[other % 2]) for other in range(4)],
    }
