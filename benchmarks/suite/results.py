"""Moved."""

from cardzoo.benchmarks.suite import Benchmark

__all__ = ["Benchmark"]
