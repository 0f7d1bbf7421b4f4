"""Calls gemmfault.fix() among running threads, and prints as JSON what came of it."""
import ctypes
import json
import resource
import threading

import gemmfault

LARGE, MEDIUM = 40 << 20, 3 << 20
ctypes.CDLL(None).prctl(41, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def faults(work):
    for _ in range(4):
        work()
    before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    for _ in range(10):
        work()
    return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before


def churn():
    while not is_done:
        blocks = [bytes([size % 251]) * size for size in range(1000, 400_000, 9973)]
        damaged.extend(len(block) for block in blocks if block.count(len(block) % 251) != len(block))


def large():
    return b"x" * LARGE


def medium():
    return [b"x" * MEDIUM for _ in range(6)]


def is_zero_after_use():
    np.full(LARGE, 7, np.uint8)
    return not np.empty(LARGE, np.uint8).any()


plain = [faults(large), faults(medium)]
earlier = bytearray(large())
is_done, damaged = False, []
threads = [threading.Thread(target=churn) for _ in range(2)]
for thread in threads:
    thread.start()
is_fixed = gemmfault.fix()
is_done = True
for thread in threads:
    thread.join()
earlier.extend(b"y")
is_whole = earlier.count(b"x") == LARGE and not damaged
del earlier
cured = [faults(large), faults(medium)]
import numpy as np  # noqa: E402 It is to be loaded afterwards.

later = faults(lambda: np.ones(LARGE, np.uint8))
is_zero = all(is_zero_after_use() for _ in range(8))
for size in range(LARGE, 3 * LARGE, LARGE // 5):
    np.ones(size, np.uint8)
print(json.dumps({"is_fixed": is_fixed, "plain": plain, "cured": cured, "later": later, "is_whole": is_whole, "is_zero": is_zero,
                  "peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))
