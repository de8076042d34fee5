"""Loads, stores and atomics through pointers."""

import numpy as np
import pytest
from harness import NUMBERS, array, assert_same, draw, draw_small, each

import tilewright
import tilewright.language as tl

pytestmark = pytest.mark.usefixtures("target")


@tilewright.jit
def masked_copies(x, zeroed, filled, partial, n):
    i = tl.arange(0, 20)
    tl.store(zeroed + i, tl.load(x + i, i < n, cache_modifier=".cg", eviction_policy="evict_last"))
    tl.store(filled + i, tl.load(x + i, mask=i < n, other=3.5, volatile=True))
    (partial + i).store(tl.load(x + i % n), mask=i % 3 == 0, cache_modifier=".cs")


@each("dtype", [tl.int1, *NUMBERS, tl.float8e5])
def test_masked_lanes_are_not_accessed_and_read_as_other_or_zero(dtype):
    x = draw(dtype, 13)
    zeroed, filled, partial = (array(np.ones(20), dtype) for _ in range(3))
    masked_copies[(1,)](x, zeroed, filled, partial, 13)
    assert_same(zeroed, np.concatenate([x, array([0] * 7, dtype)]))
    assert_same(filled, np.concatenate([x, array([3.5] * 7, dtype)]))
    i = np.arange(20)
    assert_same(partial, np.where(i % 3 == 0, x[i % 13], array(1, dtype)))


def test_a_load_grows_its_pointers_and_a_store_its_value():
    @tilewright.jit
    def kernel(x, grown, repeated):
        r, c = tl.arange(0, 3)[:, None], tl.arange(0, 4)
        tl.store(grown + r * 4 + c, tl.load(x + c, mask=r < c, other=-r))
        tl.store(repeated + r * 4 + c, tl.load(x + c), mask=r != 1)

    x = np.float32([1.5, 2.5, 3.5, -4.5])
    grown, repeated = np.zeros((3, 4), "f4"), np.zeros((3, 4), "i2")
    kernel[(1,)](x, grown, repeated)
    r, c = np.indices((3, 4))
    assert_same(grown, np.where(r < c, x, -r).astype("f4"))
    assert repeated.tolist() == [[1, 2, 3, -4], [0] * 4, [1, 2, 3, -4]]


def test_booleans_occupy_a_byte_that_is_zero_or_one():
    @tilewright.jit
    def kernel(flags, values, counts):
        i = tl.arange(0, 4)
        tl.store(counts + i, tl.load(flags + i))
        tl.store(flags + i, tl.load(values + i))

    stored, counts = np.uint8([0, 1, 2, 255]), np.zeros(4, "i4")
    kernel[(1,)](stored.view(bool), np.float32([0.5, 0, 256, -1]), counts)
    assert counts.tolist() == [0, 1, 1, 1] and stored.tolist() == [1, 0, 1, 1]


def test_offsets_are_extended_by_their_own_signedness():
    @tilewright.jit
    def kernel(table, out, n):
        middle = table + 300
        moved = (
            middle + n.to(tl.int8),
            n.to(tl.uint8) + middle,
            middle - n.to(tl.uint8),
            middle - n.to(tl.int16),
            middle + (n > 0),
            middle + n.to(tl.uint64),
            middle + (-n).to(tl.uint32) - 2**32,
        )
        for i in tl.static_range(7):
            tl.store(out + i, tl.load(moved[i]))

    kernel[(1,)](np.arange(-300, 300), out := np.zeros(7, "i8"), 200)
    assert out.tolist() == [-56, 200, -200, -200, 1, 200, -200]


