"""The cure of `gemmfault fix`, for a process that is already running."""
from __future__ import annotations

import ctypes
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .counts import proc_number

_LEFT = "What is in use keeps its pages, and BLAS outputs and programs that it starts are left as they are."
_OUTCOMES = {
    "all": f"freed memory is recycled from now on, and new memory gets huge pages where they pay. {_LEFT}",
    "mapped": "glibc's thresholds are set, so from now on only blocks with a mapping of their own are "
              f"recycled. {_LEFT}",
}


def _folder_of_libraries(maps: str) -> Path | None:
    loaded = re.search(r" (/.*)/libgemmfault[^/]*\.so$", maps, re.MULTILINE)
    if loaded or not shutil.which("gemmfault"):
        return Path(loaded[1]) if loaded else None
    asked = subprocess.run(["gemmfault", "fix", "--", "printenv", "LD_PRELOAD"], capture_output=True, check=False)
    return Path(os.fsdecode(asked.stdout).split(":")[0]).parent if asked.stdout else None


def _maps() -> str:
    return os.fsdecode(Path("/proc/self/maps").read_bytes())


def was_tried() -> bool:
    """Whether this process runs under fix, or has called fix()."""
    return bool(re.search(r"/libgemmfault-(recycle|late)\.so", _maps()))


def _apply() -> str:
    """What is recycled, or "no: " and the reason."""
    maps = _maps()
    if "/libgemmfault-recycle.so" in maps:
        return "under fix"
    if proc_number("self/status", "VmLck") and "/libgemmfault-late.so" not in maps:
        return "no: the process has locked memory, which would stay locked"
    folder = _folder_of_libraries(maps)
    if not folder:
        return "no: the gemmfault command is not on the PATH"
    try:
        library = ctypes.CDLL(str(folder / "libgemmfault-late.so"), os.RTLD_NOW | os.RTLD_GLOBAL)
    except OSError as error:
        return f"no: {error}"
    library.gemmfault_late_outcome.restype = ctypes.c_char_p
    return str(library.gemmfault_late_outcome().decode())


def fix() -> bool:
    """Recycles this process's memory from now on, says so on standard error, and tells whether it does.

    As under `gemmfault fix`, new memory is still zero and the peak of memory is bounded. It cannot be undone.
    """
    outcome = _apply()
    is_refused = outcome.startswith("no: ")
    said = f"nothing is recycled, because {outcome[4:]}." if is_refused else _OUTCOMES.get(
        outcome, "this process already runs under gemmfault fix.")
    print("gemmfault:", said, file=sys.stderr)
    return not is_refused
