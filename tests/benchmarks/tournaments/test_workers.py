"""One seed gives the same games and standings wherever they are played."""

import json
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from cardzoo import agents, benchmarks, envs
from cardzoo.agents.players.network.network import Network, encoding_of
from helpers.neighbours import BY_IMPORTLIB, Picks, write_bot
from helpers.tournaments import GAME, HERE, TWO, bot, figures, program, records, start_cardzoo, wait_until
from support import ROOT, run_cardzoo

DASK = "cardzoo.benchmarks.tournaments.cluster"
ENTRANTS = {"bot": bot("Raises"), "program": program("illegal"), "heuristic": "heuristic"}
RUN = {"game": GAME, "agents": ENTRANTS, "deals": 48, "seed": 11, "options": TWO}


@pytest.fixture(scope="module")
def in_one_process(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    results = benchmarks.tournament(**RUN, out=folder)
    assert len(results.games[0].forfeits) == 2
    return figures(results), (folder / "records.jsonl").read_bytes()


def test_threads(tmp_path):
    run = {"game": GAME, "agents": ["random", "heuristic", "random"], "deals": 600, "seed": 1}
    alone = benchmarks.tournament(**run, out=tmp_path / "one")
    assert figures(benchmarks.tournament(**run, workers=2, out=tmp_path / "two")) == figures(alone)
    assert records(tmp_path / "two") == records(tmp_path / "one")


def test_processes(tmp_path, in_one_process):
    results = benchmarks.tournament(**RUN, workers=2, out=tmp_path)
    assert (figures(results), (tmp_path / "records.jsonl").read_bytes()) == in_one_process


@pytest.mark.slow
def test_killed_and_resumed(tmp_path, in_one_process):
    entrants = [word for name, spec in ENTRANTS.items() for word in ("-a", f"{name}={spec}")]
    command = ["tournament", GAME, *entrants, "--players", 2, "--seed", 11, "--out", tmp_path]
    with start_cardzoo(*command, "--deals", 48) as run:
        try:
            wait_until(lambda: (tmp_path / "outcomes.jsonl").exists() and (tmp_path / "outcomes.jsonl").stat().st_size)
        finally:
            run.kill()
    assert not benchmarks.load_results(tmp_path).complete
    results = json.loads(run_cardzoo(*command, "--resume", "--json").stdout)
    assert (figures(results), (tmp_path / "records.jsonl").read_bytes()) == in_one_process


@pytest.mark.slow
def test_a_scripts_own_game_and_bot_reach_the_workers(tmp_path):
    """The script has no `__main__` guard, and its bot's class cannot be imported."""
    (tmp_path / "script.py").write_text(f"""
from cardzoo import benchmarks, envs
game = envs.register({str(ROOT / "examples/kuhn_poker.py")!r})
class Last:
    def act(self, turn):
        return turn.legal_actions[-1]
one, two = (benchmarks.tournament(game.name, [Last(), "random"], deals=20, seed=1, workers=n) for n in (1, 2))
print(one.games[0].pairs == two.games[0].pairs)
""")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout == "True\n", done.stderr


def test_a_bot_that_kills_its_worker_gets_a_clear_message():
    with pytest.raises(OSError, match=r"A worker died.*--isolate"):
        benchmarks.tournament(GAME, [bot("Dies"), "random"], deals=16, seed=1, workers=2)


def test_a_scheduler_that_is_not_there_gets_a_clear_message(monkeypatch):
    monkeypatch.setattr(pytest.importorskip(DASK), "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as closed, pytest.raises(ValueError, match="Cannot reach a Dask scheduler"):
        closed.bind(("127.0.0.1", 0))
        benchmarks.tournament(GAME, ["random", "random"], scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


@pytest.mark.slow
def test_dask_with_a_worker_killed_midway(tmp_path, cluster, in_one_process):
    pids = [nanny.pid for nanny in cluster.workers.values()]

    def kill_one(done, total):
        if done and len(pids) == 2:
            psutil.Process(pids.pop()).kill()

    results = benchmarks.tournament(**RUN, scheduler=cluster.scheduler_address, out=tmp_path, progress=kill_one)
    assert len(pids) == 1
    found = figures(results), (tmp_path / "records.jsonl").read_bytes()
    # A traceback names the worker's copy of the file.
    there, here = (re.sub(r'"[^"]*bots\.py', "", repr(each)) for each in (found, in_one_process))
    assert there.split(",") == here.split(",")


@pytest.fixture
def check_without_shared_disk(tmp_path, monkeypatch, cluster):
    """Works in a folder that is moved away before the run connects, so that no worker can read from it."""
    home, connect = tmp_path / "home", pytest.importorskip(DASK).client_of
    home.mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setattr(f"{DASK}.client_of", lambda *given: home.rename(tmp_path / "elsewhere") and connect(*given))

    def check(game, entrants):
        run = {"game": game, "agents": entrants, "deals": 4, "seed": 1}
        expected = benchmarks.tournament(**run)
        assert figures(benchmarks.tournament(**run, scheduler=cluster.scheduler_address)) == figures(expected)

    return check


@pytest.mark.slow
def test_bots_and_policies_reach_dask_workers(check_without_shared_disk):
    shutil.copy(HERE / "bots.py", "sent_neighbour.py")
    shutil.copy(HERE / "program.py", "program.py")
    Path("mine.py").write_text("from sent_neighbour import Steady\nclass Mine(Steady): pass")
    game = envs.GAMES[GAME]
    weights = np.random.default_rng(1).normal(size=(game.observation.size, len(game.actions)))
    Network(game.id, encoding_of(game), [(weights, weights[0])]).save(Path("policy.npz"))
    entrants = {
        "policy": "policy.npz:greedy=true",
        "file": "mine.py:Mine",
        "module": "sent_neighbour:BatchSteady",
        "object": agents.make("mine.py:Mine"),
        "program": f"exec:'{sys.executable}' -S program.py none",
    }
    check_without_shared_disk(GAME, entrants)


@pytest.mark.slow
def test_on_dask_a_bot_gets_its_own_helpers_however_it_loads_them(tmp_path, cluster, monkeypatch):
    run = {"game": GAME, "deals": 4, "seed": 1, "options": TWO}
    for name, index in (("earlier", 0), ("later", -1)):
        spec = write_bot(tmp_path / name, index, BY_IMPORTLIB)
        there = benchmarks.tournament(
            **run, agents={"bot": spec, "rival": "random"}, scheduler=cluster.scheduler_address
        )
        assert figures(there) == figures(benchmarks.tournament(**run, agents={"bot": Picks(index), "rival": "random"}))
    (tmp_path / "later/util.py").unlink()
    with pytest.raises(ValueError, match="No module named 'util' on a worker"):
        benchmarks.tournament(**run, agents=[spec, "random"], scheduler=cluster.scheduler_address)


@pytest.mark.slow
def test_dask_sends_a_bots_files_once_and_not_with_each_chunk(tmp_path, cluster, monkeypatch):
    from distributed.comm.tcp import TCP

    (tmp_path / "weights.bin").write_bytes(np.random.default_rng(0).bytes(2**20))
    (tmp_path / "heavy.py").write_text(
        "class Bot:\n"
        "    def __init__(self, path): assert 'cardzoo-' in path and len(open(path, 'rb').read()) == 2**20\n"
        "    def act(self, turn): return turn.legal_actions[0]"
    )
    sent, write = [], TCP.write

    async def counting(*arguments, **keywords):
        sent.append(await write(*arguments, **keywords))
        return sent[-1]

    monkeypatch.setattr(TCP, "write", counting)  # The client and the scheduler are in this process.
    entrants = [f"{tmp_path}/heavy.py:Bot:path={tmp_path}/weights.bin", "random"]
    benchmarks.tournament(GAME, entrants, deals=80, seed=1, scheduler=cluster.scheduler_address)
    assert sum(sent) // 2**20 == 1 + len(cluster.workers)  # To the scheduler, and on to each worker.


@pytest.mark.slow
def test_a_users_game_reaches_dask_workers(check_without_shared_disk):
    rules = (ROOT / "examples/kuhn_poker.py").read_text()
    Path("sent_game.py").write_text(rules.replace('name="kuhn_poker"', 'name="sent_kuhn"'))
    try:
        check_without_shared_disk("sent_game.py", ["random", "random"])
    finally:
        envs.GAMES.modules.pop("sent_kuhn", None)  # Other tests expect the usual games.


@pytest.mark.slow
def test_the_files_of_a_run_that_is_killed_leave_the_cluster(tmp_path, cluster):
    def copies():
        return [path for nanny in cluster.workers.values() for path in Path(nanny.worker_dir).rglob("killed_bot.py")]

    shutil.copy(HERE / "bots.py", tmp_path / "killed_bot.py")
    entrants = "-a", "killed_bot.py:Steady", "-a", "random", "--deals", 10**6
    with start_cardzoo("tournament", GAME, *entrants, "--scheduler", cluster.scheduler_address, cwd=tmp_path) as run:
        try:
            wait_until(copies)
            assert any(name.startswith("cardzoo") for name in cluster.scheduler.worker_plugins)
        finally:
            run.terminate()
    plugins = cluster.scheduler.worker_plugins, cluster.scheduler.plugins
    wait_until(lambda: not any(name.startswith("cardzoo") for each in plugins for name in each) and not copies(), 60)
