"""Of Triton's extension module, only what PyTorch's mutation analysis asks for."""

from . import ir

__all__ = ["ir"]
