"""A named part of a program."""
from __future__ import annotations

import time

from . import observer
from .counts import Counts


def size_text(count: float) -> str:
    return f"{count / 2**20:.{int(count < 10 * 2**20)}f} MiB"


class region:
    """Counts the memory that faults inside a `with` statement.

    Afterwards it has `seconds`, `faulted_bytes` and `refaulted_bytes`. Unless `is_traced`, those
    bytes are estimates, and the second is an upper bound.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.seconds = 0.0
        self.faulted_bytes = self.refaulted_bytes = 0
        self._number = observer.NOT_COUNTED
        self._entries: list[tuple[float, Counts | None]] = []

    @property
    def is_traced(self) -> bool:
        return self._number != observer.NOT_COUNTED

    def __enter__(self) -> region:
        self._number = observer.begin(self.name)
        self._entries.append((time.perf_counter(), None if self.is_traced else Counts.now()))
        return self

    def __exit__(self, *_: object) -> None:
        started, counts = self._entries.pop()
        self.seconds = time.perf_counter() - started
        seen = observer.end(self._number)
        self.faulted_bytes, self.refaulted_bytes = Counts.now().bytes_since(counts) if counts else seen

    def finding(self) -> tuple[str, str]:
        """The name of trace's verdict and its report, with lines; or else no verdict, and the totals."""
        verdict, text = observer.report(self._number)
        about, most = ("", "") if self.is_traced else ("about ", "at most ")
        return verdict, text or (f"In the {self.seconds:.3g} s of '{self.name}', {about}{size_text(self.faulted_bytes)} "
                                 f"faulted, with {most}{size_text(self.refaulted_bytes)} of refaults.")

    def __str__(self) -> str:
        hint = "" if self.is_traced else "\nFor a verdict and lines, put `gemmfault trace --` before the command."
        return self.finding()[1] + hint
