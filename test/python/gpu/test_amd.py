"""Values through each form that is AMD's own, in the simulator."""

import math
import re

import ml_dtypes
import numpy as np
import pytest
from test_lowering import check_product, draw, transpose

import tilewright
import tilewright.language as tl
from tilewright.language.extra import libdevice
from tilewright.runtime.driver import collect_counters

BF16, E4M3, E5M2 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
E4M3_FNUZ, E5M2_FNUZ = ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz


@pytest.fixture(params=["gfx942", "gfx1100"])
def arch(request):
    with tilewright.use_target(f"sim:{request.param}"):
        yield request.param


@pytest.mark.parametrize(
    ("arch", "dtype", "large", "small"),
    [
        ("gfx90a", np.int8, "32x32x8i8", "16x16x16i8"),
        ("gfx90a", np.float32, "32x32x2f32", "16x16x4f32"),
        ("gfx90a", E4M3_FNUZ, "32x32x8f16", "16x16x16f16"),
        ("gfx942", BF16, "32x32x8bf16.1k", "16x16x16bf16.1k"),
        ("gfx942", np.int8, "32x32x16.i8", "16x16x32.i8"),
        ("gfx942", np.float32, "32x32x4.xf32", "16x16x8.xf32"),
        ("gfx942", np.float64, "16x16x4f64", "16x16x4f64"),
        ("gfx942", E5M2_FNUZ, "32x32x16.bf8.bf8", "16x16x32.bf8.bf8"),
        ("gfx950", np.float16, "32x32x16.f16", "16x16x32.f16"),
        ("gfx950", BF16, "32x32x16.bf16", "16x16x32.bf16"),
        ("gfx950", np.int8, "32x32x32.i8", "16x16x64.i8"),
        ("gfx950", E4M3, "32x32x16.fp8.fp8", "16x16x128.f8f6f4"),
        ("gfx1100", np.float16, "16x16x16.f16", "16x16x16.f16"),
        ("gfx1100", BF16, "16x16x16.bf16", "16x16x16.bf16"),
        ("gfx1100", np.int8, "16x16x16.iu8", "16x16x16.iu8"),
        ("gfx1100", np.float32, "llvm.fma", "llvm.fma"),
    ],
    indirect=["arch"],
)
def test_matrix_cores_take_each_type_size_and_order(arch, dtype, large, small):
    assert large in check_product(dtype, (64, 64, 32))
    assert small in check_product(dtype, (16, 32, 128), flips=(True, True))


@tilewright.jit
def multiply(a, b, c, SIZE: tl.constexpr, TWICE: tl.constexpr):
    at = tl.arange(0, SIZE)[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    rhs = tl.load(b + at)
    result = tl.dot(tl.load(a + at), rhs)
    if TWICE:
        result = tl.dot(result.to(rhs.dtype), rhs)
    tl.store(c + at, result)


@pytest.mark.parametrize(
    ("arch", "lhs", "rhs"),
    [("gfx942", E4M3_FNUZ, E5M2_FNUZ), ("gfx950", E5M2, E4M3)],
    indirect=["arch"],
)
def test_operands_of_two_types_keep_their_sides(arch, lhs, rhs):
    a, b, c = draw((64, 64), lhs), draw((64, 64), rhs, 1), draw((64, 64), np.float32)
    multiply[(1,)](a, b, c, 64, False)
    np.testing.assert_array_equal(c, a.astype(float) @ b.astype(float))


@pytest.mark.parametrize("arch", ["gfx942"], indirect=True)
@pytest.mark.parametrize("warps", [1, 2])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_result_is_the_next_operand_where_it_is(arch, dtype, warps):
    a, b, c = draw((32, 32), dtype), draw((32, 32), dtype, 1), draw((32, 32), np.float32)
    kernel = multiply[(1,)](a, b, c, 32, True, num_warps=warps)
    np.testing.assert_array_equal(c, a.astype(float) @ b.astype(float) @ b.astype(float))
    assert re.search(r"tile_gpu.dot .* : tensor<", kernel.asm["tile_gpu"])
    assert "xf32" not in kernel.asm["llir"]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8])
@pytest.mark.parametrize("flips", [(False, False), (True, True)])
@pytest.mark.parametrize("arch", ["gfx942"], indirect=True)
def test_operands_in_either_order_meet_in_no_bank(arch, dtype, flips):
    with collect_counters() as launches:
        check_product(dtype, (128, 128, 32), flips)
    assert launches[0]["bank_conflicts"] == 0


