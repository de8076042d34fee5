"""What Python code asks about the device."""

import abc
import functools
from collections.abc import Callable
from typing import Any

from .. import _runtime
from ..testing import do_bench
from .compiler import GPUTarget


class DriverBase(abc.ABC):
    @classmethod
    @abc.abstractmethod
    def is_active(cls) -> bool:
        """Whether this machine has such a device."""

    @abc.abstractmethod
    def get_current_target(self) -> GPUTarget: ...

    @abc.abstractmethod
    def get_active_torch_device(self) -> Any: ...

    @abc.abstractmethod
    def get_benchmarker(self) -> Callable[..., Any]:
        """The autotuner's `do_bench(call, quantiles=...)`."""


class _HostUtils:
    @staticmethod
    def get_device_properties(device: int = 0) -> dict[str, Any]:
        properties = _runtime.device_properties("cpu", 0)
        return {
            "name": properties.name,
            "multiprocessor_count": properties.compute_units,
            "max_shared_mem": properties.max_scratch_bytes,
            # Nominal, for code that works out a GPU's occupancy.
            "max_num_regs": 65536,
            "warpSize": 32,
        }


class HostDriver(DriverBase):
    """Stands for the targets that run on the host's memory: `cpu` and `ref`."""

    utils = _HostUtils()

    def __init__(self, target: str = "cpu") -> None:
        self._target = GPUTarget.from_name(target)

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> GPUTarget:
        return self._target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_benchmarker(self) -> Callable[..., Any]:
        # The interpreter's speed says nothing, so it only has to show that a config runs.
        if self._target.name == "ref":
            return functools.partial(do_bench, warmup=0, rep=0)
        return functools.partial(do_bench, warmup=5, rep=25)
