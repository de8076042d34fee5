"""What loading, tuning or running a kernel may raise."""

from .._runtime import ErrorKind
from ..errors import TritonError


class OutOfResources(TritonError):
    """The device has too little of something. The autotuner passes over such a config."""

    def __init__(self, required: int | None, limit: int | None, name: str) -> None:
        super().__init__(required, limit, name)
        self.required, self.limit, self.name = required, limit, name

    def __str__(self) -> str:
        if self.required is None:
            return f"out of resource: {self.name}"
        return (
            f"out of resource: {self.name}: the kernel needs {self.required}, and the limit is "
            f"{self.limit}; try smaller tiles"
        )


class DeviceAssertionError(TritonError, AssertionError, RuntimeError):
    """An assertion failed in a running kernel."""


class InterpreterError(TritonError, RuntimeError):
    """The `ref` target caught a fault, such as an access out of bounds."""


class PTXASError(TritonError):
    """NVIDIA's assembler is missing, or refused a kernel. The autotuner tries other configs."""


class AutotunerError(TritonError):
    """No config is left to choose from."""


_BY_KIND: dict[ErrorKind, type[Exception]] = {
    ErrorKind.INVALID_INPUT: ValueError,
    ErrorKind.ASSERTION_FAILED: DeviceAssertionError,
    ErrorKind.FAULT: InterpreterError,
    ErrorKind.SYSTEM: OSError,
    ErrorKind.ASSEMBLER: PTXASError,
}


def make_error(kind: ErrorKind, message: str) -> Exception:
    """The exception for an error of the C++ runtime."""
    if kind == ErrorKind.OUT_OF_RESOURCES:
        return OutOfResources(None, None, message)
    if kind == ErrorKind.SIMULATOR_FAULT:
        from ..simulator.faults import make_error as make_fault  # It loads the simulator.

        return make_fault(message.partition(":")[0], message, [])
    return _BY_KIND.get(kind, RuntimeError)(message)
