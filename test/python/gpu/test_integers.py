"""Counters and divisions, which GPUs get in cheaper forms, at the ends of their ranges."""

import numpy as np
import pytest
from test_forms import launch
from test_lowering import aligned

import tilewright
import tilewright.language as tl

ARCHITECTURES = ["sm_90", "gfx942"]


@tilewright.jit
def divide(x, divisors, quotients, remainders, steps):
    divisor = tl.load(divisors + tl.program_id(0)).to(x.dtype.element_ty)
    for step in range(steps):
        i = step * 128 + tl.arange(0, 128)
        at = tl.program_id(0) * steps * 128 + i
        tl.store(quotients + at, tl.load(x + at) // divisor)
        tl.store(remainders + at, tl.load(x + at) % divisor)


def draw_bits(random, count, dtype):
    """Numbers of every magnitude, with the powers of two and their neighbours."""
    bits = 8 * np.dtype(dtype).itemsize
    edges = [sign * (2**k + e) for k in range(bits) for e in (-1, 0, 1) for sign in (1, -1)]
    others = [int(random.integers(2**63)) >> int(random.integers(63)) for _ in range(count)]
    return np.array([n % 2**bits for n in edges + others], f"u{bits // 8}").view(dtype)


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize(
    ("dtype", "narrow"), [("i4", "i4"), ("u4", "u4"), ("i8", "i4"), ("i8", "u4"), ("u8", "u4")]
)
def test_a_loop_divides_by_multiplying(arch, dtype, narrow):
    random = np.random.default_rng(0)
    divisors = draw_bits(random, 64, narrow)
    divisors = divisors[divisors != 0]
    d = divisors.astype(dtype)[:, None]
    x = np.tile(np.resize(draw_bits(random, 512, dtype), 512), (len(d), 1))
    x = np.hstack([x, x - np.fmod(x, d), x - np.fmod(x, d) - 1])
    quotients, remainders = np.zeros_like(x), np.zeros_like(x)
    code = launch(arch, divide, (len(d),), x, divisors, quotients, remainders, 12)
    assert "ctlz" in code or "clz" in code
    np.testing.assert_array_equal(remainders, np.fmod(x, d))
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(quotients, (x - remainders) // d)


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize("step", [2, 3, 2**30, 2**31 - 1])
def test_a_counter_may_come_to_the_end_of_its_range(arch, step):
    @tilewright.jit
    def count(bounds, out, STEP: tl.constexpr):
        at = 4 * tl.program_id(0)
        first, end = tl.load(bounds + at // 2), tl.load(bounds + at // 2 + 1)
        for which in tl.static_range(2):
            steps, last = 0, 0
            for i in range(first if which == 0 else max(first, 0), end, STEP):
                steps, last = steps + 1, i
            tl.store(out + at + 2 * which, steps)
            tl.store(out + at + 2 * which + 1, last)

    top = 2**31 - 1
    pairs = [(top - 7, top), (-top - 1, -top + 5), (5, 5), (5, -top), (-3, 4), (top, -top - 1)]
    pairs += [(-top - 1, top), (0, top)] if step > 3 else []
    out = np.zeros((len(pairs), 2, 2), np.int32)
    launch(arch, count, (len(pairs),), np.array(pairs, np.int32), out, step)
    ranges = [[range(start, end, step) for start in (a, max(a, 0))] for a, end in pairs]
    assert out.tolist() == [[[len(r), r[-1] if r else 0] for r in both] for both in ranges]


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize("size", [48, -48])
def test_programs_whose_indices_are_negative_take_the_slow_path(arch, size):
    @tilewright.jit
    def split(table, scales, out, size):
        at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
        i = at - 1024
        inner = tl.load(table + 48 + i % size)
        tl.store(out + at, inner * tl.load(scales + 3 + i // size % 3))

    table, scales = aligned(np.arange(96, dtype="f4")), np.arange(6, dtype="f4")
    out = aligned(np.zeros(3072, "f4"))
    with tilewright.use_target(f"sim:{arch}"):
        assert "tile.guard" in split[(3,)](table, scales, out, size).asm["tile_gpu"]
    i = np.arange(3072) - 1024
    inner = np.fmod(i, size)
    np.testing.assert_array_equal(out, (48 + inner) * (3 + np.fmod((i - inner) // size, 3)))
