"""The functions of the C library, and their near relatives."""

import functools
import math

from ...context import builder, primitive
from ...dtypes import float32, float64, int32, int64
from ...elementwise import maximum, minimum, where
from ...tensors import Operand, tensor, to_tensor
from .._unportable import unportable
from ._support import (
    Function,
    as_floats,
    as_integer,
    as_type,
    at_most,
    computed_in,
    define,
    emit,
    list_definitions,
    magnitude,
    saturate,
    to_bits,
)


def _op(name: str, op: str | None = None) -> Function:
    return define(name, functools.partial(emit, op or f"math.{name}"))


def _libm(name: str) -> Function:
    return _op(name, f"tile.libm {name}")


acos = _op("acos")
acosh = _op("acosh")
asin = _op("asin")
asinh = _op("asinh")
atan = _op("atan")
atan2 = _op("atan2")
atanh = _op("atanh")
cbrt = _op("cbrt")
ceil = _op("ceil")
copysign = _op("copysign")
cos = _op("cos")
cosh = _op("cosh")
erf = _op("erf")
erfc = _op("erfc")
exp = _op("exp")
exp2 = _op("exp2")
expm1 = _op("expm1")
floor = _op("floor")
fma = _op("fma")
log = _op("log")
log10 = _op("log10")
log1p = _op("log1p")
log2 = _op("log2")
round = _op("round")
rsqrt = _op("rsqrt")
sin = _op("sin")
sinh = _op("sinh")
sqrt = _op("sqrt")
tan = _op("tan")
tanh = _op("tanh")
trunc = _op("trunc")
fmod = _op("fmod", "arith.remf")
nearbyint = _op("nearbyint", "math.roundeven")
rint = _op("rint", "math.roundeven")

exp10 = _libm("exp10")
hypot = _libm("hypot")
j0 = _libm("j0")
j1 = _libm("j1")
lgamma = _libm("lgamma")
logb = _libm("logb")
remainder = _libm("remainder")
tgamma = _libm("tgamma")
y0 = _libm("y0")
y1 = _libm("y1")

# Only GPUs have quicker, rougher forms of these.
fast_cosf = _op("fast_cosf", "math.cos afn")
fast_expf = _op("fast_expf", "math.exp afn")
fast_log10f = _op("fast_log10f", "math.log10 afn")
fast_log2f = _op("fast_log2f", "math.log2 afn")
fast_logf = _op("fast_logf", "math.log afn")
fast_sinf = _op("fast_sinf", "math.sin afn")
fast_tanf = _op("fast_tanf", "math.tan afn")
fast_tanhf = _op("fast_tanhf", "math.tanh afn")
fast_dividef = _op("fast_dividef", "arith.divf afn")
fast_powf = _op("fast_powf", "math.powf afn")
fast_exp10f = define("fast_exp10f", exp10)

rcp64h = unportable("rcp64h", "NVIDIA's hardware defines its result; use rcp_rn")


@primitive
def abs(x: Operand) -> tensor:
    return magnitude(to_tensor(x))


@primitive
def pow(x: Operand, y: Operand) -> tensor:
    """A float to the power of a float or an integer."""
    if not isinstance(y, tensor) and y == 2:
        return emit("arith.mulf", x, x)
    if not (isinstance(y, tensor) and y.dtype.is_int()):
        return emit("math.powf", x, y)
    # A large exponent is even as a float, so the sign comes from the integer.
    (x,) = as_floats(x)
    wide = x.to(float64 if x.dtype == float64 else float32)
    size = emit("math.powf", magnitude(wide), y.to(wide.dtype))
    return where((y & 1) != 0, copysign(size, wide), size).to(x.dtype)


@primitive
def nextafter(x: Operand, y: Operand) -> tensor:
    """The neighbour of `x`, in its own type, in the direction of `y`."""
    x, y = as_floats(x, y)
    if x.dtype.is_fp8():
        raise TypeError(f"nextafter needs floats of 16 bits or more, but found {x.dtype}")
    bits = to_bits(where(x == 0, copysign(x, y), x))
    bits = where((x == 0) | ((x < y) == (x > 0)), bits + 1, bits - 1)
    return where(x == y, y, where((x < y) | (x > y), bits.to(x.dtype, bitcast=True), x + y))


