"""`probabilities(turns)` is what each built-in agent really plays."""

import numpy as np
import pytest
from scipy.stats import binom

import support
from cardzoo import agents, envs
from cardzoo.agents.arena import compiled_play
from cardzoo.agents.loading.built_in import BUILT_IN
from cardzoo.envs.core.turns import decisions_of

TWISTED = support.ROOT / "tests/helpers/twisted_poker.py"


def turns_after(game, moves, size=6, **options):
    batch = envs.make_batch(game, size, seed=4, autoreset=False, **options)
    batch.reset()
    for _ in range(moves):
        batch.step(batch.sample())
    return batch.turns()


def assert_plays_its_probabilities(bot, turns, plays=2000, slack=0.0):
    """Play each turn again with other seeds. No count may be one that its probability gives once in a million."""
    shares, masks = bot.probabilities(turns), turns.action_mask
    assert (shares.shape, shares.dtype) == (masks.shape, np.float64)
    assert shares.sum(axis=1) == pytest.approx(masks.any(axis=1).astype(float))
    assert not shares[masks == 0].any()
    for row in np.flatnonzero(masks.any(axis=1)):
        again = turns[np.full(plays, row)]
        decisions_of(again).keys[:] = np.random.default_rng(row).integers(2**62, size=plays)
        counts = np.bincount(bot.act_batch(again), minlength=masks.shape[1])
        assert (counts >= binom.ppf(1e-6, plays, np.clip(shares[row] - slack, 0, 1))).all()
        assert (counts <= binom.isf(1e-6, plays, np.clip(shares[row] + slack, 0, 1))).all()
    return shares


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_agent_has_them(name):
    assert callable(agents.make(name).probabilities)


@pytest.mark.parametrize("spec", ["random", "heuristic", "ppo:greedy=true", "ppo:greedy=false"])
@pytest.mark.parametrize("game", support.GAMES)
def test_they_match_the_frequencies(game, spec):
    bot = agents.make(spec)
    assert bot.estimated_over(envs.GAMES[game]) is None
    assert_plays_its_probabilities(bot, turns_after(game, 9, size=4))


def test_the_whims_of_a_long_game_of_3up_3down_are_exact():
    turns = turns_after("three_up_three_down", 9, size=12)
    due = decisions_of(turns)
    due.variant.field(due.worlds, "steps")[:] = 1000
    shares = assert_plays_its_probabilities(agents.make("heuristic"), turns, plays=20_000)
    assert ((shares > 0) & (shares < 1)).any()


@pytest.mark.parametrize("spec", ["random", "heuristic", "search:rollouts=10,seeds=3", "nash"])
def test_a_game_that_is_over_has_none(spec):
    turns = turns_after(envs.register(TWISTED).name, 2, size=16)
    is_on = turns.action_mask.any(axis=1)
    assert 0 < is_on.sum() < 16
    assert agents.make(spec).probabilities(turns).sum(axis=1) == pytest.approx(is_on.astype(float))


def test_nash_mixes_as_it_says():
    turns = turns_after(envs.register(TWISTED).name, 1, size=16, reward="points")
    shares = assert_plays_its_probabilities(agents.make("nash"), turns)
    assert ((shares > 0.1) & (shares < 0.9)).any()


def test_a_users_heuristic_that_reads_its_noise_is_counted():
    game, bot = envs.register(TWISTED), agents.make("heuristic")
    shares = assert_plays_its_probabilities(bot, turns_after(game.name, 0), slack=0.015)
    assert bot.estimated_over(game) == 10_000
    assert shares[:, 1].min() == pytest.approx(1 / 4, abs=0.015)


def test_only_one_of_our_heuristics_reads_its_noise():
    reading = [
        game for game in support.GAMES if compiled_play.reads_noise(compiled_play.heuristic_of(envs.GAMES[game]))
    ]
    assert reading == ["three_up_three_down"]


def test_search_counts_over_seeds_that_its_turns_key_does_not_change():
    bot, turns = agents.make("search-v0:rollouts=30,seeds=2000"), turns_after("dominoes", 0, target=0)
    shares = assert_plays_its_probabilities(bot, turns, plays=1000, slack=0.03)
    assert ((shares > 0.1) & (shares < 0.9)).any()
    decisions_of(turns).keys[:] += 1
    assert (bot.probabilities(turns[::-1])[::-1] == shares).all()


@pytest.mark.parametrize(
    "play",
    [
        lambda env: agents.make("search").act(env.turn()),
        lambda env: [env.step("check"), env.step("bet"), agents.make("heuristic").act(env.turn())],
        lambda env: [env.step("check"), agents.playout(env, "heuristic")],
    ],
    ids=["search", "heuristic", "playout"],
)
def test_an_illegal_move_of_a_users_heuristic_is_named_with_its_position(play):
    env = envs.make(envs.register(TWISTED).name, twist="wrong heuristic")
    env.reset(seed=0, options={"deal": {"hands": [["B"], ["C"]], "dealer": 1}})
    with pytest.raises(envs.GameError, match=r"(?s)twisted_poker.*legal.*'checked': True, 'bet': True"):
        play(env)
