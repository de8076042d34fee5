"""Values from the CPU optimisations that are right only under a condition.

Each test runs on both sides of its condition. Floats hold small integers, so sums are exact.
"""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewright
import tilewright.language as tl


def draw(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(dtype)


def poison(*shape):
    return np.full(shape, -777, np.float32)


# Packed operands that a thread keeps for its later programs.


@tilewright.jit
def multiply_tile(a, b, rows, columns, m, n, k, first, last, dtype: tl.constexpr = tl.float32):
    """Some rows of `a` times some columns of `b`, over `first` to `last` along K."""
    acc = tl.zeros((rows.shape[0], columns.shape[0]), dtype)
    for start in range(first, last, 16):
        inner = start + tl.arange(0, 16)
        lhs = tl.load(a + rows[:, None] * k + inner, (rows[:, None] < m) & (inner < last))
        rhs = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < last) & (columns < n))
        acc = tl.dot(lhs, rhs, acc, out_dtype=dtype)
    return acc


@tilewright.jit
def locate_tile():
    return tl.program_id(0) * 16 + tl.arange(0, 16), tl.program_id(1) * 16 + tl.arange(0, 16)


@tilewright.jit
def store_tile(c, rows, columns, m, n, tile):
    tl.store(c + rows[:, None] * n + columns, tile, (rows[:, None] < m) & (columns < n))


@tilewright.jit
def matmul(a, b, c, m, n, k):
    rows, columns = locate_tile()
    item = tl.program_id(2)
    a, b, c = a + item * m * k, b + item * k * n, c + item * m * n
    product = multiply_tile(a, b, rows, columns, m, n, k, 0, k, c.dtype.element_ty)
    store_tile(c, rows, columns, m, n, product)


def tiles(m, n, *rest):
    return (tilewright.cdiv(m, 16), tilewright.cdiv(n, 16), *rest)


def check_matmul(a, b, dtype=np.float32):
    (batch, m, k), n = a.shape, b.shape[-1]
    c = poison(batch, m, n).astype(dtype)
    matmul[tiles(m, n, batch)](a, b, c, m, n, k)
    assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


def test_inputs_that_change_between_launches():
    a, b = draw(1, 70, 150), draw(1, 150, 70, seed=1)
    for changed in (a, b, a):
        check_matmul(a, b)
        changed += 1


@pytest.mark.parametrize(
    "batch, m, n, k",
    [
        pytest.param(5, 40, 40, 140, id="batches"),
        pytest.param(1, 16 * 70, 50, 20, id="more-rows-than-entries"),
        pytest.param(1, 48, 48, 40_000, id="room-for-few-entries"),
        pytest.param(1, 20, 20, 110_000, id="room-for-none"),
        pytest.param(2, 40, 40, 0, id="no-steps"),
    ],
)
def test_products_of_many_programs(batch, m, n, k):
    check_matmul(draw(batch, m, k), draw(batch, k, n, seed=1))


@pytest.mark.parametrize("operand, total", [(ml_dtypes.bfloat16, np.float32), (np.int8, np.int32)])
def test_products_of_grouped_elements(operand, total):
    check_matmul(draw(2, 50, 300, dtype=operand), draw(2, 300, 50, dtype=operand, seed=1), total)


def test_loop_bounds_that_differ_between_programs():
    @tilewright.jit
    def kernel(a, b, c, bounds, m, n, k):
        rows, columns = locate_tile()
        pair = bounds + 2 * (tl.program_id(0) * tl.num_programs(1) + tl.program_id(1))
        product = multiply_tile(a, b, rows, columns, m, n, k, tl.load(pair), tl.load(pair + 1))
        store_tile(c, rows, columns, m, n, product)

    a, b, c = draw(128, 300), draw(300, 128, seed=1), poison(128, 128)
    # Equal lengths from other starts, other lengths from equal starts, and no steps at all.
    choices = np.array([(0, 64), (64, 128), (0, 60), (0, 300), (7, 299), (9, 9)], np.int32)
    bounds = np.random.default_rng(0).choice(choices, (8, 8))
    kernel[8, 8](a, b, c, bounds, 128, 128, 300)
    for i, j in np.ndindex(8, 8):
        rows, columns = slice(16 * i, 16 * i + 16), slice(16 * j, 16 * j + 16)
        inner = slice(*bounds[i, j])
        assert_array_equal(c[rows, columns], a[rows, inner] @ b[inner, columns])


