"""Measuring agents: tournaments and their statistics, exploitability, the benchmark, and sweeps of training."""

from cardzoo.benchmarks.best_response import exploitability
from cardzoo.benchmarks.comparison import Comparison, compare
from cardzoo.benchmarks.leaderboards.results import Broken, Leaderboard, Rank, Trouble
from cardzoo.benchmarks.leaderboards.update import leaderboard
from cardzoo.benchmarks.suite import Benchmark, Exploitability, GameScore, Task, benchmark
from cardzoo.benchmarks.sweeps.curves import Point
from cardzoo.benchmarks.sweeps.sweep import Sweep, sweep
from cardzoo.benchmarks.tournaments.folder import load_records, load_results
from cardzoo.benchmarks.tournaments.game_results import (
    Counts,
    Error,
    Forfeits,
    GameResults,
    Group,
    GroupPair,
    Misfit,
    NashAverage,
    Pair,
    Partnership,
    PartnerValue,
    Standing,
    TableScore,
)
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.run import tournament

__all__ = [
    "Benchmark",
    "Broken",
    "Comparison",
    "Counts",
    "Error",
    "Exploitability",
    "Forfeits",
    "GameResults",
    "GameScore",
    "Group",
    "GroupPair",
    "Leaderboard",
    "Misfit",
    "NashAverage",
    "Pair",
    "PartnerValue",
    "Partnership",
    "Point",
    "Rank",
    "Results",
    "Standing",
    "Sweep",
    "TableScore",
    "Task",
    "Trouble",
    "benchmark",
    "compare",
    "exploitability",
    "leaderboard",
    "load_records",
    "load_results",
    "sweep",
    "tournament",
]
