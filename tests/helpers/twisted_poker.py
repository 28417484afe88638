"""Kuhn poker with more cards, and with twists that exact evaluation must get right or refuse."""

import numpy as np

from cardzoo.envs.kit import Choice, Game, Integer, Layout, Setup, bit, finish, kernel, roll, shuffle_deck, state_record

CARDS = tuple("ABCDEFGHIJKLM")
CHECK, BET, CALL, FOLD = range(4)
TWISTS = (
    "none",
    "board",  # A check turns up deck[2]. If that beats both hands, the lower hand wins a showdown.
    "unlisted board",  # The same, but `shown` forgets it.
    "jackpot",  # One rare order of the whole deck pays a hundred times as much.
    "second deal",  # After two checks the cards are shuffled and dealt again, once.
    "endless",  # Checking never ends the game.
    "wrong heuristic",  # It checks when it faces a bet after a check.
)
_, BOARD, UNLISTED_BOARD, JACKPOT, SECOND_DEAL, ENDLESS, WRONG_HEURISTIC = range(len(TWISTS))

OBSERVATION = Layout()
CARD, TURNED, FLAGS = (OBSERVATION.add(name, len(CARDS), "") for name in ("card", "board", "flags"))

GAME = Game(
    module=__name__,
    name="twisted_poker",
    title="Twisted poker",
    players=range(2, 3),
    default_players=2,
    options=(Integer("cards", 3, "", 3, len(CARDS)), Choice("twist", "none", "", TWISTS)),
    cards=CARDS,
    actions=("check", "bet", "call", "fold"),
    state=state_record(deck=len(CARDS), twist=np.int64, checked=np.int64, bet=np.int64, board=np.int64),
    observation=OBSERVATION,
    hidden=OBSERVATION,
)


def setup(options):
    return Setup(deck=range(options["cards"]), piles={"hands": 1}, fields={"twist": TWISTS.index(options["twist"])})


def view(s, seat):
    return {"hand": [CARDS[s.deck[seat]]], "checked": bool(s.checked), "bet": bool(s.bet)}


@kernel
def reset(s):
    s.player = 1 - s.dealer


@kernel
def legal(s):
    return (bit(CALL) | bit(FOLD) if s.bet else bit(CHECK) | bit(BET),)


@kernel
def apply(s, action):
    is_showdown = action == CALL or (action == CHECK and s.checked and s.twist != ENDLESS)
    if action == FOLD:
        pay(s, 1 - s.player, 1)
    elif is_showdown and action == CHECK and s.twist == SECOND_DEAL and s.shuffles == 1:
        for place in range(s.deck_size):
            s.deck[place] = place
        shuffle_deck(s)
        s.checked, s.player = False, 1 - s.player
    elif is_showdown:
        is_upset = s.board and s.deck[2] > max(s.deck[0], s.deck[1])
        pay(s, int((s.deck[0] < s.deck[1]) != is_upset), 1 + s.bet)
    else:
        s.checked |= action == CHECK
        s.board = s.checked and s.twist in (BOARD, UNLISTED_BOARD)
        s.bet, s.player = action == BET, 1 - s.player


@kernel
def pay(s, winner, chips):
    is_jackpot = s.twist == JACKPOT
    for place in range(s.deck_size):
        is_jackpot &= s.deck[place] == place
    s.scores[winner] = chips * (100 if is_jackpot else 1)
    finish(s, bit(winner))


@kernel
def heuristic(s, noise):
    """It bets and calls with anything but the lowest card, and bluffs with that one time in four."""
    if s.bet and s.checked and s.twist == WRONG_HEURISTIC:
        return CHECK
    if s.bet:
        return CALL if s.deck[s.player] else FOLD
    return BET if s.deck[s.player] or roll(noise, 0, 4) == 0 else CHECK


@kernel
def observe(s, seat, out):
    out[CARD + s.deck[seat]] = 1
    out[TURNED + s.deck[2]] = s.board
    out[FLAGS], out[FLAGS + 1], out[FLAGS + 2] = seat != s.dealer, s.checked, s.bet


@kernel
def reveal(s, out):
    pass


@kernel
def shown(before, action, after, seat, cards):
    is_new_deal = after.shuffles != before.shuffles
    cards[0] = after.deck[seat if is_new_deal else 2]
    return int(is_new_deal or (after.twist == BOARD and after.board != before.board))


@kernel
def resample(s, seat, seed):
    known = bit(s.deck[seat]) | bit(s.deck[2]) * s.board
    for place in range(s.deck_size):
        if place != seat and not (place == 2 and s.board):
            card = roll(seed, place, s.deck_size)
            while known & bit(card):
                card = (card + 1) % s.deck_size
            s.deck[place], known = card, known | bit(card)
