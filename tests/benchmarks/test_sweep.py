import csv
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

import support
from cardzoo import agents, benchmarks
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.training.ppo.checkpoint import read_log, read_run
from cardzoo.benchmarks.sweeps.curves import points_of, read_curves
from cardzoo.benchmarks.sweeps.plan import is_sweep
from helpers.training import edit_checkpoint
from helpers.training import flags as as_flags

TINY = {"num_envs": 16, "n_steps": 8, "batch_size": 64, "width": 16, "round_rollouts": 2, "score_deals": 20}
SAMPLES = support.ROOT / "tests/samples"


def weights(policy):
    return [array.tobytes() for array in Network.load(policy).arrays.values()]


def test_a_sweep_ends_in_one_table_and_chart_and_its_runs_are_those_of_train(cardzoo, tmp_path):
    (tmp_path / "signal.py").write_text("open('ran', 'w')")
    flags = ["tiny_eights", "--out", "s", "--steps", 512, "--seeds", 1, "--vary", "ent-coef=0,0.5", "--workers", 1]
    flags += as_flags(TINY)
    status, out, error = cardzoo("sweep", *flags, "--json")
    assert status == 0, error
    found = json.loads(out)
    assert list(found["policies"]) == ["ent_coef-0.0", "ent_coef-0.5"]
    alone = agents.train("tiny_eights", tmp_path / "alone", steps=512, seed=1, hyperparameters=TINY | {"ent_coef": 0.5})
    assert weights(tmp_path / "s/ent_coef-0.5/seed-1/policy.npz") == weights(alone.policy)
    assert (found["final"][-1]["mean"], found["final"][-1]["low"]) == (alone.exploitability, None)
    assert len(list(csv.DictReader((tmp_path / "s/sweep.csv").read_text().splitlines()))) == 2 * 3 * 3
    assert (tmp_path / "s/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert not (tmp_path / "ran").exists()
    assert "--resume" in cardzoo("sweep", *flags)[2]
    assert "n_epochs=1, not 2" in cardzoo("sweep", *flags, "--resume", "-s", "n_epochs=2")[2]


@pytest.mark.slow
def test_on_dask_a_run_goes_on_from_its_checkpoint_and_comes_back(tmp_path, cluster):
    agents.train("pec", tmp_path / "default/seed-1", steps=256, seed=1, hyperparameters=TINY)
    (first,) = read_log(tmp_path / "default/seed-1")[1:]
    keywords = {"steps": 512, "hyperparameters": TINY, "scheduler": cluster.scheduler_address}
    found = benchmarks.sweep("pec", tmp_path, seeds=2, resume=True, **keywords)
    assert read_log(tmp_path / "default/seed-1")[1] == first
    assert [Network.load(path).training["seed"] for path in found.policies["default"]] == [1, 2]
    assert {point.steps for point in found.final} == {512}


def test_the_intervals_are_students_over_the_seeds():
    scores = [0.4, 0.45, 0.52, 0.5]
    (point,) = points_of("a", [[{"steps": 0, "seconds": 1, "score_vs_random": score}] for score in scores])
    assert (point.low, point.high) == pytest.approx(stats.t.interval(0.95, 3, np.mean(scores), stats.sem(scores)))


class InThisProcess(ThreadPoolExecutor):
    def __init__(self, count, **keywords):
        super().__init__(1)


@pytest.fixture
def here(monkeypatch):
    """Saves starting torch again for each sweep."""
    monkeypatch.setattr("cardzoo.benchmarks.sweeps.job.Pool", InThisProcess)


def test_a_resumed_sweep_inherits_all_that_is_left_out(cardzoo, tmp_path, here):
    first = ["--seeds", 1, "--seed", 4, "--steps", 256, "--vary", "ent_coef=0.1", "--vary", "gamma=0.9", "-a", "random"]
    first += ["--recipe", "past-selves", "-o", "target=30", "-s", "learning_rate=1e-4", *as_flags(TINY)]
    for flags in (first, ["--steps", 512], ["--seeds", 2], ["--vary", "gamma=1"]):
        status, out, error = cardzoo("sweep", "dominoes", "--out", "s", "--resume", "--json", *flags)
        assert status == 0, error
    policies = json.loads(out)["policies"]
    assert list(policies) == ["ent_coef-0.1_gamma-0.9", "ent_coef-0.1_gamma-1.0"]
    old, *new = (Network.load(Path(path)).training for paths in policies.values() for path in paths)
    assert [(each["seed"], each["hyperparameters"]["gamma"]) for each in new] == [(5, 0.9), (4, 1), (5, 1)]
    for each in new:
        each["hyperparameters"]["gamma"] = 0.9
        assert each | {"seed": 4, "reached": old["reached"]} == old
    # A later seed has the rates of a run that was extended, as the first one was.
    given = {"seed": 5, "opponents": "random", "recipe": "past-selves", "options": {"target": 30}, "resume": True}
    given["hyperparameters"] = TINY | {"learning_rate": 1e-4, "ent_coef": 0.1, "gamma": 0.9}
    _, alone = (agents.train("dominoes", tmp_path / "alone", steps=steps, **given) for steps in (256, 512))
    assert weights(tmp_path / "s/ent_coef-0.1_gamma-0.9/seed-5/policy.npz") == weights(alone.policy)


@pytest.fixture(params=["sweep-0.2.0", "sweep-1"])
def stored(request, tmp_path):
    return shutil.copytree(SAMPLES / request.param, tmp_path / "stored")


def test_a_stored_sweep_opens_and_its_new_seeds_get_its_method(stored, here):
    table = list(csv.DictReader((stored / "sweep.csv").read_text().splitlines()))
    assert is_sweep(stored)
    assert sorted(point.mean for point in read_curves(stored)) == sorted(float(row["mean"]) for row in table)
    found = benchmarks.sweep("belote", stored, seeds=2, resume=True)
    assert list(found.policies) == ["ent_coef-0.0", "ent_coef-0.5"]
    for paths in found.policies.values():
        old, new = (read_run(path.parent)[0] for path in paths)
        assert new.hyperparameters.learning_rate == 1e-4
        assert replace(new, seed=1, checksums=old.checksums) == old


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"resume": False}, "already holds a sweep"),
        ({"game": "pec"}, "game='belote-v0'"),
        ({"hyperparameters": {"learning_rate": 0.1}}, "learning_rate=0.0001, not 0.1"),
        ({"hyperparameters": {"ent_coef": 0}}, "ent_coef=0.5, not 0.0"),
        ({"vary": {"gamma": [1]}}, "does not vary gamma"),
        ({"opponents": "random"}, "opponents="),
        ({"options": {"rules": "french"}}, "rules="),
        ({"recipe": "equilibrium"}, "recipe="),
        ({"steps": 100}, "a budget of 256 steps"),
    ],
)
def test_a_resumed_sweep_refuses_what_differs(stored, keywords, message):
    before = sorted(stored.rglob("[!.]*"))
    with pytest.raises(ValueError, match=message):
        benchmarks.sweep(**{"game": "belote", "out": stored, "seeds": 2, "resume": True, **keywords})
    assert sorted(stored.rglob("[!.]*")) == before


