"""Checks each kernel against a float64 reference, then times it."""

import inspect
import os

import kernels
import numpy as np
import pytest

ROWS = 64
SIZES = pytest.mark.parametrize(
    ("rows", "cols"), [pytest.param(ROWS, cols, id=f"{ROWS}x{cols}") for cols in (256, 1024, 4096)]
)
# A deliberately slow build, to see what a rerun that disagrees looks like.
REPEATS = 10 if os.environ.get("CPU_KERNELS_SLOW") == "1" else 1


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def measure(benchmark, operation, impl, inputs, expected):
    kernel = getattr(kernels, f"{operation.lower()}_{impl}")
    # Before timing: a test that fails afterwards is still written to the results.
    np.testing.assert_allclose(kernel(*inputs), expected, rtol=1e-4, atol=1e-6)
    benchmark.group = f"{operation} (CPU example)"
    benchmark.extra_info.update(
        project="CPU examples",
        device="cpu",
        family=operation.lower(),
        source=inspect.getsource(kernel),
        comparator="allclose",
        libraries={"numpy": np.__version__},
    )

    def call():
        for _ in range(REPEATS):
            kernel(*inputs)

    benchmark(call)


@SIZES
@pytest.mark.parametrize("impl", ["row_loop", "vectorised", "einsum"])
def test_rmsnorm(benchmark, impl, rows, cols):
    x, weight = normal(rows, cols), normal(cols)
    exact = x.astype(np.float64)
    expected = exact / np.sqrt((exact**2).mean(axis=1, keepdims=True) + kernels.EPSILON) * weight
    measure(benchmark, "RMSNorm", impl, (x, weight), expected)


@SIZES
@pytest.mark.parametrize("impl", ["row_loop", "vectorised", "in_place"])
def test_softmax(benchmark, impl, rows, cols):
    x = normal(rows, cols)
    powers = np.exp(x.astype(np.float64))
    measure(benchmark, "Softmax", impl, (x,), powers / powers.sum(axis=1, keepdims=True))
