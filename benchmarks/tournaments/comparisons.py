"""Moved."""

from cardzoo.benchmarks.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
