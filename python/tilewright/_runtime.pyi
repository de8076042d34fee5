import enum
from collections.abc import Callable, Sequence
from typing import Any

class ErrorKind(enum.Enum):
    INVALID_INPUT = 0
    UNSUPPORTED = 1
    COMPILATION = 2
    OUT_OF_RESOURCES = 3
    ASSERTION_FAILED = 4
    FAULT = 5
    SYSTEM = 6
    ASSEMBLER = 7
    SIMULATOR_FAULT = 8
    DEVICE = 9

class Residence(enum.Enum):
    NOWHERE = 0
    HOST = 1
    GPU = 2

class ProfileFormat(enum.Enum):
    HATCHET = 0
    CHROME_TRACE = 1

class ProfileDetail(enum.Enum):
    KERNELS = 0
    SCOPES = 1
    LINES = 2

class ScopeKind(enum.Enum):
    PLAIN = 0
    TIMED = 1
    PHASE = 2

class Probe(enum.Enum):
    COUNTER = 0
    SAMPLED = 1

class Artifact:
    name: str
    target: str
    gpu_symbol: str
    scratch_bytes: int
    code: bytes
    parameters: list[tuple[str, str]]
    stages: dict[str, str]
    metadata: dict[str, str]
    def __init__(self, image: bytes, /) -> None: ...

class Claim:
    def release(self) -> None: ...

class DiskCache:
    directory: str
    @staticmethod
    def from_environment() -> DiskCache: ...
    def try_claim(self, key: str, /) -> Claim | None: ...
    def load(self, key: str, /) -> bytes | None: ...
    def store(self, key: str, value: bytes, /) -> None: ...

class DeviceProperties:
    name: str
    compute_units: int
    max_scratch_bytes: int
    architecture: str
    details: dict[str, int]

class Event:
    def has_passed(self) -> bool: ...
    def seconds_since(self, start: Event, /) -> float: ...

class DeviceBuffer:
    def clear(self, stream: int, /) -> None: ...

class Parameter:
    def __init__(
        self,
        name: str,
        is_constexpr: bool = False,
        specializes: bool = False,
        is_const: bool = False,
        type: str = "",
        specializes_on_alignment: bool = False,
    ) -> None: ...

class Hint:
    def __init__(self, divisibility: int, is_unaliased: bool) -> None: ...

class Launch:
    grid: list[int]
    arguments: list[int]
    extents: list[tuple[int, int]]
    def __init__(
        self, grid: Sequence[int], arguments: Sequence[int], extents: Sequence[tuple[int, int]]
    ) -> None: ...

class Launcher:
    def __init__(self, artifact: Artifact, /) -> None: ...
    def __call__(self, launch: Launch, /) -> None: ...

class LoadedKernel:
    def __init__(
        self,
        artifact: Artifact,
        prints: bool,
        assumed: list[Hint],
        launcher: Callable[[Launch], None] | None = None,
    ) -> None: ...
    def launch(
        self,
        grid: Sequence[int],
        parameters: tuple[Parameter | None, ...],
        values: tuple[Any, ...],
        queue: tuple[int, int],
    ) -> None: ...

class Dispatcher:
    def __init__(
        self,
        name: str,
        parameters: list[Parameter],
        defaults: dict[str, Any],
        variants: dict[bytes, Any],
        pre_run_hooks: list[Callable[..., object]],
    ) -> None: ...

def run_method(self: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any: ...
def getitem_method(self: Any, grid: Any, /) -> Callable[..., Any]: ...
def compiler_fingerprint(binary: str, /) -> str: ...
def allocate(kind: str, device: int, size: int, /) -> DeviceBuffer: ...
def record_event(kind: str, queue: tuple[int, int], /) -> Event: ...
def find_residence(values: list[Any], /) -> Residence: ...
def has_device(kind: str, /) -> bool: ...
def current_device(kind: str, /) -> int: ...
def device_properties(target: str, device: int, /) -> DeviceProperties: ...
def exchange_counter_sink(sink: list[dict[str, int]] | None) -> list[dict[str, int]] | None: ...
def find_cuda_program(name: str, /) -> str: ...
def find_libdevice() -> str: ...
def find_rocm_library(name: str, /) -> str: ...
def list_plugins() -> dict[str, str]: ...
def library_directory() -> str: ...
def bundle(images: list[bytes], /) -> tuple[bytes, str]: ...
def replace_files(contents: dict[bytes, bytes], /) -> None: ...
def target_identity(name: str, /) -> str: ...
def set_active_target(name: str, /) -> None: ...
def set_has_launch_hooks(value: bool, need_metadata: bool, /) -> None: ...
def set_callbacks(
    element_type: Callable[[Any], str],
    constant_key: Callable[[Any], tuple[str, bool]],
    buffer_extent: Callable[[Any], tuple[int, int]],
    make_error: Callable[[ErrorKind, str], Exception],
    find_queue: Callable[[Residence], tuple[int, int] | None],
    constant_types: tuple[type, ...],
) -> None: ...
def set_profiler_host(
    call_stack: Callable[[], list[str]], compile_probe: Callable[[bytes, Probe], bytes | str]
) -> None: ...
def start_profile(
    name: bytes,
    traces: bool,
    uses_call_stack: bool,
    counts_work: bool,
    detail: ProfileDetail,
    interval: int,
) -> int: ...
def set_profile_active(id: int, is_active: bool, /) -> None: ...
def open_profiles() -> list[int]: ...
def serialize_profile(id: int, format: ProfileFormat | None) -> str: ...
def finalize_profile(id: int, format: ProfileFormat | None) -> None: ...
def enter_scope(name: str, key: int, kind: ScopeKind, metrics: dict[str, Any], /) -> None: ...
def exit_scope(name: str, metrics: dict[str, Any], /) -> int | None: ...
def exit_scopes_through(key: int, /) -> None: ...
def scope_depth(id: int, /) -> int: ...
def enter_state(name: str, /) -> None: ...
def exit_state() -> None: ...
def push_label(name: str, work: list[tuple[str, float]], /) -> None: ...
def pop_label() -> None: ...
def profile_clock() -> int: ...
def record_aside(name: str, start: int, /) -> None: ...
