import io
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from cardzoo import benchmarks
from cardzoo.benchmarks.report import charts, write_report
from cardzoo.benchmarks.report.sample_games import samples
from cardzoo.benchmarks.report.verdict import verdict
from cardzoo.benchmarks.tournaments.folder import scan_records
from helpers.tournaments import LINEUP_RUNS

PLAY = ("tournament", "crazy_eights", "-a", "random", "-a", "heuristic", "--deals", 5, "--seed", 1)


def test_the_charts_show_the_results(folder):
    (game,) = benchmarks.load_results(folder).games
    (axes,) = charts.ratings(game).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == [each.agent for each in game.standings]
    assert list(axes.lines[-1].get_xdata()) == [each.elo for each in game.standings]
    assert [list(line[:, 0]) for line in axes.collections[0].get_segments()] == [
        [each.elo_low, each.elo_high] for each in game.standings
    ]
    (axes,) = charts.pair_scores(game).axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    cells = {tuple(names[int(place)] for place in text.get_position()[::-1]): text.get_text() for text in axes.texts}
    for pair in game.pairs:
        assert (cells[pair.a, pair.b], cells[pair.b, pair.a]) == (f"{pair.score:.3f}", f"{1 - pair.score:.3f}")


def test_the_games_picked_for_replay(folder):
    picked = samples(folder, benchmarks.load_results(folder).games)
    assert [(record["notes"]["seats"], record["deal_number"]) for record in picked[:2]] == [
        (["random", "<b>x</b>"], 0),
        (["<b>x</b>", "random"], 0),
    ]
    assert picked[2:] == [next(record for _, record in scan_records(folder) if "forfeit" in record)]


def test_a_report_without_a_folder_leaves_only_the_page(cardzoo, tmp_path, monkeypatch):
    monkeypatch.setattr(charts, "files_of", lambda *_: {"svg": b""})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    status, out, _ = cardzoo(*PLAY, "--report", "report.html")
    command = "cardzoo tournament crazy_eights-v0 -a random -a heuristic --deals 5 --seed 1"
    assert status == 0 and command in out
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert command in Path("report.html").read_text(encoding="utf-8")


def test_a_report_of_a_finished_folder_changes_nothing_in_it(cardzoo, folder, monkeypatch):
    monkeypatch.setattr(charts, "files_of", lambda *_: {"svg": b""})
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, out, err = cardzoo("tournament", "--out", folder, "--report", "pages/report.html")
    assert status == 0, err
    assert "<b>x</b>" in out and Path("pages/report.html").exists()
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_folder_that_was_cut_short_and_has_a_strangers_game(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(charts, "files_of", lambda *_: {"svg": b""})
    copy = Path(shutil.copytree(folder, tmp_path / "copy"))
    for path in copy.glob("*.json*"):
        path.write_text(path.read_text().replace("crazy_eights", "mine").replace('"deals": 10', '"deals": 20'))
    write_report(copy, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "was cut short" in text and "mine-v0 is not loaded" in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report", "report.pdf"], "ends in .html"),
        (["--report", f"{__file__}/report.html"], "Give --report another place"),
        (["--report", "report.html", "--resume"], "name the tournament's folder with --out"),
    ],
)
def test_a_report_that_cannot_be_written_is_refused_before_play(cardzoo, flags, message):
    status, out, err = cardzoo(*PLAY, *flags)
    assert (status, out) == (2, "") and message in err


