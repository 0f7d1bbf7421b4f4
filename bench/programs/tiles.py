"""NumPy: two worker threads, each with a few temporaries of 4 MB in its own heap."""
import time
from concurrent.futures import ThreadPoolExecutor
import numpy as np
tile = np.random.default_rng(6).random((700, 700))


def edges(gain):
    across, down = np.roll(tile, 1, 1) - tile, np.roll(tile, 1, 0) - tile
    return np.sqrt(across * across + gain * down * down).sum()


start = time.perf_counter()
with ThreadPoolExecutor(2) as pool:
    total = sum(pool.map(edges, range(300)))
print(time.perf_counter() - start, f"{total:.3f}")
