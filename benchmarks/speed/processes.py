"""What only a fresh process can show: start-up time and peak memory."""

import os
import subprocess
import sys
import tempfile

_FIRST_STEP = """
import sys, time
start = time.perf_counter()
from cardzoo import envs
env = envs.make(sys.argv[1])
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
print(time.perf_counter() - start)
"""

# Linux's own count, since the `resource` module's peak is inherited from the parent.
_PEAK_MEMORY = """
import sys
from cardzoo import agents, envs
bot = agents.make(sys.argv[1])
for game in sys.argv[2:]:
    batch = envs.make_batch(game, 4, seed=0)
    batch.reset()
    for _ in range(40):
        batch.step(bot.act_batch(batch.turns()))
print(next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM")) / 1024)
"""


def run(program: str, *arguments: str, **environment: str) -> float:
    """The number that a Python program prints."""
    command = [sys.executable, "-P", "-c", program, *arguments]
    return float(subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True).stdout)


def seconds_to_first_step(game: str, *, cold: bool = False) -> float:
    if not cold:
        return run(_FIRST_STEP, game)
    with tempfile.TemporaryDirectory() as empty_cache:
        return run(_FIRST_STEP, game, NUMBA_CACHE_DIR=empty_cache)


def peak_megabytes(spec: str, games: list[str]) -> float:
    """Of a process in which the agent plays the games. Linux only."""
    return run(_PEAK_MEMORY, spec, *games)
