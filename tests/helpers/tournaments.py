"""What the tests of tournaments share."""

import itertools
import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

from helpers.systems import OWN_CONSOLE, is_running

HERE = Path(__file__).parent
GAME = "crazy_eights"
TWO = {"players": 2}
_FEW = {"agents": ["random", "heuristic", "heuristic"], "deals": 4, "seed": 1}
LINEUP_RUNS = {
    "solo": _FEW | {"lineup": "solo", "game": GAME, "options": {"players": 3}},
    "mixed": _FEW | {"lineup": "mixed", "game": GAME, "options": {"players": 3}, "agents": ["random", "heuristic"] * 2},
    "partners": _FEW | {"lineup": "partners", "game": "belote", "options": {"target": 0}},
}


def bot(name):
    return f"{HERE / 'bots.py'}:{name}"


def program(*arguments):
    return "exec:" + shlex.join(map(str, [sys.executable, "-S", HERE / "program.py", *arguments]))


def figures(results):
    """All that a seed decides: the results without the times."""
    games = json.loads(json.dumps(results if isinstance(results, dict) else results.to_json()))["games"]
    for game in games:
        for standing in game["standings"]:
            del standing["seconds_per_move"]
    return games


def records(folder):
    """The folder's records, by who sat where and the deal."""
    stored = [json.loads(line) for line in (folder / "records.jsonl").read_text().splitlines()]
    keyed = {(each["game"], *each["notes"]["seats"], each["deal_number"]): each for each in stored}
    assert len(keyed) == len(stored)
    return keyed


def stop_after(chunks):
    """A `progress` function that presses Ctrl-C."""
    calls = itertools.count()

    def progress(done, total):
        if next(calls) == chunks:
            raise KeyboardInterrupt

    return progress


def start_cardzoo(*arguments, **keywords):
    command = [sys.executable, "-P", "-m", "cardzoo.cli", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **OWN_CONSOLE, **keywords
    )


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)


def wait_for_end(folder):
    """Wait until the processes of `program(..., folder)`, and those that they started, are gone."""
    pids = (folder / "pids").read_text().split()
    assert pids
    wait_until(lambda: not any(map(is_running, pids)), 20)


def check_forfeits(game, games, steady, unlucky, cause, detail):
    """The entrant "bot" forfeited the `unlucky` games, and played all others as in `steady`."""
    assert games.keys() == steady.keys()
    assert {key for key in games if games[key] != steady[key]} == unlucky
    for key in unlucky:
        record = games[key]
        assert (record["notes"]["score"], record["notes"]["cause"]) == (0, cause)
        assert record["notes"]["seats"][int(record["forfeit"][-1])] == "bot"
        assert record["moves"] == steady[key]["moves"][: len(record["moves"])]
    (lost,) = game.forfeits
    assert (lost.agent, lost.cause, lost.count) == ("bot", cause, len(unlucky))
    assert lost.deal == min(key[-1] for key in unlucky)
    assert detail in lost.detail
    assert {each.agent: each.forfeits for each in game.standings} == {"bot": len(unlucky), "rival": 0}
