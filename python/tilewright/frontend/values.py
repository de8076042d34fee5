"""Values as trees: tuples and objects, with tensors and constants for leaves."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from tilewright.language.constants import base_value, retuple
from tilewright.language.dtypes import type_of
from tilewright.language.tensors import tensor, to_tensor


@dataclass(frozen=True)
class Undefined:
    """Stands for a variable that may not be read."""

    reason: str


def _children(value: Any) -> tuple[Any, ...] | None:
    if isinstance(value, tuple):
        return value
    if isinstance(value, base_value) and not isinstance(value, tensor):
        return tuple(vars(value).values())
    return None


def map_tensors(transform: Callable[[tensor], tensor], value: Any) -> Any:
    """A copy of `value` in which each tensor is transformed, in depth-first order."""
    children = _children(value)
    if children is None:
        return transform(value) if isinstance(value, tensor) else value
    mapped = [map_tensors(transform, child) for child in children]
    if isinstance(value, tuple):
        return retuple(value, mapped)
    result = copy.copy(value)
    vars(result).update(zip(vars(value), mapped, strict=True))
    return result


def flatten(value: Any) -> list[tensor]:
    """The tensors in `value`."""
    if isinstance(value, tensor):
        return [value]
    return [leaf for child in _children(value) or () for leaf in flatten(child)]


def unflatten(like: Any, tensors: Iterable[tensor]) -> Any:
    """Undoes `flatten`."""
    remaining = iter(tensors)
    return map_tensors(lambda _: next(remaining), like)


def have_same_type(a: Any, b: Any) -> bool:
    """Whether two values differ at most in what their tensors hold at run time."""
    if a is b:
        return True
    if isinstance(a, tensor) and isinstance(b, tensor):
        return a.dtype == b.dtype and a.shape == b.shape
    if type(a) is not type(b):
        return False
    left, right = _children(a), _children(b)
    if left is None or right is None:
        return bool(a == b)
    return len(left) == len(right) and all(map(have_same_type, left, right))


def to_run_time(value: Any) -> Any:
    """What assigning or returning `value` gives: numbers become tensors."""
    if isinstance(value, tuple):
        return retuple(value, map(to_run_time, value))
    return to_tensor(value) if isinstance(value, int | float) else value


def describe(value: Any) -> str:
    """Names a value's type in a message."""
    return str(type_of(value)) if flatten(value) else repr(value)
