"""What search makes of a playout, and of the bidding in Belote."""

from types import SimpleNamespace

import numpy as np
import pytest

from cardzoo import agents, envs
from cardzoo.agents.players.search import belote as sampler
from cardzoo.agents.players.search.value import chance_to_win
from cardzoo.envs.core.transitions import redraw
from cardzoo.envs.games import belote
from cardzoo.envs.kit.intrinsics.primitives import spare_state, state_at
from cardzoo.envs.kit.jit import driver

STATE = belote.GAME.state

# Seat 0 may stay, which changes nothing, or end the game. The heuristic stays for ever.
ENDLESS = """
from cardzoo.envs.kit import Game, Layout, Setup, bit, finish, kernel, state_record

LAYOUT = Layout()
LAYOUT.add("nothing", 1, "Always 0.")
GAME = Game(module=__name__, name="endless", title="Endless", players=range(2, 3), default_players=2,
            cards=("A", "B"), actions=("stay", "lose", "win"), state=state_record(deck=2),
            observation=LAYOUT, hidden=LAYOUT)

def setup(options): return Setup(deck=range(2), piles={"hands": 1})
def view(s, seat): return {"hand": []}
@kernel
def reset(s): s.player = 0
@kernel
def legal(s): return (0b111 if s.dealer else 0b011,)
@kernel
def apply(s, action):
    if action:
        finish(s, bit(1 if action == 1 else 0))
@kernel
def heuristic(s, noise): return 0
@kernel
def observe(s, seat, out): pass
@kernel
def reveal(s, out): pass
@kernel
def shown(before, action, after, seat, cards): return 0
@kernel
def resample(s, seat, seed): pass
"""


def test_playouts_that_never_end_are_given_up(tmp_path):
    path = tmp_path / "endless.py"
    path.write_text(ENDLESS)
    env, bot = envs.make(envs.register(path).name, max_steps=1_000_000), agents.make("search:rollouts=60")
    moves = []
    for dealer in range(2):  # Only dealer 1 offers a win.
        env.reset(seed=0, options={"deal": {"dealer": dealer}})
        moves.append(env.action_names[bot.act(env.turn())])
    assert moves == ["stay", "win"]


def chance(*scores):
    return chance_to_win(SimpleNamespace(scores=scores, sides=len(scores), target=501), 0)


def test_a_lead_counts_for_more_late_in_a_match():
    assert chance(200, 200) == 0.5
    assert 0.5 < chance(100, 0) < chance(300, 200) < chance(480, 380) < 1
    assert chance(480, 380) + chance(380, 480) == pytest.approx(1)
    assert chance(50, 50, 50) == pytest.approx(1 / 3)


@driver
def count_holders(worlds, card, weigh, holders):
    for seed in range(2000):
        world = spare_state(state_at(worlds, 0, STATE))
        if weigh:
            sampler.sample(world, seed)
        else:
            redraw(belote, world, world.player, seed)
        for seat in range(4):
            holders[seat] += world.hands[seat] >> card & 1


def test_the_taker_gets_the_jack_of_trump_more_often_than_chance_has_it():
    env = envs.make("belote")
    hand, stock = ["7C", "8C", "7D", "8D", "7S"], ["7H"]
    env.reset(seed=0, options={"deal": {"dealer": 0, "hands": [hand, ["JH"]], "stock": stock}})
    env.step("take H")
    shares = []
    for weigh in (False, True):
        holders = np.zeros(4, np.int64)
        count_holders(belote.GAME)(env.turn()._world, env.action_names.index("JH"), weigh, holders)
        shares.append(holders[1] / holders.sum())
    assert shares[0] == pytest.approx(7 / 23, abs=0.04)
    assert shares[1] > 0.4
