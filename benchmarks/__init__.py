"""Tournaments between agents, and their statistics."""

from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.round_robin import tournament

__all__ = ["Results", "tournament"]
