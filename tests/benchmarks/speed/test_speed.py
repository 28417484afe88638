"""The benchmark runs and reports. Its targets are for `cardzoo speed` to judge, not for a test."""

import json
import sys
import time

import pytest

import support
from cardzoo import envs
from cardzoo.benchmarks.speed import sections, timing, workloads

QUICK = ("--repeats", 2, "--seconds", 0.001)


@pytest.mark.slow
def test_the_command_measures_each_section():
    names = ["interfaces", "loops", "variants", "search", "pictures", "tournaments", "peers", "pgx", "exact", "threads"]
    flags = [word for name in names for word in ("--only", name)]
    result = support.run_cardzoo("speed", "crazy_eights", "belote", *flags, *QUICK, "--json")
    assert result.returncode == 0, result.stderr
    measured = json.loads(result.stdout)["sections"]
    assert list(measured) == names and all(measured.values())
    figures = [figure for figures in measured.values() for figure in figures]
    assert [figure["note"] for figure in figures if figure["value"] is None] == []
    assert all(figure["low"] <= figure["value"] <= figure["high"] for figure in figures)


def test_a_baseline_that_is_not_there_is_refused(cardzoo, tmp_path):
    """Python would else fall back on this release, and compare it with itself."""
    status, out, err = cardzoo("speed", "--baseline", tmp_path)
    assert (status, out) == (2, "") and "does not hold cardzoo 0.2.0" in err


def test_the_loops_count_the_moves_that_they_make(monkeypatch):
    moves, step = [], envs.CardEnv.step
    monkeypatch.setattr(envs.CardEnv, "step", lambda env, action: (moves.append(action), step(env, action)))
    loops = workloads.aec_loop(envs.make("pec")), workloads.plain_loop("pec"), workloads.bot_loop("pec", "random")
    for loop in loops:
        moves.clear()
        assert loop() == sum(move is not None for move in moves)


def test_the_batch_counts_the_moves_that_it_makes():
    moves = []

    def choose(games):
        moves.extend(actions := games.sample())
        return actions

    work = workloads.batch("pec", 8, choose=choose)
    assert work() + work() == len(moves)


def test_a_missing_peer_is_skipped(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    figures = list(sections.fastest_peers(["dominoes"], timing.Stopwatch(1, 0.001)))
    assert [(figure.value, figure.met) for figure in figures] == [(None, None)]
    assert "skipped" in figures[0].note and "'peers' extra" in figures[0].note


def test_rivals_alternate_and_their_first_call_is_not_counted(monkeypatch):
    calls, clock = [], [0.0]
    monkeypatch.setattr(time, "process_time", lambda: clock[0])

    def workload(name, seconds):
        def work():
            clock[0] += seconds if name in calls else 1000
            calls.append(name)
            return 10

        return work

    rates = timing.Stopwatch(2, 4).race({"a": workload("a", 1), "b": workload("b", 4)})
    assert calls == ["a", "b"] + ["a", "b", "b", "a"] * 4
    assert timing.ratios(rates["a"], rates["b"]) == [4, 4]


@pytest.mark.parametrize(("repeats", "met"), [([1, 2, 9], False), ([1, 3, 4], True)])
def test_the_median_decides(repeats, met):
    assert timing.figure("", "", repeats, at_least=3).met is met
