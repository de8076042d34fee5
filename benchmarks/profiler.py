"""What profiling costs, and whether its times are right.

usage: tilewright run benchmarks/profiler.py [overhead] [memory] [accuracy]
"""

import os
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import triton
import triton.language as tl
import triton.profiler as proton

sys.path.insert(0, str(Path(__file__).parent / "corpus"))

ROUNDS = 31
# `start`'s keywords, by the name of a row.
SETTINGS = {
    "deactivated": {},
    "tree": {},
    "trace": {"data": "trace"},
    "hook=triton": {"hook": "triton"},
    "launch_metadata": {"hook": "triton"},
    "context=python": {"context": "python"},
    "mode=pcsampling": {"mode": "pcsampling"},
}


@triton.jit
def add(x, y, out):
    tl.store(out, tl.load(x) + tl.load(y))


described = triton.jit(add.fn, launch_metadata=lambda *_: {"flops": 1, "bytes": 12})


@contextmanager
def profiling(**settings):
    """Launches are three scopes deep."""
    session = proton.start(**settings)
    with proton.scope("model"), proton.scope("layer"), proton.scope("attention"):
        yield session
    proton.finalize()


def time_launches(count, x, kernel=add):
    launch = kernel[(1,)]
    start = time.perf_counter()
    for _ in range(count):
        launch(x, x, x)
    return (time.perf_counter() - start) / count * 1e6


def overhead():
    import torch

    x, times = torch.zeros(1), {name: [] for name in ("off", *SETTINGS)}
    for _ in range(ROUNDS):
        times["off"].append(time_launches(5000, x))
        for name, settings in SETTINGS.items():
            with profiling(**settings):
                if name == "deactivated":
                    proton.deactivate()
                kernel = described if name == "launch_metadata" else add
                times[name].append(time_launches(5000, x, kernel))
    base = statistics.median(times["off"])
    print(f"{'profile':<16} {'launch, us':>10} {'added':>8}")
    for name, each in times.items():
        print(f"{name:<16} {statistics.median(each):10.3f} {statistics.median(each) - base:+8.3f}")


def memory():
    x = np.zeros(1, np.float32)
    with profiling() as session:
        for done, more in ((10**6, 10**6), (10**7, 9 * 10**6)):
            time_launches(more, x)
            print(f"resident after {done:,} launches: {psutil.Process().memory_info().rss:,} bytes")
        assert find_kernel(session)["count"] == 10**7


def find_kernel(session):
    node = proton.data.get(session)[0]
    while "device_id" not in node["metrics"]:
        (node,) = node["children"]
    return node["metrics"]


def compare_times(job, **settings):
    """The time that a profile records, over `do_bench`'s for those calls and for unprofiled ones.

    The machine's speed drifts, so each is the median over short rounds.
    """
    rounds = []
    for _ in range(ROUNDS):
        with profiling(**settings) as session:
            proton.deactivate()
            unprofiled = triton.testing.do_bench(job, warmup=5, rep=15)
            proton.activate()
            same = triton.testing.do_bench(job, warmup=0, rep=15)
            kernel = find_kernel(session)
        recorded = kernel["time (ns)"] / kernel["count"] / 1e6
        rounds.append((recorded, recorded / same, recorded / unprofiled))
    return [*map(statistics.median, zip(*rounds, strict=True))]


def accuracy():
    from cases import attention, matmul

    print("kernel           recorded, ms   same calls   unprofiled      sampled   flops/2MNK")
    for case in (*matmul.CASES, *attention.CASES):
        shape = (1024, 1024, 1024) if case.group == "dot" else case.large
        inputs = case.inputs(*shape)

        def job(case=case, inputs=inputs):
            case.launch(*inputs, **case.configs[0])

        with profiling(count=True) as session:
            job()
            flops = find_kernel(session)["flops"] / (2 * 1024**3) if case.group == "dot" else ""
        figures = [*compare_times(job), compare_times(job, mode="pcsampling")[-1]]
        print(f"{case.name:<16}", *(f"{figure:12.3f}" for figure in figures), f"{flops:>12}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (overhead, memory, accuracy)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or parts:
            parts[name]()
