"""pytest --gemmfault: a region for each test, and a limit on its refaults."""
from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Generator
from typing import Any

import pytest

from . import counts, observer
from .regions import region, size_text

MARK = "limit_refaults"
_LISTED_MOST, _LISTED_BYTES_LEAST = 5, 2**20
_REGION, _LIMIT = pytest.StashKey[region](), pytest.StashKey[float]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--gemmfault", action="store_true", help=f"count each test's page faults, and enforce {MARK}")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARK}(size): with --gemmfault, fail if more memory than this refaults")
    if config.getoption("gemmfault"):
        config.pluginmanager.register(Limits())


def _limit_of(item: pytest.Item) -> float:
    mark = item.get_closest_marker(MARK)
    if not mark:
        return math.inf
    given = [*mark.args, *mark.kwargs.values()]
    size = len(given) == 1 and re.fullmatch(r"\s*(\d+(?:\.\d+)?(?:e\+?\d+)?)\s*(?:([kmgt])i?)?b?\s*", str(given[0]).lower())
    if not size:
        pytest.fail(f'{MARK} takes one size, such as "200M" or a number of bytes, and not {given}', pytrace=False)
    return float(size[1]) * int(1024 ** " kmgt".index(size[2] or " "))


class Limits:
    def __init__(self) -> None:
        self.refaults: dict[str, int] = {}
        self.is_traced = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        item.stash[_LIMIT] = _limit_of(item)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        needs_exact = not observer.is_loaded and item.get_closest_marker(MARK)
        with counts.exact() if needs_exact else contextlib.nullcontext(), region(item.nodeid) as item.stash[_REGION]:
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        test = item.stash.get(_REGION, None)
        if call.when != "call" or not test:
            return
        # xdist sends a report's attributes on from its workers.
        report.gemmfault = [test.refaulted_bytes, test.is_traced]
        limit = item.stash[_LIMIT]
        if report.passed and test.refaulted_bytes > limit:
            report.outcome = "failed"
            report.longrepr = f"{size_text(test.refaulted_bytes)} refaulted, and the limit is {size_text(limit)}."
            if test.is_traced:
                report.longrepr += f"\n\n{test.finding()[1]}"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "gemmfault"):
            self.refaults[report.nodeid], self.is_traced = report.gemmfault

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("tests with the most refaults")
        most = sorted(self.refaults.items(), key=lambda test: -test[1])[:_LISTED_MOST]
        lines = [f"{size_text(count):>10}  {name}" for name, count in most if count >= _LISTED_BYTES_LEAST]
        for line in lines or ["No test refaulted as much as 1 MiB."]:
            terminalreporter.line(line)
        if not self.is_traced:
            terminalreporter.line("These are upper bounds. For lines, put `gemmfault trace --` before the command.")
