"""The calls into the C++ compiler, which is loaded only when one is made."""

from typing import TYPE_CHECKING

from .. import _runtime
from ..backends.compiler import GPUTarget, Options

if TYPE_CHECKING:
    from .._compiler import Module


def lower(
    module: "Module", target: GPUTarget, options: Options, keep: str, dump_directory: str = ""
) -> bytes:
    """An artifact that holds the text of the stage `keep`, or of `all`."""
    from .. import _compiler

    known = _compiler.backend_options(target.name)
    settings = {name: value for name, value in options.for_back_end().items() if name in known}
    return _compiler.compile(module, target.name, settings, [keep], dump_directory)


def lower_again(ir: str, target: GPUTarget, options: Options) -> dict[str, str]:
    """The text of every stage from `ir` on."""
    from .. import _compiler

    return _runtime.Artifact(lower(_compiler.parse(ir), target, options, "all")).stages
