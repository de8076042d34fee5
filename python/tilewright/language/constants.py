"""Values known at compile time.

Inside the compiler these are plain Python objects, and sequences are plain tuples. `constexpr`
exists for the outside: it marks parameters and globals, and wraps what third-party builtins get.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any


class base_type:
    """The type of a value in a kernel."""


class base_value:
    """A tensor, or an object whose attributes may hold tensors."""


class JITCallable:
    """The base of functions that kernels call by compiling their source."""


class const:
    """Annotates a pointer parameter that the kernel may not write through."""


@dataclass(frozen=True)
class constexpr_type(base_type):
    """The type of a compile-time value, which is the only value of that type."""

    value: Any


class constexpr:
    """A compile-time value. As an annotation, it makes a parameter or a variable one."""

    def __init__(self, value: Any) -> None:
        self.value: Any = value.value if isinstance(value, constexpr) else value

    @property
    def type(self) -> constexpr_type:
        return constexpr_type(self.value)

    def __repr__(self) -> str:
        return f"constexpr[{self.value}]"

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __index__(self) -> int:
        return operator.index(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __iter__(self) -> Iterator[Any]:
        yield from self.value

    def __getitem__(self, index: Any) -> Any:
        return self.value[unwrap(index)]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.value(*args, **kwargs)

    def logical_and(self, other: Any) -> constexpr:
        return constexpr(self.value and unwrap(other))

    def logical_or(self, other: Any) -> constexpr:
        return constexpr(self.value or unwrap(other))


def _lift(apply: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        result = apply(*unwrap(operands[::-1] if reflected else operands))
        return result if isinstance(result, base_value) else constexpr(result)

    return method


_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
_BITWISE = ("and", "or", "xor", "lshift", "rshift")
for _name in (*_BINARY, *_BITWISE, "eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "invert"):
    setattr(constexpr, f"__{_name}__", _lift(getattr(operator, f"__{_name}__")))
for _name in (*_BINARY, *_BITWISE):
    setattr(constexpr, f"__r{_name}__", _lift(getattr(operator, f"__{_name}__"), reflected=True))


def field_names(value: object) -> tuple[str, ...] | None:
    """The fields of a named tuple, or of its class."""
    return getattr(value, "_fields", None)


def retuple(like: Any, elements: Iterable[Any]) -> Any:
    """A tuple of `elements`, with the field names of `like` if it has any."""
    return type(like)(*elements) if field_names(like) else tuple(elements)


def unwrap(value: Any) -> Any:
    """`value` without `constexpr` wrappers, and with tuples for lists."""
    if isinstance(value, constexpr):
        value = value.value
    if isinstance(value, tuple | list):
        return retuple(value, map(unwrap, value))
    return value
