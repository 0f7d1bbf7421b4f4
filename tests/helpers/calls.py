"""Lines of NumPy and pandas, each with a call to be named. The argument names a function."""
import sys

import numpy as np

a = np.ones(5 << 20)


def helper(x):
    return x * 2  # site: helper


def arrays():
    for _ in range(5):
        np.roll(a, 1)  # site: roll
        np.sqrt(a[1:]).sum()  # site: ufunc
        np.sort(a)  # site: sort
        helper(a)  # site: often
        helper(a)
    for _ in range(10):
        helper(a)  # site: oftener


def frames():
    import pandas as pd
    table = pd.DataFrame(a.reshape(-1, 4))
    for _ in range(4):
        (table - 1).iloc[0]  # site: table


def pool():
    from concurrent.futures import ThreadPoolExecutor
    with ThreadPoolExecutor(1) as workers:
        for _ in range(8):
            workers.submit(np.nansum, a).result()


globals()[sys.argv[1]]()
