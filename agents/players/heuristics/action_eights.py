"""Action Eights by rule of thumb: play as in Crazy Eights, pass a debt on, and stop a player who is nearly out."""

from cardzoo.agents.players.heuristics import crazy_eights
from cardzoo.agents.players.heuristics.crazy_eights import NEARLY_OUT
from cardzoo.envs.games.action_eights.changes import QUEENS, TWOS, seat_in_order_of_play, seat_in_turn
from cardzoo.envs.games.crazy_eights.cards import ACES
from cardzoo.envs.games.crazy_eights.rules import DRAW, playable
from cardzoo.envs.kit import State, count, kernel, lowest
from cardzoo.envs.kit.intrinsics.primitives import spare_state


@kernel
def heuristic(s: State, noise: int) -> int:
    hand = s.hands[s.player]
    if s.debt:
        return lowest(hand & TWOS) if hand & TWOS else DRAW
    if not s.naming and count(s.hands[seat_in_turn(s, s.player, 1)]) <= NEARLY_OUT:
        for stoppers in (TWOS, QUEENS, ACES * (s.players > 2)):
            if playable(s, hand & stoppers):
                return lowest(playable(s, hand & stoppers))
    table = spare_state(s)
    seat_in_order_of_play(table, s)
    return crazy_eights.heuristic(table, 0)