def test_seeds_that_an_older_release_gave_different_settings_are_not_averaged(tmp_path):
    folder = shutil.copytree(SAMPLES / "sweep-0.2.0", tmp_path / "stored")
    second = shutil.copytree(folder / "ent_coef-0.5/seed-1", folder / "ent_coef-0.0/seed-2")
    edit_checkpoint(second, lambda header, arrays: header["plan"].update(seed=2))
    with pytest.raises(ValueError, match=r"seed-2: it was begun with ent_coef=0\.5, not 0\.0"):
        benchmarks.sweep("belote", folder, resume=True)


@pytest.mark.parametrize(
    ("name", "config", "message"),
    [
        ("default", {"opponents": ["theirs.py:Bot"]}, "Name them again"),
        ("default", {"network": "theirs.py:Net"}, "Name it again"),
        ("default", {"init": "theirs.py:Bot"}, "--init takes a policy"),
        ("default", {"game": "theirs.py"}, "game='theirs.py'"),
        ("../outside", {}, "damaged"),
    ],
)
def test_nothing_that_a_sweep_names_is_run(tmp_path, monkeypatch, here, name, config, message):
    monkeypatch.chdir(tmp_path)
    header = json.loads((SAMPLES / "sweep-1/sweep.json").read_text())
    header["settings"] = {name: header["settings"]["ent_coef-0.0"] | config}
    (tmp_path / "sweep.json").write_text(json.dumps(header))
    (tmp_path / "theirs.py").write_text("open('ran', 'w')")
    with pytest.raises(ValueError, match=message):
        benchmarks.sweep("belote", ".", resume=True)
    assert not (tmp_path / "ran").exists()


def test_a_file_that_has_changed_stops_the_next_run_and_a_resume(tmp_path, here):
    (bot := tmp_path / "bot.py").write_text("class Bot:\n    def act(self, turn): return turn.legal_actions[0]\n")
    keywords = {"opponents": f"{bot}:Bot", "steps": 128, "hyperparameters": TINY, "resume": True}
    benchmarks.sweep("pec", tmp_path / "s", seeds=1, **keywords)

    def edit(done, total):
        bot.write_text(bot.read_text().replace("[0]", "[-1]"))

    for start in ("The run in", ".*bot.py:Bot"):
        with pytest.raises(ValueError, match=f"^{start}.* has changed"):
            benchmarks.sweep("pec", tmp_path / "s", seeds=2, progress=edit, **keywords)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"minutes": 1}, "minutes"),
        ({"vary": {"width": [8, 0]}}, "width must be"),
        ({"vary": {"width": 8}}, "a list of values"),
        ({"vary": {"width": [8]}, "hyperparameters": {"width": 8}}, "both set and varied"),
        ({"vary": {"width": range(8, 500)}}, "the limit is 1,000"),
        ({"opponents": [agents.make("random")]}, "as text"),
        ({"opponents": ["missing.npz"]}, "There is no file"),
    ],
)
def test_bad_arguments_are_refused_before_any_run(tmp_path, here, keywords, message):
    with pytest.raises(ValueError, match=message):
        benchmarks.sweep("pec", tmp_path / "sweep", **keywords)
    assert not (tmp_path / "sweep").exists()
