"""Measuring agents: tournaments and their statistics, exploitability, the benchmark, and sweeps of training."""

from cardzoo.benchmarks.best_response import exploitability
from cardzoo.benchmarks.suite.results import Benchmark
from cardzoo.benchmarks.suite.scoring import benchmark
from cardzoo.benchmarks.sweeps.sweep import Sweep, sweep
from cardzoo.benchmarks.tournaments.comparisons import Comparison, compare
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.runs import tournament
from cardzoo.benchmarks.tournaments.store import load_records, load_results

__all__ = [
    "Benchmark",
    "Comparison",
    "Results",
    "Sweep",
    "benchmark",
    "compare",
    "exploitability",
    "load_records",
    "load_results",
    "sweep",
    "tournament",
]
