"""Which type an expression has. These tests compile, but run nothing."""

import itertools

from harness import FLOAT8S, INTEGERS, check_types, each, refuses, scalars

import tilewright.language as tl

i8, i16, i32, i64 = tl.int8, tl.int16, tl.int32, tl.int64
u1, u8, u32, u64 = tl.int1, tl.uint8, tl.uint32, tl.uint64
f16, bf16, f32, f64 = tl.float16, tl.bfloat16, tl.float32, tl.float64
e4, e5 = tl.float8e4nv, tl.float8e5
VALUES = scalars(
    b=u1, i8=i8, u8=u8, i32=i32, u32=u32, i64=i64, e4=e4, e5=e5, h=f16, bf=bf16, f=f32, d=f64
)


def test_a_literal_has_the_first_type_that_holds_it():
    check_types(
        {
            "True": u1,
            "2**31 - 1": i32,
            "-(2**31)": i32,
            "2**31": u32,
            "2**32": i64,
            "-(2**31) - 1": i64,
            "2**63": u64,
            "0.0": f32,
            "3e38": f32,
            "4e38": f64,
            "1e-39": f64,
            "float('inf')": f32,
            "float('nan')": f32,
        }
    )
    refuses("x = 2**64", "at most 64 bits")


def test_a_literal_adopts_the_tensors_type_unless_its_kind_is_higher():
    check_types(
        {
            "h * 2.0": f16,
            "2 * bf": bf16,
            "i8 + 1": i8,
            "u8 | 128": u8,
            "i32 * 0.5": f32,
            "b + 1": i32,
            "b & True": u1,
            "i8 + True": i8,
            "f + 1e300": f32,
            "i64 * 1e300": f64,
            "e4 * 2.0": e4,
            "h + C": f16,
            "tl.where(b, h, 0)": f16,
            "tl.where(b, 1, u8)": u8,
            "tl.where(b, 1, 2.0)": f32,
        },
        C=1.5,
        **VALUES,
    )


@each("statement", ["i8 + 128", "u8 - -1", "u32 & -2", "i32 * 2**31", "tl.where(b, u8, 256)"])
def test_a_literal_must_fit_the_type_that_it_adopts(statement):
    refuses(statement, "out of range", **VALUES)


def test_comparisons_extrema_and_variables_do_not_adopt():
    check_types(
        {
            "tl.maximum(h, 0.0)": f32,
            "tl.minimum(i8, 1)": i32,
            "tl.clamp(h, 0.0, 1.0)": f32,
            "tl.fma(h, h, 1.0)": f32,
            "i8 < 1000": u1,
            "h * half": f32,
        },
        setup="half = 0.5",
        **VALUES,
    )


def test_floats_promote_by_width_and_bfloat16_gives_way():
    check_types(
        {
            "d + f": f64,
            "f + h": f32,
            "h + i64": f16,
            "bf + bf": bf16,
            "bf + h": f16,
            "bf + i8": f32,
            "e4 + e5": f16,
            "e4 + e4": e4,
            "e4 + h": f16,
            "e5 + bf": f32,
            "i64 + f": f32,
        },
        **VALUES,
    )


@each("dtype", FLOAT8S)
def test_float8_does_not_mix_with_an_integer_tensor(dtype):
    refuses("x + n", "no common type", **scalars(x=dtype, n=i32))


def test_the_wider_integer_wins_and_then_the_unsigned():
    dtypes = {str(dtype): dtype for dtype in [u1, *INTEGERS]}
    winners = {
        f"{a} + {b}": max(a, b, key=lambda each: (each.int_bitwidth, each.is_int_unsigned()))
        for a, b in itertools.product(dtypes.values(), repeat=2)
    }
    check_types(winners, **scalars(**dtypes))


def test_division_lifts_16_bit_floats_and_integers_to_float32():
    check_types(
        {
            "h / h": f32,
            "bf % bf": f32,
            "h / 2.0": f32,
            "i64 / i64": f32,
            "i8 / 2": f32,
            "d / 2": f64,
            "i8 // 2": i8,
            "u8 % 3": u8,
            "tl.fdiv(h, h)": f16,
        },
        **VALUES,
    )


@each("operator", ["/", "//", "%"])
def test_division_refuses_mixed_signedness(operator):
    refuses(f"i64 {operator} u8", "different signedness", **VALUES)


def test_operators_refuse_types_that_they_do_not_cover():
    refuses("f // f", "'//' needs integers", **VALUES)
    refuses("f & i32", "'&' needs integers", **VALUES)
    refuses("~f", "needs an integer", **VALUES)
    refuses("i32 ** 2", "`**` on a run-time value", **VALUES)
    refuses("tl.fdiv(i32, i32)", "needs floats", **VALUES)
    refuses("tl.exp(i32)", "exp needs floats", **VALUES)
    refuses("inputs[0] * 2", "can only be moved by an integer", **VALUES)
    refuses("inputs[0] + f", "can only be moved by an integer", **VALUES)
    refuses("inputs[0] + inputs[1]", "can only be moved by an integer", **VALUES)
    refuses("-inputs[0]", "cannot negate", **VALUES)


def test_extrema_lift_bfloat16():
    check_types({"tl.maximum(bf, bf)": f32, "tl.minimum(h, h)": f16, "max(bf, h)": f32}, **VALUES)


def test_the_grid_and_arange_are_int32():
    check_types(
        {
            "tl.program_id(0)": i32,
            "tl.num_programs(2)": i32,
            "tl.arange(2, 5)": tl.block_type(i32, [3]),
            "tl.cdiv(7, 2)": i32,
        }
    )
    refuses("tl.program_id(3)", "axes are 0, 1 and 2")


def test_reductions_and_scans_widen_narrow_types():
    cases = {
        "tl.sum(b[None])": u32,
        "tl.sum(i8[None])": i32,
        "tl.sum(u8[None])": u32,
        "tl.sum(i64[None])": i64,
        "tl.sum(h[None])": f16,
        "tl.sum(bf[None])": bf16,
        "tl.sum(i8[None], dtype=tl.int16)": i16,
        "tl.max(u8[None])": i32,
        "tl.min(h[None])": f32,
        "tl.max(e5[None])": f32,
        "tl.max(u32[None])": u32,
        "tl.argmax(d[None], 0)": i32,
        "tl.max(h[None], 0, return_indices=True)[0]": f16,
        "tl.cumsum(u8[None])[0]": u32,
        "tl.cumsum(h[None])[0]": f16,
        "tl.cumsum(bf[None])[0]": f32,
        "tl.cumprod(i8[None])[0]": i8,
        "tl.cumprod(bf[None])[0]": f32,
        "tl.xor_sum(i8[None])": i8,
    }
    check_types(cases, **VALUES)
