"""PTX's instructions give what the manual defines, bit for bit."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from snippets import apply_ptx, assert_identical, draw_bits

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
NAN, INF = math.nan, math.inf


def divide(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


INTEGER_OPERATIONS = {
    "add.{t} out, x, y": lambda x, y, n: x + y,
    "sub.{t} out, x, y": lambda x, y, n: x - y,
    "mul.lo.{t} out, x, y": lambda x, y, n: x * y,
    "mul.hi.{t} out, x, y": lambda x, y, n: x * y >> n,
    "mad.hi.{t} out, x, y, x": lambda x, y, n: (x * y >> n) + x,
    "div.{t} out, x, y": lambda x, y, n: divide(x, y),
    "rem.{t} out, x, y": lambda x, y, n: x - y * divide(x, y),
    "min.{t} out, x, y": lambda x, y, n: min(x, y),
    "max.{t} out, x, y": lambda x, y, n: max(x, y),
    "sad.{t} out, x, y, 1": lambda x, y, n: abs(x - y) + 1,
    "shr.{t} out, x, t": lambda x, y, n: x,
    "setp.ge.{t} p, x, y; selp.{t} out, 1, -1, p": lambda x, y, n: 1 if x >= y else -1,
}


@pytest.mark.parametrize("kind", ["s16", "u16", "s32", "u32", "s64", "u64"])
def test_integers(kind):
    bits = int(kind[1:])
    dtype = np.dtype(f"{'i' if kind[0] == 's' else 'u'}{bits // 8}")
    x, y = draw_bits(dtype, 96), draw_bits(dtype, 96, 1) >> np.arange(96, dtype=dtype) % bits | 1
    x[:2], y[:2] = np.iinfo(dtype).min, np.array([-1, 1]).astype(dtype)
    for template, function in INTEGER_OPERATIONS.items():
        expected = [
            (function(a, b, bits) >> (lane if "shr" in template else 0)) % 2**bits
            for lane, (a, b) in enumerate(zip(x.tolist(), y.tolist(), strict=True))
        ]
        found = apply_ptx(template.format(t=kind), f"u{bits // 8}", x, y)
        assert found.tolist() == expected, template


@pytest.mark.parametrize(
    ("instruction", "inputs", "expected"),
    [
        ("add.sat.s32 out, x, y", (0x7FFFFFFF, 5), 0x7FFFFFFF),
        ("add.cc.u32 r0, x, y; addc.cc.u32 r0, r0, -1; addc.u32 out, 10, 0", (2**32 - 1, 1), 11),
        ("sub.cc.u32 r0, x, y; subc.u32 out, 10, 0", (1, 2), 9),
        ("mad.lo.cc.u32 r0, x, x, y; madc.hi.u32 out, x, x, 0", (0xFFFFFFFF,) * 2, 0xFFFFFFFF),
        ("mul24.hi.s32 out, x, y", (0xFF800000, 4), 0xFFFFFE00),
        ("add.s16x2 out, x, y", (0x0001FFFF, 0x00010001), 0x00020000),
        ("max.relu.s16x2 out, x, y", (0xFFFF0003, 0xFFFE0001), 3),
        ("dp4a.u32.s32 out, x, y, 1000", (0xFF010203, 0xFF010101), 1000 - 255 + 6),
        ("dp2a.hi.s32.u32 out, x, y, 0", (0xFFFF0002, 0x03050000), 7),
        ("abs.s32 out, x", (2**32 - 7,), 7),
        ("popc.b32 out, x", (0xF0F1,), 9),
        ("clz.b32 out, x", (0,), 32),
        ("brev.b32 out, x", (3,), 0xC0000000),
        ("bfind.s32 out, x", (0xFFFFFF00,), 7),
        ("bfind.shiftamt.u32 out, x", (0,), 0xFFFFFFFF),
        ("fns.b32 out, x, 3, 2", (0xAAAAAAAA,), 5),
        ("fns.b32 out, x, 2, -1", (0xAAAAAAAA,), 1),
        ("bfe.s32 out, x, y, 8", (0x80000000, 28), 0xFFFFFFF8),
        ("bfe.u32 out, x, y, 8", (0x87654321, 12), 0x54),
        ("bfe.s32 out, x, 4, 0", (0xFFFFFFFF,), 0),
        ("bfi.b32 out, x, y, 28, 8", (0xAB, 0x12345678), 0xB2345678),
        ("bmsk.clamp.b32 out, x, y", (30, 40), 0xC0000000),
        ("szext.wrap.s32 out, x, y", (0x1F, 36), 0xFFFFFFFF),
        ("lop3.b32 out, x, y, z, 0xCA", (0xFF00, 0x1234, 0x5678), 0x1278),
        ("shl.b32 out, x, y", (1, 32), 0),
        ("shf.l.wrap.b32 out, x, y, 36", (0xA0000000, 0x12345678), 0x2345678A),
        ("shf.r.clamp.b32 out, x, y, 36", (1, 2), 2),
        ("prmt.b32 out, x, y, 0xF407", (0x33221100, 0x87665544), 0xFF440087),
        ("prmt.b32.b4e out, x, y, 1", (0x33221100, 0x77665544), 0x66770011),
        ("cnot.b32 out, x", (0,), 1),
        ("slct.u32.s32 out, 1, 2, x", (0x80000000,), 2),
        ("set.lo.u32.u32 out, x, y", (1, 0x80000000), 0xFFFFFFFF),
        ("set.ltu.f32.f32 out, x, y", (0x7FC00000, 0), 0x3F800000),
        ("set.gt.f16x2.f16x2 out, x, y", (0x3C000000, 0), 0x3C000000),
        ("setp.eq.u32 p, x, 1; setp.eq.and.u32 p|q, x, 2, p; selp.b32 out, 7, 8, q", (1,), 7),
        ("cvt.sat.u8.s32 out, x", (0xFFFFFFFF,), 0),
        ("cvt.sat.s8.u32 out, x", (300,), 127),
        ("cvt.s32.s8 out, x", (0x180,), 0xFFFFFF80),
        ("cvt.pack.sat.u8.s32.b32 out, x, y, z", (300, 7, 0x1234), 0x1234FF07),
        ("cvt.rna.tf32.f32 out, x", (0x3F801000,), 0x3F802000),
        ("cvt.rn.relu.f16x2.f32 out, x, y", (0x3F800000, 0xBF800000), 0x3C000000),
        ("cvt.rzi.s32.f32 out, x", (0x7FC00000,), 0),
        ("cvt.rni.u32.f32 out, x", (0x7F000000,), 0xFFFFFFFF),
        ("cvt.rmi.s32.f32 out, x", (0x80000001,), 0xFFFFFFFF),
        ("cvt.rmi.ftz.s32.f32 out, x", (0x80000001,), 0),
        ("cvt.rz.f32.u32 out, x", (0xFFFFFFFF,), 0x4F7FFFFF),
        ("add.f32 out, x, y", (0x7F800000, 0xFF800000), 0x7FFFFFFF),
        ("add.sat.f32 out, x, y", (0x7FC00000, 0), 0),
        ("mul.ftz.f32 out, x, 0.5", (0x80800000,), 0x80000000),
        ("min.f32 out, x, y", (0, 0x80000000), 0x80000000),
        ("max.f32 out, x, y", (0x7FC00000, 0xBF800000), 0xBF800000),
        ("max.NaN.f32 out, x, y", (0x7FC00000, 0), 0x7FFFFFFF),
        ("max.xorsign.abs.f32 out, x, y", (0x3F800000, 0xC0000000), 0xC0000000),
        ("copysign.f32 out, x, y", (0x80000000, 0x3F800000), 0xBF800000),
        ("div.approx.f32 out, x, y", (0x7F000000, 0x7F000000), 0),
        ("ex2.approx.f16x2 out, x", (0x4000BC00,), 0x44003800),
        ("testp.subnormal.f32 p, x; selp.b32 out, 1, 0, p", (0x80000001,), 1),
        ("{.reg .b16 l, h; mov.b32 {l, h}, x; mov.b32 out, {h, l};}", (0x12345678,), 0x56781234),
        ("{.reg .v2 .b32 v; mov.v2.b32 v, {x, y}; sub.u32 out, v.y, v.x;}", (1, 9), 8),
        ("add.u32 out, x, (1 << 4) + 010 * 0b11 - WARP_SZ", (0,), 8),
    ],
)
def test_example(instruction, inputs, expected):
    arrays = [np.array([value], np.uint32) for value in inputs]
    assert hex(apply_ptx(instruction, np.uint32, *arrays)[0]) == hex(expected)


def round_exactly(value: Fraction, dtype, mode):
    info = ml_dtypes.finfo(dtype)
    size = abs(value)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    to_whole = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[mode]
    result, sign = abs(to_whole(value / unit) * unit), -1 if value < 0 else 1
    if result > float(info.max):
        result = INF if mode in ("rn", "rm" if sign < 0 else "rp") else info.max
    return sign * float(result)


def draw_finite(dtype, seed):
    """Of every size, and then of nearly one size, so that sums keep digits of both."""
    anywhere = draw_bits(dtype, 200, seed)
    with np.errstate(invalid="ignore"):
        anywhere = anywhere[np.isfinite(anywhere.astype(float)) & (anywhere != 0)][:100]
    return np.concatenate([anywhere, np.random.default_rng(seed).normal(size=100).astype(dtype)])


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, mode) for kind in ("f32", "f64") for mode in ("rn", "rz", "rm", "rp")]
    + [("f16", "rn"), ("bf16", "rn")],
)
def test_arithmetic_rounds_once(kind, mode):
    dtype = FLOATS[kind]
    inputs = [draw_finite(dtype, seed) for seed in range(3)]
    if kind == "bf16":
        # The product is a tie, which only the tiny addend breaks.
        inputs[0][0], inputs[1][0], inputs[2][0] = 1.0625, 1.0625, 2.0**-100
    exact = list(zip(*([Fraction(float(v)) for v in each] for each in inputs), strict=True))
    operations = {
        "sub.{} out, x, y": lambda x, y, z: x - y,
        "mul.{} out, x, y": lambda x, y, z: x * y,
        "fma.{} out, x, y, z": lambda x, y, z: x * y + z,
    }
    if kind in ("f32", "f64"):
        operations["div.{} out, x, y"] = lambda x, y, z: x / y
    for template, function in operations.items():
        found = apply_ptx(template.format(f"{mode}.{kind}"), dtype, *inputs)
        assert_identical(found, [round_exactly(function(*each), dtype, mode) for each in exact])


@pytest.mark.parametrize("mode", ["rn", "rz", "rm", "rp"])
@pytest.mark.parametrize(
    "pair", ["f32.f64", "f16.f64", "f16.f32", "bf16.f32", "f32.s64", "f64.s64", "bf16.s64"]
)
def test_narrowing_rounds_once(pair, mode):
    to, source = pair.split(".")
    x = draw_bits(np.int64, 200) if source == "s64" else draw_finite(FLOATS[source], 0)
    found = apply_ptx(f"cvt.{mode}.{pair} out, x", FLOATS[to], x)
    assert_identical(found, [round_exactly(Fraction(v), FLOATS[to], mode) for v in x.tolist()])


def test_halves_convert_exactly_and_to_even():
    every = np.arange(0, 2**16, 67, dtype=np.uint16).view(np.float16)
    assert_identical(apply_ptx("cvt.f32.f16 out, x", np.float32, every), every)
    with np.errstate(all="ignore"):
        ties = (every.astype(np.float32) + np.nextafter(every, np.float16(INF))) / 2
    ties[:3] = [65520, INF, NAN]
    assert_identical(apply_ptx("cvt.rn.f16.f32 out, x", np.float16, ties), ties)


@pytest.mark.parametrize(
    ("kind", "dtype"), [("e4m3", ml_dtypes.float8_e4m3fn), ("e5m2", ml_dtypes.float8_e5m2)]
)
def test_fp8(kind, dtype):
    every = np.arange(256, dtype=np.uint8).view(dtype)
    found = apply_ptx(f"cvt.rn.f16x2.{kind}x2 out, x", np.uint32, every.view(np.uint16))
    assert_identical(found.view(np.float16), every)

    x = np.append(np.geomspace(1e-6, 1e6, 500) * np.resize([1, 1, -1], 500), [INF, NAN])
    x, most = x.astype(np.float32), float(ml_dtypes.finfo(dtype).max)
    instruction = f"cvt.rn.satfinite.{kind}x2.f32 out, y, x"
    found = apply_ptx(instruction, np.uint16, x[::2].copy(), x[1::2].copy())
    assert_identical(found.view(dtype), x.clip(-most, most))
