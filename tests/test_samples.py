"""What 0.2.0 stored opens and plays alike for ever. These samples and their digests are never made again."""

import json
import shutil

import pytest

import support
from cardzoo import agents, benchmarks
from helpers.digests import digest_of_moves

SAMPLES = support.ROOT / "tests/samples"
# In Dominoes.
DIGESTS = {
    "{}/training-2/policy.npz": "d5858ba10a24fbde",
    "{}/policy-1.onnx": "d5858ba10a24fbde",
    "search-v0:rollouts=20,beliefs={}/beliefs-1.npz": "a12a93afe274f66d",
    "search-v0:rollouts=20,values={}/values-1.npz": "acd5eaa3d729e043",
}


@pytest.mark.parametrize("spec", DIGESTS)
def test_a_stored_network_makes_the_same_moves(spec):
    assert digest_of_moves(agents.make(spec.format(SAMPLES)), "dominoes", 4, 60) == DIGESTS[spec]


def test_a_stored_run_on_features_takes_more_steps(tmp_path):
    folder = shutil.copytree(SAMPLES / "training-2", tmp_path / "run")
    logged = (folder / "log.csv").read_text()
    assert agents.train("dominoes", folder, steps=768, resume=True).steps == 768
    assert (folder / "log.csv").read_text().startswith(logged)


def test_a_stored_mixed_tournament_has_its_results_and_takes_more_deals(tmp_path):
    folder = shutil.copytree(SAMPLES / "tournament-2", tmp_path / "cup")
    (then,), (now,) = json.loads((folder / "results.json").read_text())["games"], benchmarks.load_results(folder).games
    assert {each["agent"]: each["elo"] for each in then["standings"]} == pytest.approx(
        {each.agent: each.elo for each in now.standings}
    )
    assert benchmarks.tournament(out=folder, resume=True, deals=4).games[0].games == 2 * now.games
