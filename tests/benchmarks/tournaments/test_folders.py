import errno
import json
import os
import shutil
import signal
import sys
import tracemalloc
from pathlib import Path

import pytest

from cardzoo import benchmarks, envs
from helpers.systems import posix_only
from helpers.tournaments import GAME, HERE, TWO, bot, figures, records, stop_after
from support import ROOT

SAMPLE = ROOT / "tests/samples/tournament"
RUN = {"game": GAME, "agents": {"a": bot("Raises"), "b": "random"}, "deals": 24, "seed": 8, "options": TWO}
FILES = ("tournament.json", "outcomes.jsonl", "records.jsonl")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return folder, benchmarks.tournament(**RUN, out=folder)


@pytest.fixture
def folder(unbroken, tmp_path):
    return shutil.copytree(unbroken[0], tmp_path / "copy")


def check_resumes(folder, unbroken):
    assert figures(benchmarks.tournament(**RUN, out=folder, resume=True)) == figures(unbroken[1])
    assert records(folder) == records(unbroken[0])


def test_a_folder_holds_the_results(unbroken):
    folder, results = unbroken
    assert benchmarks.load_results(folder) == results
    assert json.loads((folder / "results.json").read_text()) == results.to_json()
    assert list(benchmarks.load_records(folder)) == list(records(folder).values())


@pytest.mark.parametrize(("whole_lines", "more_bytes"), [(0, 0), (0, 30), (1, -1), (1, 0), (2, 1), (3, -2)])
@pytest.mark.parametrize("records_cut_off", [False, True])
def test_a_run_cut_short_at_any_byte_resumes(folder, unbroken, whole_lines, more_bytes, records_cut_off):
    outcomes = (folder / "outcomes.jsonl").read_bytes()
    size = len(b"".join(outcomes.splitlines(keepends=True)[:whole_lines])) + more_bytes
    (folder / "outcomes.jsonl").write_bytes(outcomes[:size])
    if records_cut_off:
        (folder / "records.jsonl").write_bytes((folder / "records.jsonl").read_bytes()[:-20])
    so_far = benchmarks.load_results(folder)
    assert not so_far.complete
    assert len(list(benchmarks.load_records(folder))) == sum(game.pairs[0].games for game in so_far.games)
    check_resumes(folder, unbroken)


