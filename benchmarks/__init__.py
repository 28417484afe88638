"""Tournaments between agents, and their statistics."""

from cardzoo.benchmarks.best_response import exploitability
from cardzoo.benchmarks.tournaments.comparisons import Comparison, compare
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.runs import tournament
from cardzoo.benchmarks.tournaments.store import load_records, load_results

__all__ = ["Comparison", "Results", "compare", "exploitability", "load_records", "load_results", "tournament"]
