"""A plugin for `make compatibility`: a test that fails for want of an optional package is skipped instead."""

import re

import pytest

OPTIONAL = (
    *("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "onnx", "onnxruntime", "dask", "distributed"),
    *("pyspiel", "open_spiel", "colver", "rlcard", "playwright", "moviepy", "jax", "pgx", "mctx", "pyarrow"),
)
_MISSING = re.compile(rf"(?:No module named '|extra, since )({'|'.join(OPTIONAL)})\b")


def _skip_if_missing(report):
    if report.failed and (missing := _MISSING.search(report.longreprtext)):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"needs {missing[1]}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_if_missing((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skip_if_missing((yield))