@posix_only
def test_a_full_disk_loses_nothing(tmp_path, unbroken):
    import resource

    def fill_disk(done, total):
        if done:
            resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "records.jsonl").stat().st_size + 100, limits[1]))

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    try:
        with pytest.raises(OSError, match=r"Cannot write to .* resume"):
            benchmarks.tournament(**RUN, out=tmp_path, progress=fill_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert benchmarks.load_results(tmp_path).games[0].deals == 8
    check_resumes(tmp_path, unbroken)


def test_resuming_adds_deals_or_reports_on_fewer_and_never_shrinks_the_folder(tmp_path, unbroken):
    short = benchmarks.tournament(**RUN | {"deals": 5}, out=tmp_path, resume=True)
    check_resumes(tmp_path, unbroken)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert figures(benchmarks.tournament(**RUN | {"deals": 5}, out=tmp_path, resume=True)) == figures(short)
    assert benchmarks.compare(**RUN | {"deals": 5}, out=tmp_path, resume=True).deals == 5
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert len(list(benchmarks.load_records(tmp_path))) == 48


def test_fewer_deals_keep_those_of_a_game_that_is_further_on(tmp_path):
    run = RUN | {"game": [GAME, "dominoes"], "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        benchmarks.tournament(**run, progress=stop_after(3))
    assert [game.deals for game in benchmarks.tournament(**run | {"deals": 5}, resume=True).games] == [5, 5]
    stored = benchmarks.load_results(tmp_path)
    assert ([game.deals for game in stored.games], stored.complete, stored.settings["deals"]) == ([24, 5], False, 24)


def test_resuming_takes_the_settings_from_the_folder_but_never_its_code(cardzoo, tmp_path, folder, unbroken):
    with pytest.raises(ValueError, match=r"never started unless named.* cardzoo tournament crazy_eights-v0 -a a="):
        benchmarks.tournament(out=folder, resume=True)
    assert benchmarks.tournament(agents=RUN["agents"], out=folder, resume=True) == unbroken[1]

    run = {"game": "dominoes", "agents": ["random", "heuristic"], "options": {"table": (12, 8)}}
    seed = benchmarks.tournament(**run, deals=3, out=tmp_path / "ours").seed
    _, resumed, _ = cardzoo("tournament", "--out", tmp_path / "ours", "--resume", "--deals", 9, "--json")
    assert figures(json.loads(resumed)) == figures(benchmarks.tournament(**run, deals=9, seed=seed))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"resume": False}, "already holds a tournament"),
        ({"seed": 9}, "seed=8, not 9"),
        ({"options": {"players": 3}}, "players=2, not 3"),
        ({"game": "pec"}, "games="),
        ({"agents": RUN["agents"] | {"b": "heuristic"}}, "b='random-v0', not 'heuristic-v0'"),
        ({"agents": {"a": RUN["agents"]["a"], "c": "random"}}, "the entrants"),
        ({"agents": dict(reversed(RUN["agents"].items()))}, "must stay in that order"),
        ({"agents": RUN["agents"] | {"c": "heuristic"}, "deals": 5}, "must play all 24 deals"),
        ({"lineup": "solo"}, "lineup='pairs', not 'solo'"),
        ({"stacked": [{"dealer": 0}]}, "stacked_deals=0, not 1"),
        ({"gauntlet": "b"}, "gauntlet=None"),
        ({"move_timeout": 1}, "move_timeout=None"),
    ],
)
def test_other_settings_are_refused(folder, unbroken, changes, message):
    with pytest.raises(ValueError, match=message):
        benchmarks.tournament(**RUN | {"out": folder, "resume": True} | changes)
    assert all((folder / name).read_bytes() == (unbroken[0] / name).read_bytes() for name in FILES)


def test_a_changed_bot_is_refused(tmp_path):
    (tmp_path / "folder_tuning.py").write_text("INDEX = 0")
    (tmp_path / "bot.py").write_text(
        "from folder_tuning import *\nclass Bot:\n  act = lambda _, t: t.legal_actions[INDEX]"
    )
    run = {"game": GAME, "agents": {"mine": f"{tmp_path}/bot.py:Bot", "b": "random"}, "out": tmp_path / "out"}
    benchmarks.tournament(**run, deals=1)
    (tmp_path / "folder_tuning.py").write_text("INDEX = -1")
    with pytest.raises(ValueError, match="mine has changed since the run began"):
        benchmarks.tournament(**run, deals=2, resume=True)


@pytest.mark.parametrize("has_flock", [True, pytest.param(False, marks=posix_only)])
def test_a_second_run_is_refused(tmp_path, monkeypatch, has_flock):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    if not has_flock:
        monkeypatch.setattr("fcntl.flock", unsupported)
    refusals = []

    def intrude(done, total):
        with pytest.raises(ValueError, match="Another run is writing") as refusal:
            benchmarks.tournament(**RUN, out=tmp_path, resume=True)
        refusals.append(refusal)

    assert benchmarks.tournament(**RUN | {"deals": 2}, out=tmp_path, progress=intrude).complete
    assert refusals
    assert benchmarks.tournament(**RUN | {"deals": 3}, out=tmp_path, resume=True).games[0].deals == 3


