"""A NumPy loop that keeps, drops or reuses its products. Usage: loop.py keep|drop|out MB CALLS"""
import sys

import numpy as np

mode, megabytes, calls = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
n = int((megabytes * 1e6 / 8) ** 0.5)
generator = np.random.default_rng(1)
a, b = generator.random((n, 16)), generator.random((16, n))
out = np.empty((n, n)) if mode == "out" else None
kept = []
for _ in range(calls):
    c = np.matmul(a, b, out=out)
    if mode == "keep":
        # A program that keeps everything is bounded by memory; this one keeps a batch at a time.
        kept = kept + [c] if len(kept) * megabytes < 200 else []
    del c
