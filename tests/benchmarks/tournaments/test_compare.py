"""The test's error rates are checked in tests/statistics. These check that `compare` feeds it and obeys it."""

import json

import numpy as np
import pytest

from cardzoo import benchmarks
from cardzoo.benchmarks.statistics import SequentialTest
from helpers.bots import Fails, Lowest
from helpers.tournaments import GAME, TWO, figures, records
from support import run_cardzoo


@pytest.mark.parametrize(
    ("arguments", "verdict", "status"),
    [
        (["-a", "heuristic", "-a", "random", "--json"], "better", 0),
        (["-a", "random", "-a", "heuristic"], "Not better", 3),
        (["-a", "random", "-a", "random", "--deals", 30], "Undecided", 4),
    ],
)
def test_the_exit_status_tells_the_verdict(cardzoo, arguments, verdict, status):
    done, out, error = cardzoo("compare", GAME, *arguments, "--seed", 1)
    assert done == status, error
    assert verdict == json.loads(out)["verdict"] if "--json" in arguments else f"\n{verdict}:" in out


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
    found = benchmarks.compare(GAME, [Lowest(), Lowest()], elo0=-50, elo1=50, seed=1, options=TWO)
    assert found.results.games[0].pairs[0].score == 0.5
    assert found.verdict == "not_better" and found.deals < 1000
    assert found.llr_low < found.llr < found.llr_high and "inside the bounds because the deals rule out" in found.reason


def test_running_out_of_deals_is_given_as_the_reason():
    assert "the limit of 30 deals" in benchmarks.compare(GAME, ["random", "random"], deals=30, seed=1).reason


@pytest.mark.parametrize(
    ("agents", "options", "message"),
    [
        ([Fails(), Fails()], TWO, r"of (\d+) games, Fails forfeited \d+ and Fails#2 .*RuntimeError: always"),
        (["heuristic", "random"], {"max_steps": 1}, r"([\d,]+) of \1 games were truncated"),
    ],
)
def test_games_that_say_nothing_give_no_verdict(tmp_path, agents, options, message):
    for resume in (False, True):
        with pytest.raises(ValueError, match=f"No verdict: {message}"):
            benchmarks.compare(GAME, agents, elo0=-10, elo1=0, options=options, seed=1, out=tmp_path, resume=resume)


def test_the_forfeits_of_one_entrant_are_its_losses():
    assert benchmarks.compare(GAME, [Fails(), "random"], seed=1).verdict == "not_better"
    assert benchmarks.compare(GAME, ["random", Fails()], seed=1).verdict == "better"


@pytest.mark.parametrize(
    ("game", "code", "message"),
    [
        (GAME, "import os\nclass Bot:\n  act = lambda *_: os._exit(0)", "A worker died"),
        (GAME, "import os\nos._exit(0)", "A worker died"),
        ("mine.py", "import sys\nsys.exit(0)", "exit"),
    ],
)
@pytest.mark.slow
def test_only_a_verdict_exits_with_0(tmp_path, game, code, message):
    (tmp_path / "mine.py").write_text(code)
    done = run_cardzoo("compare", game, "-a", "mine.py:Bot", "-a", "random", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_an_early_verdict_never_shrinks_a_folder(tmp_path):
    run = {"game": GAME, "agents": ["heuristic", "random"], "seed": 1, "out": tmp_path}
    whole = benchmarks.tournament(**run, deals=400)
    assert benchmarks.compare(**run, elo1=100, resume=True).deals < 400
    assert benchmarks.load_results(tmp_path) == whole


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
