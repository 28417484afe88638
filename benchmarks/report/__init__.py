"""A tournament's folder as one self-contained page."""

from cardzoo.benchmarks.report.document import write_report

__all__ = ["write_report"]
