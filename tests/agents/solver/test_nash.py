"""The agent `nash`."""

import numpy as np
import pytest

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.players import nash
from cardzoo.envs.kit import cache
from cardzoo.envs.registry import make_variant

POINTS = {"reward": "points"}


@pytest.fixture
def kuhn():
    return envs.register(support.ROOT / "examples/kuhn_poker.py").name


@pytest.fixture
def stored(monkeypatch):
    """The equilibria on an empty disk. Compiled code stays where it is."""
    files, load, store = {}, cache.load, cache.store
    monkeypatch.setattr(cache, "load", lambda name: files.get(name) if "equilibrium" in name else load(name))
    monkeypatch.setattr(
        cache, "store", lambda name, data: (files.__setitem__ if "equilibrium" in name else store)(name, data)
    )
    nash.equilibrium_of.cache_clear()
    return files


def value_for(player, env, bot):
    if not env.legal_actions():
        return env.rewards[player]
    value = 0.0
    for move in env.legal_actions():
        child = env.clone()
        child.step(move)
        value += bot.probabilities(env.turn().as_batch())[0, move] * value_for(player, child, bot)
    return value


def test_it_gives_the_first_player_minus_1_18_in_kuhn_poker(kuhn, stored):
    bot, env, values = agents.make("nash"), envs.make(kuhn, **POINTS), []
    for hands in ("JQ", "JK", "QJ", "QK", "KJ", "KQ"):
        for dealer in range(2):
            env.reset(seed=0, options={"deal": {"hands": [[card] for card in hands], "dealer": dealer}})
            values.append(value_for(env.agent_selection, env, bot))
    assert np.mean(values) == pytest.approx(-1 / 18, abs=2e-4)
    assert benchmarks.exploitability(kuhn, bot, POINTS) < 1e-4


@pytest.mark.parametrize(
    "game",
    ["tiny_eights", *(pytest.param(game, marks=pytest.mark.slow) for game in ("tiny_dominoes", "small_dominoes"))],
)
def test_it_cannot_be_exploited_where_the_heuristic_can(game, stored):
    assert benchmarks.exploitability(game, "nash") < 1e-4
    assert benchmarks.exploitability(game, "heuristic") > 0.01


def test_an_equilibrium_is_solved_for_once_for_each_set_of_options(kuhn, stored, monkeypatch):
    solved = [nash.equilibrium_of(make_variant(kuhn, options)) for options in ({}, POINTS)]
    assert len(stored) == 2
    nash.equilibrium_of.cache_clear()
    monkeypatch.delattr(nash, "solve")
    assert all(map(np.array_equal, nash.equilibrium_of(make_variant(kuhn, POINTS)), solved[1]))


def test_other_rules_under_the_same_name_get_another_equilibrium(kuhn, monkeypatch):
    variant = make_variant(kuhn, POINTS)
    name = nash._file_name(variant)
    monkeypatch.setattr(variant.game.rules, "apply", variant.game.rules.pay)
    assert nash._file_name(variant) != name


def test_it_plays_a_tournament(kuhn):
    results = benchmarks.tournament(kuhn, ["nash", "random"], deals=3000, seed=0, options=POINTS)
    assert results.games[0].pairs[0].margin_low > 0


@pytest.mark.parametrize("game", support.GAMES)
def test_it_refuses_a_large_game(game):
    with pytest.raises(ValueError, match=r"cannot be solved.*`search` plays any game"):
        benchmarks.tournament(game, ["nash", "random"], deals=1)


def test_it_does_not_guess_where_its_history_is_missing(kuhn):
    env, bot = envs.make(kuhn), agents.make("nash")
    env.reset(seed=0)
    env.step("check")
    world = env.turn().sample_world(seed=1)
    assert bot.act(world.turn()) in world.legal_actions()
    world.step("bet")
    with pytest.raises(ValueError, match="another seat in a sampled world"):
        bot.act(world.turn())
