"""Functions that are known by their source text."""

import ast
import inspect
from collections.abc import Callable
from typing import Any, Self


def read_source(function: Any) -> tuple[str, int]:
    """A function's text from `def` on, without its indentation, and the line it starts at."""
    name = getattr(function, "__name__", repr(function))
    try:
        lines, first_line = inspect.getsourcelines(function)
    except (OSError, TypeError) as error:
        raise ValueError(
            f"cannot find the source of '{name}': define it in a file or a notebook cell"
        ) from error
    # The parser knows best where decorators end. Under an `if`, any indentation parses.
    is_indented = lines[0][0] in " \t"
    try:
        node = ast.parse(("if 1:\n" if is_indented else "") + "".join(lines)).body[0]
    except SyntaxError:
        node = ast.Pass()
    if is_indented and isinstance(node, ast.If):
        node = node.body[0]
    if not isinstance(node, ast.FunctionDef) or name == "<lambda>":
        raise ValueError(f"'{name}' must be a function defined with `def`")
    skipped = node.lineno - 1 - is_indented
    indentation = lines[skipped][: node.col_offset]
    text = "".join(line.removeprefix(indentation) for line in lines[skipped:])
    return text, first_line + skipped


class SourceFunction:
    """Wraps a Python function, whose text is read at once in case its file changes later."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        self._src, self.starting_line_number = read_source(fn)
        self.fn: Any = fn
        self.signature = inspect.signature(fn)
        self.__doc__ = fn.__doc__
        self.__name__ = fn.__name__
        self.__qualname__ = fn.__qualname__
        self.__module__ = fn.__module__
        self.__globals__: dict[str, Any] = inspect.unwrap(fn).__globals__

    @property
    def src(self) -> str:
        return self._src

    def _unsafe_update_src(self, text: str) -> None:
        """Replaces the text that is compiled. Kernels that call this one notice too."""
        self._src = text

    def parse(self) -> ast.Module:
        return ast.parse(self.src)

    def get_capture_scope(self) -> dict[str, Any]:
        """The names that the function sees outside itself."""
        return self.__globals__ | dict(inspect.getclosurevars(self.fn).nonlocals)

    def __deepcopy__(self, memo: object) -> Self:
        return self
