import errno
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from cardzoo.envs.util.run_folder import Layout, RunFolder, is_running, open_run, read_header
from helpers.systems import posix_only

pytestmark = pytest.mark.filterwarnings("ignore:flock not supported")

LAYOUT, RUN = Layout("a run", "run.json", ("*.csv",)), Path("runs/a")
DIES_WITH_THE_LOCK = """
import errno, os, pathlib, sys
from cardzoo.envs.util.run_folder import Layout, open_run
def no_flock(*_): raise OSError(errno.ENOSYS, "Function not implemented")
if sys.argv[1] == "False": import fcntl; fcntl.flock = no_flock
with open_run(pathlib.Path("runs/a"), Layout("a run", "run.json"), False): os._exit(7)
"""


class Header(msgspec.Struct):
    format: int
    seed: int


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[True, pytest.param(False, marks=posix_only)], ids=["flock", "ENOSYS"])
def has_flock(request, monkeypatch):
    def no_flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    if not request.param:
        monkeypatch.setattr("fcntl.flock", no_flock)
    return request.param


def test_a_locked_folder_keeps_a_second_run_out_until_the_first_ends(has_flock):
    with open_run(RUN, LAYOUT, False):
        assert is_running(RUN, LAYOUT)
        with pytest.raises(ValueError, match="Another run"), open_run(RUN, LAYOUT, False):
            pass
    assert not is_running(RUN, LAYOUT)
    with open_run(RUN, LAYOUT, False):
        assert (RUN / ".lock").exists()


def test_the_lock_of_a_run_that_died_keeps_nobody_out(has_flock):
    assert subprocess.run([sys.executable, "-c", DIES_WITH_THE_LOCK, str(has_flock)]).returncode == 7
    with open_run(RUN, LAYOUT, False):
        assert (RUN / ".lock").exists()


@pytest.mark.parametrize("has_flock", [False], indirect=True)
@posix_only
def test_a_lock_whose_holder_cannot_be_known_is_named_for_deleting(has_flock):
    Path(".lock").touch()
    with pytest.raises(ValueError, match=r"delete \.lock"), open_run(Path(), LAYOUT, False):
        pass


def test_a_run_that_writes_nothing_leaves_no_folder():
    with pytest.raises(KeyError), open_run(RUN, LAYOUT, True):
        raise KeyError
    assert not [*Path().iterdir()]


def test_a_folder_that_holds_a_run_needs_resume_and_loses_only_half_written_files():
    with open_run(RUN, LAYOUT, True) as folder:
        assert not folder.is_resumed
        folder.write_json("run.json", Header(1, 5))
    with pytest.raises(ValueError, match=r"already holds a run\. Add --resume"), open_run(RUN, LAYOUT, False):
        pass
    (RUN / ".log.csv.0123abcd.partial").touch()
    (RUN / ".log.csv.mine.partial").touch()
    with open_run(RUN, LAYOUT, True) as folder:
        assert folder.is_resumed and read_header(RUN, LAYOUT, Header, 1) == Header(1, 5)
    assert [path.name for path in RUN.glob("*.partial")] == [".log.csv.mine.partial"]


def test_a_users_file_is_never_overwritten():
    Path("log.csv").write_text("mine")
    with pytest.raises(ValueError, match=r"log\.csv that a run would overwrite"), open_run(Path(), LAYOUT, True):
        pass


@pytest.mark.parametrize(
    ("text", "reason"), [('{"format": 2}', "format 2.*Upgrade"), ('{"format": 1}', "damaged.*seed"), ("[", "damaged")]
)
def test_a_header_that_cannot_be_read_says_why(text, reason):
    Path("run.json").write_text(text)
    with pytest.raises(ValueError, match=reason):
        read_header(Path(), LAYOUT, Header, 1)


def test_the_comparison_names_the_first_difference():
    folder, stored = RunFolder(RUN, True), {"steps": 1, "options": {"players": 2}}
    folder.check_same(stored, {"steps": 9, "options": {"players": 2, "later": 0}}, may_change=["steps"])
    with pytest.raises(ValueError, match=r"Cannot resume .*players=2, not 3"):
        folder.check_same(stored, {"steps": 1, "options": {"players": 3}})