def test_programs_that_need_different_parts_of_one_operand():
    @tilewright.jit
    def kernel(a, b, c, k):
        every, item = tl.arange(0, 128), tl.program_id(0)
        product = multiply_tile(a, b, every, every, 128, 128, k, 0, k)
        needed = (every[:, None] < 1 + item * 9) & (every < 1 + item * 8)
        tl.store(c + item * 128 * 128 + every[:, None] * 128 + every, product, needed)

    a, b = draw(128, 40), draw(40, 128, seed=1)
    kernel[(16,)](a, b, c := poison(16, 128, 128), 40)
    want = poison(16, 128, 128)
    for item in range(16):
        part = np.s_[: 1 + item * 9, : 1 + item * 8]
        want[item][part] = (a @ b)[part]
    assert_array_equal(c, want)


def test_operands_that_differ_only_by_a_scale_or_by_gathered_rows():
    @tilewright.jit
    def kernel(a, b, c, picks, scales, k):
        i, item = tl.arange(0, 16), tl.program_id(0)
        rows, scale = tl.load(picks + item * 16 + i), tl.load(scales + item)
        acc = tl.zeros((16, 16), tl.float32)
        for start in range(0, k, 16):
            lhs = tl.load(a + rows[:, None] * k + start + i)
            acc += tl.dot(lhs, scale * tl.load(b + (start + i[:, None]) * 16 + i))
        tl.store(c + item * 256 + i[:, None] * 16 + i, acc)

    a, b, scales = draw(7, 48), draw(48, 16, seed=1), draw(40, seed=2)
    picks = draw(40, 16, dtype=np.int32) + 3
    kernel[(40,)](a, b, c := poison(40, 16, 16), picks, scales, 48)
    assert_array_equal(c, a[picks] @ b * scales[:, None, None])


def test_operands_that_differ_only_by_what_the_loop_carries():
    @tilewright.jit
    def kernel(x, out, steps):
        item, at = tl.program_id(0), tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)
        lhs, rhs, acc = tl.load(x + item % 2 * 256 + at), x, tl.zeros((16, 16), tl.float32)
        for step in range(steps):
            acc = tl.dot(lhs, tl.load(rhs + at), acc)
            lhs, rhs = tl.load(x + step * 256 + at), rhs + item % 3 * 256
        tl.store(out + item * 256 + at, acc)

    kernel[(24,)](x := draw(20, 16, 16), out := poison(24, 16, 16), 10)
    for item in range(24):
        lhs = x[[item % 2, *range(9)]]
        assert_array_equal(out[item], (lhs @ x[np.arange(10) * (item % 3)]).sum(0))


def test_product_in_place():
    @tilewright.jit
    def kernel(a, b, m, n):
        rows, columns = tl.program_id(0) * 16 + tl.arange(0, 16), tl.arange(0, 64)
        store_tile(a, rows, columns, m, n, multiply_tile(a, b, rows, columns, m, n, n, 0, n))

    a, b = draw(100, 50), draw(50, 50, seed=1)
    for _ in range(2):
        want = a @ b
        kernel[(7,)](a, b, 100, 50)
        assert_array_equal(a, want)


@tilewright.jit
def multiply_repeatedly(a, b, n, times):
    every = tl.arange(0, 32)
    for _ in range(times):
        store_tile(a, every, every, n, n, multiply_tile(a, b, every, every, n, n, n, 0, n))


def test_program_that_rewrites_its_own_operand():
    a, b = draw(30, 30), draw(30, 30, seed=1)
    want = a @ b @ b @ b
    multiply_repeatedly[(1,)](a, b, 30, 3)
    assert_array_equal(a, want)


def test_operand_that_programs_rewrite_under_a_lock():
    @tilewright.jit
    def kernel(lock, a, b, n):
        while tl.atomic_cas(lock, 0, 1) == 1:
            pass
        multiply_repeatedly(a, b, n, 1)
        tl.atomic_xchg(lock, 0)

    a, rotation = draw(30, 30), np.roll(np.eye(30, dtype=np.float32), 1, axis=1)
    want = np.roll(a, 11, axis=1)
    kernel[(11,)](np.zeros(1, np.int32), a, rotation, 30)
    assert_array_equal(a, want)


# Loads that fusion delays past a store.


@tilewright.jit
def add_half(source, target, source_row, source_column, target_row, target_column, rows):
    i, j = tl.arange(0, 4)[:, None], tl.arange(0, 128)
    tile = tl.load(source + i * source_row + j * source_column, i < rows)
    tl.store(target + i * target_row + j * target_column, tile + 0.5, i < rows)


def check_add_half(source, source_strides, target, target_strides, rows=4):
    memory = np.arange(4096, dtype=np.float32)
    i, j = np.ogrid[:rows, :128]
    want = memory.copy()
    want[target + i * target_strides[0] + j * target_strides[1]] = (
        memory[source + i * source_strides[0] + j * source_strides[1]] + 0.5
    )
    add_half[(1,)](memory[source:], memory[target:], *source_strides, *target_strides, rows)
    assert_array_equal(memory, want)


