"""Kuhn poker: a whole game added from outside the package.

    cardzoo tournament examples/kuhn_poker.py -a random -a search

Each of two players antes a chip and gets one of three cards. In turn they may check or bet a chip, and a bet is called
or folded to. After two checks or a call the higher card takes the pot.
"""

from typing import Any

import numpy as np

from cardzoo.envs.kit import Floats, Game, Layout, Setup, State, Words, bit, finish, kernel, roll, state_record

CARDS = ("J", "Q", "K")
CHECK, BET, CALL, FOLD = range(4)

OBSERVATION = Layout()
CARD = OBSERVATION.add("card", 3, "The viewer's card.")
FIRST = OBSERVATION.add("first", 1, "The viewer acts first.")
CHECKED = OBSERVATION.add("checked", 1, "The first player checked.")
BET_MADE = OBSERVATION.add("bet", 1, "Somebody has bet.")
HIDDEN = Layout()
OTHER_CARD = HIDDEN.add("other_card", 3, "Seat 1's card.")

GAME = Game(
    module=__name__,
    name="kuhn_poker",
    title="Kuhn poker",
    players=range(2, 3),
    default_players=2,
    cards=CARDS,
    actions=("check", "bet", "call", "fold"),
    # The deck is all the cards there are: seat k holds deck[k], and deck[2] is left over.
    state=state_record(deck=3, checked=np.int64, bet=np.int64, showdown=np.int64),
    observation=OBSERVATION,
    hidden=HIDDEN,
)


def setup(options: dict[str, Any]) -> Setup:
    return Setup(deck=range(3), piles={"hands": 1})


@kernel
def reset(s: State) -> None:
    s.player = 1 - s.dealer


@kernel
def legal(s: State) -> tuple[int]:
    return (bit(CALL) | bit(FOLD) if s.bet else bit(CHECK) | bit(BET),)


@kernel
def apply(s: State, action: int) -> None:
    if action == FOLD:
        pay(s, 1 - s.player, 1)
    elif action == CALL or (action == CHECK and s.checked):
        s.showdown = True
        pay(s, 0 if s.deck[0] > s.deck[1] else 1, 1 + s.bet)
    else:
        s.checked |= action == CHECK
        s.bet = action == BET
        s.player = 1 - s.player


@kernel
def pay(s: State, winner: int, chips: int) -> None:
    s.scores[winner] = chips  # With reward="points" the loser is paid minus this.
    finish(s, bit(winner))


@kernel
def observe(s: State, seat: int, out: Floats) -> None:
    out[CARD + s.deck[seat]] = 1
    out[FIRST] = seat != s.dealer
    out[CHECKED] = s.checked
    out[BET_MADE] = s.bet


@kernel
def reveal(s: State, out: Floats) -> None:
    out[OTHER_CARD + s.deck[1]] = 1


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    cards[0] = after.deck[1 - seat]
    return after.showdown


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    if not s.showdown:
        s.deck[1 - seat] = (s.deck[seat] + 1 + roll(seed, 0, 2)) % 3
        s.deck[2] = 3 - s.deck[0] - s.deck[1]


def view(s: State, seat: int) -> dict[str, Any]:
    return {"hand": [CARDS[s.deck[seat]]], "checked": bool(s.checked), "bet": bool(s.bet)}
