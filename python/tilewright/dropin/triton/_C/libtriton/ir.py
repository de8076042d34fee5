"""Of Triton's bindings to MLIR, only what PyTorch's mutation analysis asks for."""

from tilewright.clients.mutations import Module as module
from tilewright.clients.mutations import Operation as operation

__all__ = ["context", "load_dialects", "module", "operation"]


class context:
    """A placeholder: each of Tilewright's modules has a context of its own."""


def load_dialects(context: context) -> None:
    """Has nothing to load."""
