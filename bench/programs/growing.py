"""NumPy: a record that is extended by concatenation, so that no two blocks have the same size."""
import time
import numpy as np
record, chunk = np.empty((0, 100)), np.ones((500, 100))
start = time.perf_counter()
for step in range(200):
    record = np.concatenate([record, chunk * step])
print(time.perf_counter() - start, record.sum())
