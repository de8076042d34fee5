"""What kernels written for AMD GPUs expect."""

from .._unportable import unportable
from . import libdevice

__all__ = ["libdevice", "memrealtime"]

memrealtime = unportable("memrealtime", "it reads a clock of AMD GPUs")
