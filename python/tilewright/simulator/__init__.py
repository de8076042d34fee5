"""Runs anyone's PTX or AMDGPU LLVM IR on the host, and finds its races."""

from .arguments import TensorMap
from .counters import Counters, Counts
from .faults import Fault, Party
from .launcher import launch

__all__ = ["Counters", "Counts", "Fault", "Party", "TensorMap", "launch"]
