"""Page faults of a part of a Python program, and their cure. See gemmfault-regions(3)."""
from __future__ import annotations

from typing import Any

from .cure import fix
from .regions import region

__all__ = ["fix", "region"]
__version__ = "0.2.0"


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext gemmfault`."""
    from .notebook import register

    register(shell)
