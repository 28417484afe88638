import csv
import json

import numpy as np
import pytest
from scipy import stats

from cardzoo import agents, benchmarks
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.training.ppo.checkpoint import read_log
from cardzoo.benchmarks.sweeps import job
from cardzoo.benchmarks.sweeps.curves import points_of

TINY = {"num_envs": 16, "n_steps": 8, "batch_size": 64, "width": 16, "round_rollouts": 2, "score_deals": 20}


def weights(policy):
    return [array.tobytes() for array in Network.load(policy).arrays.values()]


def test_a_sweep_ends_in_one_table_and_chart_and_its_runs_are_those_of_train(cardzoo, tmp_path):
    flags = ["tiny_eights", "--out", "s", "--steps", 512, "--seeds", 1, "--vary", "ent-coef=0,0.5", "--workers", 2]
    flags += [f"--set={name}={value}" for name, value in TINY.items()]
    status, out, error = cardzoo("sweep", *flags, "--json")
    assert status == 0, error
    found = json.loads(out)
    assert list(found["policies"]) == ["ent_coef-0.0", "ent_coef-0.5"]
    alone = agents.train("tiny_eights", tmp_path / "alone", steps=512, seed=1, hyperparameters=TINY | {"ent_coef": 0.5})
    assert weights(tmp_path / "s/ent_coef-0.5/seed-1/policy.npz") == weights(alone.policy)
    assert (found["final"][-1]["mean"], found["final"][-1]["low"]) == (alone.exploitability, None)
    assert len(list(csv.DictReader((tmp_path / "s/sweep.csv").read_text().splitlines()))) == 2 * 3 * 3
    assert (tmp_path / "s/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert "--resume" in cardzoo("sweep", *flags)[2]
    assert "has n_epochs=1, not 2" in cardzoo("sweep", *flags, "--resume", "-s", "n_epochs=2")[2]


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


def test_a_file_that_has_changed_stops_its_run(tmp_path):
    (bot := tmp_path / "bot.py").write_text("class Bot: pass")
    keywords, source = {"opponents": [f"{bot}:Bot"]}, "cardzoo.envs.games.pec"
    checksums = job.checksums_of(source, keywords)
    bot.write_text("class Bot: ...")
    with pytest.raises(ValueError, match="has changed"):
        job.run_job(job.Job(source, keywords, str(tmp_path), checksums), tmp_path / "run")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"minutes": 1}, "minutes"),
        ({"vary": {"width": [8, 0]}}, "width must be"),
        ({"vary": {"width": 8}}, "a list of values"),
        ({"vary": {"width": [8]}, "hyperparameters": {"width": 8}}, "both set and varied"),
        ({"vary": {"width": range(8, 500)}}, "the limit is 1,000"),
        ({"opponents": [agents.make("random")]}, "as text"),
    ],
)
def test_bad_arguments_are_refused_before_any_run(tmp_path, keywords, message):
    with pytest.raises(ValueError, match=message):
        benchmarks.sweep("pec", tmp_path / "sweep", **keywords)
    assert not (tmp_path / "sweep").exists()
