"""Values through the forms that the CPU picks for speed."""

import numpy as np
import pytest

import tilewright
import tilewright.language as tl


@tilewright.jit
def sum_columns(x, out, M, N, stride, BM: tl.constexpr, BN: tl.constexpr):
    m = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    n = tl.program_id(1) * BN + tl.arange(0, BN)
    tile = tl.load(x + m * N + n[None, :], mask=(m < M) & (n[None, :] < N), other=0)
    tl.atomic_add(out + n * stride, tl.sum(tile, axis=0), mask=n < N)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("shift", "stride"), [(0, 1), (1, 1), (0, 2), (0, 0)])
def test_atomic_adds_at_any_alignment_and_stride(dtype, shift, stride):
    x = np.random.default_rng(0).integers(-9, 9, (300, 43)).astype(dtype)
    out, want = np.zeros((2, 100), dtype)
    sum_columns[(38, 3)](x, out[shift:], *x.shape, stride, 8, 16)
    np.add.at(want, shift + np.arange(43) * stride, x.sum(axis=0))
    np.testing.assert_array_equal(out, want)


@tilewright.jit
def record_positions(out, BLOCK: tl.constexpr):
    x, y, z = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    row = (z * tl.num_programs(0) + x) * tl.num_programs(1) * BLOCK
    tl.store(out + row + y * BLOCK + tl.arange(0, BLOCK), 100 * x + 10 * y + z)


def test_renumbered_programs_cover_the_grid():
    out = np.full((2, 5, 3, 8), -1, np.int32)
    record_positions[(5, 3, 2)](out, 8)
    z, x, y, _ = np.indices(out.shape)
    np.testing.assert_array_equal(out, 100 * x + 10 * y + z)


@tilewright.jit
def reduce_rows(x, sums, places, M: tl.constexpr, N: tl.constexpr):
    m = tl.arange(0, M)
    tile = tl.load(x + m[:, None] * N + tl.arange(0, N)[None, :])
    tl.store(sums + m, tl.sum(tile, axis=1))
    tl.store(places + m, tl.argmax(tile, axis=1))


@pytest.mark.parametrize("shape", [(2, 64), (12, 37), (32, 4), (48, 16), (7, 16)])
def test_short_rows_are_reduced_together(shape):
    x = np.random.default_rng(0).integers(-9, 9, shape).astype(np.float32)
    sums, places = np.empty(len(x), np.float32), np.empty(len(x), np.int32)
    reduce_rows[(1,)](x, sums, places, *shape)
    np.testing.assert_array_equal(sums, x.sum(axis=1))
    np.testing.assert_array_equal(places, x.argmax(axis=1))


@tilewright.jit
def take_index_apart(table, out, total, first, m, n, STEP: tl.constexpr, BLOCK: tl.constexpr):
    lane = tl.arange(0, BLOCK)
    i = first + lane * STEP
    picked = tl.load(table + i // m % n * 1000 + i % m)
    tl.store(out + lane, picked)
    tl.store(total, tl.sum(tl.load(table + i.to(tl.int64) % m)))


@pytest.mark.parametrize(("step", "block"), [(1, 256), (3, 203)])
@pytest.mark.parametrize("first", [0, 77, -100, 2**31 - 130])
@pytest.mark.parametrize("period", [2, 16, 49, 784, -50])
def test_addresses_that_divide_a_flat_index(first, period, step, block):
    table = np.arange(-9000, 9000, dtype=np.int32)
    out, total = np.empty(block, np.int32), np.empty(1, np.int32)
    take_index_apart[(1,)](table[9000:], out, total, first, period, 5, step, block)
    i = (first + np.arange(block) * step).astype(np.int32).astype(np.int64)
    rest = np.fmod(i, period)
    np.testing.assert_array_equal(out, np.fmod((i - rest) // period, 5) * 1000 + rest)
    assert total[0] == rest.sum()


@tilewright.jit
def sum_nibbles(packed, out, M, N, BM: tl.constexpr, BN: tl.constexpr):
    m = tl.program_id(0) * BM + tl.arange(0, BM)
    total = tl.zeros((BM, 2 * BN), tl.float32)
    for start in range(0, N, BN):
        n = start + tl.arange(0, BN)[None, :]
        word = tl.load(packed + m[:, None] * N + n, mask=m[:, None] < M, other=0)
        nibble = tl.interleave(word & 15, word >> 4 & 15)
        size = (nibble & 7).to(tl.float32)
        total += tl.where((nibble & 8) != 0, -size, size * size + 0.5)
    tl.store(out + m[:, None] * 2 * BN + tl.arange(0, 2 * BN)[None, :], total, mask=m[:, None] < M)


@pytest.mark.parametrize(("dtype", "width"), [(np.uint8, 64), (np.int8, 8), (np.int64, 24)])
def test_functions_of_four_bits(dtype, width):
    packed = np.random.default_rng(0).integers(256, size=(21, 5, width)).astype(dtype)
    out = np.empty((21, 2 * width), np.float32)
    sum_nibbles[(3,)](packed, out, 21, 5 * width, 8, width)
    nibble = np.stack([packed & 15, packed >> 4 & 15], axis=-1).reshape(21, 5, -1)
    size = (nibble & 7).astype(np.float32)
    np.testing.assert_array_equal(out, np.where(nibble & 8, -size, size**2 + 0.5).sum(axis=1))


@tilewright.jit
def copy_with_strides(x, out, n, read, write, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(out + i * write, tl.load(x + i * read, mask=i < n), mask=i < n)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("stride", [0, 7, -3])
def test_strides_known_only_at_run_time(dtype, stride):
    x, out = (np.arange(600) % 101).astype(dtype), np.zeros(128, dtype)
    copy_with_strides[(1,)](x[200:], out, 41, stride, 2, 64)
    want = np.zeros_like(out)
    want[:82:2] = x[200 + np.arange(41) * stride]
    np.testing.assert_array_equal(out, want)


@tilewright.jit
def transpose(x, out, M, N, BM: tl.constexpr, BN: tl.constexpr):
    m = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    n = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    tile = tl.load(x + m * N + n, mask=(m < M - 3) & (n < N), other=-1)
    tl.store(out + (n * M + m).T, tile.T, mask=((m < M) & (n >= 2) & (n < N)).T)


@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.float64])
@pytest.mark.parametrize("tile", [(32, 32), (20, 37)])
def test_transposes_that_edges_cut(dtype, tile):
    x = np.random.default_rng(0).integers(99, size=(59, 45)).astype(dtype)
    out = np.zeros((45, 59), dtype)
    transpose[(3, 2)](x, out, *x.shape, *tile)
    x[-3:], x[:, :2] = -1, 0
    np.testing.assert_array_equal(out, x.T)
