"""Each player may rest a few times in a game, which gives the turn to the next player."""

import numpy as np

from cardzoo.envs import kit
from cardzoo.envs.games import crazy_eights

PARENT = crazy_eights.GAME
REST = len(PARENT.actions)
OBSERVATION, MOVE = kit.Layout(PARENT.observation), kit.Layout(PARENT.features.move)
RESTS = OBSERVATION.add("rests", 1, "The viewer's rests that are left / 3.")
IS_REST = MOVE.add("rest", 1, "Whether the move is a rest.")

GAME = PARENT.variant(
    __name__,
    "resting_eights",
    options=(*PARENT.options, kit.Integer("rests", 1, "How often each player may rest.", 0, 3)),
    fields={"rests": (np.int8, kit.MAX_PLAYERS)},
    actions=(*PARENT.actions, "rest"),
    observation=OBSERVATION,
    features=kit.FeatureLayout(PARENT.features.position, MOVE, PARENT.features.hidden),
)


def setup(options):
    return crazy_eights.setup(options).with_fields(rests=options["rests"])


@kit.kernel
def legal(s):
    may_rest = s.rests[s.player] > 0 and not s.naming
    return (crazy_eights.legal(s)[0] | kit.bit(REST) * may_rest,)


@kit.kernel
def apply(s, action):
    if action == REST:
        s.rests[s.player] -= 1
        s.passes, s.player = 0, kit.seat_after(s, s.player, 1)
    else:
        crazy_eights.apply(s, action)


@kit.kernel
def observe(s, seat, out):
    crazy_eights.observe(s, seat, out)
    out[RESTS] = s.rests[seat] / 3


@kit.kernel
def write_features(s, actions, position, moves):
    crazy_eights.write_features(s, actions, position, moves)
    for row in range(len(actions)):
        moves[row, IS_REST] = actions[row] == REST


def view(s, seat):
    rests = s.rests.tolist()[: s.players]
    return crazy_eights.view(s, seat) | {"rests": rests, "notes": [f"Rests left, by seat: {rests}."]}
