"""Allocates with the standard library alone, so that any Python will do."""
import ctypes
import json
import threading

BLOCK = 40 << 20
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p


def étape():
    return len(b"x" * BLOCK)  # site: plain


def without_the_gil():
    for _ in range(4):
        block = libc.malloc(BLOCK)  # site: thread
        ctypes.memset(block, 1, BLOCK)
        libc.free(ctypes.c_void_p(block))


class Größe:
    def __init__(self, size):
        self.block = libc.malloc(size)  # site: constructor
        ctypes.memset(self.block, 1, size)


def construct():
    for size in [8] * 1000 + [BLOCK] * 3:
        libc.free(ctypes.c_void_p(Größe(size).block))


def generate():
    for _ in range(8):
        yield étape()


print(sum(generate()))
construct()
worker = threading.Thread(target=without_the_gil)
worker.start()
worker.join()
print(len(json.loads(f'"{"y" * BLOCK}"')))  # site: library
