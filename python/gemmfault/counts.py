"""Totals from the kernel's own counts, for a process that is not being traced."""
from __future__ import annotations

import contextlib
import ctypes
import re
import resource
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_PR_SET_THP_DISABLE, _PR_GET_THP_DISABLE = 41, 42
# No kernel clears a huge page faster than this.
_CLEARED_BYTES_PER_SECOND = 50e9


def proc_number(file: str, key: str) -> int:
    """0 if the kernel has no such figure."""
    found = re.search(rf"^{key}:?\s+(\d+)", Path("/proc", file).read_text(errors="replace"), re.MULTILINE)
    return int(found[1]) if found else 0


def _prctl(option: int, *values: int) -> int:
    return int(ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (*values, 0, 0, 0, 0)[:4])))


class Counts(NamedTuple):
    faults: int
    system_seconds: float
    huge_faults: int  # Of the whole machine, which is all that the kernel tells.
    resident_bytes: int
    peak_bytes: int

    @staticmethod
    def now() -> Counts:
        used = resource.getrusage(resource.RUSAGE_SELF)
        return Counts(used.ru_minflt, used.ru_stime, proc_number("vmstat", "thp_fault_alloc"),
                      1024 * proc_number("self/status", "VmRSS"), 1024 * proc_number("self/status", "VmHWM"))

    def bytes_since(self, start: Counts) -> tuple[int, int]:
        """Those that faulted, and those of them that were not seen to add to the process's size."""
        faults = self.faults - start.faults
        huge_page = 0 if _prctl(_PR_GET_THP_DISABLE) else 1024 * proc_number("meminfo", "Hugepagesize")
        clearable = (self.system_seconds - start.system_seconds + 0.01) * _CLEARED_BYTES_PER_SECOND
        huge = huge_page and min(faults, self.huge_faults - start.huge_faults, int(clearable / huge_page))
        faulted = (faults - huge) * resource.getpagesize() + huge * huge_page
        largest = self.peak_bytes if self.peak_bytes > start.peak_bytes else self.resident_bytes
        return faulted, max(0, faulted - max(0, largest - start.resident_bytes))


@contextlib.contextmanager
def exact() -> Iterator[None]:
    """Makes each fault one small page, and starts the process's peak anew, so that both can be told."""
    before = _prctl(_PR_GET_THP_DISABLE)
    _prctl(_PR_SET_THP_DISABLE, 1)
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    try:
        yield
    finally:
        _prctl(_PR_SET_THP_DISABLE, before & 1, before & ~1)