@pytest.mark.parametrize("shift", [-512, -511, -1, 0, 1, 128, 511, 512])
def test_store_that_overlaps_its_load(shift):
    check_add_half(1024, (128, 1), 1024 + shift, (128, 1))


@pytest.mark.parametrize(
    "source, target",
    [
        ((128, 1), (1, 4)),
        ((1, 4), (128, 1)),
        ((128, 1), (256, 1)),
        ((-128, 1), (128, 1)),
        ((128, -1), (128, 1)),
        ((256, 2), (256, 2)),
        ((128, 0), (128, 1)),
        ((0, 1), (0, 1)),
        ((64, 1), (64, 1)),
    ],
    ids=str,
)
def test_update_in_place_with_any_strides(source, target):
    check_add_half(1024, source, 1024, target)


@pytest.mark.parametrize("stride", [2**61, 2**63 - 1, -(2**61)])
def test_overlap_beside_a_wild_stride_that_is_masked_off(stride):
    check_add_half(1024, (stride, 1), 1025, (128, 1), rows=1)
    check_add_half(1024, (128, 1), 1025, (stride, 1), rows=1)


def test_store_of_a_wider_type_over_its_load():
    @tilewright.jit
    def kernel(narrow, wide):
        i = tl.arange(0, 512)
        tl.store(wide + i, tl.load(narrow + i))

    wide = np.zeros(512, np.int64)
    wide.view(np.int16)[:512] = np.arange(512)
    kernel[(1,)](wide.view(np.int16), wide)
    assert_array_equal(wide, np.arange(512))


def test_load_keeps_its_value_across_each_kind_of_write():
    @tilewright.jit
    def kernel(x, out, picks, times):
        i = tl.arange(0, 64)
        first = tl.load(x + i)
        tl.store(x + 5, -1.0)
        second = tl.load(x + i)
        tl.atomic_add(x + i, 1.0)
        third = tl.load(x + i)
        tl.store(x + tl.load(picks + i), third)
        fourth = tl.load(x + i)
        for _ in range(times):
            tl.store(x + i, tl.load(x + i) + fourth)
        tl.store(out + i, first)
        tl.store(out + 64 + i, second)

    x, picks = draw(64), np.random.default_rng(0).permutation(64)
    first, second = x.copy(), np.where(np.arange(64) == 5, -1, x)
    kernel[(1,)](x, out := poison(2, 64), picks, 3)
    assert_array_equal(out, [first, second])
    assert_array_equal(x[picks], 4 * (second + 1))


def test_carried_tiles_that_trade_places():
    @tilewright.jit
    def kernel(x, times):
        at = x + tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)
        s, t = tl.load(at), tl.load(at + 1024)
        for _ in range(times):
            s, t = t.T, s + t
        tl.store(at, s)
        tl.store(at + 1024, t)

    x = draw(2, 32, 32)
    s, t = x.copy()
    for _ in range(5):
        s, t = t.T, s + t
    kernel[(1,)](x, 5)
    assert_array_equal(x, [s, t])


# Guards on the structure of addresses and masks.


@pytest.mark.parametrize("start", [0, 2**31 - 64, 2**31 - 63, 2**31 - 1])
def test_offsets_that_overflow_32_bits(start):
    @tilewright.jit
    def kernel(x, out, start, back):
        i = tl.arange(0, 64)
        offsets = start + i
        # `back` leads either the lanes that wrapped or the others into the arrays.
        near = (offsets.to(tl.int64) + back).abs() < 64
        tl.store(out + back + offsets, tl.load(x + back + offsets, near), near)

    x, offsets = np.arange(64, dtype=np.float32), (start + np.arange(64)).astype(np.int32)
    for back in (-start, 2**31):
        kernel[(1,)](x, out := poison(64), start, back)
        assert_array_equal(out, np.where(np.isin(x, offsets.astype(np.int64) + back), x, -777))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint32, np.int64, np.uint64])
