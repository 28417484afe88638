import os
from pathlib import Path

import pytest

from cardzoo.envs.util.files import check_outputs, replacing, resolve
from helpers.systems import posix_only


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@posix_only
def test_a_resolved_path_is_not_moved_by_chdir_or_by_a_link_to_its_folder(tmp_path):
    Path("first").mkdir()
    Path("latest").symlink_to("first")
    path = resolve("latest/a.csv")
    assert path == tmp_path.resolve() / "first/a.csv"
    assert resolve(None) is None
    assert resolve("~/a") == Path.home().resolve() / "a"


@pytest.mark.parametrize(
    ("path", "reason"),
    [("~nosuchuser/x.csv", "no home folder"), ("loop", "links"), ("loop/x.csv", "links"), ("x" * 300, "too long")],
)
@posix_only
def test_a_path_that_leads_nowhere_is_refused_by_name(path, reason):
    Path("loop").symlink_to("loop")
    with pytest.raises((ValueError, OSError), match=f"Cannot use {path}: .*{reason}"):
        resolve(path)


@pytest.mark.parametrize(
    ("csv", "report", "reason"),
    [
        ("z.html", "z.html", "--csv and --report would both write"),
        ("z.html", "Z.HTML", "would both write"),
        ("z.html", "link.html", "would both write"),
        ("z", "z/a.html", "would both write"),
        ("z/a.csv", "z", "would both write"),
        ("runs/r/results.json", None, "run's own files"),
        ("runs/r/../r/results.json/a.csv", None, "run's own files"),
        ("runs/r", None, "is a folder for --out"),
        ("runs", None, "is a folder for --out"),
        (".", None, "is a folder"),
        (f"{__file__}/a.csv", None, "Give --csv another place"),
    ],
)
@posix_only
def test_outputs_that_clash_are_refused_before_anything_is_written(csv, report, reason):
    Path("link.html").symlink_to("z.html")
    with pytest.raises((ValueError, OSError), match=reason):
        check_outputs({"--csv": resolve(csv), "--report": resolve(report)}, resolve("runs/r"), ["results.json"])
    assert [path.name for path in Path().iterdir()] == ["link.html"]


@pytest.mark.parametrize(("csv", "report"), [("r/a.csv", "r/new/a.html"), (os.devnull, os.devnull), ("c" * 255, "r2")])
def test_outputs_that_pass_the_check_can_be_written(csv, report):
    files = {"--csv": resolve(csv), "--report": resolve(report)}
    check_outputs(files, resolve("r"), ["results.json"])
    for path in files.values():
        with replacing(path) as file:
            file.write(b"whole")
        assert path.read_bytes() == (b"" if csv == os.devnull else b"whole")
