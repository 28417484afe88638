"""Kuhn poker as a user's game with features of its own, and no heuristic."""

from dataclasses import replace

import support
from cardzoo import envs
from cardzoo.envs import kit

kuhn = envs.register(support.ROOT / "examples/kuhn_poker.py").rules
setup, reset, legal, apply, observe = kuhn.setup, kuhn.reset, kuhn.legal, kuhn.apply, kuhn.observe
reveal, resample, shown, view = kuhn.reveal, kuhn.resample, kuhn.shown, kuhn.view

POSITION, MOVE = kit.Layout(), kit.Layout()
CARD = POSITION.add("card", 3, "The mover's card.")
FACES_BET = POSITION.add("faces_bet", 1, "The other seat has bet.")
PAYS = MOVE.add("pays", 1, "The move costs a chip.")
GAME = replace(kuhn.GAME, module=__name__, name="featured_poker", features=kit.FeatureLayout(POSITION, MOVE))
BET, CALL = kuhn.BET, kuhn.CALL


@kit.kernel
def write_features(s, actions, position, moves):
    position[CARD + s.deck[s.player]], position[FACES_BET] = 1, s.bet
    for row in range(len(actions)):
        moves[row, PAYS] = actions[row] == BET or actions[row] == CALL
