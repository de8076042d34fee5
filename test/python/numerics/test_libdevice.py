"""Every function of libdevice, against NumPy, SciPy or exact arithmetic."""

import math
import operator
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from lanewise import (
    assert_identical,
    assert_within_ulps,
    evaluate,
    on_ref_and_cpu,
    random_bits,
    sample_floats,
    sample_pairs,
    special_values,
)
from scipy import special

import tilewright
import tilewright.language as tl
from tilewright.compiler.errors import CompilationError
from tilewright.language.extra import libdevice

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
both_floats = pytest.mark.parametrize("dtype", [np.float32, np.float64])
MODES = ("rn", "rz", "rd", "ru")


def run(target, names, *inputs, dtypes=None):
    functions = [getattr(libdevice, name) for name in names]
    return dict(zip(names, evaluate(target, functions, *inputs, dtypes=dtypes), strict=True))


def round_away(x):
    return np.copysign(np.trunc(x) + np.trunc(2 * np.fmod(np.nan_to_num(x), 1)), x)


def logb(x):
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log2(np.abs(x)))


UNARY = {
    **{name: (getattr(np, name), 0) for name in ("abs", "ceil", "floor", "trunc", "rint")},
    **{name: (getattr(np, name), 4) for name in ("cbrt", "cosh", "sinh", "tan", "log10")},
    **{f"a{name}": (getattr(np, f"arc{name}"), 4) for name in ("cos", "sin", "tan")},
    **{f"a{name}h": (getattr(np, f"arc{name}h"), 4) for name in ("cos", "sin", "tan")},
    **{f"fast_{name}f": (getattr(np, name), 4) for name in ("cos", "sin", "tan", "tanh", "exp")},
    **{f"fast_{name}f": (getattr(np, name), 4) for name in ("log", "log2", "log10")},
    **dict.fromkeys(("exp10", "fast_exp10f"), (lambda x: 10**x, 4)),
    "nearbyint": (np.rint, 0),
    "round": (round_away, 0),
    "logb": (logb, 0),
    "saturatef": (lambda x: np.where(x > 0, np.minimum(x, 1), 0), 0),
    "rcbrt": (lambda x: 1 / np.cbrt(x), 8),
}
BINARY = {
    "atan2": (np.arctan2, 4),
    "copysign": (np.copysign, 0),
    "fast_dividef": (np.divide, 0.501),
    "fast_powf": (np.power, 4),
    "fdim": (lambda x, y: np.where(x <= y, 0, x - y), 0.501),
    "fmod": (np.fmod, 0),
    "hypot": (np.hypot, 4),
}


@on_ref_and_cpu
@both_floats
@pytest.mark.parametrize("table", [UNARY, BINARY], ids=["unary", "binary"])
def test_c_functions(target, dtype, table):
    inputs = sample_pairs(dtype, 500) if table is BINARY else [sample_floats(dtype, 500)]
    for name, found in run(target, table, *inputs).items():
        reference, bound = table[name]
        exact = reference(*(x.astype(np.longdouble) for x in inputs))
        assert_within_ulps(found, exact, bound, *inputs, name=name)


def invert_erfc(q):
    if q > 1:
        return -invert_erfc(2 - q)
    start = special.erfcinv(max(float(q), 1e-300))
    return mpmath.findroot(lambda x: mpmath.log(mpmath.erfc(x) / q), start)


def spread(low, high):
    """Positive numbers between two powers of ten."""
    return np.logspace(low, high, 40)