@primitive
def isnan(x: Operand) -> tensor:
    (x,) = as_floats(x)
    return to_tensor(x != x)


@primitive
def isinf(x: Operand) -> tensor:
    return to_tensor(magnitude(*as_floats(x)) == math.inf)


@primitive
def finitef(x: Operand) -> tensor:
    return to_tensor(magnitude(*as_floats(x)) < math.inf)


isfinited = define("isfinited", finitef)


@primitive
def signbit(x: Operand) -> tensor:
    return to_tensor(to_bits(*as_floats(x)) < 0).to(int32)


@computed_in(float32)
def saturatef(x: tensor) -> tensor:
    """`x` clamped to [0, 1]. NaN gives 0."""
    return where(x > 0, at_most(x, 1), 0)


@computed_in(float32)
def fdim(x: tensor, y: tensor) -> tensor:
    return where(x <= y, 0, emit("arith.subf", x, y))


@primitive
def llrint(x: Operand) -> tensor:
    return saturate(rint(x), int64, nan=int64.get_int_min_value())


@primitive
def llround(x: Operand) -> tensor:
    return saturate(round(x), int64, nan=int64.get_int_min_value())


@primitive
def ilogb(x: Operand) -> tensor:
    return saturate(logb(x), int32, nan=int32.get_int_min_value())


@primitive
def ldexp(x: Operand, n: Operand) -> tensor:
    """`x * 2**n`, rounded once."""
    (x,) = as_floats(x)
    left = as_integer(n).to(int64)
    parts = []
    for _ in range(3 if x.dtype == float64 else 1):
        parts.append(minimum(maximum(left, -1000), 1000))
        left -= parts[-1]
    # The largest step comes last, so an earlier one rounds only if the result is zero anyway.
    result = x.to(float64)
    for part in reversed(parts):
        result = emit("arith.mulf", result, ((part + 1023) << 52).to(float64, bitcast=True))
    return result.to(x.dtype)


scalbn = define("scalbn", ldexp)


def _bessel(name: str, n: Operand, x: Operand) -> tensor:
    (x,) = as_floats(x)
    order = as_type(as_integer(n), float64 if x.dtype == float64 else float32)
    return builder().math(f"tile.libm {name}", [order, x]).to(x.dtype)


jn = define("jn", functools.partial(_bessel, "jn"))
yn = define("yn", functools.partial(_bessel, "yn"))


@computed_in(float64)
def _norm(*coordinates: tensor) -> tensor:
    return functools.reduce(hypot, coordinates)


@computed_in(float64)
def _inverse_norm(*coordinates: tensor) -> tensor:
    return 1 / _norm(*coordinates)


norm3d = define("norm3d", lambda x, y, z: _norm(x, y, z))
norm4d = define("norm4d", lambda x, y, z, w: _norm(x, y, z, w))
rhypot = define("rhypot", lambda x, y: _inverse_norm(x, y))
rnorm3d = define("rnorm3d", lambda x, y, z: _inverse_norm(x, y, z))
rnorm4d = define("rnorm4d", lambda x, y, z, w: _inverse_norm(x, y, z, w))


@computed_in(float32)
def rcbrt(x: tensor) -> tensor:
    return emit("arith.divf", 1, cbrt(x))


def _shifted_sinpi(x: tensor, quarters: int) -> tensor:
    """`sin(pi * (x + quarters / 2))`. The angle is reduced before pi makes it inexact."""
    x = x - 2 * trunc(x * 0.5)
    halves = rint(2 * x)
    angle = (x - halves * 0.5) * math.pi
    quadrant = halves.to(int32) + quarters
    value = where((quadrant & 1) == 0, sin(angle), cos(angle))
    return where((quadrant & 2) == 0, value, -value)


@computed_in(float32)
def sinpi(x: tensor) -> tensor:
    value = _shifted_sinpi(x, 0)
    return where(value == 0, copysign(0, x), value)


@computed_in(float32)
def cospi(x: tensor) -> tensor:
    value = _shifted_sinpi(x, 1)
    return where(value == 0, 0, value)


__all__ = list_definitions(globals())
