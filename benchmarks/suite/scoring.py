"""Moved."""

from cardzoo.benchmarks.suite import benchmark

__all__ = ["benchmark"]
