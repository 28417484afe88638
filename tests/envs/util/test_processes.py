"""The supervisor of child processes."""

import importlib
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError

import pytest

from cardzoo.envs.util.processes import Child, LongLineError, NoAnswerError, Pool, ProcessError, Worker
from helpers.tournaments import wait_for_end, wait_until

STARTS_ANOTHER = """
import os, subprocess, sys, time
other = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
with open("written", "w") as file:
    print(os.getpid(), other.pid, sep="\\n", file=file)
os.rename("written", "pids")
"""


def python(code):
    return [sys.executable, "-S", "-c", code]


@pytest.mark.parametrize(
    ("code", "seconds", "error", "message"),
    [
        ("import time; time.sleep(600)", 0.1, NoAnswerError, "no answer within 0.1 s"),
        ("while True: print(end='x' * 10_000)", 60, LongLineError, "more than 1,048,576 bytes"),
        ("import sys; sys.exit('no licence')", 60, ProcessError, "exited with status 1.\nno licence"),
    ],
)
def test_a_child_that_reads_nothing_cannot_hold_us_up(code, seconds, error, message):
    child = Child(python(code), on_errors=len)
    child.allow(seconds)
    child.send(bytes(2**22))
    with pytest.raises(error, match=message):
        child.read_line()
    child.close()


def test_an_exit_is_seen_although_a_grandchild_holds_the_pipes(tmp_path):
    child = Child(python(STARTS_ANOTHER + "print('last')"), cwd=tmp_path)
    assert child.read_line().strip() == b"last"
    with pytest.raises(ProcessError, match="status 0"):
        child.read_line()
    wait_for_end(tmp_path)


def test_no_process_outlives_a_parent_that_is_killed(tmp_path):
    command = python(STARTS_ANOTHER + "time.sleep(600)")
    code = f"from cardzoo.envs.util.processes import Child; Child({command!r}).read_line()"
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as parent:
        try:
            wait_until((tmp_path / "pids").exists)
        finally:
            parent.kill()
    wait_for_end(tmp_path)


def test_a_worker_takes_from_the_working_directory_only_what_we_have_imported(tmp_path, monkeypatch, capfd):
    for name in ("signal", "numba", "stranger"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    (tmp_path / "ours.py").write_text("def double(x):\n    print('noise')\n    return 2 * x")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")
    ours, worker = importlib.import_module("ours"), Worker(environment={"COLOUR": "red"})
    try:
        assert worker.call(ours.double, bytes(2**21)) == bytes(2**22)
        assert worker.call(os.getenv, "COLOUR") == "red"
        with pytest.raises(ModuleNotFoundError, match="stranger"):
            worker.call(importlib.import_module, "stranger")
        first = worker.call(os.getpid)
        with pytest.raises(NoAnswerError):
            worker.call(time.sleep, 600, seconds=0.1)
        assert worker.call(os.getpid) != first
    finally:
        worker.close()
        del sys.modules["ours"]
    assert not (tmp_path / "ran").exists()
    assert capfd.readouterr() == ("", "noise" + os.linesep)


def test_a_pool_prepares_its_workers_and_ends_a_busy_one(tmp_path):
    with Pool(1, os.chdir, tmp_path) as pool:
        assert pool.submit(os.getcwd).result() == str(tmp_path)
        busy = pool.submit(exec, STARTS_ANOTHER + "time.sleep(600)", {})
        wait_until((tmp_path / "pids").exists)
    assert isinstance(busy.exception(), CancelledError)
    wait_for_end(tmp_path)


def test_another_thread_can_close_a_child():
    child = Child(python("import time; time.sleep(600)"))
    threading.Timer(0.05, child.close).start()
    with pytest.raises(ProcessError):
        child.read_line()
