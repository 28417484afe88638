"""Moved."""

from cardzoo.benchmarks.tournaments.workers import Compute

__all__ = ["Compute"]