def test_a_missing_extra_is_named_before_play(cardzoo, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, out, err = cardzoo(*PLAY, "--report", "report.html")
    assert (status, out) == (2, "") and 'pip install ".[report]"' in err


def test_damaged_records_cost_only_the_replays(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(charts, "files_of", lambda *_: {"svg": b""})
    copy = Path(shutil.copytree(folder, tmp_path / "copy"))
    (copy / "records.jsonl").write_text("{torn}\n")
    write_report(copy, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "line 1, is damaged" in text and "anchor" in text


def test_a_reader_that_leaves_does_not_cost_the_files(cardzoo, monkeypatch):
    def leave(*_):
        sys.exit(1)  # As Rich does when the pipe is broken.

    monkeypatch.setattr("cardzoo.cli.tournament.print_results", leave)
    monkeypatch.setattr(charts, "files_of", lambda *_: {"svg": b""})
    assert cardzoo(*PLAY, "--csv", "new/pairs.csv", "--report", "report.html")[0] == 1
    assert Path("new/pairs.csv").exists() and Path("report.html").exists()


@pytest.mark.parametrize(
    ("csv", "message"),
    [("run/records.jsonl", "taken by the run's own files"), (f"{__file__}/pairs.csv", "Give --csv another place")],
)
def test_a_csv_that_cannot_be_written_is_refused_before_play(cardzoo, csv, message):
    status, _, err = cardzoo(*PLAY, "--out", "run", "--csv", csv)
    assert status == 2 and message in err and not Path("run").exists()


def test_a_folder_alone_gives_its_results_and_says_if_it_was_cut_short(cardzoo, folder):
    copy = Path(shutil.copytree(folder, "copy"))
    status, out, _ = cardzoo("tournament", "--out", copy, "--csv", "pairs.csv")
    assert status == 0 and "cut short" not in out
    assert Path("pairs.csv").read_bytes() == (folder / "results.csv").read_bytes()

    (copy / "outcomes.jsonl").write_text("")
    status, out, err = cardzoo("tournament", "--out", copy, "--csv", "pairs.csv")
    assert status == 2 and "cut short" in out and "no results yet" in err


@pytest.mark.parametrize("command", [("tournament", "--out", "run"), ("replay", "run", "--list")])
def test_a_name_that_the_output_cannot_encode_is_spelled_out(cardzoo, monkeypatch, command):
    benchmarks.tournament("crazy_eights", {"caf\xe9": "random", "b": "random"}, deals=1, out="run")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
        assert cardzoo(*command)[0] == 0
    assert rb"caf\xe9" in output.buffer.getvalue()


@pytest.mark.parametrize(
    ("lineup", "section", "chart"),
    [("solo", "Pairs", "pair scores"), ("mixed", "Tables", "ratings"), ("partners", "Cross-play", "cross-play")],
)
@pytest.mark.slow
def test_each_line_up_has_its_tables_charts_and_replays(tmp_path, lineup, section, chart):
    results = benchmarks.tournament(**LINEUP_RUNS[lineup], groups={"<i>ours": "heuristic*"}, out=tmp_path)
    write_report(tmp_path, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(part in text for part in (f"<h3>{section}</h3>", f"Chart of the {chart}", "Chart of the groups"))
    assert "&lt;i&gt;ours" in text and "<i>ours" not in text
    assert len(samples(tmp_path, results.games)) == 2


def test_the_chart_of_solo_has_each_entrants_own_games():
    (game,) = benchmarks.tournament(**LINEUP_RUNS["solo"]).games
    (axes,) = charts.pair_scores(game).axes
    assert sorted(text.get_text() for text in axes.texts) == sorted(f"{pair.score:.3f}" for pair in game.pairs)


def test_labels_of_long_paths_keep_the_part_that_differs(folder):
    (game,) = benchmarks.load_results(folder).games
    parts = [f"learning_rate-{rate}/seed-{seed}" for rate in (0.001, 0.0003, 0.0001) for seed in (1, 2, 3)]
    names = ["random", *(f"runs/rates/{part}/policy.npz" for part in parts)]
    (axes,) = charts.ratings(replace(game, standings=[replace(game.standings[0], agent=name) for name in names])).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["random", *parts]


def test_a_name_is_drawn_by_any_font_that_has_it_and_a_missing_one_is_told_of(tmp_path, monkeypatch, caplog):
    """Only the second font has the script letter, and neither has the Chinese ones."""
    fonts = [charts.font_manager.findfont(name) for name in ("DejaVu Sans", "STIXGeneral")]
    monkeypatch.setattr(charts, "_font_files", lambda: fonts)
    monkeypatch.setattr(charts, "charts_of", lambda game: {"ratings": charts.ratings})
    entrants = {"\N{MATHEMATICAL SCRIPT CAPITAL A}": "random", "小龙": "random"}
    (game,) = benchmarks.tournament("crazy_eights", entrants, deals=1, seed=1, out=tmp_path).games
    write_report(tmp_path, tmp_path / "report.html")
    assert charts.fonts_for(game) == (["DejaVu Sans", "STIXGeneral", "sans-serif"], "小龙")
    assert all(
        "has the characters 小龙" in text for text in (caplog.text, (tmp_path / "report.html").read_text("utf-8"))
    )
    assert ">小龙</text>" in charts.files_of(charts.ratings, game)["svg"].decode()


def test_the_verdict_says_who_is_strongest_and_whether_that_is_sure():
    def played(entrants, deals):
        return benchmarks.tournament("crazy_eights", entrants, deals=deals, seed=1, options={"players": 2}).games[0]

    clear = played(["random", "heuristic"], 200)
    assert verdict(clear) == "heuristic is the strongest, and that is sure at the 95% level."
    twins = played({"r": "random", "a": "heuristic", "b": "heuristic"}, 200)
    best, second = (each.agent for each in twins.standings[:2])
    assert verdict(twins) == f"{best} has the highest rating, but it is not sure that it is stronger than {second}."
    cycle = replace(twins, pairs=[replace(twins.pairs[0], a=second, b=best, low=0.6)])
    assert verdict(cycle).endswith(f"it loses to {second}.")
