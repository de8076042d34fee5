"""Defining, tuning and launching kernels."""

from . import cache, interpreter
from .arguments import MockTensor, TensorWrapper, reinterpret
from .autotuner import Autotuner, Config, Heuristics, autotune, heuristics
from .driver import collect_counters, driver, use_target
from .errors import InterpreterError, OutOfResources
from .jit import JITFunction, KernelInterface

__all__ = [
    "Autotuner",
    "Config",
    "Heuristics",
    "InterpreterError",
    "JITFunction",
    "KernelInterface",
    "MockTensor",
    "OutOfResources",
    "TensorWrapper",
    "autotune",
    "cache",
    "collect_counters",
    "driver",
    "heuristics",
    "interpreter",
    "reinterpret",
    "use_target",
]
