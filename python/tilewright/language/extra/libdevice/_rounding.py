"""Arithmetic and conversions in IEEE's four rounding modes.

The suffixes are `rn` for nearest even, `rz` toward zero, `rd` down and `ru` up. Each function
rounds to nearest, finds on which side the exact result lies, and steps that way if it must.
"""

from collections.abc import Callable
from functools import partial

from ...context import wrapping
from ...dtypes import dtype, float32, float64, int32, int64, uint32, uint64
from ...elementwise import where
from ...tensors import Operand, tensor, to_tensor
from ._support import (
    Function,
    as_floats,
    as_integer,
    as_type,
    computed_in,
    constant,
    define,
    emit,
    list_definitions,
    magnitude,
    saturate,
    to_bits,
)


def _in_each_mode(name: str, function: Callable[..., tensor]) -> list[Function]:
    return [define(f"{name}_{mode}", partial(function, mode)) for mode in ("rn", "rz", "rd", "ru")]


def _floats(*operands: Operand) -> list[tensor]:
    floats = as_floats(*operands)
    if floats[0].dtype not in (float32, float64):
        raise TypeError(f"a rounding mode needs fp32 or fp64, but found {floats[0].dtype}")
    return floats


def _step(mode: str, nearest: tensor, is_below: tensor, is_above: tensor) -> tensor:
    """Rounds a result that is below, above or equal to `nearest`."""
    if mode == "rn":
        return nearest
    bits = to_bits(nearest)
    is_negative = bits < 0
    with wrapping():
        if mode == "rz":
            bits = where(where(is_negative, is_above, is_below), bits - 1, bits)
        else:
            upward = where(is_negative, -1, 1).to(bits.dtype)
            bits += where(is_above, upward, 0) if mode == "ru" else where(is_below, -upward, 0)
    return bits.to(nearest.dtype, bitcast=True)


def _is_negative(a: tensor, b: tensor, c: tensor) -> tensor:
    """Whether `a * b + c < 0`. Even a sum that underflows keeps its sign."""
    total = emit("math.fma", a, b, c)
    return to_tensor((to_bits(total) < 0) & (total == total))


def _add(mode: str, x: Operand, y: Operand) -> tensor:
    x, y = _floats(x, y)
    if mode == "rd":  # This way an exact zero is negative, as it should be.
        return -_add("ru", -x, -y)
    total = emit("arith.addf", x, y)
    is_larger = magnitude(x) > magnitude(y)
    kept = emit("arith.subf", total, where(is_larger, x, y))
    smaller = where(is_larger, y, x)
    return _step(mode, total, smaller < kept, smaller > kept)


def _sub(mode: str, x: Operand, y: Operand) -> tensor:
    x, y = _floats(x, y)
    return _add(mode, x, -y)


def _mul(mode: str, x: Operand, y: Operand) -> tensor:
    x, y = _floats(x, y)
    product = emit("arith.mulf", x, y)
    return _step(mode, product, _is_negative(x, y, -product), _is_negative(-x, y, product))


def _div(mode: str, x: Operand, y: Operand) -> tensor:
    x, y = _floats(x, y)
    quotient = emit("arith.divf", x, y)
    x, y = where(y < 0, -x, x), magnitude(y)
    return _step(mode, quotient, _is_negative(-quotient, y, x), _is_negative(quotient, y, -x))


def _sqrt(mode: str, x: Operand) -> tensor:
    (x,) = _floats(x)
    root = emit("math.sqrt", x)
    return _step(mode, root, _is_negative(-root, root, x) & (x > 0), _is_negative(root, root, -x))


def _narrow(mode: str, x: Operand) -> tensor:
    x = as_type(x, float64)
    nearest = x.to(float32)
    return _step(mode, nearest, x < nearest, x > nearest)


def _fma(mode: str, x: Operand, y: Operand, z: Operand) -> tensor:
    x, y, z = _floats(x, y, z)
    if mode == "rn":
        return emit("math.fma", x, y, z)
    if x.dtype == float64:
        raise NotImplementedError(f"fma_{mode} is not supported on fp64; fma_rn is")
    # The product is exact, and rounding twice in one direction does no harm.
    return _narrow(mode, _add(mode, emit("arith.mulf", x.to(float64), y), z))


def _to_integer(source: dtype, target: dtype, mode: str, x: Operand) -> tensor:
    """Saturates, and gives for NaN what NVIDIA's instructions do."""
    op = {"rn": "roundeven", "rz": "trunc", "rd": "floor", "ru": "ceil"}[mode]
    width = target.primitive_bitwidth
    nan = 0 if (source, width) == (float32, 32) else 1 << (width - 1)
    return saturate(emit(f"math.{op}", as_type(x, source)), target, nan)


def _to_float(source: dtype, target: dtype, mode: str, x: Operand) -> tensor:
    x = as_integer(x).to(source)
    nearest = x.to(target)
    overflows = nearest >= constant(float(source.get_int_max_value() + 1), target)
    back = nearest.to(source)
    return _step(mode, nearest, overflows | (x < back), ~overflows & (x > back))


@computed_in(float64)
def rsqrt_rn(x: tensor) -> tensor:
    """Correctly rounded for fp32."""
    return 1 / emit("math.sqrt", x)


add_rn, add_rz, add_rd, add_ru = _in_each_mode("add", _add)
sub_rn, sub_rz, sub_rd, sub_ru = _in_each_mode("sub", _sub)
mul_rn, mul_rz, mul_rd, mul_ru = _in_each_mode("mul", _mul)
div_rn, div_rz, div_rd, div_ru = _in_each_mode("div", _div)
sqrt_rn, sqrt_rz, sqrt_rd, sqrt_ru = _in_each_mode("sqrt", _sqrt)
fma_rn, fma_rz, fma_rd, fma_ru = _in_each_mode("fma", _fma)
rcp_rn, rcp_rz, rcp_rd, rcp_ru = _in_each_mode("rcp", lambda mode, x: _div(mode, 1, x))
int2double_rn = define("int2double_rn", partial(_to_float, int32, float64, "rn"))
uint2double_rn = define("uint2double_rn", partial(_to_float, uint32, float64, "rn"))


def _define_conversions() -> list[Function]:
    """Such as `float2int_rz` and `ull2double_ru`."""
    functions = _in_each_mode("double2float", _narrow)
    for name, real in (("float", float32), ("double", float64)):
        for other, whole in (("int", int32), ("uint", uint32), ("ll", int64), ("ull", uint64)):
            functions += _in_each_mode(f"{name}2{other}", partial(_to_integer, real, whole))
            if whole.primitive_bitwidth >= real.primitive_bitwidth:
                functions += _in_each_mode(f"{other}2{name}", partial(_to_float, whole, real))
    return functions


globals().update({function.__name__: function for function in _define_conversions()})
__all__ = list_definitions(globals())
