"""NumPy: zeroed tables that are filled at first, and later written at a few scattered places."""
import time
import numpy as np
np._core.multiarray._set_madvise_hugepage(False)
generator = np.random.default_rng(9)
start = time.perf_counter()
total = 0
for step in range(40):
    table = np.zeros(5_000_000 if step < 3 else 50_000_000)
    places = slice(None) if step < 3 else generator.integers(0, table.size, 400)
    table[places] += step + 1
    total += table[places].sum()
print(time.perf_counter() - start, total)
