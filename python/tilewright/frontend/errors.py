"""Errors in a kernel's source."""

import ast
import unicodedata
from dataclasses import dataclass
from typing import Any

from tilewright.errors import TritonError


@dataclass(frozen=True)
class Place:
    """A stretch of one line of source. Lines and columns count from one."""

    file: str
    line: int
    column: int
    length: int
    function: str
    text: str

    def describe(self, remark: str) -> str:
        def width(text: str) -> int:
            wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
            return len(text.expandtabs(4)) + wide

        start = width(self.text[: self.column - 1])
        end = width(self.text[: self.column - 1 + self.length])
        return (
            f"{self.file}:{self.line}:{self.column}: in {self.function}: {remark}\n"
            f"{self.text.expandtabs(4)}\n{' ' * start}{'^'.ljust(end - start, '~')}"
        )


class CompilationError(TritonError):
    """A kernel cannot be compiled.

    `places` starts where the fault lies, and goes on with each call that led there. `src` and
    `node` are the source and the syntax of the first.
    """

    def __init__(
        self,
        src: str | None = None,
        node: ast.AST | None = None,
        error_message: str | None = None,
        places: tuple[Place, ...] = (),
    ) -> None:
        self.src, self.node, self.error_message, self.places = src, node, error_message, places
        lines = [place.describe("called from here") for place in places]
        lines[:1] = [places[0].describe(str(error_message)) if places else str(error_message)]
        self.message = "\n".join(lines)
        super().__init__(self.message)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.src, self.node, self.error_message, self.places)


class CompileTimeAssertionFailure(CompilationError):
    """A `static_assert` did not hold."""


class UnsupportedLanguageConstruct(CompilationError):
    """A kernel uses Python that the language leaves out."""