def test_a_users_own_files_are_not_overwritten(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(ValueError, match=r"results\.csv that a run would overwrite"):
        benchmarks.tournament(**RUN, out=tmp_path)


def test_files_saved_by_an_editor_still_resume(tmp_path, unbroken):
    benchmarks.tournament(**RUN | {"deals": 10}, out=tmp_path)
    for name in FILES:
        text = (tmp_path / name).read_bytes().rstrip().replace(b"\n", b"\r\n\r\n")
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + text)
    assert figures(benchmarks.tournament(**RUN, out=tmp_path, resume=True)) == figures(unbroken[1])
    assert len(list(benchmarks.load_records(tmp_path))) == 48


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("tournament.json", b'"format": 3', b'"format": 4', "has format 4"),
        ("tournament.json", b'"deals": 24', b'"deals": "24"', "Expected .int.*deals"),
        ("tournament.json", b'"deals": 24', b'"deals": 0', "deals must be a whole number from 1"),
        ("outcomes.jsonl", b'"first":8', b'"first":9', "line 2, is damaged"),
        ("outcomes.jsonl", b'"shares":[[', b'"shares":[', "line 1, is damaged"),
        ("outcomes.jsonl", b'"shares":[[', b'"shares":[[[NaN,0],[0,1]],[', "line 1, is damaged"),
        ("outcomes.jsonl", b'"truncated":[]', b'"truncated":[[99,0]]', "line 1, is damaged"),
        ("records.jsonl", b"\n", b"", "lacks some of the 48 games"),
    ],
)
def test_a_damaged_or_newer_folder_is_refused(folder, name, old, new, message):
    (folder / name).write_bytes((folder / name).read_bytes().replace(old, new))
    with pytest.raises(ValueError, match=message):
        benchmarks.tournament(**RUN | {"deals": 30}, out=folder, resume=True)


def test_memory_does_not_grow_with_the_records(tmp_path):
    held = []
    benchmarks.tournament(GAME, ["random", "heuristic"], deals=1)
    tracemalloc.start()
    try:
        note = lambda *_: held.append(tracemalloc.get_traced_memory()[0])  # noqa: E731
        benchmarks.tournament(GAME, ["random", "heuristic"], deals=2000, seed=1, out=tmp_path, progress=note)
    finally:
        tracemalloc.stop()
    assert held[-1] - held[1] < (tmp_path / "records.jsonl").stat().st_size / 5


def test_lost_files_are_named_and_never_read_as_fewer_games(folder):
    (folder / "records.jsonl").write_bytes(b"".join((folder / "records.jsonl").read_bytes().splitlines(True)[:2]))
    with pytest.raises(ValueError, match="lacks some of the 48 games"):
        list(benchmarks.load_records(folder))
    (folder / "outcomes.jsonl").unlink()
    with pytest.raises(ValueError, match=r"has lost its outcomes\.jsonl"):
        benchmarks.load_results(folder)


def test_resuming_a_mistyped_folder_says_so(tmp_path):
    with pytest.raises(ValueError, match="holds no tournament to resume"):
        benchmarks.tournament(out=tmp_path / "typo", resume=True)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    # Compiled code stays where it is.
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    benchmarks.tournament(GAME, ["random", "heuristic"], deals=1, out="~/run")
    benchmarks.tournament(out="~/run", resume=True, deals=2)
    benchmarks.load_results("~/run").write_csv("~/run.csv")
    assert len(list(benchmarks.load_records("~/run"))) == 4
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["run", "run.csv"]
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


@pytest.mark.parametrize("name", ["search:2000", "exec:old", " padded"])
def test_no_command_is_offered_that_would_enter_someone_else(name):
    assert benchmarks.tournament(GAME, {name: "random", "b": "random"}, deals=1).command is None


