"""Runs that a release stored go on by the method that they began with, and nothing that they name is run."""

import shutil

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.training.ppo.checkpoint import Checkpoint, read_run
from helpers.training import ROUND, TINY, edit_checkpoint

SAMPLES = support.ROOT / "tests/samples"
KUHN = support.ROOT / "examples/kuhn_poker.py"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.fixture
def stored_run(tmp_path):
    return shutil.copytree(SAMPLES / "training-1", tmp_path / "run")


@pytest.mark.parametrize(
    ("sample", "game", "recipe", "method"),
    [
        ("training-1", "crazy_eights", "past-selves", {"features": False, "self_play": 0.5, "critic_width": 4}),
        ("training-2", "dominoes", "self-play", {"features": True, "muon": True, "hand_points": 40}),
        ("training-2-shared-weights", "belote", "past-selves", {"features": False, "points_weight": 0.006}),
        ("training-2-three_up_three_down-v0", "three_up_three_down", "past-selves", {"step_cost": 0.005}),
        ("training-3", "belote", "self-play", {"features": True, "hand_points": 100}),
    ],
)
def test_a_stored_run_takes_more_steps_by_its_own_method(tmp_path, sample, game, recipe, method):
    folder = shutil.copytree(SAMPLES / sample, tmp_path / "run")
    before = Checkpoint.load(folder / "checkpoint.npz")
    trained = agents.train(game, folder, steps=3 * ROUND, seed=1, resume=True)
    after = Checkpoint.load(folder / "checkpoint.npz")
    assert (trained.game, trained.recipe, trained.seed, trained.steps) == (f"{game}-v0", recipe, 1, 3 * ROUND)
    assert method.items() <= trained.hyperparameters.items()
    assert after.config.hyperparameters == before.config.hyperparameters
    assert after.log[:-1] == before.log
    assert 0 < np.abs(after.pool[-1]["weights_1"] - before.pool[-1]["weights_1"]).max() < 0.02
    if not trained.hyperparameters["all_seats"]:
        assert len(after.pool) == 3
        assert np.array_equal(after.pool[1]["weights_0"], before.pool[1]["weights_0"])


def test_a_run_that_shared_weights_still_treats_the_suits_alike(tmp_path):
    folder = shutil.copytree(SAMPLES / "training-2-shared-weights", tmp_path / "run")
    weights = Network.load(agents.train("belote", folder, steps=3 * ROUND, resume=True).policy).layers[-1][0]
    actions = envs.GAMES["belote"].actions
    # The first four hidden units are one for each suit.
    own, other = ([weights[(k + on) % 4, actions.index("A" + suit)] for k, suit in enumerate("CDHS")] for on in (0, 1))
    assert len(set(own)) == len(set(other)) == 1
    assert own != other


def test_the_command_that_began_a_run_on_the_old_3up_3down_resumes_it(cardzoo, tmp_path):
    shutil.copytree(SAMPLES / "training-2-three_up_three_down-v0", tmp_path / "run")
    command = ["--out", "run", "--steps", 512, "--seed", 1, "-s", "width=8", "--resume"]
    status, out, error = cardzoo("train", "three_up_three_down", *command)
    assert (status, "cardzoo tournament three_up_three_down-v0 " in out) == (0, True), error
    assert "game='three_up_three_down-v0'" in cardzoo("train", "three_up_three_down-v1", *command)[2]


def test_random_play_gets_its_own_name_in_a_run_where_it_stood_in_for_a_heuristic(stored_run, tmp_path):
    game = envs.register(KUHN).id
    edit_checkpoint(stored_run, lambda header, arrays: header["plan"].update(game=game, opponents=["heuristic"]))
    assert read_run(stored_run)[0].opponents == ["random"]
    trained = agents.train(game, tmp_path / "new", recipe="past-selves", steps=ROUND, hyperparameters=TINY)
    assert list(trained.scores) == ["random"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"resume": False}, "already holds a training run"),
        ({"game": "pec"}, "game='crazy_eights-v0', not 'pec-v0'"),
        ({"seed": 2}, "seed=1, not 2"),
        ({"options": {"players": 3}}, "players=4, not 3"),
        ({"opponents": "random"}, "opponents="),
        ({"hyperparameters": {"width": 32}}, "width=8, not 32"),
        ({"recipe": "self-play"}, "recipe='past-selves', not 'self-play'"),
    ],
)
def test_a_folder_with_another_run_is_refused_and_left_as_it_was(stored_run, keywords, message):
    before = contents(stored_run)
    with pytest.raises(ValueError, match=message):
        agents.train(**{"game": "crazy_eights", "out": stored_run, "resume": True, **keywords})
    assert contents(stored_run) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, arrays: header.update(format=4), "Upgrade cardzoo"),
        (lambda header, arrays: header.update(log=[]), "damaged"),
        (lambda header, arrays: header["log"][0].update({"=1+1": 0}), "damaged"),
        (lambda header, arrays: header["plan"].pop("hyperparameters"), "damaged"),
        (lambda header, arrays: arrays.pop("lowest_inputs"), "lacks 'buffer.lowest'"),
        (lambda header, arrays: arrays.update(lowest_inputs=np.zeros(3)), "does not fit"),
        (lambda header, arrays: arrays.update({"pool.0.weights_0": np.zeros((3, 8))}), "another encoding"),
        (lambda header, arrays: header["plan"].update(encoding="0"), "encoding='0'"),
    ],
)
def test_a_damaged_checkpoint_is_refused(stored_run, change, message):
    edit_checkpoint(stored_run, change)
    with pytest.raises(ValueError, match=message):
        agents.train("crazy_eights", stored_run, steps=3 * ROUND, resume=True)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"opponents": ["theirs.py:Bot"]}, "Name them again"),
        ({"opponents": ["theirs:Bot"]}, "Name them again"),
        ({"opponents": ["exec:python theirs.py"]}, "Name them again"),
        ({"opponents": ["search:policy=theirs.py:Bot"]}, "policy must be"),
        ({"network": "theirs.py:Net"}, "Name it again"),
        ({"init": "theirs.py:Bot", "imitate": 10**6}, "--init takes a policy"),
        ({"game": "theirs.py"}, "game='theirs.py'"),
    ],
)
def test_nothing_that_a_checkpoint_names_is_run(stored_run, monkeypatch, plan, message):
    monkeypatch.chdir(stored_run)
    (stored_run / "theirs.py").write_text("open('ran', 'w')")
    edit_checkpoint(stored_run, lambda header, arrays: header["plan"].update(plan))
    with pytest.raises(ValueError, match=message):
        agents.train("crazy_eights", stored_run, steps=3 * ROUND, resume=True)
    assert not (stored_run / "ran").exists()
