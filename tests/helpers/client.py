"""Products as NumPy and SciPy users write them. Prints a digest of every result."""
import hashlib
import sys

import numpy as np
from scipy.linalg import blas

generator = np.random.default_rng(3)
a, b = generator.random((700, 5)), generator.random((5, 600))
if sys.argv[1] == "dot":
    kept = [np.dot(a, b) for _ in range(10)]
else:
    kept = [a @ b for _ in range(4)]
    kept += [a @ a.T, a.astype(np.complex64) @ b.astype(np.complex64)]
    kept += [blas.dgemm(1, a, b, 1, np.zeros((700, 600), order="F"), overwrite_c=True)]
print(hashlib.sha256(b"".join(c.tobytes() for c in kept)).hexdigest())
