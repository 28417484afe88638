"""Self-play where the truth is known, and short runs with the defaults."""

import pytest

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.players.network.network import Network

KUHN = support.ROOT / "examples/kuhn_poker.py"
POINTS = {"reward": "points"}


@pytest.mark.slow
def test_self_play_nears_the_equilibrium_of_kuhn_poker(tmp_path):
    game = envs.register(KUHN).name
    run = agents.train(game, tmp_path, steps=4_000_000, seed=1, options=POINTS)
    assert run.exploitability == pytest.approx(benchmarks.exploitability(game, run.policy, options=POINTS), abs=1e-5)
    assert run.exploitability < 0.02


@pytest.mark.slow
def test_self_play_is_far_less_exploitable_than_the_heuristic(tmp_path):
    network, settings = f"{support.ROOT}/examples/networks.py:Flat", {"batch_size": 2048, "learning_rate": 0.003}
    run = {
        "steps": 3_000_000,
        "network": network,
        "hyperparameters": settings | {"num_envs": 1024, "n_steps": 8, "ent_decay": 0.7},
    }
    policy = agents.train("tiny_dominoes", tmp_path, seed=1, **run).policy
    exploitable = [benchmarks.exploitability("tiny_dominoes", agent) for agent in (policy, "heuristic")]
    assert exploitable[0] < exploitable[1] / 5


def test_a_users_game_with_features_of_its_own_trains_by_self_play(tmp_path):
    game = envs.register("helpers.featured_poker")
    settings = {"num_envs": 256, "n_steps": 4, "batch_size": 256, "width": 16, "move_width": 16, "critic_width": 16}
    run = agents.train(game.id, tmp_path, recipe="self-play", steps=20_000, seed=1, hyperparameters=settings)
    assert Network.load(run.policy).features == game.features.fingerprint
    assert list(run.scores) == ["random"]
    assert run.exploitability < benchmarks.exploitability(game.id, "random")


@pytest.mark.slow
@pytest.mark.parametrize("game", [*support.GAMES, "tiny_dominoes", "small_dominoes", "tiny_eights"])
def test_a_short_run_with_the_defaults_beats_random(tmp_path, game):
    policy = agents.train(game, tmp_path, steps=300_000, seed=1).policy
    deals = 4000 if envs.GAMES[game].small else 500
    assert benchmarks.tournament(game, [policy, "random"], deals=deals, seed=9).games[0].pairs[0].low > 0.5
