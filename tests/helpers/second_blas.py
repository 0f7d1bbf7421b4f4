"""Another BLAS arrives in the global scope after NumPy has bound its own; they round differently."""
import ctypes
import hashlib

import numpy as np

ctypes.CDLL("libblis.so.4", ctypes.RTLD_GLOBAL)
a = np.random.default_rng(3).random((250, 1100))
print(hashlib.md5((a @ a.T.copy()).tobytes()).hexdigest())
