"""Where Triton keeps its extension module."""

from . import libtriton

__all__ = ["libtriton"]
