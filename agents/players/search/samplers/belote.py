"""Worlds of Belote that fit the bidding."""

import numpy as np

from cardzoo.agents.players.heuristics.belote import heuristic
from cardzoo.envs import Turns
from cardzoo.envs.core.transitions import redraw
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.games import belote
from cardzoo.envs.games.belote.rules import FIRST_CARDS, PASS, TAKE, bidding
from cardzoo.envs.games.belote.tricks import NOBODY, seat_on, suit_of
from cardzoo.envs.kit import State, Words, bit, count, kernel, nth, roll, split
from cardzoo.envs.kit.intrinsics.primitives import spare_state, state_at
from cardzoo.envs.kit.jit import driver

STATE = belote.GAME.state

# A seat whose bids the heuristic would not have made makes a world this many times less likely, but not impossible.
SURPRISE = 10
MOST_DRAWS = 20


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