TAILS = np.concatenate([spread(-37, -0.01), 1 - spread(-7, -0.5)])
BOTH_SIGNS = np.concatenate([spread(-20, 1), -spread(-2, 0.9), np.linspace(-9, 85, 60)])
SPECIAL = {
    "sinpi": (mpmath.sinpi, np.append(BOTH_SIGNS, spread(2, 6)), 4),
    "cospi": (mpmath.cospi, np.append(BOTH_SIGNS, spread(2, 6)), 4),
    "erfc": (mpmath.erfc, BOTH_SIGNS / 4, 5),
    "erfcx": (lambda x: mpmath.erfc(x) * mpmath.exp(x * x), BOTH_SIGNS, 8),
    "normcdf": (mpmath.ncdf, -BOTH_SIGNS / 3, 8),
    "erfinv": (mpmath.erfinv, np.append(TAILS, -TAILS), 8),
    "erfcinv": (invert_erfc, np.append(TAILS, 1 + spread(-6, -0.01)), 8),
    "normcdfinv": (lambda p: -mpmath.sqrt(2) * invert_erfc(2 * p), TAILS, 8),
    "cyl_bessel_i0": (lambda x: mpmath.besseli(0, x), BOTH_SIGNS, 16),
    "cyl_bessel_i1": (lambda x: mpmath.besseli(1, x), BOTH_SIGNS, 16),
    "lgamma": (mpmath.loggamma, spread(-20, 20), 8),
    "tgamma": (mpmath.gamma, spread(-20, 1.5), 10),
}


@on_ref_and_cpu
@both_floats
@pytest.mark.parametrize("name", SPECIAL)
def test_special_functions(target, dtype, name):
    reference, x, bound = SPECIAL[name]
    x = x.astype(dtype)
    with mpmath.workdps(30):
        exact = np.array([str(reference(mpmath.mpf(float(each)))) for each in x], np.longdouble)
    kept = exact != 0
    assert_within_ulps(run(target, [name], x)[name][kept], exact[kept], bound, x[kept])


@on_ref_and_cpu
@pytest.mark.parametrize(
    "name, x, expected",
    [
        ("sinpi", [-0.0, 1, -1, 2.5, 1e300, np.inf], [-0.0, 0, -0.0, 1, 0, np.nan]),
        ("cospi", [0, 0.5, 1.5, -3, 1e300, np.nan], [1, 0, 0, -1, 1, np.nan]),
        ("erfcx", [-np.inf, -30, 0, np.inf, np.nan], [np.inf, np.inf, 1, 0, np.nan]),
        ("normcdf", [-np.inf, 0, np.inf, np.nan], [0, 0.5, 1, np.nan]),
        ("erfinv", [-1, -0.0, 0, 1, 1.5, np.nan], [-np.inf, -0.0, 0, np.inf, np.nan, np.nan]),
        ("erfcinv", [-1, 0, 1, 2, 3], [np.nan, np.inf, 0, -np.inf, np.nan]),
        ("normcdfinv", [-1, 0, 0.5, 1, 2], [np.nan, -np.inf, 0, np.inf, np.nan]),
        ("cyl_bessel_i0", [-np.inf, 0, 720, np.nan], [np.inf, 1, np.inf, np.nan]),
        ("cyl_bessel_i1", [-np.inf, -0.0, 720, np.nan], [-np.inf, -0.0, np.inf, np.nan]),
    ],
)
def test_limits_of_special_functions(target, name, x, expected):
    x = np.array(x, np.float64)
    assert_identical(run(target, [name], x)[name], np.array(expected, np.float64), x)


@on_ref_and_cpu
@both_floats
def test_bessel_functions(target, dtype):
    x, n = np.linspace(0.5, 50, 200, dtype=dtype), np.arange(200, dtype=np.int32) % 4
    found = run(target, ["j0", "j1", "y0", "y1"], x) | run(target, ["jn", "yn"], n, x)
    for name, values in found.items():
        function = special.jv if name[0] == "j" else special.yv
        exact = function(n if name[1] == "n" else int(name[1]), x.astype(np.float64))
        tolerance = 16 * np.finfo(dtype).eps
        np.testing.assert_allclose(values, exact, rtol=tolerance, atol=tolerance, err_msg=name)


@on_ref_and_cpu
@both_floats
@pytest.mark.parametrize("names", [["rhypot"], ["norm3d", "rnorm3d"], ["norm4d", "rnorm4d"]])
def test_norms_do_not_overflow(target, dtype, names):
    random = np.random.default_rng(0)
    scales = np.finfo(dtype).max ** random.uniform(-0.9, 0.9, 300)
    count = 2 if names == ["rhypot"] else int(names[0][4])
    inputs = [(random.normal(size=300) * scales).astype(dtype) for _ in range(count)]
    norm = np.sqrt(sum(x.astype(np.longdouble) ** 2 for x in inputs))
    for name, found in run(target, names, *inputs).items():
        assert_within_ulps(found, 1 / norm if name[0] == "r" else norm, 8, name=name)


