"""NumPy: a chain of springs, whose temporaries are 320 KB."""
import time
import numpy as np
x = np.sin(np.linspace(0, 40, 40_000))
v = np.zeros_like(x)


def force(x):
    left, right = np.roll(x, 1) - x, np.roll(x, -1) - x
    return left + right + 0.3 * (left * left * left + right * right * right)


start = time.perf_counter()
for _ in range(2000):
    v = v + 0.05 * force(x)
    x = x + 0.05 * v
print(time.perf_counter() - start, f"{np.abs(x).sum():.6f}")
