import csv
import json
import shutil
import socket
import sys
import zipfile
from pathlib import Path

import pytest

from cardzoo import benchmarks
from cardzoo.agents.loading import sandbox
from helpers import browsers
from helpers.submissions import RUN, figures, hand_in, hand_in_policy, picks, zipped
from helpers.tournaments import GAME, HERE, start_cardzoo, stop_after, wait_until
from support import ROOT

needs_sandbox = pytest.mark.usefixtures("needs_sandbox")
FLAGS = "--players", 2, "--deals", 4, "--trusted"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("submissions").mkdir()


def update(out="board", **changes):
    return benchmarks.leaderboard(GAME, "submissions", out, **RUN | changes)


def check_equals_a_fresh_run(board, **changes):
    shutil.rmtree("fresh", ignore_errors=True)
    assert figures(board) == figures(update("fresh", **changes))


def hand_in_policies(count):
    for number in range(count):
        hand_in_policy(f"student {number}", number)


@pytest.mark.slow
def test_a_class_of_thirty_through_three_updates():
    run = {"move_timeout": 1, "trusted": bool(sandbox.obstacle()), "deals": 2}
    hand_in_policies(26)
    hand_in("coder", {"bot.py": picks(0)})
    hand_in("forgot", {"bot.py": "import no_such_library"})
    hand_in("", {"zipped.zip": zipped({"work/policy.npz": Path("submissions/student 0/policy.npz").read_bytes()})})
    hand_in_policy("leaves", 99)
    first = update(**run)
    assert (len(first.ranks), [each.agent for each in first.broken]) == (29, ["forgot"])
    assert "No module named 'no_such_library'" in first.broken[0].reason
    check_equals_a_fresh_run(first, **run)

    shutil.rmtree("submissions/leaves")
    hand_in("coder", {"bot.py": picks(0, "while True: pass")})
    hand_in_policy("student 3", 103)
    second = update(**run)
    assert [each.agent for each in second.broken] == ["coder", "forgot"] and "timeout" in second.broken[0].reason
    assert len(second.ranks) == 27 and second.played < first.played / 10
    check_equals_a_fresh_run(second, **run)

    hand_in("coder", {"bot.py": picks(-1)})
    shutil.rmtree("submissions/forgot")
    hand_in_policy("forgot", 7)
    third = update(**run)
    assert (len(third.ranks), third.broken) == (29, [])
    assert [version.elo is not None for version in third.history["coder"]] == [True, False, True]
    check_equals_a_fresh_run(third, **run)
    assert update(**run).played == 0


def test_an_update_plays_only_what_is_new_and_keeps_the_history():
    hand_in_policies(3)
    first = update()
    assert first.standings[[each.agent for each in first.standings].index("heuristic-v0")].elo == 0
    stored = {path: path.read_bytes() for path in Path("board").rglob("*") if path.is_file()}
    again = update(options=None, deals=None, seed=None, progress=pytest.fail)
    assert (again.played, figures(again)) == (0, figures(first))
    assert all(path.read_bytes() == data for path, data in stored.items() if path.name != "standings.json")

    old = Path("submissions/student 1/policy.npz").read_bytes()
    hand_in_policy("student 1", 50)
    shutil.rmtree("submissions/student 0")
    second = update()
    assert second.played == 8 + 4 * 2 * 4 + 2  # Its trial, its four opponents, and a game of the two best.
    check_equals_a_fresh_run(second)
    before, now = second.history["student 1"]
    assert (before, list(second.history)) == (first.history["student 1"][0], ["student 1", "student 2"])
    assert now.elo == next(each.elo for each in second.standings if each.agent == "student 1")
    assert zipfile.ZipFile(f"board/history/{before.checksum}.zip").read("policy.npz") == old
    assert update(replay=["student 1"]).played == second.played

    more = update(deals=6)
    assert more.played == 10 * 2 * 2 and update(deals=None).deals == 6
    check_equals_a_fresh_run(more, deals=6)
    assert figures(update(deals=4)) == figures(second)


def test_broken_entrants_cost_the_others_nothing(cardzoo):
    hand_in_policies(2)
    alone = update("alone")
    hand_in("empty", {"notes.txt": "soon"})
    hand_in("random-v0", {"bot.py": picks(0)})
    hand_in("damaged", {"policy.npz": "text"})
    hand_in("other game", {"policy.npz": (ROOT / "tests/samples/training-2/policy.npz").read_bytes()})
    hand_in("raises", {"bot.py": picks(0, "raise KeyError('lost')")})
    hand_in("no program", {"run": "#!/bin/sh\nexit 3"})
    status, out, _ = cardzoo("leaderboard", GAME, "submissions", "--out", "b", *FLAGS, "--seed", RUN["seed"], "--json")
    found = json.loads(out)
    reasons = {each["agent"]: each["reason"] for each in found["broken"]}
    assert (status, len(reasons), found["pairs"]) == (0, 6, alone.to_json()["pairs"])
    assert reasons["raises"] == "It forfeited 8 of its 8 trial games (crash). KeyError: 'lost'"
    assert "status 3" in reasons["no program"] and "ominoes" in reasons["other game"]
    assert 'File "bot.py", line 3' in found["errors"][0]["detail"] and str(Path.cwd()) not in out


