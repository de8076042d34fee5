"""What a name or an attribute means in a kernel."""

import builtins
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import EnumType
from types import ModuleType
from typing import Any

from tilewright import knobs
from tilewright.language import loops
from tilewright.language.constants import JITCallable, base_value, constexpr, field_names, unwrap
from tilewright.language.context import is_builtin
from tilewright.language.dtypes import dtype, type_of
from tilewright.language.elementwise import maximum, minimum
from tilewright.language.program import device_print
from tilewright.language.semantic import Tuple
from tilewright.language.tensors import tensor, to_tensor

# The drop-in renames them.
_LANGUAGE_MODULES = ("tilewright.language", "triton.language")


@dataclass(frozen=True)
class BoundMethod:
    """A jit function that was looked up on an object."""

    function: JITCallable
    instance: Any


def _extremum(fold: Callable[..., Any], emit: Callable[..., tensor]) -> Callable[..., Any]:
    def function(*args: Any, **options: Any) -> Any:
        operands = args[0] if len(args) == 1 and isinstance(args[0], tuple) else args
        if not any(isinstance(operand, tensor) for operand in operands):
            return fold(*args, **options)
        if len(operands) < 2:
            raise TypeError(f"{fold.__name__} needs two values; tl.{fold.__name__} reduces a tile")
        return functools.reduce(functools.partial(emit, **options), operands)

    return function


def _print(*args: Any, hex: bool = False) -> None:
    """Needs no prefix, since Triton's interpreter leaves `print` to Python."""
    prefixed: tuple[Any, ...] = args if args and isinstance(args[0], str) else ("", *args)
    device_print(*prefixed, hex=hex)


def _isinstance(value: Any, classes: Any) -> bool:
    return isinstance(value, classes) or (
        isinstance(value, tuple) and isinstance(Tuple(value), classes)
    )


_BUILTINS: dict[str, Any] = {
    **{each.__name__: each for each in (bool, float, getattr, hasattr, int, len, list, tuple)},
    "isinstance": _isinstance,
    "max": _extremum(max, maximum),
    "min": _extremum(min, minimum),
    "print": _print,
    "range": loops.range,
}


def _is_readable(value: Any) -> bool:
    """A kernel is compiled once, so it reads only globals that are not meant to change."""
    return (
        value is None
        or isinstance(value, constexpr | dtype | JITCallable | ModuleType | EnumType)
        or is_builtin(value)
        or (isinstance(value, type) and (issubclass(value, base_value) or bool(field_names(value))))
        or str(getattr(value, "__module__", "")).startswith(_LANGUAGE_MODULES)
    )


def look_up_global(name: str, namespace: Mapping[str, Any]) -> Any:
    if name in namespace and _is_readable(namespace[name]):
        return unwrap(namespace[name])
    if name in _BUILTINS:
        return _BUILTINS[name]
    if name in namespace and knobs.compilation.allow_non_constexpr_globals:
        return unwrap(namespace[name])
    if name in namespace:
        raise NameError(
            f"cannot access the global variable {name!r} from a kernel; make it a "
            f"{'jit function' if callable(namespace[name]) else 'tl.constexpr(...)'}"
        )
    if hasattr(builtins, name):
        raise NameError(f"Python's {name!r} is not defined in kernels")
    raise NameError(f"{name!r} is not defined")


def is_boxed(value: Any) -> bool:
    """Whether a variable holds this as a `constexpr`, whose `value` hides that of its contents."""
    return not isinstance(value, base_value | tuple | ModuleType | type)


def get_attribute(owner: Any, name: str) -> Any:
    try:
        found = getattr(owner, name)
    except AttributeError:
        if isinstance(owner, base_value | ModuleType):
            raise
        # Kernels treat constants as `constexpr`s, and numbers as tensors.
        if name == "value" or (name == "values" and isinstance(owner, tuple)):
            return owner
        if name == "type":
            return type_of(owner)
        if isinstance(owner, int | float):
            return getattr(to_tensor(owner), name)
        raise
    if isinstance(found, JITCallable) and isinstance(getattr(type(owner), name, None), JITCallable):
        return BoundMethod(found, owner)
    return unwrap(found)
