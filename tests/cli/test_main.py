"""How the command ends when its surroundings fail it."""

import os
import subprocess
import sys

import pytest

from cardzoo.cli import games
from helpers.systems import posix_only

COMMAND = [sys.executable, "-P", "-m", "cardzoo.cli", "games"]


@posix_only
def test_a_closed_standard_output_is_refused_in_a_line():
    done = subprocess.run(COMMAND, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: os.close(1), check=False)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: Standard output is closed") and done.stderr.count("\n") == 1


def test_a_reader_that_leaves_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(COMMAND, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("error", [EOFError, RuntimeError])
def test_an_unforeseen_error_is_shown_and_passes_for_neither_a_verdict_nor_ctrl_c(cardzoo, monkeypatch, error):
    def fail():
        raise error("unforeseen")

    monkeypatch.setattr(games, "games", fail)
    status, _, err = cardzoo("games")
    assert status == 2 and f"{error.__name__}: unforeseen" in err