@pytest.mark.parametrize("fault", ["KeyError", "agents.StopRun"])
@pytest.mark.slow
def test_nothing_from_a_rated_game_is_published(cardzoo, fault):
    """The bot knows the trial by its cards, and fails in all other games."""
    hand_in_policies(1)
    hand_in("spy", {"bot.py": picks(0, f"print(turn.view['hand'], file=open({str(Path.cwd() / 'seen')!r}, 'a'))")})
    update("scout", deals=1, seed=1)
    test = f"if str(turn.view['hand']) not in {Path('seen').read_text()!r}: raise {fault}('secret words')"
    hand_in("spy", {"bot.py": "from cardzoo import agents\n" + picks(0, test)})
    board = update(report="index.html")
    (broken,) = board.broken
    assert "rated" in broken.reason and [each.agent for each in board.ranks] == ["student 0"]
    for public in ("index.html", "board/standings.json", "board/standings.csv"):
        text = Path(public).read_text(encoding="utf-8")
        assert "secret words" not in text and str(RUN["seed"]) not in text
    assert {record["seed"] for record in board.records} == {0}


def test_an_edit_during_the_run_and_an_interruption_change_nothing():
    hand_in_policies(3)
    unbroken = update("unbroken")
    with pytest.raises(KeyboardInterrupt):
        update(progress=stop_after(10))
    resumed = update(progress=lambda *_: hand_in_policy("student 0", 77))
    assert 0 < resumed.played < unbroken.played and figures(resumed) == figures(unbroken)


@pytest.mark.slow
def test_a_kill_loses_nothing_and_a_second_run_is_refused(cardzoo):
    hand_in_policies(12)
    command = "leaderboard", GAME, "submissions", "--out", "board", "--players", 2, "--seed", RUN["seed"]
    with start_cardzoo(*command, "--deals", 300, "--workers", 2) as run:
        try:
            wait_until(lambda: len([*Path("board/matchups").glob("*.json")]) > 26)
            status, _, error = cardzoo(*command)
        finally:
            run.kill()
    assert status == 2 and "Another run is writing" in error
    check_equals_a_fresh_run(update(deals=20), deals=20)


def test_a_final_has_new_deals_and_a_csv(cardzoo):
    hand_in_policies(2)
    hand_in("=empty", {"notes.txt": ""})
    weekly = update()
    command = "leaderboard", GAME, "submissions", "--out", "board", "--final", "--csv", "marks.csv", "--json"
    final, again = (json.loads(cardzoo(*command)[1]) for _ in range(2))
    assert final["final"] and final["pairs"] != weekly.to_json()["pairs"] and again == final | {"played": 0}
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["agent"]: row for row in csv.DictReader(file)}
    assert sorted(rows[f"student {number}"]["rank"] for number in range(2)) == ["1", "2"]
    assert "nothing that can play" in rows["'=empty"]["reason"]
    hand_in_policy("late", 5)
    assert update(final=True, deals=5).pairs[0].margin != final["pairs"][0]["margin"]
    assert update(deals=None).deals == 4


def test_ranks_say_which_differences_are_sure():
    shipped = ROOT / f"agents/players/network/weights/v0/{GAME}.npz"
    for name in ("twin a", "twin b"):
        hand_in(name, {"policy.npz": shipped.read_bytes()})
    hand_in_policy("weak", 1)
    ranks = {each.agent: each for each in update(deals=300, options={"players": 4}).ranks}
    assert [(ranks[name].best, ranks[name].worst) for name in sorted(ranks)] == [(1, 2), (1, 2), (3, 3)]
    assert {"weak", "random-v0"} <= set(ranks["twin a"].surely_above)


def test_without_a_sandbox_policies_play_and_code_is_refused(monkeypatch):
    monkeypatch.setattr(sandbox, "obstacle", lambda: "There is none here.")
    hand_in_policies(1)
    hand_in("coder", {"bot.py": f"open({str(Path.cwd() / 'ran')!r}, 'w')"})
    board = update(trusted=False)
    assert [each.agent for each in board.ranks] == ["student 0"] and not Path("ran").exists()
    assert "--trusted" in board.broken[0].reason and "There is none here." in board.broken[0].reason


@needs_sandbox
def test_by_default_a_submission_reaches_nothing_outside_its_folder(monkeypatch):
    monkeypatch.setenv("CARDZOO_TEST_SECRET", "hunter2")
    hand_in_policies(1)
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = {
            "own": "open('weights.txt')",
            "seed": f"open({str(Path('board/leaderboard.json').absolute())!r})",
            "rival": f"open({str(Path('submissions/student 0/policy.npz').absolute())!r})",
            "copy": "open('../1/policy.npz')",
            "environment": "os.environ['CARDZOO_TEST_SECRET']",
            "write": f"open({str(Path('written').absolute())!r}, 'w')",
            "server": f"socket.create_connection({server.getsockname()})",
        }
        tries = "".join(
            f"try: {code}; worked.append({name!r})\nexcept Exception: pass\n" for name, code in attempts.items()
        )
        hand_in(
            "intruder", {"bot.py": f"import os, socket\nworked = []\n{tries}raise Exception(worked)", "weights.txt": ""}
        )
        board = benchmarks.leaderboard(GAME, "submissions", "board", deals=1)
        assert board.broken[0].reason.endswith("['own']") and len(board.ranks) == 1
        assert update(seed=None, options=None).broken[0].reason.endswith(str(list(attempts)))


