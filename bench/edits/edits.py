"""Lines that refault, and what trace advises in their place. Usage: edits.py [CASE [edited]]"""
import sys
import time

import numpy as np

ROUNDS = 12
random = np.random.default_rng(0)


def arithmetic(edited):
    a, b, c = random.random((3, 5_000_000))
    yield
    for _ in range(2 * ROUNDS):
        if edited:
            np.multiply(a, b, out=c)
        else:
            c = a * b
    yield c.sum()


def ufunc(edited):
    a, c = random.random((2, 5_000_000))
    yield
    for _ in range(2 * ROUNDS):
        c = np.sqrt(a, out=c) if edited else np.sqrt(a)
    yield c.sum()


def concatenate(edited):
    a, c = random.random((2, 2_500_000)), np.empty(5_000_000)
    yield
    for _ in range(2 * ROUNDS):
        c = np.concatenate(list(a), out=c) if edited else np.concatenate(list(a))
    yield c.sum()


def product(edited):
    a, c = random.random((2400, 16)), np.empty((2400, 2400))
    b = a.T.copy()
    yield
    for _ in range(2 * ROUNDS):
        c = np.matmul(a, b, out=c) if edited else a @ b
    yield c.sum()


def roll(edited):
    a, c = random.random((2, 2400, 2400))
    yield
    for _ in range(2 * ROUNDS):
        if edited:
            c[1:] += a[:-1]
            c[0] += a[-1]
        else:
            c += np.roll(a, 1, 0)
    yield c.sum()


def frame(edited):
    import pandas as pd
    table = pd.DataFrame(random.random((600_000, 10)))
    yield
    for _ in range(ROUNDS):
        if edited:
            scores = table.to_numpy(copy=True)
            for column in scores.T:
                column -= column.mean()
                column /= column.std(ddof=1)
            scores.clip(-1, 1, out=scores)
        else:
            scores = ((table - table.mean()) / table.std()).clip(-1, 1).to_numpy()
    yield np.abs(scores).sum()


def relu(edited):
    import torch
    x = torch.from_numpy(random.standard_normal((2500, 4000), dtype=np.float32))
    layer = torch.nn.ReLU(inplace=edited)
    yield
    for _ in range(2 * ROUNDS):
        x = layer(x)
    yield x.double().sum().item()


def batch(edited):
    import torch
    torch.manual_seed(0)
    nn = torch.nn
    model = nn.Sequential(nn.Conv2d(3, 32, 3, padding=1), nn.Tanh(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(32 * 32 * 32, 1))
    images = torch.randn(96, 3, 64, 64)
    yield
    for _ in range(ROUNDS // 2):
        for part in images.chunk(12 if edited else 1):
            loss = model(part).square().sum()
            loss.backward()
    yield model[0].weight.grad.abs().sum().item()


def donate(edited):
    import jax
    step = jax.jit(lambda x: 0.5 * x + 1, donate_argnums=(0,) if edited else ())
    x = step(jax.numpy.ones(10_000_000)).block_until_ready()
    yield
    for _ in range(4 * ROUNDS):
        x = step(x).block_until_ready()
    yield float(x[0])


def skipna(edited):
    import dask.array
    import xarray
    a = xarray.DataArray(dask.array.from_array(random.random((6000, 4000)), chunks=(1500, 4000), name=False))
    yield
    for _ in range(ROUNDS):
        mean = a.mean(skipna=not edited).compute()
    yield float(mean)


CASES = [arithmetic, ufunc, concatenate, product, roll, frame, relu, batch, donate, skipna]
if sys.argv[1:]:
    steps = {case.__name__: case for case in CASES}[sys.argv[1]](len(sys.argv) > 2)
    next(steps)
    start = time.perf_counter()
    result = next(steps)
    print(time.perf_counter() - start, f"{result:.3g}")
else:
    print(*(case.__name__ for case in CASES))
