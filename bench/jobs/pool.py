"""A pool whose workers come from a fork server, so that the program never waits for them."""
import multiprocessing
import time


def checksum(seed):
    return sum(bytes([seed + turn]).ljust(36_000_000, b"x")[0] for turn in range(12))


if __name__ == "__main__":
    start = time.perf_counter()
    with multiprocessing.get_context("forkserver").Pool(2) as pool:
        total = sum(pool.map(checksum, range(8)))
    print(time.perf_counter() - start, total)
