"""Flat indices that `//` and `%` take apart, as in Inductor's kernels, against the reference."""

import platform
import random

import numpy as np
import pytest

import tilewright
import tilewright.language as tl

# Offsets stay within this of the middle of the memory.
REACH = 1 << 17
TARGETS = ["cpu", "cpu:x86-64-v3"] if platform.machine() == "x86_64" else ["cpu"]


def template(x, out, picks, first, n, period, BLOCK: tl.constexpr):
    pass


def write_kernel(rng):
    """Returns the body of a kernel that loads at a few such addresses, and its `BLOCK`."""
    choose = rng.choice

    def divisor():
        return choose(["period", "period", "3", "4", "7", "16", "49", "64", "100", "512"])

    def term():
        d, e = divisor(), divisor()
        forms = [f"(i % {d})", f"(i // {d})", f"(i // {d} % {e})", f"(i % {d} // {e})"]
        forms += [f"((i - 5) % {d})", f"((2 * i) % {d})", f"(i % {d}).to(tl.int64)"]
        return choose([*forms, *forms[:3], f"tl.load(picks + 5000 + i // {d})"])

    def address():
        terms = [f"{choose([1, 1, 1, 2, -1, 9])} * {term()}" for _ in range(rng.randint(1, 3))]
        return " + ".join([str(rng.randint(-40, 40)), *terms])

    def mask():
        tests = [f"(i {choose(['<', '<=', '>', '>='])} n)", f"({term()} < {rng.randint(0, 40)})"]
        return choose(["i == i", *tests, " & ".join(tests)])

    rows = choose(["", "", "[None, :] + BLOCK * tl.arange(0, 3)[:, None]"])
    lines = [f"at = tl.arange(0, BLOCK){rows}", "i = first + at"]
    loads = [f"tl.load(x + ({address()}), {mask()}, other=-7)" for _ in range(rng.randint(1, 3))]
    lines.append(f"value = {' + '.join(loads)} + {term()}.to(tl.int32)")
    d = choose([5, 16, 48, 200])
    uses = [
        f"tl.store(out + at, value, {mask()})",
        f"tl.store(out + (at % {d} + {d + 3} * (at // {d})), value, {mask()})",
        "tl.store(out - 1, tl.sum(value))",
        "tl.store(out - 2, tl.argmax(value, axis=None))",
        "tl.store(out + at, tl.cumsum(value, axis=-1))",
        "tl.store(out + at, value + tl.load(out + at + 1))",
    ]
    lines += rng.sample(uses, rng.randint(1, 2))
    return "".join(f"    {line}\n" for line in lines), choose([8, 32, 100, 256, 1000])


@pytest.mark.parametrize("seed", range(30))
def test_random_kernel(seed):
    rng = random.Random(seed)
    body, block = write_kernel(rng)
    kernel = tilewright.jit(template, do_not_specialize=["first", "n", "period"])
    kernel._unsafe_update_src(kernel.src.replace("    pass\n", body))
    generator = np.random.default_rng(seed)
    initial = generator.integers(-999, 999, 3 * REACH, np.int32)
    picks = generator.integers(-99, 99, 10000, np.int32)
    for _ in range(6):
        first, period = rng.choice([0, 0, 64, 77, -100]), rng.choice([1, 3, 5, 16, 49, 300, -9])
        # The output often overlaps what is loaded.
        n, apart = first + rng.randint(0, block), rng.choice([0, 1, 40, -300, REACH, REACH])
        results = []
        for target in ("cpu", "ref"):
            results.append(memory := initial.copy())
            with tilewright.use_target(target):
                x, out = memory[REACH:], memory[REACH + apart :]
                kernel[(1,)](x, out, picks, first, n, period, block)
        assert np.array_equal(*results), (body, block, first, n, period, apart)


@tilewright.jit
def wrap_around(x, out, first, bound, BLOCK: tl.constexpr):
    i = first + tl.arange(0, BLOCK)
    # The offset passes the greatest int32 within a period, and so does the index.
    offset = 2**31 - 40 + i % 64
    value = tl.load(x + offset.to(tl.int64) % 128, i < bound, other=-1)
    tl.store(out + tl.arange(0, BLOCK), value + tl.load(x + i % 50))


@pytest.mark.parametrize("first", [0, 2**31 - 100, -(2**31)])
def test_integers_that_wrap(first):
    x, results = np.arange(-128, 128, dtype=np.int32), []
    for target in ("cpu", "ref"):
        results.append(out := np.zeros(256, np.int32))
        with tilewright.use_target(target):
            wrap_around[(1,)](x[128:], out, first, 2**31 - 7, 256)
    np.testing.assert_array_equal(*results)


@tilewright.jit
def extremes(x, y, out, N: tl.constexpr):
    i = tl.arange(0, N)
    a, b = tl.load(x + i), tl.load(y + i)
    tl.store(out + i, tl.maximum(a, b, tl.PropagateNan.ALL))
    tl.store(out + N + i, tl.minimum(a, b, tl.PropagateNan.ALL))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_extremes_keep_nan_and_order_zeros(dtype):
    tiny = np.finfo(dtype).smallest_subnormal
    values = np.array([np.nan, -np.inf, -1.5, -tiny, -0.0, 0.0, tiny, np.inf], dtype)
    (x, y), out = np.meshgrid(values, values), np.empty((2, 8, 8), dtype)
    extremes[(1,)](x, y, out, 64)
    places = np.indices((8, 8))
    expected = np.where(places.min(0) == 0, np.nan, values[[places.max(0), places.min(0)]])
    np.testing.assert_array_equal(out, expected)
    assert (np.signbit(out) == np.signbit(expected))[:, 1:, 1:].all()


@tilewright.jit
def accumulate_columns(x, out, rows, X: tl.constexpr, R: tl.constexpr):
    column, total = tl.arange(0, X)[:, None], tl.zeros((X, R), tl.int32)
    counts = tl.zeros((X, R), tl.int32)
    for start in range(0, rows, R):
        row = start + tl.arange(0, R)[None, :]
        tile = tl.load(x + column + X * row, row < rows)
        if start == 0:
            total = tile
        else:
            total, counts = total + tile, counts + 1
    tl.store(out + column, tl.sum(total + counts, axis=1)[:, None])


@pytest.mark.parametrize(("columns", "depth"), [(64, 4), (32, 32), (20, 7)])
def test_an_accumulator_that_lies_across_its_rows(columns, depth):
    x = np.random.default_rng(0).integers(99, size=(101, columns), dtype=np.int32)
    accumulate_columns[(1,)](x, out := np.empty(columns, np.int32), 101, columns, depth)
    np.testing.assert_array_equal(out, x.sum(axis=0) + depth * (100 // depth))


@tilewright.jit
def repeat_columns(x, out, period, stride):
    i, j = tl.arange(0, 16)[:, None], tl.arange(0, 16)[None, :]
    tl.store(out + i * 16 + j, tl.load(x + i % period * stride + j // 4, i <= j, -3))


@pytest.mark.parametrize("target", TARGETS)
def test_lanes_that_share_an_address_but_not_a_mask(target):
    x, out = np.arange(64, dtype=np.float32), np.empty((16, 16), np.float32)
    with tilewright.use_target(target):
        repeat_columns[(1,)](x, out, 3, 17)
    i, j = np.indices((16, 16))
    np.testing.assert_array_equal(out, np.where(i <= j, x[i % 3 * 17 + j // 4], -3))
