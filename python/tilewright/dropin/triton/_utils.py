"""Paths into nested arguments, as PyTorch imports them."""

import functools
import operator
from collections.abc import Callable
from typing import Any

Path = tuple[int, ...]


def get_iterable_path(iterable: Any, path: Path) -> Any:
    """The element that `path` leads to."""
    return functools.reduce(operator.getitem, path, iterable)


def find_paths_if(iterable: Any, pred: Callable[[Path, Any], bool], at: Path = ()) -> list[Path]:
    """The paths of those leaves, under lists and tuples, for which `pred(path, leaf)` holds."""
    if not isinstance(iterable, list | tuple):
        return [at] if pred(at, iterable) else []
    found = (find_paths_if(each, pred, (*at, index)) for index, each in enumerate(iterable))
    return [path for paths in found for path in paths]
