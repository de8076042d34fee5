"""Integer division is exact, and like shifts and conversions it never traps."""

import numpy as np
import pytest
from lanewise import on_every_cpu, random_bits

import tilewright
import tilewright.language as tl
from tilewright.runtime.driver import use_target

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@tilewright.jit
def divide_rows(top, bottom, out):
    """By the row's divisor as a scalar, and by a tile of copies of it."""
    row = tl.program_id(0) * 64
    i = row + tl.arange(0, 64)
    size = tl.num_programs(0) * 64
    n, uniform, varying = tl.load(top + i), tl.load(bottom + row), tl.load(bottom + i)
    tl.store(out + i, n // uniform)
    tl.store(out + size + i, n // varying)
    tl.store(out + 2 * size + i, n % uniform)
    tl.store(out + 3 * size + i, n % varying)


def of_every_size(dtype, count, seed):
    shifts = np.random.default_rng(seed).integers(0, np.iinfo(dtype).bits, count).astype(dtype)
    return random_bits(dtype, count, seed) >> shifts


@on_every_cpu
@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64", "uint64"])
def test_division(target, dtype):
    info = np.iinfo(dtype)
    edges = np.array([0, 1, 3, 49, info.min, info.max, max(info.min, -1)], dtype)
    d = np.repeat(np.concatenate([edges, of_every_size(dtype, 300, 0)])[:, None], 64, axis=1)
    n = of_every_size(dtype, d.size, 1).reshape(d.shape)
    # Estimates go wrong at the multiples of the divisor, and just below them.
    n[:, :32] = (n // d * d - (np.arange(64) % 2).astype(dtype))[:, :32]
    n[:, : len(edges)] = edges
    with use_target(target):
        divide_rows[(len(d),)](n, d, out := np.zeros((4, *d.shape), dtype))
    remainder = np.fmod(n, d)
    quotient = (n - remainder) // d
    for found, expected in zip(out, (quotient, quotient, remainder, remainder), strict=True):
        np.testing.assert_array_equal(found[d != 0], expected[d != 0])


@on_every_cpu
def test_unspecified_results_are_still_values(target):
    @tilewright.jit
    def kernel(out, zero, least, minus_one):
        i = tl.arange(0, 32)
        values = (i << (40 + zero), (i + 1e20).to(tl.int32), i + 7 // zero, i + least % minus_one)
        for k in tl.static_range(4):
            tl.store(out + k * 32 + i, (values[k] | 1) & 1)

    with use_target(target):
        kernel[(1,)](out := np.zeros(128, np.int32), 0, -(2**31), -1)
    assert (out == 1).all()