def saturate(x, dtype, nan):
    info = np.iinfo(dtype)
    values = [nan if v != v else int(min(max(v, info.min), info.max)) for v in x.tolist()]
    return np.array([value % 2**info.bits for value in values], np.uint64).astype(dtype)


@on_ref_and_cpu
@both_floats
def test_classes_and_exponents(target, dtype):
    x = sample_floats(dtype, 200)
    expected = {
        "isnan": np.isnan(x),
        "isinf": np.isinf(x),
        "finitef": np.isfinite(x),
        "isfinited": np.isfinite(x),
        "signbit": np.signbit(x).astype(np.int32),
        "llrint": saturate(np.rint(x), np.int64, -(2**63)),
        "llround": saturate(round_away(x), np.int64, -(2**63)),
        "ilogb": saturate(logb(x), np.int32, -(2**31)),
    }
    for name, found in run(
        target, expected, x, dtypes=[v.dtype for v in expected.values()]
    ).items():
        assert_identical(found, expected[name], x, name=name)

    n = np.resize(np.append(np.arange(-2200, 2200, 13), [-(2**31), 2**31 - 1]), len(x)).astype(
        np.int32
    )
    found = run(target, ["ldexp", "scalbn", "pow"], x, n, dtypes=[dtype] * 3)
    assert_identical(found["ldexp"], np.ldexp(x, n), x, n)
    assert_identical(found["scalbn"], np.ldexp(x, n), x, n)
    assert_within_ulps(found["pow"], np.power(x.astype(np.longdouble), n), 4, x, n)


@on_ref_and_cpu
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_nextafter_and_remainder(target, dtype):
    x, y = sample_pairs(dtype, 100)
    found = run(target, ["nextafter", "remainder"], x, y)
    np.testing.assert_array_equal(found["nextafter"], np.nextafter(x, y))
    pairs = zip(x.tolist(), y.tolist(), strict=True)
    expected = [math.remainder(a, b) if b and math.isfinite(a) else math.nan for a, b in pairs]
    assert_identical(found["remainder"], np.array(expected, dtype), x, y)


def direct(nearest, mode, side):
    """Rounds a number that `side` compares with floats, given its nearest one."""
    if mode == "rz":
        mode = "ru" if np.signbit(nearest) else "rd"
    way = {"rn": 0, "rd": -1, "ru": 1}[mode]
    beyond = -np.sign(nearest) if np.isinf(nearest) else side(Fraction(float(nearest)))
    return np.nextafter(nearest, nearest.dtype.type(way * np.inf)) if way * beyond > 0 else nearest


def sign(x):
    return (x > 0) - (x < 0)


@on_ref_and_cpu
@both_floats
@pytest.mark.parametrize("name", ["add", "sub", "mul", "div", "rcp", "sqrt"])
def test_directed_arithmetic(target, dtype, name):
    inputs = sample_pairs(dtype, 60)[: 1 if name in ("rcp", "sqrt") else 2]
    others = {"div": operator.truediv, "rcp": lambda x: 1 / x, "sqrt": np.sqrt}
    function = others.get(name) or getattr(operator, name)
    for mode, found in zip(
        MODES, run(target, [f"{name}_{m}" for m in MODES], *inputs).values(), strict=True
    ):
        expected = function(*inputs)
        if mode == "rd" and name in ("add", "sub"):
            expected = -function(-inputs[0], -inputs[1])
        divides_by_zero = (inputs[-1] == 0) & (name in ("div", "rcp"))
        for k in np.flatnonzero(
            np.isfinite(inputs).all(0) & ~np.isnan(expected) & ~divides_by_zero
        ):
            exact = [Fraction(float(x[k])) for x in inputs]

            def side(r, exact=exact):
                return sign(exact[0] - r * r if name == "sqrt" else function(*exact) - r)

            expected[k] = direct(expected[k], mode, side)
        assert_identical(found, expected, *inputs, name=mode)


