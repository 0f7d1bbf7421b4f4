"""Loads its tables once, and then answers requests that copy one, with idle time between them."""
import time
start = time.perf_counter()
tables = [b"\2" * 45_000_000 for _ in range(10)]
total = 0
for request in range(25):
    time.sleep(0.04)
    total += tables[request % 10][1:40_000_000][-1]
print(time.perf_counter() - start, total)
