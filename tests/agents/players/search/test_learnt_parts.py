"""The parts that `search-v1` adds."""

import numpy as np
import pytest

from cardzoo import agents, envs
from cardzoo.agents.players.search.agent import believed_worlds
from cardzoo.agents.players.search.worlds import redrawn
from cardzoo.envs.core.turns import decisions_of


def turns_after(game, moves, size=4, **options):
    batch, bot = envs.make_batch(game, size, seed=5, **options), agents.make("heuristic")
    batch.reset()
    for _ in range(moves):
        batch.step(bot.act_batch(batch.turns()))
    return batch.turns()


class Asked:
    """Search cannot see the network behind this, so it has to ask for each move."""

    def __init__(self):
        bot = agents.make("ppo-v1")
        self.act, self.act_batch = bot.act, bot.act_batch


@pytest.mark.parametrize("game", ["belote", "dominoes"])
def test_compiled_playouts_make_the_moves_of_the_policy(game):
    turns = turns_after(game, 11)
    compiled = agents.make("search-v1:rollouts=16")
    asked = agents.make("search-v1:rollouts=16,playouts=policy", policy=Asked())
    np.testing.assert_allclose(compiled.values(turns), asked.values(turns))
    assert (compiled.values(turns) != agents.make("search-v1:rollouts=16,playouts=heuristic").values(turns)).any()


@pytest.mark.parametrize("game", ["belote", "dominoes"])
@pytest.mark.parametrize("moves", [3, 25, 70])
def test_learnt_worlds_hold_all_that_the_seat_knows(game, moves):
    bot = agents.make("search-v1:beliefs=learnt")
    for turn in turns_after(game, moves):
        due = decisions_of(turn)
        worlds = np.concatenate([due.worlds, believed_worlds(bot, turn, 50)])
        known = redrawn(due.variant, worlds, np.zeros(len(worlds), np.int64))
        assert (known == known[0]).all()


def test_the_shipped_beliefs_put_the_jack_of_trump_with_the_taker():
    env = envs.make("belote")
    deal = {"dealer": 0, "hands": [["7C", "8C", "7D", "8D", "7S"], ["JH"]], "stock": ["7H"]}
    env.reset(seed=0, options={"deal": deal})
    env.step("take H")
    turn, jack = env.turn(), env.action_names.index("JH")
    shares = []
    for beliefs in ("uniform", "learnt"):
        worlds = believed_worlds(agents.make("search-v1", beliefs=beliefs), turn, 1000)
        shares.append(np.mean(decisions_of(turn).variant.field(worlds, "hands")[:, 1] >> jack & 1))
    assert shares[0] == pytest.approx(7 / 23, abs=0.05)
    assert shares[1] > 0.4


@pytest.mark.parametrize("version", [0, 1])
def test_a_bare_policy_is_no_newer_than_its_search(version):
    turns, bot = turns_after("dominoes", 9, size=64), agents.make(f"search-v{version}:policy=ppo,rollouts=1")
    is_same = [(bot.act_batch(turns) == agents.make(f"ppo-v{each}").act_batch(turns)).all() for each in (0, 1)]
    assert is_same == [version == 0, version == 1]
