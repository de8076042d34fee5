"""The values of operators, casts and math functions."""

import ml_dtypes
import numpy as np
import pytest
import scipy.special
from harness import (
    FLOAT8S,
    FLOATS,
    INTEGERS,
    NUMBERS,
    NUMPY_TYPES,
    array,
    assert_close,
    check,
    draw,
    draw_small,
    dtype_of,
    each,
    evaluate,
    refuses,
    scalars,
)

import tilewright.language as tl

pytestmark = [
    pytest.mark.usefixtures("target"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]
NAN, INF = np.nan, np.inf


def comparisons(x, y):
    return {
        "x == y": x == y,
        "x != y": x != y,
        "x < y": x < y,
        "x <= y": x <= y,
        "x > y": x > y,
        "x >= y": x >= y,
    }


@each("dtype", INTEGERS)
def test_integer_operators_wrap_and_divide_toward_zero(dtype):
    x, y = draw(dtype), draw(dtype, seed=1)
    divisor = array(np.where(draw_small(dtype, 40) < 0, -7, 5), dtype)
    count = array(np.arange(40) % dtype.int_bitwidth, dtype)
    unsigned = [[int(each) % 2**dtype.int_bitwidth for each in values] for values in (x, y)]
    high = [a * b >> dtype.int_bitwidth for a, b in zip(*unsigned, strict=True)]
    check(
        {
            "x + y": x + y,
            "x - y": x - y,
            "x * y": x * y,
            "3 - x": 3 - x,
            "-x": -x,
            "+x": x,
            "tl.add(x, y) ^ tl.sub(x, y) ^ tl.mul(x, y)": (x + y) ^ (x - y) ^ (x * y),
            "x // divisor": (x - np.fmod(x, divisor)) // divisor,
            "x % divisor": np.fmod(x, divisor),
            "x / divisor": x.astype(np.float32) / divisor.astype(np.float32),
            "x & y": x & y,
            "x | y": x | y,
            "~x": ~x,
            "x << count": x << count,
            "x >> count": x >> count,
            "tl.minimum(x, y)": np.minimum(x, y),
            "tl.maximum(x, y)": np.maximum(x, y),
            "tl.abs(x)": np.abs(x),
            "tl.umulhi(x, y)": array(np.array(high, np.uint64), dtype),
            **comparisons(x, y),
        },
        x=x,
        y=y,
        divisor=divisor,
        count=count,
    )


@each("dtype", FLOATS)
def test_float_operators_follow_ieee(dtype):
    x, y = draw(dtype), draw(dtype, seed=1)
    x[:7], y[:7] = [NAN, 1, NAN, INF, 0.0, -0.0, 2], [1, NAN, NAN, -INF, 3, 3, 2]
    wide = np.float64 if dtype == tl.float64 else np.float32
    a, b = x.astype(wide), y.astype(wide)
    lifted = wide if dtype == tl.bfloat16 else x.dtype
    check(
        {
            "x + y": x + y,
            "x - y": x - y,
            "x * y": x * y,
            "x / y": a / b,
            "x % y": np.fmod(a, b),
            "-x": -x,
            "tl.abs(x)": np.abs(x),
            "tl.fdiv(x, y)": x / y,
            "tl.div_rn(x, y)": x / y,
            "tl.floor(x)": np.floor(x),
            "tl.ceil(x)": np.ceil(x),
            "tl.sqrt_rn(x)": np.sqrt(x),
            "tl.minimum(x, y)": np.fmin(a, b).astype(lifted),
            "tl.maximum(x, y)": np.fmax(a, b).astype(lifted),
            "tl.minimum(x, y, tl.PropagateNan.ALL)": np.minimum(a, b).astype(lifted),
            "tl.maximum(x, y, propagate_nan=tl.PropagateNan.ALL)": np.maximum(a, b).astype(lifted),
            "tl.clamp(x, -1.0, 2.0)": np.fmin(np.fmax(a, -1), 2),
            "tl.clamp(x, -1.0, 2.0, tl.PropagateNan.ALL)": np.clip(a, -1, 2),
            "tl.where(x < y, x, 0.5)": np.where(x < y, x, array(0.5, dtype)),
            **comparisons(x, y),
        },
        x=x,
        y=y,
    )


@each("dtype", FLOAT8S)
def test_float8_arithmetic_rounds_to_its_type(dtype):
    every = np.arange(256, dtype=np.uint8).view(NUMPY_TYPES[dtype])
    x, y = draw(dtype), draw(dtype, seed=1)
    check(
        {
            "x + y": x + y,
            "x * 0.5": x * array(0.5, dtype),
            "x < y": x < y,
            "-every": -every,
            "tl.abs(every)": np.abs(every),
            "tl.where(x < y, x, y)": np.where(x < y, x, y),
            "every.to(tl.float16)": every.astype(np.float16),
            "every.to(tl.bfloat16)": every.astype(np.float32).astype(ml_dtypes.bfloat16),
            "f.to(x.dtype)": array(draw(tl.float32), dtype),
            "tl.full([2], 1.5, x.dtype)": array([1.5, 1.5], dtype),
        },
        x=x,
        y=y,
        every=every,
        f=draw(tl.float32),
    )


def test_booleans_are_one_bit_integers():
    x, y = np.array([False, False, True, True]), np.array([False, True, False, True])
    check(
        {
            "x + y": x ^ y,
            "x * y": x & y,
            "~x": ~x,
            "not x": ~x,
            "x and y": x & y,
            "x or y": x | y,
            "x.logical_and(y)": x & y,
            "x.logical_or(y)": x | y,
            "x + 1": x + np.int32(1),
            "x.to(tl.int8)": x.astype(np.int8),
            "x * 2.5": x * np.float32(2.5),
            **comparisons(x, y),
        },
        x=x,
        y=y,
    )


def test_mixed_operands_are_converted_before_they_meet():
    i8, u8, i32, u32 = (draw(each) for each in (tl.int8, tl.uint8, tl.int32, tl.uint32))
    h, bf = draw(tl.float16), draw(tl.bfloat16)
    check(
        {
            "i8 + u8": i8.astype(np.uint8) + u8,
            "u8 + i32": u8.astype(np.int32) + i32,
            "i8 < u32": i8.astype(np.uint32) < u32,
            "h + bf": h + bf.astype(np.float16),
            "bf * i8": bf.astype(np.float32) * i8,
            "h + i8": h + i8.astype(np.float16),
        },
        i8=i8,
        u8=u8,
        i32=i32,
        u32=u32,
        h=h,
        bf=bf,
    )


def test_constants_divide_as_in_python_and_tensors_truncate():
    check(
        {
            "-7 // 2": np.int32(-4),
            "-7 % 2": np.int32(1),
            "n // 2": np.int32(-3),
            "n % 2": np.int32(-1),
            "n % 2.5": np.float32(-2),
            "2**-1": np.float32(0.5),
            "tl.cdiv(7, 2)": np.int32(4),
            "tl.cdiv(-n, 7)": np.int32(1),
            "(1 - n).cdiv(7)": np.int32(2),
        },
        n=array(-7, tl.int32),
    )


def test_a_right_shift_follows_its_left_operand_before_promotion():
    signed, unsigned = array(-8, tl.int32), array(1, tl.uint32)
    check(
        {
            "signed >> unsigned": array(-4, tl.uint32),
            "big >> one": np.uint32(2**30),
            "-8 >> one": np.int32(-4),
        },
        signed=signed,
        unsigned=unsigned,
        big=array(2**31, tl.uint32),
        one=array(1, tl.int32),
    )


def test_zero_keeps_its_sign():
    check(
        {
            "-0.0": np.float32(-0.0),
            "-x": np.float32(-0.0),
            "x * -0.0": np.float32(-0.0),
            "tl.full([2], -0.0, tl.float16)": np.float16([-0.0, -0.0]),
        },
        x=array(0, tl.float32),
    )


def test_fusion_can_be_turned_off_and_fma_always_fuses():
    x = np.full(16, 1 + 2.0**-12, np.float32)
    y = -(x * x)
    check(
        {
            "x * x + y": np.zeros_like(x),
            "tl.fma(x, x, y)": np.full_like(x, 2.0**-24),
        },
        x=x,
        y=y,
        options={"enable_fp_fusion": False},
    )


@each("dtype", [tl.int1, *NUMBERS])
def test_casts_between_all_types(dtype):
    x = draw(dtype)
    cases = {}
    for target in [tl.int1, *NUMBERS]:
        # A float that its integer cannot hold has no defined result.
        is_clipped = dtype.is_floating() and target.is_int_unsigned() and target != tl.int1
        source = np.abs(x) if is_clipped else x
        if tl.bfloat16 in (dtype, target):
            source = source.astype(np.float64)
        name = f"tl.{target.codegen_name()}"
        cases[f"tl.cast(tl.abs(x), {name})" if is_clipped else f"x.to({name})"] = array(
            source, target
        )
    check(cases, x=x)


def test_floats_wrap_into_narrow_integers():
    x = np.float32([-3, -127.5, 300, 70000.5])
    types = ("int8", "uint8", "int16", "uint16")
    check({f"x.to(tl.{name})": x.astype("i4").astype(name) for name in types}, x=x)


def test_narrowing_rounds_to_even_or_toward_zero():
    x = np.float32([1 + 2.0**-11, 1 + 3 * 2.0**-11, -1 - 2.0**-11 - 2.0**-20, 1e6, 1.99])
    check(
        {
            "x.to(tl.float16, fp_downcast_rounding='rtne')": x.astype(np.float16),
            "x.to(tl.float16, 'rtz')": np.float16([1, 1 + 2.0**-10, -1, 65504, 2037 / 1024]),
            "x.cast(tl.bfloat16, 'rtz')": (x.view(np.uint32) >> 16)
            .astype("u2")
            .view(ml_dtypes.bfloat16),
            "x.to(tl.float8e5, 'rtz')": array([1, 1, -1, 57344, 1.75], tl.float8e5),
            "x.to(tl.float32, 'rtz')": x,
        },
        x=x,
    )
    refuses("x.to(tl.float64, 'rtz')", "only when narrowing", x=x)
    refuses("x.to(tl.float16, 'up')", "one of 'rtne', 'rtz'", x=x)


def test_bitcasts_keep_the_bits():
    x = draw(tl.float32)
    check(
        {
            "x.to(tl.uint32, bitcast=True)": x.view(np.uint32),
            "x.to(tl.float16).to(tl.bfloat16, bitcast=True)": x.astype("f2").view(
                ml_dtypes.bfloat16
            ),
            "tl.cast(1.0, tl.int32, bitcast=True)": np.int32(0x3F800000),
        },
        x=x,
    )
    refuses("x.to(tl.int64, bitcast=True)", "cannot bitcast fp32, of 32 bits", x=x)
    refuses("inputs[0].to(tl.float32)", "cannot cast pointer<uint8> to fp32", x=x)
    refuses("x.to(3)", "expected a dtype", x=x)


def test_float8e4b15_has_bias_15_and_saturates():
    bits = np.arange(256, dtype=np.uint8)
    exponent, mantissa = (bits >> 3 & 15).astype(int), bits & 7
    size = np.where(exponent, (8 + mantissa) * 2.0 ** (exponent - 18), mantissa * 2.0**-17)
    values = np.where(bits & 128, -size, size)
    check(
        {
            "x.to(tl.float32)": values.astype(np.float32),
            "(-x).to(tl.float16)": -values.astype("f2"),
            "x.to(tl.float32).to(x.dtype).to(tl.uint8, bitcast=True)": bits - (bits & 127 == 127),
            "tl.full([], 1.07, x.dtype).to(tl.float32)": np.float32(1.125),
        },
        setup="x = bits.to(tl.float8e4b15, bitcast=True)",
        bits=bits,
    )


@each("dtype", FLOATS)
def test_math_functions_return_their_operands_type(dtype):
    x, p = draw(dtype) / array(2, dtype), np.abs(draw(dtype)) + array(0.125, dtype)
    a, b = x.astype(np.float64), p.astype(np.float64)
    cases = {
        "tl.exp(x)": np.exp(a),
        "tl.exp2(x)": np.exp2(a),
        "tl.log(p)": np.log(b),
        "tl.log2(p)": np.log2(b),
        "tl.sin(x)": np.sin(a),
        "tl.cos(x)": np.cos(a),
        "tl.sqrt(p)": np.sqrt(b),
        "tl.rsqrt(p)": b**-0.5,
        "tl.erf(x)": scipy.special.erf(a),
        "tl.sigmoid(x)": scipy.special.expit(a),
        "tl.math.fma(x, x, p)": a * a + b,
        "p.sqrt().exp2()": np.exp2(np.sqrt(p).astype(np.float64)),
    }
    for (expression, want), got in zip(cases.items(), evaluate(*cases, x=x, p=p), strict=True):
        assert dtype_of(got) == dtype
        assert_close(got, want, 4 if dtype.primitive_bitwidth >= 32 else 1, expression)


def test_swizzle2d_walks_bands_column_by_column():
    i, j = np.indices((5, 3), dtype=np.int32)
    order = [(r, c) for top in (0, 2, 4) for c in range(3) for r in range(top, min(top + 2, 5))]
    rows, columns = np.array(order, np.int32).T.reshape(2, 5, 3)
    check({"r": rows, "c": columns}, setup="r, c = tl.swizzle2d(i, j, 5, 3, 2)", i=i, j=j)


def test_builtin_min_and_max_fold_constants():
    check(
        {
            "tl.arange(0, min(4, 2, 3))": np.int32([0, 1]),
            "max(n, 3, 2)": np.int32(3),
            "min(n, 2.5)": np.float32(1),
        },
        **scalars(n=tl.int32),
    )
