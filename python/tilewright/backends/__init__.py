"""Targets, in the shape in which Triton's users ask about them."""

from .._runtime import Launch
from .compiler import BaseBackend, GPUTarget, Options
from .driver import DriverBase, HostDriver
from .registry import Backend, backends

__all__ = [
    "Backend",
    "BaseBackend",
    "DriverBase",
    "GPUTarget",
    "HostDriver",
    "Launch",
    "Options",
    "backends",
]
