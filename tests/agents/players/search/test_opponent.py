"""Search that knows who holds the other sides."""

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.agents.players.search.agent import believed_worlds
from cardzoo.envs.core.engine import engine_of

KUHN = support.ROOT / "examples/kuhn_poker.py"


class BetsOnly:
    def __init__(self, card):
        self.card = card

    def act(self, turn):
        bets = turn.observation[:3].argmax() == "JQK".index(self.card)
        return ("bet" if bets else "check") if turn.action_mask[1] else "call"


class Relayed:
    """The same moves, from a bot that search cannot compile into its loop."""

    def __init__(self, spec):
        self.bot = agents.make(spec)
        self.act, self.act_batch = self.bot.act, self.bot.act_batch


@pytest.mark.parametrize(("card", "answer"), [("K", "fold"), ("J", "call")])
def test_it_reads_the_opponents_card_from_its_move(card, answer):
    env, bot = envs.make(envs.register(KUHN).name, reward="points"), agents.make("search", opponent=BetsOnly(card))
    env.reset(seed=0, options={"deal": {"dealer": 1, "hands": [["Q"], [card]]}})
    bot.act(env.turn())
    env.step("check")
    env.step("bet")
    assert env.action_names[bot.act(env.turn())] == answer
    assert bot.values(env.turn().as_batch())[0, env.action_names.index("call")] == pytest.approx(
        2 if card == "J" else -2, abs=0.25
    )


@pytest.mark.parametrize("opponent", ["heuristic", "ppo-v2"])
def test_the_compiled_playouts_are_those_of_the_bots_themselves(opponent):
    batch = envs.make_batch("dominoes", 12, seed=3)
    batch.reset()
    for _ in range(5):
        batch.step(batch.sample())
    quick, plain, unaware = (
        agents.make("search-v2:rollouts=12,values=none", opponent=each).values(batch.turns())
        for each in (opponent, Relayed(opponent), None)
    )
    assert np.array_equal(quick, plain)
    assert np.array_equal(quick, unaware) == (opponent == "ppo-v2")


def test_its_worlds_are_nearer_the_truth_than_uniform_ones():
    bots = [agents.make("search:rollouts=1,beliefs=uniform", opponent=each) for each in ("heuristic", None)]
    env, heuristic, right = envs.make("dominoes", target=0), agents.make("heuristic"), np.zeros(2)
    for seed in range(30):
        env.reset(seed=seed)
        while not support.is_over(env):
            if (turn := env.turn()).seat == 0:
                bots[0].act(turn)
                truth = engine_of(env).field("hands")[0, 1]
                for index, bot in enumerate(bots):
                    hands = engine_of(env).variant.field(believed_worlds(bot, turn, 32), "hands")[:, 1]
                    right[index] += np.bitwise_count(hands & truth).sum()
            env.step(heuristic.act(turn))
    assert right[0] > 1.03 * right[1]
