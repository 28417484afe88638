"""What search says that each move is worth."""

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.envs.core.turns import decisions_of


def along_a_game(game, moves, size=4, **options):
    batch = envs.make_batch(game, size, seed=2, autoreset=False, **options)
    batch.reset()
    for _ in range(moves):
        yield batch.turns()
        batch.step(batch.sample())


def test_values_in_kuhn_poker_are_the_known_ones():
    env = envs.make(envs.register(support.ROOT / "examples/kuhn_poker.py").name, reward="points")
    found = {}
    for card in "JQK":
        env.reset(seed=0, options={"deal": {"dealer": 0, "hands": [[card], []]}})
        env.step("bet")
        values, errors = agents.make("search:rollouts=20000").values(env.turn().as_batch(), errors=True)
        assert values[0, [0, 1, 3]].tolist() == [-np.inf, -np.inf, -1]
        found[card] = values[0, 2], errors[0, 2]
    assert (found["J"], found["K"]) == ((-2, 0), (2, 0))
    assert found["Q"] == (pytest.approx(0, abs=0.07), pytest.approx(2 / 100, rel=0.01))


@pytest.mark.parametrize("game", support.GAMES)
def test_every_legal_move_has_a_value_whatever_the_batch(game):
    bot = agents.make("search:rollouts=1")
    for turns in along_a_game(game, 45):
        values, errors = bot.values(turns, errors=True)
        assert (np.isfinite(values) == turns.action_mask).all()
        assert (np.abs(values[turns.action_mask == 1]) <= 1).all()
        assert np.isfinite(errors).all()
        assert (bot.values(turns[::-1])[::-1] == values).all()


def test_the_errors_are_the_spread_over_seeds():
    turns = next(along_a_game("dominoes", 1, target=0))[np.zeros(400, int)]
    decisions_of(turns).keys[:] = np.random.default_rng(0).integers(2**62, size=400)
    bot, moves = agents.make("search:rollouts=200"), turns[0].legal_actions
    values, errors = (table[:, moves] for table in bot.values(turns, errors=True))
    assert values.std(axis=0) == pytest.approx(errors.mean(axis=0), rel=0.15)
    assert bot.sample_values(turns[0]).mean(axis=0).tolist() == values[0].tolist()


def test_the_last_card_of_a_belote_hand_is_worth_what_it_pays():
    """The hand ends with the move itself, so there is nothing left for double dummy to solve."""
    env, bot, checked = envs.make("belote", reward="points"), agents.make("search"), 0
    env.reset(seed=1)
    while not support.is_over(env):
        turn, player = env.turn(), env.agent_selection
        env.step(agents.make("heuristic").act(turn))
        if env.rewards[player]:
            assert bot.sample_values(turn).mean() == env.rewards[player]
            checked += 1
    assert checked > 2


def test_a_world_that_is_picked_again_does_not_make_the_errors_smaller():
    def four_times_each(turn, count, seed):
        return 4 * [turn.sample_world(seed + index) for index in range(count // 4)]

    turns = next(along_a_game("dominoes", 1, target=0))[np.zeros(150, int)]
    decisions_of(turns).keys[:] = np.random.default_rng(0).integers(2**62, size=150)
    moves = turns[0].legal_actions
    bot = agents.make("search-v0", rollouts=48 * len(moves), sampler=four_times_each)
    values, errors = (table[:, moves] for table in bot.values(turns, errors=True))
    assert values.std(axis=0) == pytest.approx(errors.mean(axis=0), rel=0.25)  # Counting each pick gives half.
