"""Targets, in the shape in which Triton's users ask about them."""

from dataclasses import dataclass

from .compiler import BaseBackend
from .cuda import CudaDriver, HipDriver
from .driver import DriverBase, HostDriver

__all__ = ["Backend", "BaseBackend", "DriverBase", "backends"]


@dataclass(frozen=True)
class Backend:
    compiler: type[BaseBackend]
    driver: type[DriverBase]


backends = {
    "cpu": Backend(BaseBackend, HostDriver),
    "nvidia": Backend(BaseBackend, CudaDriver),
    "amd": Backend(BaseBackend, HipDriver),
}
