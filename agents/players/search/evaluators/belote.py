"""Belote's endgames, evaluated double dummy: with all hands open and perfect play."""

from functools import cached_property

import numpy as np

from cardzoo.agents.players.search.evaluators.double_dummy import begin_world, new_table, solve
from cardzoo.agents.players.search.value import value_of
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.transitions import copy_scores
from cardzoo.envs.games import belote
from cardzoo.envs.games.belote.tricks import HAND_POINTS, NOBODY, TEAM_0, TEAM_1, belote_cards, score_hand, team_of
from cardzoo.envs.games.bits import only_if
from cardzoo.envs.kit import MAX_PLAYERS, State, Words, bit, count, finish, kernel, scratch
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import driver

STATE = belote.GAME.state

# By the cards in the mover's hand: about how many playouts take the time of solving the hand once.
SOLVING_COST = (1, 1, 1, 2, 8, 35, 150, 1000, 8000)
# And the worlds that the budget must cover. Early in a hand much is hidden, and open-handed play is a poorer guide.
LEAST_WORLDS = (100,) * 5 + (1000,) * 4


class DoubleDummy:
    """For one thread."""

    @cached_property
    def _table(self) -> Words:
        return new_table()

    def affordable(self, world: Words, rollouts: int, moves: int) -> int:
        """How often the hand can be solved in the time of the rollouts; 0 if that is too seldom for so many moves."""
        s = world.view(STATE)[0]
        tricks = count(s["hands"][s["player"]])
        solves = rollouts // SOLVING_COST[tricks]
        return solves if s["taker"] != NOBODY and solves >= LEAST_WORLDS[tricks] * moves else 0

    def evaluate(self, positions: Words, seat: int, seeds: Words) -> Doubles:
        values = np.empty(len(positions))
        _solve_rows(belote.GAME)(positions, seat, seeds, self._table, values)
        return values


@driver
def _solve_rows(positions: Words, seat: int, seeds: Words, table: Words, values: Doubles) -> None:
    scores = scratch(MAX_PLAYERS)
    for row in range(len(positions)):
        if row == 0 or seeds[row] != seeds[row - 1]:
            begin_world(table)
        s = state_at(positions, row, STATE)
        copy_scores(s, scores)
        evaluate(s, table)
        values[row] = value_of(s, seat, scores)


@kernel
def evaluate(s: State, table: Words) -> None:
    """Score the hand as if all played it out perfectly. Only the scores and the winners are set."""
    takers = team_of(s.taker)
    result = solve(s, table)
    points = min(max(result, 0), HAND_POINTS)
    sweepers = takers if result > points else 1 - takers
    # Seats that stand for no sweep, a sweep, and a sweep by one player.
    trick_winners = (TEAM_0 | TEAM_1, TEAM_0 << sweepers, bit(sweepers))[abs(result - points)]
    caller, pair = s.belote, belote_cards(s.trump)
    for seat in range(4):
        if s.hands[seat] & pair == pair:
            caller = seat
    takers_gain, defenders_gain, _ = score_hand(points, trick_winners, s.taker, caller, s.french, s.held)
    for seat in range(4):
        s.scores[seat] += takers_gain if team_of(seat) == takers else defenders_gain
    ours, theirs = s.scores[0], s.scores[1]
    if s.target == 0 or (max(ours, theirs) >= s.target and ours != theirs):
        finish(s, only_if(ours >= theirs, TEAM_0) | only_if(theirs >= ours, TEAM_1))
