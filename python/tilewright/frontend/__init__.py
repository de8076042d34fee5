"""From a jit function's source to the `tile` dialect.

The front end walks the syntax tree. What is constant it computes as Python would; the rest it hands
to the C++ builder, which holds the type rules. Calls are inlined.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tilewright.language.context import Options

if TYPE_CHECKING:
    from tilewright._compiler import Module


def build_module(
    function: Any,
    signature: Mapping[str, Any],
    constants: Mapping[Any, Any],
    attrs: Mapping[Any, Any],
    **options: Any,
) -> Module:
    """The verified IR of a `JITFunction`; raises `CompilationError`.

    `signature` gives types by name. `constants` and `attrs` are keyed by name or by path; see
    `parameters`. `options` are the fields of `Options`.
    """
    from .kernel import KernelCompiler  # This loads LLVM.

    return KernelCompiler(function, Options(**options)).compile(signature, constants, attrs)