@pytest.mark.parametrize(("first_line", "status"), [("pass", 0), ("1 / 0", 3)])
def test_a_student_tries_a_submission(cardzoo, first_line, status):
    Path("mine.zip").write_bytes(zipped({"bot.py": picks(0, first_line)}))
    done, out, _ = cardzoo("leaderboard", GAME, "mine.zip", "--try", "--players", 2, "--trusted")
    assert done == status and ("ZeroDivisionError" if status else "mine would be rated.") in out
    assert sorted(path.name for path in Path().iterdir()) == ["mine.zip", "submissions"]


@pytest.mark.slow
def test_programs_play_the_same_on_workers_and_on_dask(cluster):
    script = f"#!/bin/sh\nexec '{sys.executable}' -S program.py none"
    hand_in("program", {"run": script, "program.py": (HERE / "program.py").read_bytes()})
    hand_in("raises", {"run": "#!/bin/sh\nexit 3"})
    hand_in_policies(1)
    here = update()
    assert len(here.ranks) == 2 and figures(update("dask", scheduler=cluster.scheduler_address)) == figures(here)
    assert figures(update("workers", workers=2)) == figures(here)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pec", "submissions", "--out", "board"], "game='crazy_eights-v0', not 'pec-v0'"),
        ([GAME, "submissions", "--out", "board", "--players", 3], "players=2, not 3"),
        ([GAME, "submissions", "--out", "board", "--seed", 1], "another seed"),
        ([GAME, "submissions", "--out", "board", "--replay", "nobody"], "Unknown entrant"),
        ([GAME, "submissions", "--out", "board", "--csv", "board/leaderboard.json"], "run's own files"),
        ([GAME, "submissions", "--out", "board", "--report", "page.txt"], "ends in .html"),
        ([GAME, "submissions", "--out", "submissions/board"], "an entrant itself"),
        ([GAME, "submissions", "--out", "new", "--deals", 0], "deals must be"),
        ([GAME, "typo", "--out", "board"], "is not a folder"),
        ([GAME, "submissions"], "--out"),
        ([GAME, "submissions", "--try", "--final"], "leave out --final"),
    ],
)
def test_bad_input_is_named(cardzoo, arguments, message):
    update(deals=1)
    status, _, error = cardzoo("leaderboard", *arguments)
    assert status == 2 and message in error and str(RUN["seed"]) not in error and not Path("new").exists()


def test_nothing_that_the_folder_names_is_run():
    update(deals=1)
    header = json.loads(Path("board/leaderboard.json").read_text())
    Path("board/leaderboard.json").write_text(json.dumps(header | {"anchors": ["exec:touch ran"]}))
    with pytest.raises(ValueError, match="is damaged"):
        update()


def test_the_stored_sample_opens_and_needs_no_more_games():
    shutil.copytree(ROOT / "tests/samples/leaderboard-1", "board")
    stored = json.loads(Path("board/standings.json").read_text())
    for name, versions in stored["history"].items():
        shutil.copy(f"board/history/{versions[-1]['checksum']}.zip", f"submissions/{name}.zip")
    board = benchmarks.leaderboard(GAME, "submissions", "board", trusted=True)
    assert board.played == 0 and [each.elo for each in board.standings] == pytest.approx(
        [each["elo"] for each in stored["standings"]]
    )


@pytest.mark.slow
def test_the_page_works_on_a_phone_with_awkward_names():
    names = ["<b>bold<b>", "שלום עולם", "김민준", "x" * 100, "a\x1b[2J&amp;"]
    for number, name in enumerate(names):
        hand_in_policy(name, number)
    hand_in("<i>broken", {"bot.py": picks(0, "raise ValueError('</pre><i>' + 'long' * 200)")})
    update(report="index.html")
    with browsers.launched() as browser, browsers.tab(browser, "file:", **browsers.PHONE) as page:
        page.goto(Path("index.html").absolute().as_uri())
        shown = page.locator(".standings td.name").all_text_contents()
        assert all(any(cell.endswith(f". {name}") for cell in shown) for name in names[:4])
        entrant = page.locator("details", has_text="<i>broken")
        entrant.locator("summary").tap()
        assert "ValueError: </pre><i>long" in entrant.locator("pre").inner_text()
        entrant.get_by_role("link").tap()
        page.locator("#player").get_by_text("forfeit").filter(visible=True).first.wait_for()
        assert browsers.faces(page)
        browsers.assert_fits(page)
