"""The test's error rates are checked in tests/statistics. These check that `compare` feeds it and obeys it."""

import json

import numpy as np
import pytest

from cardzoo import benchmarks
from cardzoo.benchmarks.statistics import SequentialTest
from helpers.tournaments import GAME, figures, records
from support import run_cardzoo


@pytest.mark.parametrize(
    ("arguments", "verdict", "status"),
    [
        (["-a", "heuristic", "-a", "random", "--json"], "better", 0),
        (["-a", "random", "-a", "heuristic"], "Not better", 3),
        (["-a", "random", "-a", "random", "--deals", 30], "Undecided", 4),
    ],
)
def test_the_exit_status_tells_the_verdict(arguments, verdict, status):
    done = run_cardzoo("compare", GAME, *arguments, "--seed", 1)
    assert done.returncode == status, done.stderr
    assert verdict == json.loads(done.stdout)["verdict"] if "--json" in arguments else f"\n{verdict}:" in done.stdout


def test_it_stops_at_the_deal_that_decides_whatever_the_workers(tmp_path):
    run = {"game": GAME, "agents": ["random", "random"], "elo0": -15, "elo1": 0, "seed": 2}
    found = benchmarks.compare(**run, workers=2, out=tmp_path)
    assert found.deals > 500 and found.results.games[0].deals == found.deals
    test = SequentialTest(-15, 0)
    test.update(np.reshape([record["notes"]["score"] for record in records(tmp_path).values()], (-1, 2)))
    assert (found.verdict, found.deals, found.llr) == (test.verdict, test.deals, pytest.approx(test.llr))
    assert benchmarks.load_results(tmp_path) == found.results

    assert benchmarks.compare(**run, deals=100, out=tmp_path / "resumed").verdict == "undecided"
    resumed = benchmarks.compare(**run, out=tmp_path / "resumed", resume=True)
    assert (resumed.verdict, figures(resumed.results)) == (found.verdict, figures(found.results))


def test_a_pair_that_ties_on_every_deal_is_not_better():
    found = benchmarks.compare(GAME, ["heuristic", "heuristic"], seed=1, options={"max_steps": 2})
    assert found.results.games[0].pairs[0].score == 0.5
    assert found.verdict == "not_better" and found.deals < 1000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *(({"agents": agents}, "two agents") for agents in (None, ["random"], ["random"] * 3)),
        ({"elo1": -1}, "must be less than elo1"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        benchmarks.compare(**{"game": GAME, "agents": ["random", "heuristic"]} | changes)
