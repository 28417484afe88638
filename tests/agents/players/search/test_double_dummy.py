"""Belote's double dummy search against plain minimax over the game's own kernels."""

from collections import Counter

import numba
import numpy as np
import pytest

from cardzoo import agents
from cardzoo.agents.players.search import belote as evaluator
from cardzoo.agents.players.search import double_dummy
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.games import belote
from cardzoo.envs.games.belote.tricks import TEAM_0
from cardzoo.envs.kit.intrinsics.primitives import spare_state, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.registry import make_variant

STATE = belote.GAME.state
POINTS_BASE = 1000


@numba.njit
def minimax(s):
    """The takers' lead at the end of a single hand, and behind it their card points."""
    takers = s.taker % 2
    if s.winners:
        return (s.scores[takers] - s.scores[1 - takers]) * POINTS_BASE + s.points[takers]
    sign = 1 if s.player % 2 == takers else -1
    best, moves = -(10**9), belote.legal(s)[0]
    for card in range(32):
        if moves >> card & 1:
            after = spare_state(s)
            belote.apply(after, card)
            best = max(best, sign * minimax(after))
    return sign * best


@numba.njit
def minimax_after(states, row, card):
    s = spare_state(state_at(states, row, STATE))
    belote.apply(s, card)
    return minimax(s)


@driver
def solve_after(states, row, card, table):
    """The double dummy result after a card, the takers' lead that search makes of it, and the winners."""
    s = spare_state(state_at(states, row, STATE))
    belote.apply(s, card)
    scored = spare_state(s)
    evaluator.evaluate(scored, table)
    takers = s.taker % 2
    return double_dummy.solve(s, table), scored.scores[takers] - scored.scores[1 - takers], scored.winners


def endgames(rules, size, cards_left, seed):
    """Positions with that many cards in hand. Half come from good play, which leads to sweeps and close hands."""
    engine = Engine(make_variant("belote", {"rules": rules, "target": 0}), size, seed)
    engine.deal(engine.rows, engine.rows)
    rng = np.random.default_rng(seed)
    wanted = rng.choice(cards_left, size)
    while len(rows := np.flatnonzero((engine.field("taker") < 0) | (cards_in_hand(engine) > wanted))):
        turns = engine.turns(rows, with_history=False)
        good, careless = (agents.make(name).act_batch(turns) for name in ("heuristic", "random"))
        engine.play(rows, np.where(rows % 2, good, careless))
    engine.field("taker")[::3] ^= 1  # Defenders hardly ever sweep, so some get the takers' cards.
    if rules == "french":
        engine.field("held")[:] = rng.choice([0, 0, 81], size)
    return engine


def cards_in_hand(engine):
    return np.bitwise_count(engine.field("hands")).sum(axis=1)


def compare(engine):
    """Check every move of every position, and count the results. One table serves them all, as it does in search."""
    table, results = double_dummy.new_table(), Counter()
    masks = engine.mask(engine.rows, engine.field("player").copy())
    for row in engine.rows.tolist():
        double_dummy.begin_world(table)
        takers = TEAM_0 << engine.field("taker")[row] % 2
        for card in np.flatnonzero(masks[row]).tolist():
            lead, points = divmod(minimax_after(engine.states, row, card), POINTS_BASE)
            winners = takers if lead > 0 else 0b1111 ^ takers if lead < 0 else 0b1111
            result, *scored = solve_after(belote.GAME)(engine.states, row, card, table)
            assert (min(max(result, 0), 162), *scored) == (points, lead, winners), f"row {row}, card {card}"
            results[result] += 1
    return results


@pytest.mark.parametrize("rules", ["classic", "french"])
def test_double_dummy_agrees_with_minimax_on_random_endgames(rules):
    results = compare(endgames(rules, 4000, range(5, 17), seed=1))
    rare = {-1, 81, 163} | ({-2, 164} if rules == "classic" else set())  # Sweeps, a tie, and sweeps by one player.
    assert rare <= results.keys()


@pytest.mark.parametrize("rules", ["classic", "french"])
def test_double_dummy_agrees_with_minimax_on_five_tricks(rules):
    assert compare(endgames(rules, 30, range(17, 21), seed=2)).total() > 30
