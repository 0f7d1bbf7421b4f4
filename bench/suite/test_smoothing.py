"""A small suite for the gate's benchmark, which edits the marked line."""
import numpy as np
import pytest
import scipy.linalg
import scipy.ndimage

random = np.random.default_rng(0)


def decay(field, steps):
    for _ in range(steps):
        field *= 0.5  # edited
    return field


@pytest.mark.parametrize("side", [300, 900, 2300])
def test_decay(side):
    assert decay(np.ones((side, side)), 10).max() == 0.5**10


@pytest.mark.parametrize("side", [200, 400, 800, 1200])
def test_blur_keeps_the_mean(side):
    image = random.random((side, side))
    assert scipy.ndimage.uniform_filter(image, 3, mode="wrap").mean() == pytest.approx(image.mean())


@pytest.mark.parametrize("side", range(100, 700, 50))
def test_solve(side):
    matrix, vector = random.random((side, side)) + side * np.eye(side), random.random(side)
    assert matrix @ scipy.linalg.solve(matrix, vector) == pytest.approx(vector)
