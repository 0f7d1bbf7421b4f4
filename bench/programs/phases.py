"""NumPy, then plain Python: large arrays, and afterwards as much memory again in small objects."""
import time
import numpy as np
start = time.perf_counter()
for step in range(3):
    arrays = [np.full(5_000_000, step + i, float) for i in range(8)]
    total = sum(array.sum() for array in arrays)
    del arrays
words = [str(i) * 12 for i in range(2_300_000)]
print(time.perf_counter() - start, total + len(words))
