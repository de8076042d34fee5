"""Conversions of narrow floats round once, on every path that the compiler has."""

import ml_dtypes
import numpy as np
import pytest
from lanewise import assert_identical, evaluate, on_every_cpu

import tilewright
import tilewright.language as tl
from tilewright.language.context import primitive

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NARROW = {
    tl.float16: np.float16,
    tl.bfloat16: ml_dtypes.bfloat16,
    tl.float8e4nv: ml_dtypes.float8_e4m3fn,
    tl.float8e5: ml_dtypes.float8_e5m2,
    tl.float8e4b8: ml_dtypes.float8_e4m3fnuz,
    tl.float8e5b16: ml_dtypes.float8_e5m2fnuz,
}


def cast_to(dtype, rounding=None):
    def cast(x):
        return x.to(dtype, fp_downcast_rounding=rounding)

    cast.__qualname__ = f"cast_to_{dtype}_{rounding}"
    return primitive(cast)


def round_exactly(x, dtype, toward_zero=False):
    info, x = ml_dtypes.finfo(dtype), x.astype(np.longdouble)
    step = np.ldexp(np.longdouble(1), np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant)
    rounded = (np.trunc if toward_zero else np.rint)(x / step) * step
    clipped = np.clip(rounded, -float(info.max), float(info.max))
    saturates = np.isfinite(x) & toward_zero | (info.bits == 8)
    return np.where(saturates, clipped, rounded).astype(np.float32).astype(dtype)


def hard_float32s():
    """At every exponent, each type's ties and their neighbours."""
    low = np.array([0, 1, 0x1000, 0x3000, 0x8000, 0x8001, 0xFFFF], np.uint32)
    high = np.flatnonzero(np.isin(np.arange(2**16) % 8, (0, 1, 7))).astype(np.uint32) << 16
    return (high[:, None] + low).ravel().view(np.float32)


@on_every_cpu
@pytest.mark.parametrize("source", [np.float32, np.float64])
def test_narrowing(target, source):
    x = hard_float32s().astype(source)
    if source == np.float64:  # These would become ties in float32.
        x = np.concatenate([x[::5] * (1 + 1e-12), x[::5] * (1 - 1e-12)])
    types = {**NARROW, **({tl.float32: np.float32} if source == np.float64 else {})}
    cases = [(dtype, rounding) for dtype in types for rounding in ("rtne", "rtz")]
    casts, dtypes = [cast_to(*case) for case in cases], [types[dtype] for dtype, _ in cases]
    for (dtype, rounding), found in zip(
        cases, evaluate(target, casts, x, dtypes=dtypes), strict=True
    ):
        expected = round_exactly(x, types[dtype], rounding == "rtz")
        assert_identical(found, expected, x, name=(dtype, rounding))


@on_every_cpu
@pytest.mark.parametrize("dtype", NARROW.values())
def test_widening_every_value(target, dtype):
    size = np.dtype(dtype).itemsize
    x = np.arange(256**size).astype(f"u{size}").view(dtype)
    (found,) = evaluate(target, [cast_to(tl.float32)], x, dtypes=[np.float32])
    assert_identical(found, x.astype(np.float32), x)


@tilewright.jit
def convert_runs(outputs, x, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    for k in tl.static_range(len(outputs)):
        tl.store(outputs[k] + i, tl.load(x + i))


def convert_on_gpu(arch, x, dtypes, run):
    """Each thread takes `run` neighbours. Gives the results, and the code."""
    block = run * (64 if arch.startswith("gfx9") else 32)
    padded = np.resize(x, tilewright.cdiv(len(x), block) * block)
    outputs = tuple(np.zeros(len(padded), dtype) for dtype in dtypes)
    with tilewright.use_target(f"sim:{arch}"):
        code = convert_runs[(len(padded) // block,)](outputs, padded, block, num_warps=1).asm
    return [each[: len(x)] for each in outputs], code["ptx" if "ptx" in code else "amdgcn"]


@pytest.mark.parametrize("run", [1, 2, 4])
@pytest.mark.parametrize(
    ("arch", "dtype", "instruction"),
    [
        ("sm_80", tl.float8e4nv, "f16x2"),
        ("sm_80", tl.float8e5, ""),
        ("sm_90", tl.float8e4nv, "f16x2.e4m3x2"),
        ("sm_90", tl.float8e5, "f16x2.e5m2x2"),
        ("gfx942", tl.float8e4nv, "v_pk_mul_f16"),
        ("gfx942", tl.float8e4b8, "v_cvt_pk_f32_fp8"),
        ("gfx942", tl.float8e5b16, "v_cvt_pk_f32_bf8"),
        ("gfx950", tl.float8e4nv, "v_cvt_scalef32_pk_bf16_fp8"),
        ("gfx950", tl.float8e5, "v_cvt_scalef32_pk_f16_bf8"),
        ("gfx950", tl.float8e4b8, ""),
        ("gfx1100", tl.float8e5, "v_perm_b32"),
    ],
)
def test_gpus_widen_8_bit_floats_in_pairs(arch, dtype, instruction, run):
    x = np.arange(256 * 5).repeat(np.arange(256 * 5) % 3 + 1).astype(np.uint8).view(NARROW[dtype])
    types = np.float16, ml_dtypes.bfloat16, np.float32, np.float64
    results, code = convert_on_gpu(arch, x, types, run)
    for wide, found in zip(types, results, strict=True):
        assert_identical(found, x.astype(np.float32).astype(wide), x, name=wide)
    assert instruction in code or run == 1


@pytest.mark.parametrize(("source", "run"), [("f4", 2), ("f4", 4), ("f2", 4), ("bfloat16", 8)])
@pytest.mark.parametrize(
    ("arch", "instruction"),
    [("sm_90", "e4m3x2.f32"), ("gfx942", "v_cvt_pk_bf8_f32"), ("gfx950", "v_cvt_pk_fp8_f32")],
)
def test_gpus_narrow_in_pairs_and_saturate(arch, instruction, source, run):
    x = hard_float32s() if source == "f4" else np.arange(2**16).astype("u2").view(source)
    results, code = convert_on_gpu(arch, x, NARROW.values(), run)
    for dtype, found in zip(NARROW.values(), results, strict=True):
        assert_identical(found, round_exactly(x.astype("f4"), dtype), x, name=dtype)
    assert instruction in code
    assert ("v_cvt_pk_bf16_f32" in code) == (arch == "gfx950" and source != "bfloat16")


@on_every_cpu
@pytest.mark.parametrize("source", [np.int32, np.uint32, np.int64, np.uint64])
def test_integers_round_once(target, source):
    random = np.random.default_rng(0)
    ties = random.integers(-(2**9), 2**9, 5000) << random.integers(
        0, np.iinfo(source).bits - 8, 5000
    )
    x = (ties + random.integers(-1, 2, 5000)).astype(source)
    results = evaluate(target, [cast_to(dtype) for dtype in NARROW], x, dtypes=NARROW.values())
    for dtype, found in zip(NARROW.values(), results, strict=True):
        assert_identical(found, round_exactly(x, dtype), x, name=dtype)
