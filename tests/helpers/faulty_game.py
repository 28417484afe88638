"""Higher card wins after four moves. The option `fault` plants one mistake, which shows after the second move."""

import numpy as np

from cardzoo.envs.kit import Choice, Game, Layout, Setup, bit, finish, kernel, roll, state_record

FAULTS = (
    *("none", "stuck", "stuck at once", "unnamed move", "heuristic", "player", "winner", "shown"),
    *("nan observation", "large observation", "nan score", "infinite score", "huge score", "wrapping score"),
)
(NONE, STUCK, STUCK_AT_ONCE, UNNAMED, HEURISTIC, PLAYER, WINNER, SHOWN, NAN_SEEN, LARGE_SEEN) = range(10)
NAN_SCORE, INFINITE_SCORE, HUGE_SCORE, WRAPPING_SCORE = range(10, 14)

OBSERVATION = Layout()
CARD = OBSERVATION.add("card", 1, "The viewer's card / 4.")
ROUND = OBSERVATION.add("round", 1, "Moves made / 4.")
GAME = Game(
    module=__name__,
    name="faulty",
    title="Faulty",
    players=range(2, 3),
    default_players=2,
    options=(Choice("fault", "none", "The mistake.", FAULTS),),
    cards=tuple("ABCDE"),
    actions=("wait", "tap", "never"),
    state=state_record(deck=5, fault=np.int64, made=np.int64),
    observation=OBSERVATION,
    hidden=Layout(),
)


def setup(options):
    return Setup(deck=range(5), piles={"hands": 1}, fields={"fault": FAULTS.index(options["fault"])})


@kernel
def shows(s, fault):
    return s.fault == fault and s.made >= 2


@kernel
def reset(s):
    s.player = 1 - s.dealer


@kernel
def legal(s):
    return (0 if shows(s, STUCK) or s.fault == STUCK_AT_ONCE else 0b1011 if shows(s, UNNAMED) else 0b11,)


@kernel
def apply(s, action):
    s.made += 1
    s.player = 2 if shows(s, PLAYER) else 1 - s.player
    if s.made == 4:
        winner = int(s.deck[1] > s.deck[0])
        s.scores[winner] = 4_000_000_000 if s.fault == HUGE_SCORE else 2**32 if s.fault == WRAPPING_SCORE else 1
        if s.fault == NAN_SCORE:
            s.scores[winner] = np.nan
        if s.fault == INFINITE_SCORE:
            s.scores[winner] = int(1 / (s.made - 4))
        finish(s, bit(2 if s.fault == WINNER else winner))


@kernel
def heuristic(s, noise):
    return 2 if shows(s, HEURISTIC) else 0


@kernel
def observe(s, seat, out):
    out[CARD] = s.deck[seat] / 4
    out[ROUND] = np.nan if shows(s, NAN_SEEN) else 7 if shows(s, LARGE_SEEN) else s.made / 4


@kernel
def reveal(s, out):
    pass


@kernel
def shown(before, action, after, seat, cards):
    cards[0] = 5
    return int(shows(after, SHOWN))


@kernel
def resample(s, seat, seed):
    s.deck[1 - seat] = (s.deck[seat] + 1 + roll(seed, 0, 4)) % 5
    s.deck[2] = s.deck[3] = s.deck[4] = 0


def view(s, seat):
    return {"hand": [GAME.cards[s.deck[seat]]], "made": s.made}
