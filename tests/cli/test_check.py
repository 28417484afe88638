import json
import os
import subprocess
import sys

import pytest

import support
from cardzoo.benchmarks.conformance import process
from cardzoo.benchmarks.conformance.suite import CHECKS, variants_to_check
from cardzoo.envs import GAMES
from helpers import planted

# Each copy of the game would take half a minute to compile.
AS_PYTHON = {"NUMBA_DISABLE_JIT": "1"}


def test_each_planted_fault_is_found_and_explained(tmp_path):
    command = [sys.executable, "-P", planted.__file__, tmp_path]
    found = json.loads(subprocess.run(command, env=os.environ | AS_PYTHON, stdout=subprocess.PIPE, check=True).stdout)
    assert {name: found[name] for name, fault in planted.FAULTS.items() if fault.advice not in str(found[name])} == {}


def test_kuhn_poker_passes(cardzoo):
    status, out, _ = cardzoo("check", planted.KUHN, "-o", "reward=points", "--json")
    report = json.loads(out)
    assert status == 0 and report["passed"] and report["game"] == "kuhn_poker-v0"
    assert [(each["check"], each["status"]) for each in report["checks"]] == [(each.name, "passed") for each in CHECKS]


def test_a_fault_ends_the_command_with_the_way_to_its_position(cardzoo, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    status, out, _ = cardzoo("check", planted.plant("winner_is_a_number", tmp_path))
    assert status == 1 and [line.split()[:2] for line in out.splitlines()[:2]] == [
        ["passed", "declaration"],
        ["failed", "play"],
    ]
    assert "bit(seat)" in out and "To get there: envs.replay({" in out and "No fault" not in out


@pytest.mark.parametrize(
    ("code", "said"), [("while True: pass", "no answer in"), ("__import__('os')._exit(0)", "died")]
)
def test_a_game_that_hangs_or_dies_fails(cardzoo, monkeypatch, tmp_path, code, said):
    source = planted.KUHN.read_text().replace("def view(s", f"def view(s, seat):\n    {code}\n\n\ndef unused(s")
    (tmp_path / "game.py").write_text(source.replace('"kuhn_poker"', repr(said[:2])))
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    if "while" in code:
        monkeypatch.setattr(process, "MOST_SECONDS", 3)
    status, out, _ = cardzoo("check", "game.py")
    assert status == 1 and said in out


def test_every_option_is_varied_unless_it_is_given():
    options = [variant.options for variant in variants_to_check(GAMES["crazy_eights"], {"hand_size": 3})]
    assert {each["hand_size"] for each in options} == {3}
    assert {each["players"] for each in options} == {2, 3, 4, 5, 6}
    assert all(len({each[name] for each in options}) == 2 for name in ("reward", "voluntary_draw", "reshuffle"))


@pytest.mark.slow
@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_our_games_pass(game):
    result = support.run_cardzoo("check", game, "--json", timeout=3000)
    assert result.returncode == 0, result.stdout
    assert {each["status"] for each in json.loads(result.stdout)["checks"]} == {"passed"}


@pytest.mark.slow
@pytest.mark.parametrize("name", planted.FAULTS)
def test_the_command_catches_a_planted_fault_in_compiled_code(name, cache):
    unchecked = {key: value for key, value in os.environ.items() if key != "NUMBA_BOUNDSCHECK"}
    result = support.run_cardzoo("check", planted.plant(name, cache.mkdir(name)), "--json", env=unchecked, timeout=3000)
    last = json.loads(result.stdout)["checks"][-1]
    assert (result.returncode, last["check"], last["status"]) == (1, planted.FAULTS[name].check, "failed")
    assert planted.FAULTS[name].advice in last["fault"]