@on_ref_and_cpu
def test_directed_fma(target):
    x, y, z = np.random.default_rng(0).normal(size=(3, 300)).astype(np.float32)
    z[::2] *= 1e-30
    exact = [Fraction(a) * Fraction(b) + Fraction(c) for a, b, c in np.stack([x, y, z], 1).tolist()]
    found = run(target, ["fma", *(f"fma_{mode}" for mode in MODES)], x, y, z)
    for mode, values in zip(("rn", *MODES), found.values(), strict=True):
        expected = [direct(np.float32(v), mode, lambda r, v=v: sign(v - r)) for v in exact]
        assert_identical(values, np.array(expected), x, y, z, name=mode)


@on_ref_and_cpu
def test_rsqrt_rn(target):
    x = np.abs(sample_floats(np.float32, 2000))
    assert_within_ulps(
        run(target, ["rsqrt_rn"], x)["rsqrt_rn"], 1 / np.sqrt(x.astype(np.longdouble)), 0.5, x
    )


WHOLE = {"int": np.int32, "uint": np.uint32, "ll": np.int64, "ull": np.uint64}
REAL = {"float": np.float32, "double": np.float64}


@on_ref_and_cpu
@pytest.mark.parametrize("real", REAL)
def test_directed_conversions_to_integers(target, real):
    x = np.append(
        sample_floats(REAL[real], 50), np.array([2.0**31, 2.0**32, 2.0**63, 2.0**64], REAL[real])
    )
    cases = {f"{real}2{whole}_{mode}": (WHOLE[whole], mode) for whole in WHOLE for mode in MODES}
    for name, found in run(target, cases, x, dtypes=[dtype for dtype, _ in cases.values()]).items():
        dtype, mode = cases[name]
        rounded = dict(zip(MODES, (np.rint, np.trunc, np.floor, np.ceil), strict=True))[mode](x)
        nan = 0 if x.itemsize == found.itemsize == 4 else 1 << (8 * found.itemsize - 1)
        assert_identical(found, saturate(rounded, dtype, nan), x, name=name)


@on_ref_and_cpu
@pytest.mark.parametrize("source", [*WHOLE, "double"])
def test_directed_conversions_to_floats(target, source):
    if source == "double":
        x = sample_floats(np.float64, 100)
        x = x[np.isfinite(x)]
    else:
        info = np.iinfo(WHOLE[source])
        x = np.append(
            random_bits(info.dtype, 200), np.array([info.min, info.max, 0, 5], info.dtype)
        )
    names = [name for name in libdevice.__all__ if name.startswith((f"{source}2f", f"{source}2d"))]
    dtypes = [REAL[name.split("2")[1][:-3]] for name in names]
    for name, found in run(target, names, x, dtypes=dtypes).items():
        expected = [
            direct(nearest, name[-2:], lambda r, v=v: sign(Fraction(v) - r))
            for nearest, v in zip(x.astype(found.dtype), x.tolist(), strict=True)
        ]
        assert_identical(found, np.array(expected), x, name=name)


