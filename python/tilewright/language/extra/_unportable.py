"""Names that exist so that kernels which mention them load, but that cannot be called."""

from collections.abc import Callable
from typing import Any, NoReturn

from ..context import primitive


def unportable(name: str, reason: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{name} is not supported: {reason}")

    refuse.__name__ = refuse.__qualname__ = name
    return primitive(refuse)
