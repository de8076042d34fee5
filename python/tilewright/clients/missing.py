"""Errors for the names that Triton has and Tilewright does not.

Clients probe for features, so each error has the type that Python would have raised.
"""

import dis
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

_IMPORT_FROM = dis.opmap["IMPORT_FROM"]


def _say_lacks(name: str) -> str:
    return f"this `triton` is Tilewright, and Tilewright lacks '{name}'"


def explain_module(name: str) -> ModuleNotFoundError:
    return ModuleNotFoundError(f"No module named '{name}': {_say_lacks(name)}", name=name)


def explain(owner: str, name: str) -> Exception:
    """What the `__getattr__` of `owner` raises. It must be the direct caller."""
    path, asker = f"{owner}.{name}", sys._getframe(1).f_back
    # `from ... import` puts its own words on an AttributeError, after a look in `sys.modules`.
    is_import = asker and asker.f_code.co_code[asker.f_lasti] == _IMPORT_FROM
    if is_import and "tilewright" + path.removeprefix("triton") not in sys.modules:
        message = f"cannot import name '{name}' from '{owner}': {_say_lacks(path)}"
        return ImportError(message, name=owner)
    return AttributeError(f"'{owner}' has no attribute '{name}': {_say_lacks(path)}", name=name)


def guard_module(module: ModuleType, owner: str) -> None:
    """Has `module`, known to clients as `owner`, explain the attributes that it lacks."""
    lazy: Callable[[str], Any] | None = vars(module).get("__getattr__")

    def find(name: str) -> Any:
        try:
            if lazy:
                return lazy(name)
        except AttributeError:
            pass
        raise explain(owner, name)

    vars(module)["__getattr__"] = find


def guard_class(cls: type, owner: str) -> None:
    """The same for the instances of a class."""

    def find(self: object, name: str) -> Any:
        if hasattr(type(self), name):  # A property has failed, for reasons of its own.
            return object.__getattribute__(self, name)
        raise explain(owner, name)

    cls.__getattr__ = find  # type: ignore[attr-defined]
