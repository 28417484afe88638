import csv
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.training.ppo.checkpoint import LAYOUT, Checkpoint, is_run, policy_files, read_run
from cardzoo.agents.training.ppo.recipes import RECIPES
from cardzoo.cli.train import read_count
from cardzoo.envs.util.run_folder import open_run
from helpers.training import ROUND, TINY, flags

SAMPLES = support.ROOT / "tests/samples"
SMALL = {"num_envs": 256, "n_steps": 8, "batch_size": 256, "width": 64, "learning_rate": 0.005, "score_deals": 50}


def train(folder, rounds=3, game="crazy_eights", **keywords):
    return agents.train(game, folder, **{"steps": rounds * ROUND, "seed": 1, "hyperparameters": TINY, **keywords})


def weights(folder):
    return b"".join(part.tobytes() for layer in Network.load(folder / "policy.npz").layers for part in layer)


def read_log(folder):
    with (folder / "log.csv").open() as file:
        return list(csv.DictReader(file))


def score(game, policy, rival):
    return benchmarks.tournament(game, [str(policy), rival], deals=500, seed=0).games[0].pairs[0]


def test_a_brief_run_against_past_selves_improves_the_policy(tmp_path):
    settings = {**SMALL, "round_rollouts": 10, "features": False}
    trained = agents.train("pec", tmp_path, recipe="past-selves", steps=60_000, seed=0, hyperparameters=settings)
    log = read_log(tmp_path)
    assert [int(row["steps"]) for row in log] == [0, 20480, 40960, 61440]
    assert float(log[0]["score_vs_heuristic"]) < 0.2
    assert score("pec", trained.policy, "heuristic").low > 0.4
    assert len(Checkpoint.load(tmp_path / "checkpoint.npz").pool) == 3
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("score_vs_heuristic")
    assert [event.value for event in board] == pytest.approx([float(row["score_vs_heuristic"]) for row in log])


def test_imitation_learns_the_heuristics_moves(tmp_path):
    trained = agents.train("crazy_eights", tmp_path, steps=60_000, imitate=60_000, seed=0, hyperparameters=SMALL)
    assert score("crazy_eights", trained.policy, "heuristic").low > 0.42


def test_the_seed_decides_the_weights_and_no_global_generator_is_touched(tmp_path):
    def global_states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        torch.rand(1), np.random.random()
        before = global_states()
        train(tmp_path / name, seed=seed, imitate=ROUND)
        assert global_states() == before
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")


@pytest.mark.slow
def test_a_run_that_is_interrupted_and_then_killed_ends_as_an_unbroken_one(tmp_path):
    rounds, folder = 50, tmp_path / "broken"
    train(tmp_path / "whole", rounds, imitate=ROUND)
    command = ["train", "crazy_eights", "--out", folder, "--steps", rounds * ROUND, "--seed", 1, "--imitate", ROUND]
    command = [sys.executable, "-P", "-m", "cardzoo.cli", *map(str, command), *flags(TINY), "--resume"]
    for stop, rows in [(signal.SIGINT, 2), (signal.SIGKILL, 10)]:
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            while process.poll() is None and not ((folder / "log.csv").exists() and len(read_log(folder)) >= rows):
                time.sleep(0.002)
            time.sleep(random.uniform(0, 0.05))
            process.send_signal(stop)
            said = process.communicate()[1]
        assert process.returncode == (130 if stop == signal.SIGINT else -stop), said
        assert ("--resume" in said) == (stop == signal.SIGINT)
    assert len(read_log(folder)) <= rounds
    agents.train("crazy_eights", folder, resume=True)
    assert weights(folder) == weights(tmp_path / "whole")
    assert [row["score_vs_random"] for row in read_log(folder)] == [
        row["score_vs_random"] for row in read_log(tmp_path / "whole")
    ]
    assert not list(folder.glob(".*.partial"))


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_run_that_is_stopped_within_a_round_ends_as_an_unbroken_one(tmp_path, recipe):
    def stop(status):
        if status.steps > ROUND:
            raise KeyboardInterrupt

    train(tmp_path / "whole", 2, recipe=recipe)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", 2, recipe=recipe, progress=stop)
    agents.train("crazy_eights", tmp_path / "broken", resume=True)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_minutes_end_a_run(tmp_path):
    trained = train(tmp_path, steps=None, minutes=0.005)
    assert trained.seconds >= 0.3
    assert all(float(row["seconds"]) < 0.3 for row in read_log(tmp_path)[:-1])


def test_a_folder_in_use_or_with_a_strange_policy_is_refused(tmp_path):
    with open_run(tmp_path, LAYOUT, resume=False), pytest.raises(ValueError, match="Another run is writing"):
        train(tmp_path)
    (tmp_path / "policy.npz").write_text("precious")
    with pytest.raises(ValueError, match=r"has a policy\.npz that a run would overwrite"):
        train(tmp_path, resume=True)
    assert (tmp_path / "policy.npz").read_text() == "precious"


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"minutes": 1}, "not both"),
        ({"steps": 0}, "steps must be a whole number from 1"),
        ({"steps": None, "minutes": float("nan")}, "minutes must be"),
        ({"hyperparameters": {"learning_rte": 1}}, "Did you mean 'learning_rate'"),
        ({"hyperparameters": {"self_play": 2}}, "from 0 to 1"),
        ({"hyperparameters": {"num_envs": 65536}}, "num_envs times n_steps"),
        ({"opponents": ["heurstic"]}, "Did you mean 'heuristic'"),
        ({"opponents": [SAMPLES / "policy-1.npz"], "game": "pec"}, "cannot play pec"),
    ],
)
def test_bad_arguments_are_refused_before_the_folder_is_made(tmp_path, keywords, message, resume):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", resume=resume, **keywords)
    assert not (tmp_path / "run").exists()


def test_a_policy_trained_on_single_hands_ignores_the_match_score(tmp_path):
    first_layer = Network.load(train(tmp_path, game="dominoes", recipe="past-selves").policy).layers[0][0]
    layout = envs.GAMES["dominoes"].features.position
    assert not first_layer[layout["match"]].any()
    assert first_layer[layout["hand"]].any(axis=1).all()


def test_resuming_a_finished_run_leaves_its_policy_and_needs_no_policy_to_start_from(tmp_path, pretend_release):
    start = shutil.copy(SAMPLES / "training-2/policy.npz", tmp_path / "start.npz")
    policy = train(tmp_path / "run", 1, "dominoes", init=start).policy
    before = policy.read_bytes()
    start.unlink()
    pretend_release("9.0.0")
    assert train(tmp_path / "run", 1, "dominoes", init=start, resume=True).policy.read_bytes() == before


def test_the_train_command_reads_counts_as_typed(cardzoo):
    assert [read_count(typed) for typed in ["1500", "1,500", "1_500", "1.5e3", " 1.5K "]] == [1500] * 5
    status, _, error = cardzoo("train", "pec", "--out", "run", "--steps", "1,5")
    assert (status, "give a whole number" in error) == (2, True)


def test_a_bot_that_changes_the_working_folder_does_not_move_the_run(tmp_path, monkeypatch):
    class Wanderer:
        def act(self, turn):
            os.chdir(tmp_path / "elsewhere")
            return turn.legal_actions[0]

    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    trained = train("run", rounds=1, opponents=Wanderer())
    assert policy_files(tmp_path / "run") == [trained.policy]
    assert is_run(tmp_path / "run")
    assert [row["steps"] for row in read_run(tmp_path / "run")[1]] == [0, ROUND]
    assert not list((tmp_path / "elsewhere").iterdir())
