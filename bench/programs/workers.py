"""NumPy: two worker threads, each with temporaries of 80 MB."""
import time
from concurrent.futures import ThreadPoolExecutor
import numpy as np
image = np.random.default_rng(8).random(10_000_000)
start = time.perf_counter()
with ThreadPoolExecutor(2) as pool:
    total = sum(pool.map(lambda gain: np.maximum(image * gain, 1.0).sum(), range(30)))
print(time.perf_counter() - start, f"{total:.3f}")
