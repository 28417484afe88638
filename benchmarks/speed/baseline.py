"""This release beside 0.2.0. Each runs the same programs in fresh processes, by turns."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial, update_wrapper
from pathlib import Path

from cardzoo.benchmarks.speed.processes import run
from cardzoo.benchmarks.speed.sections import Section
from cardzoo.benchmarks.speed.timing import Figure, Stopwatch, figure, ratios

_WITH_NETWORKS = ("belote", "dominoes", "three_up_three_down")

_POLICY = """
import sys, time
from cardzoo import agents, envs
batch, bot, seconds = envs.make_batch(sys.argv[1], 1024, seed=0), agents.make(sys.argv[2]), float(sys.argv[3])
batch.reset()
for _ in range(100):
    batch.step(bot.act_batch(batch.turns()))
start, steps = time.process_time(), 0
while (spent := time.process_time() - start) < seconds:
    batch.step(bot.act_batch(batch.turns()))
    steps += 1
print(1024 * steps / spent)
"""

# The second round, with its scoring and its checkpoint. The first one compiles.
_TRAINING = """
import csv, sys, tempfile
from cardzoo import agents
with tempfile.TemporaryDirectory() as folder:
    agents.train("belote", folder, steps=2**21, seed=0, workers=int(sys.argv[1]), hyperparameters={"features": True})
    with open(f"{folder}/log.csv") as log:
        *_, before, after = csv.DictReader(log)
print((int(after["steps"]) - int(before["steps"])) / (float(after["seconds"]) - float(before["seconds"])))
"""

_DEMO = """
import time
start = time.perf_counter()
from cardzoo import benchmarks
benchmarks.tournament(None, ["random", "heuristic", "ppo"], seed=1)
print(time.perf_counter() - start)
"""


def baseline_in(folder: Path) -> Section:
    if not (folder / "cardzoo-0.2.0.dist-info").is_dir():
        raise ValueError(f"{folder} does not hold cardzoo 0.2.0. Install that with `pip install --no-deps --target`.")
    return update_wrapper(partial(_beside, {"PYTHONPATH": os.fspath(folder.resolve())}), _beside)


def _beside(old: dict[str, str], games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Beside cardzoo 0.2.0"""
    seconds = str(10 * watch.seconds)
    for game in filter(_WITH_NETWORKS.__contains__, games):
        ours, theirs = [], []
        for _ in range(min(watch.repeats, 5)):
            ours.append(run(_POLICY, game, "ppo-v2", seconds))
            theirs.append(run(_POLICY, f"{game}-v0", "ppo-v1", seconds, **old))
        yield figure(f"{game}, batch with ppo-v2", "decisions/s", ours)
        yield figure("  beside ppo-v1 of 0.2.0", "times that", ratios(ours, theirs), at_least=1.5)
    before, one, two = run(_TRAINING, "1", **old), run(_TRAINING, "1"), run(_TRAINING, "2")
    yield figure("belote, training", "steps/s", [one])
    yield figure("  beside 0.2.0 on features", "times that", [one / before], at_least=2)
    yield figure("belote, training with two workers", "times one", [two / one], at_least=1.6)
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as old_cache:
        now, before = run(_DEMO, NUMBA_CACHE_DIR=cache), run(_DEMO, NUMBA_CACHE_DIR=old_cache, **old)
    yield figure("the first demo", "s", [now])
    yield figure("  beside 0.2.0", "times as long", [now / before], at_most=0.5)
