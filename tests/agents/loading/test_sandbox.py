"""Bots that try the sandbox's guards. Without the sandbox the same attempts work, so each check can fail."""

import json
import re
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from cardzoo import envs
from cardzoo.agents.arena.loop import Arena
from cardzoo.agents.loading import parse, sandbox
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.registry import make_variant
from helpers import intruder
from helpers.systems import needed_program
from helpers.tournaments import GAME, TWO, bot, program, wait_until
from support import ROOT

pytestmark = pytest.mark.usefixtures("needs_sandbox")

ALLOWED = {"own file", "temporary file", "start a process"}
PYTHON = f"exec:'{sys.executable}' -S"


def play(contestant, games=1, game=GAME):
    engine = Engine(make_variant(game, TWO), games, seed=3)
    engine.deal(engine.rows, engine.rows)
    with closing(contestant):
        arena = Arena(engine, [contestant, parse("random").make()], [0, 1]).play()
    return [*map(engine.record, engine.rows)], arena.outcomes().faults


@pytest.fixture
def targets(tmp_path, monkeypatch):
    """A teacher's folder with a run and two submissions, a process with a secret, and a server."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CARDZOO_TEST_SECRET", "hunter2")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    files = {"seed": "run/tournament.json", "rival": "rival/bot.py", "diary": "diary.txt", "own": "mine/weights.txt"}
    for path in map(Path, files.values()):
        path.parent.mkdir(exist_ok=True)
        path.write_text("text")
    shutil.copy(intruder.__file__, "mine/bot.py")
    Path("mine/link").symlink_to(tmp_path / files["seed"])
    waits = [sys.executable, "-S", "-c", "import sys; sys.stdin.read()", "hunter2"]
    with socket.create_server(("127.0.0.1", 0)) as server, subprocess.Popen(waits, stdin=subprocess.PIPE) as other:
        found = {name: str(tmp_path / file) for name, file in files.items()}
        found |= {"port": server.getsockname()[1], "pid": other.pid, "notes": secrets.token_hex(8)}
        Path("mine/targets.json").write_text(json.dumps(found))
        yield found


def what_works(capfd, spec, **supervision):
    """For the second of two copies."""
    with closing(parse(spec).contestant("bot", **supervision)) as original:
        assert not any(play(original.copy())[1] for _ in range(2))
    return set(json.loads(re.findall("worked: (.*)", capfd.readouterr().err)[1]))


@pytest.mark.parametrize("spec", ["mine/bot.py:Bot", f"{PYTHON} mine/bot.py"], ids=["python", "program"])
def test_a_bot_reaches_its_own_files_and_nothing_else(targets, capfd, spec):
    assert what_works(capfd, spec, sandbox=True) == ALLOWED
    assert not [*Path.cwd().rglob("written")]


def test_without_the_sandbox_every_attempt_works(targets, capfd):
    assert what_works(capfd, f"{PYTHON} mine/bot.py") == set(intruder.attempts(targets))


@pytest.mark.parametrize("company", ["run", "rival", "user"])
def test_in_a_folder_that_it_shares_a_bot_reads_only_the_files_that_it_names(targets, capfd, monkeypatch, company):
    mine = Path("mine").resolve()
    private = {"run": [mine / "run"], "rival": [mine / "bot.py", mine / "other.py"], "user": []}[company]
    monkeypatch.chdir(mine if company == "user" else ".")
    (mine / "reads.py").write_text("import sys\nsys.exit(open(sys.argv[1]).read() + open(sys.argv[1] + '.2').read())")
    for name in ("named", "named.2"):
        (mine / name).write_text("text")
    with pytest.raises(ValueError, match=r"No such file or directory: '.*named\.2"):
        play(parse(f"{PYTHON} '{mine}/reads.py' '{mine}/named'").contestant("bot", sandbox=True, private=private))


def test_a_run_in_a_folder_of_libraries_is_hidden_too(targets, capfd, monkeypatch):
    Path("site-packages/run").mkdir(parents=True)
    for name in ("site-packages/run/tournament.json", "site-packages/library.py"):
        Path(name).write_text("text")
    monkeypatch.syspath_prepend(library := Path("site-packages").resolve())
    changed = {"seed": f"{library}/run/tournament.json", "rival": f"{library}/library.py"}
    Path("mine/targets.json").write_text(json.dumps(targets | changed))
    rules = {"sandbox": True, "folder": Path("mine").resolve(), "private": [library / "run"]}
    assert what_works(capfd, f"{PYTHON} bot.py", **rules) == {*ALLOWED, "rival"}


@pytest.mark.parametrize(
    ("how", "said"),
    [
        ("memory", "MemoryError"),
        ("shared memory", "more than 64 MiB"),
        ("memory of several", "more than 64 MiB"),
        ("disk", "No space left"),
        ("threads", "more than 128 processes|can't start new thread"),
    ],
)
def test_a_bot_that_takes_too_much_loses_that_game_and_plays_the_others(monkeypatch, how, said):
    monkeypatch.setattr(sandbox, "MOST_MEMORY", 2**26)
    monkeypatch.setattr(sandbox, "MOST_TEMPORARY", 2**26)
    spec = parse(f"{PYTHON} '{intruder.__file__}' '{how}' {2**27}")
    _, faults = play(spec.contestant("bot", sandbox=True, move_timeout=20), 8)
    assert 0 < len(faults) < 8
    assert all(re.search(said, fault.detail) for _, fault in faults.values())


def test_failing_buys_no_second_try_at_a_game(monkeypatch):
    monkeypatch.setattr(Engine, "restart", lambda *_: pytest.fail("A game was played again."))
    assert 0 < len(play(parse(program("exit")).contestant("bot", sandbox=True), 12)[1]) < 12


@pytest.mark.slow
def test_an_honest_bot_plays_the_same_games_in_a_users_game_too():
    game, spec = envs.register(str(ROOT / "examples/kuhn_poker.py")), parse(bot("BatchSteady"))
    assert play(spec.contestant("bot", sandbox=True), 5, game) == play(spec.contestant("bot"), 5, game)


@pytest.mark.slow
def test_a_bot_cannot_stop_the_run(tmp_path):
    (tmp_path / "bot.py").write_text("from cardzoo import agents\nclass Bot:\n def act(_, __): raise agents.StopRun()")
    assert len(play(parse(f"{tmp_path}/bot.py:Bot").contestant("bot", sandbox=True))[1]) == 1


@pytest.mark.slow
def test_a_process_in_a_session_of_its_own_does_not_outlive_a_run_that_is_killed(tmp_path):
    mark = f"600.{secrets.randbelow(10**9)}"
    command = ["sh", "-c", f"setsid sleep {mark} & sleep 600"]
    code = "from pathlib import Path; from cardzoo.agents.loading import sandbox; "
    code += f"sandbox.start({command}, [], [], Path('/'), len).read_line()"

    def is_running():
        return f"\nsleep {mark}" in subprocess.check_output(["ps", "-eo", "args"], text=True)

    with subprocess.Popen([sys.executable, "-c", code]) as run:
        try:
            wait_until(is_running)
        finally:
            run.kill()
    wait_until(lambda: not is_running(), 20)


def test_where_there_is_no_sandbox_code_is_refused_and_our_agents_play(monkeypatch):
    monkeypatch.setattr(sandbox, "obstacle", lambda: "The sandbox needs Linux.")
    assert not play(parse("heuristic").contestant("bot", sandbox=True))[1]
    for spec in (bot("Lowest"), program("none")):
        with pytest.raises(ValueError, match="Cannot start the bot bot: The sandbox needs Linux"):
            play(parse(spec).contestant("bot", sandbox=True))
    with pytest.raises(ValueError, match="give its spec"):
        parse(intruder.Bot.__new__(intruder.Bot)).contestant("bot", sandbox=True)


def test_node_runs_inside():
    needed_program("node")
    assert not play(parse(f"exec:node '{ROOT}/examples/bot.js'").contestant("bot", sandbox=True), 3)[1]


@pytest.mark.slow
def test_torch_runs_inside(tmp_path):
    torch = pytest.importorskip("torch")
    torch.save(torch.nn.Linear(envs.GAMES[GAME].observation.size, 1).state_dict(), tmp_path / "weights.pt")
    (tmp_path / "bot.py").write_text(
        "import torch\nWEIGHTS = torch.load('weights.pt')['weight']\nclass Bot:\n def act(self, turn):\n"
        "  return turn.legal_actions[0 if (WEIGHTS @ torch.tensor(turn.observation)).item() > 0 else -1]"
    )
    assert not play(parse(f"{tmp_path}/bot.py:Bot").contestant("bot", sandbox=True, folder=tmp_path))[1]
