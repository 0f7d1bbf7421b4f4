"""The functions of the library that `gemmfault trace` preloads. Without it they do nothing."""
from __future__ import annotations

import ctypes

_process = ctypes.CDLL(None)
is_loaded = hasattr(_process, "gemmfault_observe_begin")
NOT_COUNTED = -1
_ANSWER_BYTES = 8192


def _encoded(text: str) -> tuple[bytes, ctypes.c_size_t]:
    data = text.encode(errors="backslashreplace")
    return data, ctypes.c_size_t(len(data))


def begin(name: str) -> int:
    """Returns the region's number."""
    return int(_process.gemmfault_observe_begin(*_encoded(name))) if is_loaded else NOT_COUNTED


def end(number: int) -> tuple[int, int]:
    """Returns the bytes that faulted, and the refaults among them."""
    counts = (ctypes.c_size_t * 2)()
    if is_loaded:
        _process.gemmfault_observe_end(number, counts)
    return counts[0], counts[1]


def report(number: int) -> tuple[str, str]:
    """The name of the verdict on a region, and its text. Both are empty if trace does not answer."""
    answer = ctypes.create_string_buffer(_ANSWER_BYTES)
    if is_loaded:
        _process.gemmfault_observe_report(number, answer, ctypes.c_size_t(_ANSWER_BYTES))
    verdict, _, text = answer.value.decode(errors="replace").partition("\n")
    return verdict, text.rstrip()


def note_cell(file: str, title: str, source: str) -> None:
    """Gives a title and a text to code whose file does not exist."""
    if is_loaded:
        _process.gemmfault_observe_cell(_encoded(file)[0], *_encoded(f"{title}\n{source}"))
