import importlib.metadata
import io
import sys
from types import SimpleNamespace

import pytest

from cardzoo import benchmarks
from cardzoo.agents.loading import sandbox
from cardzoo.cli import main
from cardzoo.envs.kit.jit import compile_log
from helpers.browsers import BROWSERS, launched
from helpers.systems import lacking


@pytest.fixture
def cardzoo(monkeypatch, capsys, tmp_path):
    """Run the command in this process, in an empty folder. Returns its exit status and its two outputs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CARDZOO_TRACEBACK", raising=False)
    monkeypatch.setattr(compile_log, "handlers", [])
    monkeypatch.setattr(compile_log, "propagate", compile_log.propagate)

    def run(*arguments, typed=b""):
        monkeypatch.setattr(sys, "argv", ["cardzoo", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        with pytest.raises(SystemExit) as leaving:
            main.main()
        return leaving.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def pretend_release(monkeypatch):
    """Make cardzoo seem to be installed in another version."""
    # Not by patching the class Distribution: once anything has imported importlib_metadata, its own class answers.
    find = importlib.metadata.distribution

    def pretend(release):
        ours = SimpleNamespace(version=release)
        monkeypatch.setattr(importlib.metadata, "distribution", lambda name: ours if name == "cardzoo" else find(name))
        assert importlib.metadata.version("cardzoo") == release

    return pretend


@pytest.fixture(scope="session")
def needs_sandbox():
    if obstacle := sandbox.obstacle():
        (lacking if sys.platform == "linux" else pytest.skip)(obstacle)


class Crasher:
    def act(self, turn):
        if len(turn.history) > 12:
            raise RuntimeError("</script><i>oops</i>\x1b[2J")
        return turn.legal_actions[0]


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("tournament")
    entrants = {"random": "random", "<b>x</b>": "heuristic", "$\\crash$</script>": Crasher()}
    benchmarks.tournament("crazy_eights", entrants, deals=10, seed=1, options={"players": 2}, out=path)
    return path


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "processes": True, "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        yield cluster


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with launched(request.param) as browser:
        yield browser
