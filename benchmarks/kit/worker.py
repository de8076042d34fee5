"""One task of run.py's, on whichever package `import triton` finds. Its last line is JSON.

usage: worker.py DEVICE (describe | edges | check NAME | time NAME)
"""

import fcntl
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import triton

from cases import CASES
from cases.case import Case
from check import error, failures

# Enough to fill an H100, and far more than its cache holds.
SIZES = {
    "add": (1 << 26,),
    "swiglu_bf16": (8192 * 11008,),
    "bias_gelu": (16384, 3072),
    "rope": (16384, 32, 128),
    "softmax": (32768, 1500),
    "layer_norm": (65536, 768),
    "rms_norm_bf16": (16384, 4096),
    "cross_entropy": (2048, 50257),
    "argmax": (65536, 1000),
    "recurrence": (32768, 1024),
    "transpose": (8192, 8192),
    "embedding": (65536, 768, 65536),
    "column_sum": (4096, 32768),
    "matmul_f32": (4096, 4096, 4096),
    "matmul_bf16": (4096, 4096, 4096),
    "matmul_i8": (4096, 4096, 4096),
    "linear_relu": (8192, 3072, 768),
    "descriptor_f16": (4096, 4096, 4096),
    "gemv_i4": (32768, 8192),
    "attention_f32": (32, 2048, 64),
    "attention_bf16": (32, 4096, 64),
}
DEVICE = sys.argv[1]
IS_REHEARSAL = DEVICE == "cpu"


class HostEvent:
    """Plays `torch.cuda.Event` in a rehearsal."""

    def record(self) -> None:
        self.time = time.perf_counter()

    def synchronize(self) -> None:
        pass

    def elapsed_time(self, end: "HostEvent") -> float:
        return (end.time - self.time) * 1e3


def measure(call: Callable[[], object]) -> float:
    """The median microseconds, with the cache emptied before each call."""
    make_event = HostEvent if IS_REHEARSAL else partial(torch.cuda.Event, enable_timing=True)
    # Clearing it takes long enough for the host to get ahead, so launching is not timed.
    filler = torch.empty(1 if IS_REHEARSAL else 1 << 30, dtype=torch.int8, device=DEVICE)

    def run(count: int) -> float:
        pairs = [(make_event(), make_event()) for _ in range(count)]
        for start, end in pairs:
            filler.zero_()
            start.record()
            call()
            end.record()
        end.synchronize()
        return float(statistics.median(start.elapsed_time(end) for start, end in pairs))

    milliseconds = run(2)
    return 1e3 * (milliseconds if IS_REHEARSAL else run(max(3, min(50, int(100 / milliseconds)))))


def make_inputs(case: Case) -> tuple[torch.Tensor, ...]:
    torch.manual_seed(0)
    with torch.device(DEVICE):
        inputs = case.inputs(
            *(case.shapes[0] if IS_REHEARSAL else SIZES.get(case.name, case.large))
        )
    return tuple(each.to(DEVICE) for each in inputs)


def describe() -> dict[str, Any]:
    driver = triton.runtime.driver.active
    name = driver.utils.get_device_properties(0)["name"]
    text = f"{name}, {driver.get_current_target().name}, PyTorch {torch.__version__}"
    return {"failures": [], "names": list(CASES), "description": text}


def edges() -> dict[str, Any]:
    import pytest

    torch.set_default_device(DEVICE)
    status = pytest.main(["-q", "--tb=short", "--disable-plugin-autoload", "test_edges.py"])
    return {"failures": [f"pytest's status was {status}"] if status else []}


def check(case: Case) -> dict[str, Any]:
    """Also compiles what `time_case` will launch."""
    # This makes `torch.empty` poison its memory.
    torch.use_deterministic_algorithms(True, warn_only=True)
    found = failures(case, DEVICE, all_configs=False)
    inputs = make_inputs(case)
    for config in case.configs:
        try:
            case.launch(*inputs, **config)
        except Exception as problem:
            print(config, problem)  # `time_case` reports it.
    return {"failures": found}


def time_case(case: Case) -> dict[str, Any]:
    # The lock lasts until this process ends, so one uses the GPU at a time.
    fcntl.flock(os.open(__file__, os.O_RDONLY), fcntl.LOCK_EX)
    inputs = make_inputs(case)
    row: dict[str, Any] = {"failures": [], "configs": {}, "error": 0, "tolerance": case.tolerance}
    for config in case.configs:
        launch = partial(case.launch, *inputs, **config)
        try:
            off = error(case, inputs, launch())
            row["error"] = max(row["error"], off if off == off else float("inf"))
            row["configs"][str(config)] = measure(launch)
        except Exception as problem:
            if config is case.configs[0] or not isinstance(problem, triton.OutOfResources):
                row["failures"].append(f"{config}: {type(problem).__name__}: {problem}")
    try:
        row["peer"] = measure(partial(case.twin, *inputs))
    except RuntimeError as problem:
        print("PyTorch:", problem)
    return row


if __name__ == "__main__":
    task = {"describe": describe, "edges": edges, "check": check, "time": time_case}[sys.argv[2]]
    with torch.no_grad():
        print("\n" + json.dumps(task(*(CASES[name] for name in sys.argv[3:]))))
