"""Reductions that lanes split among themselves, and searches that become two plain ones."""

import numpy as np
import pytest
from test_forms import launch
from test_lowering import aligned, draw

import tilewright
import tilewright.language as tl

ARCHITECTURES = ["sm_90", "gfx942"]


@tilewright.jit
def sum_and_extreme(total, extreme, other_total, other_extreme):
    return total + other_total, tl.where(extreme > other_extreme, extreme, other_extreme)


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize(("rows", "columns", "warps"), [(256, 8, 1), (512, 16, 16), (64, 128, 4)])
def test_columns_are_reduced_with_few_shuffles(arch, rows, columns, warps):
    @tilewright.jit
    def columnwise(x, out, R: tl.constexpr, C: tl.constexpr):
        at = tl.arange(0, R)[:, None] * C + tl.arange(0, C)
        tile = tl.load(x + at).to(tl.float32)
        total, extreme = tl.reduce((tile, tile * tile), 0, sum_and_extreme)
        tl.store(out + at, tile - total * extreme + tl.sum(tile, 0) / 2 + tl.sum(tile))

    x, out = draw((rows, columns), "f2"), draw((rows, columns), "f4")
    code = launch(arch, columnwise, (1,), x, out, rows, columns, num_warps=warps)
    x = x.astype(float)
    np.testing.assert_array_equal(out, x - x.sum(0) * ((x * x).max(0) - 0.5) + x.sum())
    # A butterfly for each of a thread's eight columns would take over a hundred.
    assert code.count("shfl.sync") < 70


@tilewright.jit
def nan_wins(a, i, b, j):
    wins = (a < b) | ((a != a) & (b == b)) | (((a == b) | (a != a)) & (i < j))
    return tl.where(wins, a, b), tl.where(wins, i, j)


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("length", [24, 1024])
def test_searches_keep_their_rules_for_ties_and_nan(arch, dtype, length):
    @tilewright.jit
    def search(x, found, best, N: tl.constexpr):
        row, column = tl.arange(0, 4), tl.broadcast_to(tl.arange(0, N), (4, N))
        tile = tl.load(x + row[:, None] * N + column)
        value, index = tl.max(tile, 1, return_indices=True)
        tl.store(found + row, index)
        tl.store(best + row, value)
        value, index = tl.reduce((tile, column), 1, nan_wins)
        tl.store(found + 4 + row, index)
        tl.store(best + 4 + row, value)

    x = draw((4, length), dtype)
    x[1, [0, 7, 20]], x[2], x[3, :9], x[3, 9:] = np.nan, np.nan, np.nan, -np.inf
    found, best = np.zeros((2, 4), "i4"), np.zeros((2, 4), dtype)
    code = launch(arch, search, (1,), aligned(x), found, best, length)
    assert found.tolist() == [[x[0].argmax(), np.nanargmax(x[1]), 0, 9], x.argmin(1).tolist()]
    np.testing.assert_array_equal(best, x[range(4), found])
    assert ("redux.sync.min" in code) == (arch == "sm_90")
