"""Products in worker processes of every start method, and in shared memory."""
import hashlib
import multiprocessing
from multiprocessing import shared_memory

import numpy as np


def digest(seed):
    generator = np.random.default_rng(seed)
    a, b = generator.random((600, 9)), generator.random((9, 600))
    return hashlib.md5(sum(a @ b for _ in range(4)).tobytes()).hexdigest()[:8]


if __name__ == "__main__":
    digest(0)
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(*pool.map(digest, range(4)))
    memory = shared_memory.SharedMemory(create=True, size=600 * 600 * 8)
    c = np.ndarray((600, 600), buffer=memory.buf)
    print(np.matmul(np.ones((600, 3)), np.ones((3, 600)), out=c).sum())
    del c
    memory.close()
    memory.unlink()
