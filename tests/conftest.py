"""Holds `pytest.importorskip` to the rule of `missing`: the full check skips nothing it lacks."""

import pytest
from support.external import EVERYTHING


def _failing_for_an_import(report, marks=()):
    reason = report.longrepr[2] if report.skipped and isinstance(report.longrepr, tuple) else ""
    if EVERYTHING and "could not import" in reason and "gpu" not in marks:
        report.outcome, report.longrepr = "failed", reason
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _failing_for_an_import((yield), [mark.name for mark in item.iter_markers()])


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failing_for_an_import((yield))