def test_pointers_can_be_chosen_cast_and_stored():
    @tilewright.jit
    def kernel(a, b, table, out):
        i = tl.arange(0, 4)
        tl.store(table + i, tl.where(i % 2 == 0, a + i, b + i).to(tl.int64))
        pointers = tl.load(table.to(tl.pointer_type(a.dtype)) + i)
        tl.store(out + i, tl.load(pointers))
        tl.store(out + 4, tl.load(tl.load(table + 1).to(tl.pointer_type(tl.uint8))))

    a, b, out = np.int32([1, 2, 3, 4]), np.int32([0x105, 0x106, 0x107, 0x108]), np.zeros(5, "i4")
    kernel[(1,)](a, b, np.zeros(4, "i8"), out)
    assert out.tolist() == [1, 0x106, 3, 0x108, 6]


def test_programs_know_their_place():
    @tilewright.jit
    def kernel(out):
        x, y, z = tl.program_id(0), tl.program_id(axis=1), tl.program_id(2)
        at = (z * tl.num_programs(1) + y) * tl.num_programs(0) + x
        tl.store(out + at, at + 1000 * tl.num_programs(2))

    kernel[(2, 3, 4)](out := np.zeros(24, "i4"))
    assert out.tolist() == list(range(4000, 4024))


@tilewright.jit
def apply_atomics(memory, values, old, functions: tl.constexpr):
    i = tl.arange(0, 12)
    for k in tl.static_range(len(functions)):
        before = functions[k](memory + 12 * k + i, tl.load(values + i), mask=i != 5, scope="sys")
        tl.store(old + 12 * k + i, before, mask=i != 5)


@each("dtype", [dtype for dtype in NUMBERS if dtype.is_floating() or dtype.int_bitwidth >= 32])
def test_atomics_update_memory_and_return_what_it_held(dtype):
    updates = {tl.atomic_add: np.add}
    if dtype.primitive_bitwidth >= 32:
        updates |= {tl.atomic_max: np.maximum, tl.atomic_min: np.minimum}
        updates |= {tl.atomic_xchg: lambda _, new: new}
    if dtype.is_int():
        updates |= {tl.atomic_and: np.bitwise_and, tl.atomic_or: np.bitwise_or}
        updates |= {tl.atomic_xor: np.bitwise_xor}
    start, values = draw(dtype, (len(updates), 12)), draw(dtype, 12, seed=1)
    memory, old = start.copy(), start.copy()
    old[:, :5] = 0
    apply_atomics[(1,)](memory, values, old, tuple(updates))
    want = np.stack([f(row, values) for f, row in zip(updates.values(), start, strict=True)])
    want[:, 5] = start[:, 5]
    assert_same(memory, want)
    assert_same(old, start)


@each("dtype", [tl.int16, tl.float16, tl.uint32, tl.float32, tl.int64])
def test_compare_and_swap(dtype):
    @tilewright.jit
    def kernel(memory, old):
        i = tl.arange(0, 12)
        tl.store(old + i, tl.atomic_cas(memory + i, 2, i + 10, sem="acquire"))

    start = draw_small(dtype, 12)
    start[3] = 2
    kernel[(1,)](memory := start.copy(), old := np.zeros_like(start))
    assert_same(memory, np.where(start == 2, array(np.arange(10, 22), dtype), start))
    assert_same(old, start)


def test_float_atomic_extrema_order_bit_patterns():
    @tilewright.jit
    def kernel(greatest, least, values):
        i = tl.arange(0, 2)
        (greatest + i).atomic_max(tl.load(values + i), sem="relaxed")
        (least + i).atomic_min(tl.load(values + i), sem="release", scope="cta")

    greatest, least = np.float32([-0.0, 0.0]), np.float32([-0.0, 0.0])
    kernel[(1,)](greatest, least, np.float32([0.0, -0.0]))
    assert not np.signbit(greatest).any() and np.signbit(least).all()


def test_atomics_of_many_programs_all_count():
    @tilewright.jit
    def kernel(counts):
        tl.atomic_add(counts + tl.arange(0, 16) % 4, 1)

    kernel[(500,)](counts := np.zeros(4, "i4"))
    assert counts.tolist() == [2000] * 4
