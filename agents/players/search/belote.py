"""The parts of `search-v0` for Belote: worlds that fit the bidding, and endgames that are solved with open hands."""

from functools import cached_property

import numpy as np

from cardzoo.agents.players.heuristics.belote import heuristic
from cardzoo.agents.players.search.double_dummy import begin_world, new_table, solve
from cardzoo.agents.players.search.value import value_of
from cardzoo.envs import Turns
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.transitions import copy_scores, redraw
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.games import belote
from cardzoo.envs.games.belote.rules import FIRST_CARDS, PASS, TAKE, bidding
from cardzoo.envs.games.belote.tricks import (
    HAND_POINTS,
    NOBODY,
    TEAM_0,
    TEAM_1,
    belote_cards,
    score_hand,
    seat_on,
    suit_of,
    team_of,
)
from cardzoo.envs.games.bits import only_if
from cardzoo.envs.kit import MAX_PLAYERS, State, Words, bit, count, finish, kernel, nth, roll, scratch, split
from cardzoo.envs.kit.intrinsics.primitives import spare_state, state_at
from cardzoo.envs.kit.jit import driver

STATE = belote.GAME.state


# A seat whose bids the heuristic would not have made makes a world this many times less likely, but not impossible.
SURPRISE = 10
MOST_DRAWS = 20


# By the cards in the mover's hand: about how many playouts take the time of solving the hand once.
SOLVING_COST = (1, 1, 1, 2, 8, 35, 150, 1000, 8000)
# And the worlds that the budget must cover. Early in a hand much is hidden, and open-handed play is a poorer guide.
LEAST_WORLDS = (100,) * 5 + (1000,) * 4


class BiddingSampler:
    def __init__(self, turns: Turns) -> None:
        self._worlds = decisions_of(turns).worlds

    def sample(self, row: int, seeds: Words) -> Words:
        worlds = np.repeat(self._worlds[row, None], len(seeds), axis=0)
        _sample_rows(belote.GAME)(worlds, seeds)
        return worlds


@driver
def _sample_rows(worlds: Words, seeds: Words) -> None:
    for row in range(len(worlds)):
        sample(state_at(worlds, row, STATE), seeds[row])


@kernel
def sample(world: State, seed: int) -> None:
    """Redraw what the mover cannot know. A world that fits the bidding badly is mostly thrown back."""
    for draw in range(MOST_DRAWS):
        redraw(belote, world, world.player, split(seed, 2 * draw))
        if _is_credible(world, split(seed, 2 * draw + 1)):
            break


@kernel
def _is_credible(world: State, seed: int) -> bool:
    """Replay the bidding with the heuristic in the other seats, and let each surprise pass only by chance."""
    bids = world.passes + (not bidding(world))
    auction = spare_state(world)
    auction.taker, auction.trump = NOBODY, suit_of(world.turned)
    for last in range(bids - 1, max(bids - 5, -1), -1):  # Each seat's last bid; the taker's tells the most.
        seat = auction.player = seat_on(world.dealer, 1 + last)
        if seat == world.player:
            continue
        auction.hands[seat] = _first_cards(world, seat, split(seed, seat))
        for turn in range(last, -1, -4):
            auction.passes = turn
            if heuristic(auction, 0) != (PASS if turn < world.passes else TAKE + world.trump):
                if roll(seed, 4 + seat, SURPRISE):
                    return False
                break
    return True


@kernel
def _first_cards(world: State, seat: int, seed: int) -> int:
    """Five of the seat's cards, at random, as those that it held during the bidding."""
    cards = (world.hands[seat] | world.played[seat]) & ~bit(world.turned)
    for size in range(count(cards), FIRST_CARDS, -1):
        cards &= ~bit(nth(cards, roll(seed, size, size)))
    return cards


class DoubleDummy:
    """Evaluates with all hands open and perfect play. For one thread."""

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
