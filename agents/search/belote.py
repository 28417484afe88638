"""What search knows of Belote beyond its rules: the bidding tells about the hands, and endgames can be solved."""

import numpy as np

from cardzoo.agents.heuristics.belote import heuristic
from cardzoo.agents.search.double_dummy import begin_deal, new_table, solve
from cardzoo.envs.core.transitions import redraw
from cardzoo.envs.games import belote
from cardzoo.envs.games.belote.rules import FIRST_CARDS, PASS, TAKE, bidding
from cardzoo.envs.games.belote.tricks import (
    HAND_POINTS,
    NOBODY,
    TEAM_0,
    TEAM_1,
    belote_cards,
    only_if,
    score_hand,
    seat_on,
    suit_of,
    team_of,
)
from cardzoo.envs.kit import State, Words, bit, count, finish, kernel, nth, roll, split
from cardzoo.envs.kit.intrinsics.primitives import spare_state

__all__ = ["new_table", "sample", "solve_hand", "solves_within"]

# By the cards in the mover's hand: about how many playouts take the time of solving the hand once.
SOLVING_COST = np.array([1, 1, 1, 2, 8, 35, 150, 1000, 8000])
# And the worlds that the budget must cover. Early in a hand much is hidden, and open-handed play is a poorer guide.
LEAST_WORLDS = np.array([100] * 5 + [1000] * 4)

# A seat whose bids the heuristic would not have made makes a world this many times less likely, but not impossible.
SURPRISE = 10
MOST_DRAWS = 20


@kernel
def sample(world: State, seed: int, table: Words) -> None:
    """Redraw what the mover cannot know. A world that fits the bidding badly is mostly thrown back."""
    for draw in range(MOST_DRAWS):
        redraw(belote, world, world.player, split(seed, 2 * draw))
        if _is_credible(world, split(seed, 2 * draw + 1)):
            break
    begin_deal(table)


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


@kernel
def solves_within(s: State, rollouts: int, moves: int) -> int:
    """How often the hand can be solved in the time of the rollouts; 0 if that is too seldom for so many moves."""
    tricks = count(s.hands[s.player])
    solves = rollouts // SOLVING_COST[tricks]
    return only_if(not bidding(s) and solves >= LEAST_WORLDS[tricks] * moves, solves)


@kernel
def solve_hand(s: State, table: Words) -> None:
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
