"""NumPy: k-means by broadcasting, with temporaries of 100 to 800 KB."""
import time
import numpy as np
points = np.random.default_rng(3).normal(size=(2500, 4))
centres = points[:10].copy()
start = time.perf_counter()
for _ in range(700):
    nearest = ((points[:, None, :] - centres[None]) ** 2).sum(2).argmin(1)
    members = np.eye(10)[nearest]
    centres = (members[:, :, None] * points[:, None, :]).sum(0) / members.sum(0)[:, None]
print(time.perf_counter() - start, f"{centres.sum():.6f}")
