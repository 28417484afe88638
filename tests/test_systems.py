"""What Windows does in its own way. All but a few of these run on every system."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from cardzoo import agents, benchmarks
from cardzoo.envs.util import files, text
from helpers.systems import WINDOWS, windows_only
from helpers.tournaments import GAME, HERE, TWO, figures, records, start_cardzoo, wait_for_end, wait_until
from helpers.web import served
from support import run_cardzoo


@pytest.fixture
def home(tmp_path):
    """A folder whose path has a space and Korean letters, and on Windows a drive letter."""
    (folder := tmp_path / "내 문서").mkdir()
    for name in ("bots.py", "program.py"):
        shutil.copy(HERE / name, folder)
    return folder


@pytest.mark.slow
def test_a_run_with_a_hanging_bot_a_program_and_two_workers_survives_a_kill(home):
    program = shlex.join([sys.executable, "-S", str(home / "program.py"), "none", str(home)])
    entrants = ["-a", f"잠꾸러기={home / 'bots.py'}:Hangs", "-a", f"program=exec:{program}"]
    run = ["tournament", GAME, *entrants, "--players", 2, "--seed", 3, "--move-timeout", 2]
    run += ["--workers", 2, "--out", home / "결과"]
    outcomes = home / "결과/outcomes.jsonl"
    with start_cardzoo(*run, "--deals", 2000) as first:
        wait_until(lambda: first.poll() is not None or (outcomes.exists() and outcomes.stat().st_size))
        first.kill()
    wait_for_end(home)
    begun = benchmarks.load_results(home / "결과")
    assert not begun.complete

    deals = begun.games[0].deals + 2
    done = run_cardzoo(*run, "--deals", deals, "--resume", env=os.environ | {"PYTHONIOENCODING": "cp437"})
    assert done.returncode == 0, done.stderr
    assert "\\uc7a0\\uafb8\\ub7ec\\uae30 forfeited" in done.stdout
    (game,) = benchmarks.load_results(home / "결과").games
    assert len(records(home / "결과")) == 2 * deals
    assert [(each.agent, each.cause) for each in game.forfeits] == [("잠꾸러기", "timeout")]
    wait_for_end(home)


@pytest.mark.slow
def test_the_app_seats_a_users_bot(home):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with served(home / "kept", "-a", f"mine={home / 'bots.py'}:Lowest", "--seed", 1) as address:

        def tell(path, **body):
            request = urllib.request.Request(f"{address}/api{path}", json.dumps(body).encode() if body else None)
            request.add_header("Content-Type", "application/json")
            return json.load(direct.open(request))

        path = f"/games/{tell('/games', game='tiny_dominoes', agents=[None, 'mine'])['id']}"
        state = tell(path)
        while state["waiting_for"]:
            move = {"action": state["controls"]["moves"][0]["action"]} if state["waiting_for"] == "you" else {}
            state = tell(f"{path}/{'move' if move else 'bots'}", number=state["number"], **move)
    (kept,) = (home / "kept").glob("*.jsonl")
    notes = json.loads(kept.read_bytes())["notes"]
    assert (notes["seats"], notes["ending"]) == (["human", "mine"], "finished")


def test_a_run_that_was_begun_on_windows_resumes_with_the_same_games(tmp_path, monkeypatch):
    """The other samples were begun on Linux."""
    folder = shutil.copytree(HERE.parent / "samples/tournament-3-windows", tmp_path / "begun")
    monkeypatch.chdir(folder)
    run = {"game": GAME, "agents": {"a": "bots/mine.py:Bot", "b": "ppo-v0"}, "options": TWO, "seed": 5, "deals": 12}
    resumed = benchmarks.tournament(**run, out=folder, resume=True)
    assert figures(resumed) == figures(benchmarks.tournament(**run, out=tmp_path / "whole"))
    assert records(folder) == records(tmp_path / "whole")


def test_the_command_as_a_module_imports_nothing_from_the_working_directory(tmp_path):
    (tmp_path / "typer.py").write_text("open('ran', 'w')")
    done = subprocess.run([sys.executable, "-m", "cardzoo.cli", "--version"], cwd=tmp_path, capture_output=True)
    assert done.stdout.startswith(b"cardzoo 0.") and not (tmp_path / "ran").exists()


@pytest.fixture
def in_a_spreadsheet(monkeypatch):
    """Keep a file open. Other systems than Windows are made to mind that."""

    @contextmanager
    def keep_open(path):
        def replace(partial, target, usual=Path.replace):
            if target == path:
                raise PermissionError
            return usual(partial, target)

        with path.open("rb"), monkeypatch.context() as patch:
            patch.setattr(files, "_SECONDS_BETWEEN_TRIES", 0)
            if not WINDOWS:
                patch.setattr(Path, "replace", replace)
            yield

    return keep_open


def test_a_file_that_is_open_is_named_and_stays_whole(tmp_path, in_a_spreadsheet, caplog):
    (table := tmp_path.resolve() / "log.csv").write_text("old")
    with in_a_spreadsheet(table):
        with pytest.raises(OSError, match=r"log\.csv: it is open in another program"), files.replacing(table) as file:
            file.write(b"new")
        with files.unless_in_use(), files.replacing(table) as file:
            file.write(b"new")
    assert "log.csv" in caplog.text and "out of date" in caplog.text
    assert list(tmp_path.iterdir()) == [table] and table.read_text() == "old"


def test_training_goes_on_while_its_log_is_open(tmp_path, in_a_spreadsheet):
    from helpers.training import TINY

    steps, log = agents.train(GAME, tmp_path, steps=256, hyperparameters=TINY).steps, tmp_path.resolve() / "log.csv"
    with in_a_spreadsheet(log):
        assert agents.train(GAME, tmp_path, resume=True, steps=2 * steps).steps == 2 * steps
    assert log.read_text().splitlines()[-1].startswith(f"{steps},")
    agents.train(GAME, tmp_path, resume=True)
    assert log.read_text().splitlines()[-1].startswith(f"{2 * steps},")


@windows_only
@pytest.mark.parametrize("flag", ["--csv", "--out"])
def test_a_drive_that_is_missing_is_refused(cardzoo, flag):
    drive = next(letter for letter in "QRSTU" if not Path(f"{letter}:/").exists())
    status, out, err = cardzoo("tournament", GAME, "-a", "random", "-a", "random", flag, f"{drive}:\\runs\\a.csv")
    assert (status, out) == (2, "") and f"{drive}:\\runs" in err


QUOTED = {
    r"C:\bots\a.py:Bot": r"C:\bots\a.py:Bot",
    "": '""',
    "a=search:rollouts=5,depth=2": '"a=search:rollouts=5,depth=2"',
    "C:\\내 문서\\": '"C:\\내 문서\\\\"',
    'exec:node "my bot.js" & calc': '"exec:node ""my bot.js"" & calc"',
    "$(calc) `n %PATH% \u201d": '"?(calc) ?n ?PATH? ?"',
}


def test_commands_are_quoted_for_both_shells_of_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert {word: text.command_line([word]) for word in QUOTED} == QUOTED


@windows_only
def test_a_printed_command_gives_cmd_the_same_words():
    words = list(QUOTED)[:-1]
    command = text.command_line([sys.executable, "-S", "-c", "import sys; print(ascii(sys.argv[1:]))", *words])
    assert subprocess.run(command, shell=True, capture_output=True, text=True).stdout.strip() == ascii(words)
