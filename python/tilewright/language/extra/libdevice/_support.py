"""What the library's functions are built from."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ...context import builder, primitive
from ...dtypes import dtype, float32, float64, get_int_dtype
from ...elementwise import where
from ...tensors import Operand, tensor, to_tensor

Function = Callable[..., tensor]


def define(name: str, function: Function) -> Function:
    """Makes `function` part of the library, under `name`."""

    def named(*args: Operand) -> tensor:
        return function(*args)

    named.__name__ = named.__qualname__ = name
    named.__doc__ = function.__doc__
    return primitive(named)


def list_definitions(names: dict[str, Any]) -> list[str]:
    """The library's functions among a module's globals, without those of the language."""
    return [
        name
        for name, value in names.items()
        if getattr(value, "is_primitive", False)
        and ".extra." in value.__module__
        and name[0] != "_"
    ]


def constant(value: float, element: dtype) -> tensor:
    return builder().full((), value, element)


def as_type(x: Operand, element: dtype) -> tensor:
    """Converts a literal directly, not by way of the type that it would have alone."""
    return x.to(element) if isinstance(x, tensor) else constant(x, element)


def as_floats(*operands: Operand) -> list[tensor]:
    """The operands in one float type. Literals take the type of the tensors."""
    types = [x.dtype for x in operands if isinstance(x, tensor)] or [float32]
    if not all(each.is_floating() for each in types):
        raise TypeError(f"expected floats, but found {', '.join(map(str, types))}")
    common = types[0] if len(set(types)) == 1 else float64 if float64 in types else float32
    return [as_type(x, common) for x in operands]


def computed_in(least: dtype) -> Callable[[Function], Function]:
    """Gives a function floats of one type, at least as wide as `least`, and rounds its result."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def wrapper(*operands: Operand) -> tensor:
            floats = as_floats(*operands)
            working = float64 if floats[0].dtype == float64 else least
            return function(*(x.to(working) for x in floats)).to(floats[0].dtype)

        return primitive(wrapper)

    return decorate


def emit(op: str, *operands: Operand) -> tensor:
    """An MLIR op on floats. Unlike an operator's, its result is never fused into another's."""
    return builder().math(op, as_floats(*operands))


def magnitude(x: tensor) -> tensor:
    return builder().abs(x)


def to_bits(x: tensor) -> tensor:
    return x.to(get_int_dtype(x.dtype.primitive_bitwidth, signed=True), bitcast=True)


def at_most(x: tensor, limit: float) -> tensor:
    """NaN stays NaN."""
    return where(x > limit, limit, x)


def at_least(x: tensor, limit: float) -> tensor:
    return where(x < limit, limit, x)


def polynomial(x: tensor, coefficients: Sequence[float]) -> tensor:
    """The coefficients start with the constant term."""
    total = constant(coefficients[-1], x.dtype)
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def as_integer(x: Operand, widths: tuple[int, ...] = (32, 64)) -> tensor:
    x = to_tensor(x)
    if not x.dtype.is_int() or x.dtype.primitive_bitwidth not in widths:
        sizes = " or ".join(map(str, widths))
        raise TypeError(f"expected an integer of {sizes} bits, but found {x.dtype}")
    return x


def saturate(whole: tensor, target: dtype, nan: int) -> tensor:
    """Converts a float that holds an integer, or else gives the nearest value of `target`."""
    low, high = target.get_int_min_value(), target.get_int_max_value()
    result = where(whole >= float(high + 1), constant(high, target), whole.to(target))
    result = where(whole < float(low), constant(low, target), result)
    return where(whole != whole, constant(nan, target), result)
