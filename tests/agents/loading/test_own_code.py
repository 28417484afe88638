"""Each bot plays its own code, and a run plays the code that it began with."""

import importlib
import os
import pickle
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.loading import forks
from cardzoo.agents.loading.pool import BotPool
from cardzoo.envs.util.modules import is_same_code, load_module
from helpers.neighbours import ACT, BESIDE, BY_IMPORTLIB, FROM_LIB, IN_A_PACKAGE, LIB, WHEN_ASKED, Picks, write_bot
from helpers.tournaments import GAME, HERE, TWO, figures

WAYS = {"beside": BESIDE, "lib": FROM_LIB, "late": WHEN_ASKED, "importlib": BY_IMPORTLIB, "package": IN_A_PACKAGE}
TURN = types.SimpleNamespace(legal_actions=[10, 11, 12])
CRASHES_ONCE = """
import os, pathlib, util
class Bot:
    def act(self, turn):
        helper = pathlib.Path(util.__file__)
        if helper.read_text() == "INDEX = 0":
            helper.write_text("INDEX = -1")
            {crash}
        assert util.INDEX == 0, "The new code plays."
        return turn.legal_actions[0]
"""


@pytest.fixture(autouse=True)
def no_util_is_left():
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "util"]:
        del sys.modules[name]


def play(old, new, **keywords):
    run = {"deals": 4, "seed": 1, "options": TWO} | keywords
    return figures(benchmarks.tournament(GAME, {"old": old, "new": new}, **run))


def pair_of(folder, way):
    return write_bot(folder / "old", 0, way), write_bot(folder / "new", -1, way)


@pytest.mark.parametrize("way", WAYS)
def test_two_bots_keep_their_own_helpers(tmp_path, way):
    specs, path = pair_of(tmp_path, WAYS[way]), list(sys.path)
    assert play(*specs) == play(Picks(0), Picks(-1)) != play(Picks(0), Picks(0))
    with BotPool(envs.GAMES[GAME]) as pool:  # As in training and in `play`.
        for make in (agents.make, pool.add):
            assert [bot.act(TURN) for bot in [*map(make, specs)] * 2] == [10, 12, 10, 12]
    assert "util" not in sys.modules and sys.path == path


@pytest.mark.slow
def test_they_keep_them_in_workers_whether_entered_as_specs_or_as_objects(tmp_path):
    old, new = pair_of(tmp_path, FROM_LIB)
    assert play(old, agents.make(new), workers=2) == play(Picks(0), Picks(-1))


def test_they_keep_them_on_threads(tmp_path):
    bots = [agents.make(spec) for spec in pair_of(tmp_path, BY_IMPORTLIB)] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda bot: {bot.act(TURN) for _ in range(2000)}, bots)) == [{10}, {12}] * 2


@pytest.mark.parametrize("way", WAYS)
def test_the_callers_module_of_that_name_is_neither_used_nor_lost(tmp_path, monkeypatch, way):
    (tmp_path / "util.py").write_text("INDEX = 1")
    monkeypatch.syspath_prepend(tmp_path)
    mine = importlib.import_module("util")
    way = ("util/__init__.py", BESIDE[1]) if way == "package" else WAYS[way]
    assert agents.make(write_bot(tmp_path / "bot", -1, way)).act(TURN) == 12
    assert importlib.import_module("util") is mine


def test_a_path_that_is_replaced_too_late_to_step_in_is_refused(tmp_path, monkeypatch):
    (tmp_path / "util.py").write_text("INDEX = 1")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("util")
    way = "lib/util.py", LIB + "sys.path = [lib, *sys.path]\nimport util\n" + ACT.format("")
    with pytest.raises(ValueError, match="Another util is imported already"):
        agents.make(write_bot(tmp_path / "bot", -1, way))


def test_a_module_that_the_caller_imported_from_the_same_file_is_shared_until_it_is_edited(tmp_path, monkeypatch):
    spec = write_bot(tmp_path, 0, BESIDE)
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("util").INDEX = -1
    assert play(spec, "random") == play(Picks(-1), "random")
    write_bot(tmp_path, "-0", BESIDE)
    assert play(spec, "random") == play(Picks(0), "random")


@pytest.mark.parametrize("way", ["beside", "lib", "importlib"])
def test_a_helper_that_is_edited_between_two_runs_plays_as_edited(tmp_path, way):
    for index in (-1, +0):
        spec = write_bot(tmp_path, f"{index:+}", WAYS[way])  # Of one length, and within one second.
        assert play(spec, "random") == play(Picks(index), "random")
        assert agents.make(spec).act(TURN) == TURN.legal_actions[index]


def test_what_a_file_reads_as_it_loads_is_read_again_for_each_run(tmp_path):
    spec = write_bot(tmp_path, "int(open(__file__ + '.txt').read())", BESIDE)
    for index in (0, -1):
        (tmp_path / "util.py.txt").write_text(str(index))
        assert play(spec, "random") == play(Picks(index), "random")


