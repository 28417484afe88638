"""Self-play where the truth is known, and short runs with the defaults."""

import pytest

import support
from cardzoo import agents, benchmarks, envs

KUHN = support.ROOT / "examples/kuhn_poker.py"
POINTS = {"reward": "points"}


@pytest.mark.parametrize(
    ("steps", "seed", "bound"),
    [(1_000_000, 1, 0.1), *(pytest.param(None, seed, 0.02, marks=pytest.mark.slow) for seed in (1, 2, 3))],
)
def test_self_play_nears_the_equilibrium_of_kuhn_poker(tmp_path, steps, seed, bound):
    game = envs.register(KUHN).name
    run = agents.train(game, tmp_path, steps=steps, seed=seed, options=POINTS)
    assert run.exploitability == pytest.approx(benchmarks.exploitability(game, run.policy, options=POINTS), abs=1e-5)
    assert run.exploitability < bound


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_self_play_is_far_less_exploitable_than_the_heuristic(tmp_path, seed):
    network, settings = f"{support.ROOT}/examples/networks.py:Flat", {"batch_size": 2048, "learning_rate": 0.003}
    run = {
        "steps": 3_000_000,
        "network": network,
        "hyperparameters": settings | {"num_envs": 1024, "n_steps": 8, "ent_decay": 0.7},
    }
    policy = agents.train("tiny_dominoes", tmp_path, seed=seed, **run).policy
    exploitable = [benchmarks.exploitability("tiny_dominoes", agent) for agent in (policy, "heuristic")]
    assert exploitable[0] < exploitable[1] / 5


@pytest.mark.parametrize(
    ("game", "seed"),
    [
        pytest.param(game, seed, marks=() if (game, seed) == ("crazy_eights", 1) else pytest.mark.slow)
        for game in support.ALL_GAMES
        for seed in (1, 2)
    ],
)
def test_a_short_run_with_the_defaults_beats_random(tmp_path, game, seed):
    policy = agents.train(game, tmp_path, steps=300_000, seed=seed).policy
    assert benchmarks.tournament(game, [policy, "random"], deals=4000, seed=9).games[0].pairs[0].low > 0.5
