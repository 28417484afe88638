"""Moved."""

from cardzoo.benchmarks.tournaments.run import tournament

__all__ = ["tournament"]