@on_ref_and_cpu
@pytest.mark.parametrize("dtype", WHOLE.values())
def test_integer_functions(target, dtype):
    width, signed = np.iinfo(dtype).bits, np.iinfo(dtype).min < 0
    x, y, z = (random_bits(dtype, 200, seed) for seed in range(3))
    x[:width] = dtype(1) << np.arange(width, dtype=dtype)
    x[-1] = 0

    def digits(a):
        return format(a % 2**width, f"0{width}b")

    def low24(a):
        return a % 2**24 - (a & 2**23) * 2 * signed

    def permute(a, b, picks):
        pair = (a % 2**32 | b % 2**32 << 32).to_bytes(8, "little")
        return int.from_bytes(bytes(pair[picks >> 4 * k & 7] for k in range(4)), "little")

    unary = {
        "clz": (lambda a: width - len(digits(a).lstrip("0")), np.int32),
        "popc": (lambda a: digits(a).count("1"), np.int32),
        "ffs": (lambda a: digits(a)[::-1].find("1") + 1, np.int32),
        "brev": (lambda a: int(digits(a)[::-1], 2), dtype),
        "abs": (abs, dtype),
    }
    binary = {
        "mulhi": (lambda a, b: a * b >> width, dtype),
        "hadd": (lambda a, b: a + b >> 1, dtype),
        "rhadd": (lambda a, b: a + b + 1 >> 1, dtype),
    }
    tables = [unary, binary]
    if width == 32:
        binary["mul24"] = (lambda a, b: low24(a) * low24(b), dtype)
        tables.append(
            {"sad": (lambda a, b, c: abs(a - b) + c, dtype), "byte_perm": (permute, np.int32)}
        )
    for arity, table in enumerate(tables, 1):
        inputs = (x, y, z)[:arity]
        for name, found in run(
            target, table, *inputs, dtypes=[t for _, t in table.values()]
        ).items():
            exact = [v % 2**64 for v in map(table[name][0], *(each.tolist() for each in inputs))]
            assert_identical(
                found, np.array(exact, np.uint64).astype(found.dtype), *inputs, name=name
            )


@on_ref_and_cpu
def test_floats_as_bits(target):
    double, single = special_values(np.float64), special_values(np.float32)
    low, high = double.view(np.int32).reshape(-1, 2).T.copy()
    for name, inputs, expected in [
        ("float_as_int", [single], single.view(np.int32)),
        ("float_as_uint", [single], single.view(np.uint32)),
        ("int_as_float", [single.view(np.int32)], single),
        ("uint_as_float", [single.view(np.uint32)], single),
        ("double_as_longlong", [double], double.view(np.int64)),
        ("longlong_as_double", [double.view(np.int64)], double),
        ("double2hiint", [double], high),
        ("double2loint", [double], low),
        ("hiloint2double", [high, low], double),
    ]:
        assert_identical(
            run(target, [name], *inputs, dtypes=[expected.dtype])[name], expected, name=name
        )


def test_literals_take_the_tensors_type_and_products_are_not_fused():
    @tilewright.jit
    def powers(x):
        return libdevice.pow(x, 2) + libdevice.pow(x, 0.1) + libdevice.pow(3, x)

    @tilewright.jit
    def rounding_error(x):
        return libdevice.mul_rn(x, x) - libdevice.fma(x, x, 0)

    x = np.linspace(0.1, 2, 100)
    total, error = evaluate("cpu", [powers, rounding_error], x)
    np.testing.assert_allclose(total, x**2 + x**0.1 + 3**x, rtol=2e-15)
    assert (error == 0).all()


def test_the_vendors_modules():
    from triton.language.extra.cuda.libdevice import tanh

    @tilewright.jit
    def kernel(out):
        tl.extra.cuda.gdc_wait()
        tl.store(out, tl.extra.hip.libdevice.popc(7) + tl.extra.cuda.num_threads())
        tl.extra.cuda.gdc_launch_dependents()

    kernel[(1,)](out := np.zeros(1, np.int32), num_warps=2)
    assert out[0] == 67 and tanh is libdevice.tanh


@pytest.mark.parametrize(
    "function, dtypes, message",
    [
        (libdevice.rcp64h, ["f8"], "rcp64h is not supported: .*rcp_rn"),
        (libdevice.fma_rd, ["f8"] * 3, "fma_rd is not supported on fp64"),
        (libdevice.add_rz, ["f2"] * 2, "a rounding mode needs fp32 or fp64, but found fp16"),
        (libdevice.tanh, ["i4"], "expected floats, but found int32"),
        (libdevice.popc, ["f4"], "expected an integer of 32 or 64 bits, but found fp32"),
        (libdevice.hypot, ["f4"], "expected 2 operands for hypot"),
    ],
)
def test_errors(function, dtypes, message):
    with pytest.raises(CompilationError, match=message):
        evaluate("ref", [function], *(np.zeros(1, dtype) for dtype in dtypes))
