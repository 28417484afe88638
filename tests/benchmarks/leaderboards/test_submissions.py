"""What people really hand in."""

import os
import zipfile
from pathlib import Path, PurePosixPath

import pytest

from cardzoo.benchmarks.leaderboards import submissions
from cardzoo.benchmarks.leaderboards.submissions import find_entrants, read_submission
from helpers.submissions import hand_in, zipped

CLEAN = {"bot.py": b"code", "data/weights.bin": b"123"}
CLUTTER = {".git/run": b"", "__MACOSX/work/._bot.py": b"", "work/__pycache__/bot.pyc": b"", "work/.DS_Store": b""}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name="ada"):
    return read_submission(find_entrants(Path("submissions"))[name])


def inside(folder, files):
    return {folder + name: content for name, content in files.items()}


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("ada", inside("work/", CLEAN) | CLUTTER | {"report.pdf": b"words"}),
        ("", {"ada.ZIP": zipped(CLEAN)}),
        ("", {"ada.zip": zipped(inside("ada/work/", CLEAN) | CLUTTER)}),
        ("", {"ada.zip": zipped({name.replace("/", "\\"): data for name, data in inside("work/", CLEAN).items()})}),
        ("ada", {"hand-in (2).zip": zipped(CLEAN), "comments.txt": b"late"}),
    ],
)
def test_any_wrapping_gives_the_same_submission(name, files):
    hand_in("clean", CLEAN)
    hand_in(name, files)
    assert read() == read("clean") and read().checksum() == read("clean").checksum()


@pytest.mark.parametrize(
    ("files", "main"),
    [
        (["Bot.PY"], "bot.py"),
        (["runs/best/POLICY.npz"], "policy.npz"),
        (["bot.py", "weights/policy.npz", "old/bot.py"], "bot.py"),
        (["policy.onnx", "snapshots/policy.npz", "data.zip"], "policy.onnx"),
    ],
)
def test_what_plays(files, main):
    hand_in("ada", {name: name for name in files})
    assert (read().main, read().contents[PurePosixPath(main)]) == (main, files[0].encode())


def test_a_script_that_was_saved_on_windows_can_start():
    hand_in("ada", {"run": b"\xef\xbb\xbf#!/bin/sh\r\necho\r\n"})
    read().copy_to(Path("copy"))
    assert Path("copy/run").read_bytes() == b"#!/bin/sh\necho\n" and os.access("copy/run", os.X_OK)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"ada/main.py": b""}, "nothing that can play"),
        ({"ada/bot.py": b"", "ada/policy.npz": b""}, "unclear what should play: bot.py or policy.npz"),
        ({"ada/v1/bot.py": b"", "ada/v2/final/bot.py": b""}, "unclear what should play"),
        ({"ada/policy.npz": b"", "ada/src/bot.py": b""}, "unclear what should play"),
        ({"ada/bot.py": b"", "ada.zip": zipped(CLEAN)}, "unclear what should play: ada or ada.zip"),
        ({"ada.py": b""}, "not a folder or a zip file"),
        ({"ada.zip": b"text"}, "cannot be read"),
        ({"ada.zip": zipped(CLEAN)[:-30]}, "cannot be read"),
        ({"ada.zip": zipped(CLEAN | {"../rival/bot.py": b""})}, "leads out of the folder"),
        ({"ada.zip": zipped(CLEAN | {"/etc/notes": b""})}, "leads out of the folder"),
        ({"ada.zip": zipped(CLEAN | {"x" * 300: b""})}, "too long"),
        ({"ada.zip": zipped(CLEAN | {"Data": b""})}, "the same name"),
        ({"ada.zip": zipped(CLEAN, zipfile.ZIP_BZIP2)}, "unusual method"),
        ({"ada.zip": zipped(CLEAN | {"zeros": bytes(2**20 + 1)})}, "over the limit of 1 MB"),
        ({"ada.zip": zipped(CLEAN | {str(number): b"" for number in range(2000)})}, "over the limit"),
    ],
)
def test_what_cannot_play_gets_its_reason(monkeypatch, files, reason):
    monkeypatch.setattr(submissions, "MOST_BYTES", 2**20)
    hand_in("", files)
    with pytest.raises(ValueError, match=reason):
        read()


@pytest.mark.parametrize("link", ["ada", "ada/bot.py", "ada/data"])
def test_a_link_is_never_followed(link):
    hand_in("rival", CLEAN)
    (link := Path("submissions", link)).parent.mkdir(exist_ok=True)
    link.symlink_to(Path("submissions/rival", *link.parts[2:]).absolute())
    with pytest.raises(ValueError, match="is a link"):
        read()


def test_only_folders_and_files_that_are_meant_to_play_are_entrants():
    hand_in("", {"README.txt": b"", ".git/config": b"", "__MACOSX/x": b"", "Zoe\u0308/bot.py": b"", "v1.2/run": b""})
    assert list(find_entrants(Path("submissions"))) == ["Zo\u00eb", "v1.2"]
