"""Faults to plant in a copy of Kuhn poker. Run as a script, it prints what the check for each says."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

from cardzoo import envs
from cardzoo.benchmarks.conformance.process import result_of
from cardzoo.benchmarks.conformance.suite import CHECKS
from cardzoo.envs.registry import make_variant

KUHN = Path(__file__).parents[2] / "examples/kuhn_poker.py"


class Fault(NamedTuple):
    honest: str
    faulty: str
    check: str  # The one that finds it.
    advice: str  # Part of what that says.


FAULTS = {
    "observe_peeks": Fault(
        "out[BET_MADE] = s.bet",
        "out[BET_MADE] = s.bet * s.deck[2] / 2",
        "redrawing",
        "The observation leaks: its segment 'bet'",
    ),
    "view_peeks": Fault(
        '"bet": bool(s.bet)',
        '"bet": bool(s.bet), "left": CARDS[s.deck[2]]',
        "redrawing",
        "The view leaks: its key 'left'",
    ),
    "legal_peeks": Fault(
        "else bit(CHECK) | bit(BET),",
        "else bit(CHECK) | bit(BET) * (s.deck[2] != 0),",
        "redrawing",
        "The mask leaks: the move 'bet'",
    ),
    "apply_tells": Fault(
        "s.checked |= action == CHECK",
        "s.checked |= action == CHECK or s.deck[2] == 0",
        "twin deals",
        "lets it into a public field",
    ),
    "shown_tells": Fault("return after.showdown", "return 1", "twin deals", "The history leaks: `shown`"),
    "resample_does_nothing": Fault(
        "    if not s.showdown:", "    if False:", "twin deals", "`resample` leaves something hidden in place"
    ),
    "resample_ignores_seed": Fault("roll(seed, 0, 2)", "0", "worlds", "Draw from its `seed`"),
    "resample_infers_too_much": Fault(
        "roll(seed, 0, 2)", "roll(seed, 0, 2 - s.bet)", "true deal", "rules out the true"
    ),
    "resample_doubles_a_card": Fault("1 + roll(seed, 0, 2)", "roll(seed, 0, 3)", "play", "each unseen card once"),
    "observation_too_large": Fault(
        "out[CHECKED] = s.checked", "out[CHECKED] = 7 * s.checked", "play", "'checked' is 7"
    ),
    "stray_write": Fault(
        "out[OTHER_CARD + s.deck[1]] = 1",
        "out[OTHER_CARD + s.deck[1] + 1] = 1",
        "play",
        "out[OTHER_CARD + s.deck[1] + 1] = 1",
    ),
    "no_legal_move": Fault("bit(CALL) | bit(FOLD) if s.bet", "0 if s.bet", "play", "no legal move"),
    "winner_is_a_number": Fault("finish(s, bit(winner))", "finish(s, winner)", "play", "bit(seat)"),
    "never_ends": Fault("    finish(s, bit(winner))", "    pass", "ending", "must call `finish"),
    "observe_writes": Fault("out[BET_MADE] = s.bet", "s.checked = 1", "play", "may only read"),
    "view_is_not_json": Fault("bool(s.checked)", "s.deck[seat] > 3", "play", "JSON cannot keep"),
    "two_moves_one_name": Fault('"call", "fold"', '"bet", "fold"', "declaration", "'bet' 2 times"),
    "own_chance": Fault("0 if s.deck[0] > s.deck[1] else 1", "np.random.randint(2)", "copies", "none from NumPy"),
    "illegal_heuristic": Fault(
        "def view(",
        "@kernel\ndef heuristic(s: State, noise: int) -> int:\n    return BET\n\n\ndef view(",
        "play",
        "euristic",
    ),
    "hand_left_out_of_the_deal": Fault(
        "def view(",
        "@kernel\ndef shown_at_deal(s: State, seat: int, cards: Words) -> int:\n    return 0\n\n\ndef view(",
        "deal",
        "`shown_at_deal` leaves out",
    ),
}


def plant(name, folder):
    source, fault = KUHN.read_text(), FAULTS[name]
    assert source.count(fault.honest) == 1
    path = Path(folder) / f"{name}.py"
    path.write_text(source.replace(fault.honest, fault.faulty).replace('"kuhn_poker"', repr(name)))
    return path


def fault_found(name, folder):
    variant = make_variant(envs.register(plant(name, folder)), {"max_steps": 20})
    return result_of([check.name for check in CHECKS].index(FAULTS[name].check), variant, 0).fault


if __name__ == "__main__":
    print(json.dumps({name: fault_found(name, sys.argv[1]) for name in FAULTS}))
