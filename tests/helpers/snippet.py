"""Runs the NumPy of a remedy, and reports whether its product is right and what it faulted."""
import concurrent.futures
import ctypes
import json
import mmap
import resource
import sys

import numpy as np
import scipy.linalg.blas


def faults():
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


with open(sys.argv[1], encoding="utf-8") as file:
    remedy = json.load(file)
*preparation, product = remedy["numpy"].split("\n")
generator = np.random.default_rng(1)
a = generator.random((remedy["n"], remedy["k"]))
b = generator.random((remedy["k"], remedy["m"]))
kept = []
for _ in range(2):
    names = dict(globals())
    start = faults()
    exec("\n".join(preparation), names)
    prepared = faults()
    exec(product, names)
    end = faults()
    kept.append(names)
print(json.dumps({"correct": bool(np.allclose(names["c"], np.einsum("ik,kj", a, b))),
                  "faults": end - start, "product_faults": end - prepared}))
