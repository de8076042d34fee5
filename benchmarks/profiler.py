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
# Each is a name, and `start`'s keywords.
SETTINGS = {
    "off": None,
    "deactivated": {},
    "tree": {},
    "trace": {"data": "trace"},
    "count=True": {"count": True},
    "context=python": {"context": "python"},
    "hook=triton": {"hook": "triton"},
    "mode=pcsampling": {"mode": "pcsampling"},
}


@triton.jit
def bump(x):
    tl.store(x, tl.load(x) + 1)


@contextmanager
def profiling(**settings):
    """Launches are three scopes deep."""
    session = proton.start(**settings)
    with proton.scope("model"), proton.scope("layer"), proton.scope("attention"):
        yield session
    proton.finalize()


def time_launches(count, x):
    launch = bump[(1,)]
    start = time.perf_counter()
    for _ in range(count):
        launch(x)
    return (time.perf_counter() - start) / count * 1e6


def overhead():
    import torch

    x, times = torch.zeros(1), {name: [] for name in SETTINGS}
    for _ in range(ROUNDS):
        times["off"].append(time_launches(5000, x))
        for name, settings in list(SETTINGS.items())[1:]:
            with profiling(**settings):
                if name == "deactivated":
                    proton.deactivate()
                times[name].append(time_launches(5000, x))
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
    while node["children"]:
        (node,) = node["children"]
    return node["metrics"]


def compare_times(job):
    """Medians over alternating rounds: `do_bench` with no profile, and then the profile's mean."""
    pairs = []
    for _ in range(11):
        expected = triton.testing.do_bench(job, warmup=5, rep=40)
        with profiling() as session:
            triton.testing.do_bench(job, warmup=0, rep=40)
            kernel = find_kernel(session)
        pairs.append((expected, kernel["time (ns)"] / kernel["count"] / 1e6))
    return map(statistics.median, zip(*pairs, strict=True))


def accuracy():
    from kernels import attention, matmul

    print(f"{'kernel':<16} {'do_bench, ms':>12} {'profile':>8} {'ratio':>6} {'flops / 2MNK':>13}")
    for case in (*matmul.CASES, *attention.CASES):
        shape = (1024, 1024, 1024) if case.group == "dot" else case.large
        inputs = case.inputs(*shape)

        def job(case=case, inputs=inputs):
            case.launch(*inputs, **case.configs[0])

        with profiling(count=True) as session:
            job()
            flops = find_kernel(session)["flops"] / (2 * 1024**3) if case.group == "dot" else ""
        expected, recorded = compare_times(job)
        ratio = recorded / expected
        print(f"{case.name:<16} {expected:12.3f} {recorded:8.3f} {ratio:6.3f} {flops:>13}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (overhead, memory, accuracy)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or parts:
            parts[name]()
