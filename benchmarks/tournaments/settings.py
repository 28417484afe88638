"""Moved."""

from cardzoo.benchmarks.tournaments.plan import MAX_DEALS

__all__ = ["MAX_DEALS"]
