"""Special functions that the C library lacks. All are computed in float64."""

import math

from ...dtypes import float64
from ...elementwise import where
from ...tensors import tensor
from . import _elementary as c
from ._support import (
    at_least,
    at_most,
    computed_in,
    emit,
    list_definitions,
    magnitude,
    polynomial,
)

_ROOT_PI = math.sqrt(math.pi)


@computed_in(float64)
def erfcx(x: tensor) -> tensor:
    """`exp(x**2) * erfc(x)`."""
    near = at_least(x, -27)
    square = emit("arith.mulf", near, near)
    product = c.exp(square) * (1 + c.fma(near, near, -square)) * c.erfc(near)
    series = [math.prod(0.5 - j for j in range(1, k + 1)) / _ROOT_PI for k in range(8)]
    return where(x < 25, product, polynomial(1 / square, series) / x)


@computed_in(float64)
def normcdf(x: tensor) -> tensor:
    """The standard normal distribution function."""
    # In the tail erfc magnifies the rounding of its argument, so that is made up for.
    x = at_most(at_least(x, -40), 40)
    scale, scale_error = -math.sqrt(0.5), 4.833646656726457e-17
    t = emit("arith.mulf", x, scale)
    lost = c.fma(x, scale, -t) + x * scale_error
    return 0.5 * c.erfc(t) - lost * c.exp(-t * t) / _ROOT_PI


def _invert_erf(p: tensor, q: tensor) -> tensor:
    """The `x >= 0` with `erf(x) = p` and `erfc(x) = q`. Only the smaller need be exact."""
    is_tail, log_q = q < 0.5, c.log(q)
    # Solve erf(x)^2 ~ 1 - exp(-x^2 (4/pi + a x^2) / (1 + a x^2)) for a start within 1%.
    a = 0.147
    log = where(is_tail, log_q, c.log1p(-p)) + c.log1p(p)
    middle = 2 / (math.pi * a) + log / 2
    x = c.sqrt(magnitude(log) / a / (c.sqrt(middle * middle - log / a) + middle))
    for _ in range(3):  # Halley's method triples the correct digits.
        growth = c.exp(x * x + where(is_tail, log_q, 0))
        step = _ROOT_PI / 2 * where(is_tail, growth - erfcx(x), (c.erf(x) - p) * growth)
        x -= step / (1 + x * step)
    return where(q == 0, math.inf, x)


@computed_in(float64)
def erfinv(x: tensor) -> tensor:
    return c.copysign(_invert_erf(magnitude(x), 1 - magnitude(x)), x)


@computed_in(float64)
def erfcinv(x: tensor) -> tensor:
    return c.copysign(_invert_erf(magnitude(1 - x), where(x > 1, 2 - x, x)), 1 - x)


@computed_in(float64)
def normcdfinv(x: tensor) -> tensor:
    return 0 - math.sqrt(2) * erfcinv(2 * x)


def _modified_bessel(order: int, x: tensor) -> tensor:
    """For `x >= 0`: the power series up to 20, and the asymptotic one beyond."""
    series = [1 / (math.factorial(k) * math.factorial(k + order)) for k in range(36)]
    near = polynomial(x * x / 4, series) * (x / 2 if order else 1)
    terms = [1 / math.sqrt(2 * math.pi)]
    for k in range(1, 24):
        terms.append(terms[-1] * ((2 * k - 1) ** 2 - 4 * order**2) / (8 * k))
    x = at_most(x, 1000)
    half = c.exp(x / 2)
    return where(x < 20, near, half * polynomial(1 / x, terms) / c.sqrt(x) * half)


@computed_in(float64)
def cyl_bessel_i0(x: tensor) -> tensor:
    return _modified_bessel(0, magnitude(x))


@computed_in(float64)
def cyl_bessel_i1(x: tensor) -> tensor:
    return c.copysign(_modified_bessel(1, magnitude(x)), x)


__all__ = list_definitions(globals())