@pytest.mark.parametrize("isolate", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_neighbour_comes_before_an_installed_package_but_not_before_python(tmp_path, isolate):
    importlib.import_module("rich")
    (tmp_path / "colorsys.py").write_text("raise SystemExit")
    spec = write_bot(tmp_path, -1, ("rich.py", "import colorsys, rich as util\n" + ACT.format("")))
    assert play(spec, "random", isolate=isolate) == play(Picks(-1), "random")


def test_an_installed_bot_imports_nothing_from_the_working_directory(tmp_path, monkeypatch):
    write_bot(tmp_path / "site-packages", -1, BESIDE)
    (tmp_path / "site-packages/bot.py").rename(tmp_path / "site-packages/util_user.py")
    for name in ("util", "util_user"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site-packages"), *filter(None, sys.path)])
    assert agents.make("util_user:Bot").act(TURN) == 12
    del sys.modules["util_user"]


def test_after_a_crash_a_bot_plays_on_with_the_code_that_it_began_with(tmp_path):
    (game,) = play(write_bot(tmp_path, 0, ("util.py", CRASHES_ONCE.format(crash="1 / 0"))), "random")
    assert [lost["count"] for lost in game["forfeits"]] == [1]


@pytest.mark.slow
def test_a_process_that_would_restart_with_other_code_stops_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(forks, "HAS_FORKS", False)
    spec = write_bot(tmp_path, 0, ("util.py", CRASHES_ONCE.format(crash="os._exit(1)")))
    with pytest.raises(ValueError, match=r"old has changed since the run began: util\.py differs"):
        play(spec, "random", isolate=True)


def test_so_does_a_program(tmp_path):
    script = tmp_path / "program.py"
    script.write_text((HERE / "program.py").read_text())

    def edit(done, total):
        script.write_text(script.read_text() + "\n")

    with pytest.raises(ValueError, match=r"program\.py differs"):
        play(f"exec:'{sys.executable}' -S '{script}' exit", "random", deals=48, progress=edit)


@pytest.mark.parametrize("isolate", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_bot_can_stop_the_run(tmp_path, isolate):
    text = "from cardzoo import agents\n" + ACT.format("raise agents.StopRun('The server is down.')")
    with pytest.raises(agents.StopRun, match="The server is down"):
        play(write_bot(tmp_path, 0, ("util.py", text)), "random", isolate=isolate)


def test_a_bot_and_its_helpers_can_be_pickled_and_can_import_from_any_method(tmp_path):
    text = "class Bot:\n    def __init__(self):\n        import util\n        self.kept = util.Kept()\n"
    text += "    def act(self, turn): ...\n    def more(self):\n        import more_util\n        return more_util.MORE"
    (tmp_path / "more_util.py").write_text("MORE = 5")
    bot = agents.make(write_bot(tmp_path, "0\nclass Kept: ...", ("util.py", text)))
    assert type(pickle.loads(pickle.dumps(bot)).kept) is type(bot.kept)
    assert bot.more() == 5


def test_two_games_keep_their_own_helpers(tmp_path):
    rules = (support.ROOT / "examples/kuhn_poker.py").read_text().replace("import numpy", "import util\nimport numpy")
    for index in (1, 2):
        write_bot(tmp_path / str(index), index, BESIDE)
        (tmp_path / f"{index}/game.py").write_text(rules)
    assert [load_module(f"{tmp_path}/{index}/game.py").util.INDEX for index in (1, 2)] == [1, 2]
    assert not is_same_code(*(load_module(f"{tmp_path}/{index}/game.py") for index in (1, 2)))


def test_a_bot_that_changes_folder_as_it_moves_does_so_for_itself_alone(tmp_path, monkeypatch):
    class Wanders(Picks):
        has_moved = False

        def act(self, turn):
            assert (Path.cwd().name == "elsewhere") == self.has_moved
            if self.index and not self.has_moved:
                os.chdir("elsewhere")
                self.has_moved = True
            return super().act(turn)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    assert play(Wanders(0), Wanders(-1)) == play(Picks(0), Picks(-1))
    assert Path.cwd() == tmp_path


def test_only_the_bots_prints_leave_standard_output(capfd):
    class Chatty(Picks):
        def act(self, turn):
            print("bot")
            asked.release()
            printed.acquire()
            return super().act(turn)

    def log():
        while asked.acquire() and not done.is_set():
            print("thread", flush=True)
            printed.release()

    asked, printed, done = threading.Semaphore(0), threading.Semaphore(0), threading.Event()
    threading.Thread(target=log, daemon=True).start()
    play(Chatty(0), "random", progress=lambda *_: print("progress"))
    done.set()
    asked.release()
    out, err = capfd.readouterr()
    assert (set(out.split()), set(err.split())) == ({"thread", "progress"}, {"bot"})
