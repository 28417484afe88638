import os
import subprocess
import sys

import pytest

import playthroughs
import support


@pytest.mark.parametrize("game", support.EVERY_ID)
def test_behaviour_and_encoding_are_those_of_this_id(game):
    stored = playthroughs.path_of(game).read_text(encoding="utf-8")
    assert playthroughs.playthrough(game).splitlines() == stored.splitlines()


def test_the_kernels_play_the_same_games_as_plain_python():
    program = "import playthroughs as p, support; print(*map(p.playthrough, support.EVERY_ID), sep='', end='')"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    played = subprocess.check_output(
        [sys.executable, "-c", program], cwd=support.ROOT / "tests", env=environment, text=True
    )
    assert played == "".join(playthroughs.path_of(game).read_text(encoding="utf-8") for game in support.EVERY_ID)
