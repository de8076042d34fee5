"""The bounds of docs/numerics.md, over the whole range of each function."""

import numpy as np
import pytest
from lanewise import (
    assert_identical,
    assert_within_ulps,
    evaluate,
    on_every_cpu,
    on_ref_and_cpu,
    sample_floats,
    sample_pairs,
)
from scipy import special

import tilewright
import tilewright.language as tl
from tilewright.language.extra import libdevice
from tilewright.runtime.driver import use_target

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

INLINE = {
    "exp": (np.exp, 1.5),
    "exp2": (np.exp2, 1.5),
    "expm1": (np.expm1, 2),
    "log": (np.log, 1),
    "log2": (np.log2, 2),
    "log1p": (np.log1p, 1.5),
    "tanh": (np.tanh, 3),
    "erf": (special.erf, 8),
    "sin": (np.sin, 4),
    "cos": (np.cos, 4),
    "sqrt": (np.sqrt, 0.5),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 1.5),
}
FUNCTIONS = [getattr(libdevice, name) for name in INLINE]


@on_every_cpu
def test_float32(target):
    near_multiples_of_pi = np.arange(1, 400_000, 37) * (np.pi / 2)
    x = np.concatenate([sample_floats(np.float32, 20_000), near_multiples_of_pi.astype(np.float32)])
    for name, found in zip(INLINE, evaluate(target, FUNCTIONS, x), strict=True):
        reference, bound = INLINE[name]
        assert_within_ulps(found, reference(x.astype(np.float64)), bound, x, name=name)


@on_ref_and_cpu
def test_float64(target):
    x = sample_floats(np.float64, 2000)
    for name, found in zip(INLINE, evaluate(target, FUNCTIONS, x), strict=True):
        wide = x if name == "erf" else x.astype(np.longdouble)
        assert_within_ulps(found, INLINE[name][0](wide), 4, x, name=name)


@on_ref_and_cpu
def test_every_float16(target):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    for name, found in zip(INLINE, evaluate(target, FUNCTIONS, x), strict=True):
        assert_within_ulps(found, INLINE[name][0](x.astype(np.float64)), 0.501, x, name=name)


@on_every_cpu
def test_powers_of_two_are_exact(target):
    exponents = np.arange(-149, 128, dtype=np.float32)
    powers = np.ldexp(np.float32(1), exponents.astype(int))
    assert_identical(*evaluate(target, [tl.exp2], exponents), powers, exponents)
    assert_identical(*evaluate(target, [tl.log2], powers), exponents, powers)


@on_every_cpu
def test_pow(target):
    x, y = sample_pairs(np.float32, 10_000)
    near_one = np.linspace(0.9, 1.1, 5000, dtype=np.float32)
    x = np.concatenate([x, np.abs(x), x, near_one])
    y = np.concatenate(
        [y, np.fmod(y, 3), np.rint(y), np.linspace(-900, 900, 5000, dtype=np.float32)]
    )
    (found,) = evaluate(target, [libdevice.pow], x, y)
    assert_within_ulps(found, np.power(x.astype(np.float64), y.astype(np.float64)), 0.51, x, y)


@on_every_cpu
def test_extrema_pass_over_nan_and_remainders_are_exact(target):
    x, y = sample_pairs(np.float32, 500)
    most, least, remainder = evaluate(target, [tl.maximum, tl.minimum, libdevice.fmod], x, y)
    np.testing.assert_array_equal(most, np.fmax(x, y))
    np.testing.assert_array_equal(least, np.fmin(x, y))
    assert_identical(remainder, np.fmod(x, y), x, y)


def test_a_scalar_gets_the_same_result_as_a_lane():
    @tilewright.jit
    def one_by_one(x, out, FUNCTIONS: tl.constexpr):
        i = tl.program_id(0)
        for k in tl.static_range(len(FUNCTIONS)):
            tl.store(out + k * tl.num_programs(0) + i, FUNCTIONS[k](tl.load(x + i)))

    x = np.random.default_rng(0).uniform(-110, 110, 2000).astype(np.float32)
    out = np.zeros((len(FUNCTIONS), len(x)), np.float32)
    with use_target("cpu"):
        one_by_one[(len(x),)](x, out, tuple(FUNCTIONS))
    for name, scalars, lanes in zip(INLINE, out, evaluate("cpu", FUNCTIONS, x), strict=True):
        assert_identical(scalars, lanes, x, name=name)