@tilewright.jit
def sum_rows(x, out, WIDTH: tl.constexpr):
    rows = tl.arange(0, 128 // WIDTH)
    tile = tl.load(x + rows[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :])
    tl.store(out + tl.program_id(1) * 64 + rows, tl.sum(tile, 1) + tl.num_programs(1))


@pytest.mark.parametrize("width", [2, 8, 16, 32, 128])
def test_sums_cross_any_number_of_lanes(arch, width):
    x, out = np.arange(128) ** 5, np.zeros((3, 64), np.int64)
    sum_rows[(1, 3)](x, out, width)
    np.testing.assert_array_equal(out[2, : 128 // width], x.reshape(-1, width).sum(1) + 3)


@tilewright.jit
def compute(x, out):
    i = tl.arange(0, 4)
    v = tl.load(x + i)
    tl.store(out + i, tl.sqrt(v))
    tl.store(out + 4 + i, tl.rsqrt(v))
    tl.store(out + 8 + i, v / tl.load(x + (i ^ 1)))
    tl.store(out + 12 + i, libdevice.hypot(v, tl.sin(v)))


def test_math_keeps_the_whole_range(arch):
    x, out = np.float32([1e-42, 3e-40, 3e38, 7]), np.zeros((4, 4), np.float32)
    compute[(1,)](x, out)
    wide = x.astype(float)
    want = [wide**0.5, wide**-0.5, wide / wide[[1, 0, 3, 2]], np.hypot(wide, np.sin(wide))]
    np.testing.assert_allclose(out, want, rtol=1e-6, atol=2e-45)


def test_erf_meets_its_bound(arch):
    @tilewright.jit
    def kernel(x):
        i = tl.arange(0, 4096)
        tl.store(x + i, tl.erf(tl.load(x + i)))

    x = np.float32([*np.linspace(-5, 5, 4090), 1e-41, -1e-20, 3e38, -np.inf, -0.0, np.nan])
    want = np.float32([math.erf(each) for each in x])
    kernel[(1,)](x)
    np.testing.assert_array_max_ulp(x[:-1], want[:-1], 8)
    assert np.signbit(x[-2]) and np.isnan(x[-1])


def test_an_operand_that_a_loop_keeps_gives_way_to_the_next_product(arch):
    @tilewright.jit
    def kernel(q, k, out, steps):
        at = tl.arange(0, 128)[:, None] * 64 + tl.arange(0, 64)[None, :]
        kept, total = tl.load(q + at), tl.zeros((128, 64), tl.float32)
        for step in range(steps):
            square = tl.load(k + step * 4096 + at[:64])
            total += tl.dot(tl.dot(kept, square), square)
        tl.store(out + at, total)

    q, k = draw((128, 64), np.float32), draw((2, 64, 64), np.float32, 1)
    kernel[(1,)](q, k, out := np.zeros_like(q), 2)
    np.testing.assert_array_equal(out, (q @ k @ k).sum(axis=0))


def test_an_unrolled_sum_does_not_hold_all_of_its_terms():
    @tilewright.jit
    def total(x, out):
        i = tl.arange(0, 256)
        sum = tl.zeros((256,), tl.float32)
        for row in tl.static_range(300):
            sum += tl.load(x + row * 256 + i, i < 250)
        tl.store(out + i, sum)

    x, out = draw((300, 256), np.float32), np.zeros(256, np.float32)
    with tilewright.use_target("sim:gfx942"):
        code = total[(1,)](x, out).asm["amdgcn"]
    np.testing.assert_array_equal(out, x.sum(axis=0) * (np.arange(256) < 250))
    assert "scratch_store" not in code


def test_too_much_shared_memory(arch):
    a = np.zeros((128, 128), np.float32)
    with pytest.raises(tilewright.OutOfResources, match="65536"):
        multiply[(1,)](a, a, a, 128, False, num_warps=16)


@pytest.mark.parametrize(("dtype", "warps"), [(np.int32, 4), (np.int64, 16), (np.int64, 1)])
def test_a_conversion_larger_than_shared_memory_takes_turns(arch, dtype, warps):
    x, out = draw(128 * 128 + 1, dtype)[1:], draw(128 * 128 + 1, dtype, 1)[1:]
    compiled = transpose[(1,)](x, out, 128, num_warps=warps)
    assert compiled.metadata.shared <= 32768
    np.testing.assert_array_equal(out, x.reshape(128, 128).T.ravel())


def test_a_function_that_the_library_lacks_is_named_with_its_line(arch):
    @tilewright.jit
    def kernel(x):
        tl.store(x, libdevice.jn(2, tl.load(x)))

    with pytest.raises(Exception, match=r"(?s)test_amd.py:\d+.*math library has no 'jn'"):
        kernel[(1,)](np.ones(1, np.float32))
