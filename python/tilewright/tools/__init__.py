"""Helpers for the host side of a launch."""

from . import tensor_descriptor

__all__ = ["tensor_descriptor"]