@pytest.mark.parametrize("release", ["0.1.0", "12.0.1.dev3+g1a2b"])
def test_the_stored_sample_opens_in_any_release(release, pretend_release):
    pretend_release(release)
    results = benchmarks.load_results(SAMPLE)
    assert results.versions["cardzoo"] == "0.1.0"
    (game,) = results.games
    assert (results.seed, results.complete, game.id, game.deals) == (1, True, "crazy_eights-v0", 3)
    assert [(lost.agent, lost.cause, lost.count) for lost in game.forfeits] == [("clumsy", "illegal", 4)]
    scores = []
    for record in benchmarks.load_records(SAMPLE):
        winners = envs.replay(record).view("player_0")["winners"]
        scores.append([record["notes"]["seats"][seat] for seat in winners] == ["heuristic"])
    assert scores == [True] * 6 and game.pairs[0].score == 1


@pytest.mark.parametrize("field", ["id", "source"])
@pytest.mark.parametrize("named", ["theirs/game.py", "theirs.game"])
@pytest.mark.parametrize("command", [["--resume"], ["--resume", "-a", "random", "-a", "heuristic"], []])
def test_a_game_that_a_folder_names_is_never_loaded(cardzoo, field, named, command):
    benchmarks.tournament(GAME, ["random", "heuristic"], deals=1, out="theirs")
    Path("theirs/game.py").write_text("open('ran', 'w')")
    header = json.loads(Path("theirs/tournament.json").read_text())
    header["settings"]["games"][0][field] = named
    Path("theirs/tournament.json").write_text(json.dumps(header))
    Path("theirs/outcomes.jsonl").write_text("")
    status, _, error = cardzoo("tournament", "--out", "theirs", *command)
    assert not Path("ran").exists()
    if command and field == "id":
        assert status == 2 and "never loaded unless you name it" in error


def test_a_bare_name_resumes_the_version_that_the_folder_has(cardzoo):
    command = "-a", "random", "-a", "heuristic", "--players", 2, "--out", "old"
    cardzoo("tournament", "three_up_three_down-v0", *command, "--deals", 1)
    header = Path("old/tournament.json")
    header.write_text(
        header.read_text().replace('"source": "three_up_three_down-v0"', '"source": "three_up_three_down"')
    )
    assert "tournament three_up_three_down-v0 -a" in benchmarks.load_results("old").command
    for verb, deals in (("tournament", 2), ("compare", 3)):
        _, out, _ = cardzoo(verb, "three_up_three_down", *command, "--resume", "--deals", deals)
        assert f"three_up_three_down-v0, 2 players, {deals} deals" in out


@pytest.mark.parametrize("ending", [b"\r", b"\r\n"])
def test_any_line_ends_read_alike_and_another_encoding_is_refused(folder, unbroken, ending):
    for name in FILES[1:]:
        (folder / name).write_bytes((folder / name).read_bytes().replace(b"\n", ending))
    assert benchmarks.load_results(folder) == unbroken[1] and len(list(benchmarks.load_records(folder))) == 48
    (folder / "outcomes.jsonl").write_text((folder / "outcomes.jsonl").read_text(), encoding="utf-16")
    with pytest.raises(ValueError, match="Save the file as UTF-8"):
        benchmarks.load_results(folder)


@pytest.mark.usefixtures("needs_sandbox")
def test_in_a_sandbox_a_bot_cannot_read_the_folder_and_a_resume_keeps_it_there(cardzoo):
    Path("spy").mkdir()
    header = Path("spy/run/tournament.json").absolute()
    spy = f"#!/bin/sh\ncat {header} >&2\nexec '{sys.executable}' -S spy/program.py none"
    Path("spy/start").write_text(spy)
    Path("spy/start").chmod(0o755)
    shutil.copy(HERE / "program.py", "spy")
    command = (
        "tournament",
        GAME,
        "-a",
        "exec:spy/start spy/program.py",
        "-a",
        "random",
        "--players",
        2,
        "--out",
        "spy/run",
    )
    status, out, error = cardzoo(*command, "--sandbox", "--deals", 1)
    assert status == 0 and out.endswith("--sandbox\n") and "No such file" in error and '"seed"' not in error
    status, _, error = cardzoo(*command, "--resume", "--deals", 2)
    assert status == 0 and "No such file" in error and '"seed"' not in error
