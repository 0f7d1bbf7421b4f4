"""Runs the Python of a piece of advice, from advice.py, in a loop. Arguments: n m ldc beta."""
import json
import resource
import sys

import numpy as np

import advice

WARM_UP, ROUNDS = 3, 12
n, m, ldc, beta = map(int, sys.argv[1:])
wrap = advice.torch.from_numpy if hasattr(advice, "torch") else np.asarray
pairs = [(np.arange(n, dtype=float)[:, None] + i, np.arange(m, dtype=float)[None, :]) for i in range(WARM_UP + ROUNDS)]
product_faults = 0


def usage():
    return resource.getrusage(resource.RUSAGE_SELF)


def fresh_products():
    global product_faults
    for a, b in pairs:
        c = advice.new_output(n, m)
        assert c.strides == (8 * ldc, 8) and (not beta or not c[::97].any())
        prepared = usage().ru_minflt
        np.matmul(a, b, out=c)
        product_faults = usage().ru_minflt - prepared
        yield c
        del c


correct = True
products = advice.products([(wrap(a), wrap(b)) for a, b in pairs], n, m) if hasattr(advice, "products") else fresh_products()
for i, (a, b) in enumerate(pairs):
    if i == WARM_UP:
        start = usage()
    c = np.asarray(next(products))
    correct &= all(np.array_equal(c[row], a[row] * b[0]) for row in range(0, n, 7))
    del c
print(json.dumps({"correct": correct, "faults": (usage().ru_minflt - start.ru_minflt) / ROUNDS,
                  "product_faults": product_faults, "growth_kib": usage().ru_maxrss - start.ru_maxrss}))
