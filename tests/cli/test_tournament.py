"""The commands `tournament` and `compare`: what they print, and where their files go."""

import json
from pathlib import Path

import pytest

from cardzoo import benchmarks
from cardzoo.agents.loading.programs import split_command
from helpers.systems import posix_only, press_ctrl_c
from helpers.tournaments import GAME, LINEUP_RUNS, bot, figures, start_cardzoo, wait_until

PAIR = (GAME, "-a", "random", "-a", "heuristic", "--seed", 1)


@pytest.mark.parametrize("lineup", LINEUP_RUNS)
def test_the_printed_command_plays_a_line_up_again(cardzoo, lineup):
    results = benchmarks.tournament(**LINEUP_RUNS[lineup], groups={"ours": "heuristic*"})
    command = split_command(results.command)[1:]
    assert figures(json.loads(cardzoo(*command, "--json")[1])) == figures(results)
    status, out, _ = cardzoo(*command, "--markdown", "t.md", "--latex", "t.tex")
    (game,) = results.games
    assert status == 0 and f"in the line-up {lineup}" in out and "IQM" in out
    assert all(f"{row.score:.3f}" in out for row in game.standings + game.pairs + game.tables + game.cross_play)
    assert all(f"{game.standings[0].score:.3f}" in Path(name).read_text() for name in ("t.md", "t.tex"))


def test_a_folder_is_grouped_afterwards(cardzoo):
    benchmarks.tournament(GAME, ["random", "lr=1=heuristic", "lr=2=heuristic"], deals=2, out="run")
    status, out, _ = cardzoo("tournament", "--out", "run", "--group", "ours=lr=*", "--json")
    assert status == 0 and json.loads(out)["games"][0]["groups"][0]["agents"] == ["lr=1", "lr=2"]
    assert "NAME=PATTERN" in cardzoo("tournament", "--out", "run", "--group", "lr*")[2]


def test_a_bot_that_changes_directory_moves_no_output(cardzoo, tmp_path):
    Path("elsewhere").mkdir()
    flags = ["--out", "run", "--csv", "t.csv", "--markdown", "t.md", "--report", "t.html"]
    assert cardzoo("tournament", GAME, "-a", bot("Wanders"), "-a", "random", "--deals", 1, *flags)[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["elsewhere", "run", "t.csv", "t.html", "t.md"]
    benchmarks.compare(GAME, [bot("Wanders"), "random"], deals=1, out="compared")
    assert benchmarks.load_results("compared").complete and not any((tmp_path / "elsewhere").iterdir())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--csv z.html --report z.html", "would both write"),
        ("--markdown link.md --latex Z.md", "would both write"),
        ("--out r --csv r/results.json", "taken by the run's own files"),
        ("--out r --latex r/results.csv", "taken by the run's own files"),
        ("--out X --csv X", "is a folder for --out"),
        ("--out X/run --csv X", "is a folder for --out"),
        ("--stacked deals.json --csv deals.json", "would overwrite the stacked deals"),
        ("--out deals.json", "is a file"),
        ("--csv ~nosuchuser/x.csv", "no home folder"),
        ("--out ~nosuchuser/run", "no home folder"),
        ("--stacked ~nosuchuser/deals.json", "no home folder"),
        ("--csv loop", "symbolic links"),
        ("--out loop/run", "symbolic links"),
    ],
)
@posix_only
def test_outputs_are_checked_before_any_game(cardzoo, tmp_path, flags, message):
    Path("loop").symlink_to("loop")
    Path("link.md").symlink_to("z.md")
    Path("deals.json").write_text("{}")
    for command in ["tournament", *["compare"] * (flags.count("--") == 1 and "--csv" not in flags)]:
        status, out, err = cardzoo(command, *PAIR, *flags.split())
        assert (status, out) == (2, "") and message in err
    assert len(list(tmp_path.iterdir())) == 3 and Path("deals.json").read_text() == "{}"


def test_fewer_deals_are_reported_on_but_never_written_to_the_folder(cardzoo):
    assert cardzoo("tournament", *PAIR, "--deals", 12, "--out", "run", "--csv", "run/results.csv")[0] == 0
    fewer = "tournament", "--out", "run", "--resume", "--deals", 3
    assert "taken by the run's own files" in cardzoo(*fewer, "--csv", "run/results.csv")[2]
    assert "3 deals for each pair" in cardzoo(*fewer, "--report", "t.html")[1]
    assert "3 deals for each pair" in Path("t.html").read_text(encoding="utf-8")
    assert "12 deals for each pair" in cardzoo("tournament", "--out", "run")[1]


def test_truncated_games_are_pointed_out_and_give_no_verdict(cardzoo):
    assert "4 of 4 games were truncated" in cardzoo("tournament", *PAIR, "--deals", 2, "-o", "max_steps=1")[1]
    status, out, err = cardzoo("compare", *PAIR, "--elo0", -10, "--elo1", 0, "-o", "max_steps=1")
    assert (status, out) == (2, "") and "No verdict" in err


@pytest.mark.parametrize(
    ("command", "last_word"), [(["tournament"], "cut short"), (["compare", "--elo1", 0.01], "interrupted")]
)
@pytest.mark.slow
def test_ctrl_c_gives_the_standing_so_far(tmp_path, command, last_word):
    flags = [GAME, "-a", "a=random", "-a", "b=random", "--seed", 1, "--deals", 10**7, "--out", tmp_path]
    outcomes = tmp_path / "outcomes.jsonl"
    with start_cardzoo(*command, *flags) as run:
        wait_until(lambda: run.poll() is not None or (outcomes.exists() and outcomes.read_text().count("\n") > 1))
        press_ctrl_c(run)
        out, err = run.communicate()
    assert run.returncode == 130 and "--resume" in err
    assert "deals for each pair" in out and "anchor" in out and last_word in out
