"""Random games by the million, with every state checked: `make soak`, or `python tools/soak.py GAMES [GAME ...]`."""

import os
import sys
import time
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"

import numpy as np

import invariants
from cardzoo import envs
from cardzoo.benchmarks.conformance.invariants import check_step
from cardzoo.envs.core.engine import engine_of

ROWS = 500
MOST_GROWTH = 5  # Megabytes. Only the rows' move logs may grow, up to the longest game.


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def soak(game, games):
    batch, start = envs.make_batch(game, ROWS, seed=2), time.process_time()
    step = batch.reset()
    finished = truncated = decisions = 0
    early_memory = None
    while finished < games:
        invariants.assert_sound(engine_of(batch))
        check_step(step)
        step = batch.step(batch.sample())
        finished += np.count_nonzero(step.terminated | step.truncated)
        truncated += np.count_nonzero(step.truncated)
        decisions += ROWS
        if early_memory is None and finished >= games / 10:
            early_memory = resident_megabytes()
    check_step(step)
    growth = resident_megabytes() - early_memory
    print(
        f"{game}: {finished:,} games, {decisions:,} decisions, {truncated:,} truncated, "
        f"memory {growth:+.1f} MB since the first tenth, {time.process_time() - start:.0f} s",
        flush=True,
    )
    assert growth < MOST_GROWTH, "memory grows"


if __name__ == "__main__":
    for name in sys.argv[2:] or envs.GAMES:
        soak(name, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