def test_mask_of_a_ramp_that_wraps(dtype):
    @tilewright.jit
    def kernel(cases, out):
        i, case = tl.arange(0, 32), tl.program_id(0)
        start, limit = tl.load(cases + 2 * case), tl.load(cases + 2 * case + 1)
        tl.store(out + case * 64 + i, 1, start + 3 * i.to(start.dtype) < limit)
        tl.store(out + case * 64 + 32 + i, 1, start - i.to(start.dtype) <= limit)

    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    ends = [low, low + 10, 0, 20, high // 2 - 5, high - 40, high]
    cases = np.array([(start, limit) for start in ends for limit in ends], dtype)
    kernel[(len(cases),)](cases, out := np.zeros((len(cases), 2, 32), np.int8))
    start, limit, i = cases[:, :1], cases[:, 1:], np.arange(32, dtype=dtype)
    assert_array_equal(out, np.stack([start + 3 * i < limit, start - i <= limit], axis=1))


@pytest.mark.parametrize("start", [0, 36, 37, 100, 210, -5, -170])
@pytest.mark.parametrize("period", [100, 64, 7, -100])
def test_remainder_that_wraps(start, period):
    @tilewright.jit
    def kernel(x, out, start, period):
        i = tl.arange(0, 64)
        tl.store(out + i, tl.load(x + (start + i) % period))
        tl.store(x + (start + i) % period, -1.0)

    x, at = np.arange(200, dtype=np.float32), 100 + np.fmod(start + np.arange(64), period)
    kernel[(1,)](x[100:], out := poison(64), start, period)
    assert_array_equal(out, at)
    assert_array_equal(np.flatnonzero(x == -1), np.unique(at))


@pytest.mark.parametrize("start", [-70, -1, 0, 36, 37, 120])
def test_indices_that_are_kept_in_range(start):
    @tilewright.jit
    def kernel(x, out, start, n):
        i = tl.arange(0, 64)
        at = start + i
        tl.store(out + i, tl.load(x + tl.minimum(tl.maximum(at, 0), n - 1)))
        tl.store(out + 64 + i, tl.load(x + tl.where((at >= 0) & (at < n), at, 3)))

    at = start + np.arange(64)
    kernel[(1,)](np.arange(100, dtype=np.float32), out := poison(2, 64), start, 100)
    assert_array_equal(out, [at.clip(0, 99), np.where((at >= 0) & (at < 100), at, 3)])


@pytest.mark.parametrize("transposed", [False, True])
def test_product_whose_guards_fail_in_some_programs(transposed):
    @tilewright.jit
    def kernel(a, b, c, m, n, k, b_row, b_column):
        rows, columns = locate_tile()
        inner = tl.arange(0, 16)
        lhs = a + (rows % m)[:, None] * k + inner
        rhs = b + inner[:, None] * b_row + (columns % n) * b_column
        acc = tl.zeros((16, 16), tl.float32)
        for _ in range(0, k, 16):
            acc += tl.dot(tl.load(lhs), tl.load(rhs))
            lhs, rhs = lhs + 16, rhs + 16 * b_row
        store_tile(c, rows, columns, m, n, acc)

    a, b = draw(70, 160), draw(70, 160, seed=1).T if transposed else draw(160, 70, seed=1)
    strides = [stride // b.itemsize for stride in b.strides]
    kernel[tiles(70, 70)](a, b, c := poison(70, 70), 70, 70, 160, *strides)
    assert_array_equal(c, a @ b)


def test_null_pointers_that_are_masked_off():
    @tilewright.jit
    def kernel(addresses, out, n):
        i, item = tl.arange(0, 64), tl.program_id(0)
        address = tl.load(addresses + item)
        p, live = address.to(tl.pointer_type(tl.float32)), address != 0
        total = tl.load(p, live, 1.0) + tl.load(p + i, live & (i < n), 2.0)
        total += tl.load(p + 2 * i, live, 3.0) + tl.load(p + (i ^ 1), live, 4.0)
        tl.store(out + item * 64 + i, total)
        tl.store(p + i, 0.0, live)
        tl.atomic_add(p + i, 1.0, live)

    x, i = draw(128), np.arange(64)
    want = x[0] + np.where(i < 50, x[i], 2) + x[2 * i] + x[i ^ 1]
    kernel[(2,)](np.array([0, x.ctypes.data]), out := poison(2, 64), 50)
    assert_array_equal(out, [np.full(64, 10), want])
    assert_array_equal(x[:64], 1)


# Remarks.


def test_remark_names_the_line_of_a_gather(capsys):
    @tilewright.jit
    def kernel(x, picks, out):
        i = tl.arange(0, 64)
        at = tl.load(picks + i)
        picked = tl.load(x + at)
        tl.store(out + i, picked)

    x, picks, out = draw(64), np.arange(64)[::-1].copy(), poison(64)
    assert kernel[(1,)](x, picks, out).remarks == []
    (remark,) = kernel[(1,)](x, picks, out, remarks=True).remarks
    assert f"test_cpu_lowering.py:{kernel.fn.__code__.co_firstlineno + 4}:" in remark
    assert "this access is a gather" in remark and remark in capsys.readouterr().err
    assert_array_equal(out, x[::-1])


def test_remark_tells_whether_packed_operands_are_kept():
    a, b, c = draw(16, 16), draw(16, 16), poison(16, 16)
    assert matmul[(1,)](a, b, c, 16, 16, 16, remarks=True).remarks == []
    (remark,) = multiply_repeatedly[(1,)](a, b, 16, 2, remarks=True).remarks
    assert "packs this dot's operands afresh" in remark
