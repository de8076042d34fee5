"""Times the kernels that Inductor generates, through Tilewright and through its C++ back end.

usage: utils/run benchmarks/inductor/generated.py [NAME ...]

A ratio is the C++ back end's time over ours, so above 1 is ahead.
"""

import argparse
import collections
import statistics
import sys
from pathlib import Path

import torch
from graphs import GRAPHS, Graph
from torch._inductor.cpu_vec_isa import pick_vec_isa

sys.path.insert(0, str(Path(__file__).parent.parent / "corpus"))
from bench import race


def measure(graph: Graph) -> dict[str, float]:
    """Seconds for a call, by back end."""
    torch.compiler.reset()
    inputs, jobs = graph.make_inputs(), {}
    for backend in ("cpp", "triton"):
        compiled = torch.compile(graph.function, dynamic=False, options={"cpu_backend": backend})
        torch.testing.assert_close(compiled(*inputs), graph.function(*inputs), atol=1e-3, rtol=1e-4)
        jobs[backend] = lambda compiled=compiled: compiled(*inputs)
    return race(jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(GRAPHS))
    names = parser.parse_args().names or GRAPHS
    if not pick_vec_isa():
        sys.exit("Inductor's C++ back end would use no vectors; set CXX to a newer compiler")
    ratios = collections.defaultdict(list)
    for name in names:
        seconds = measure(graph := GRAPHS[name])
        ratios[graph.group].append(ratio := seconds["cpp"] / seconds["triton"])
        print(
            f"{name:20}{graph.group:12}{seconds['triton'] * 1e6:8,.0f} µs {ratio:6.2f}", flush=True
        )
    for group, values in ratios.items():
        print(f"geomean {group:12}{statistics.geometric_mean(values):.2f}")


if __name__ == "__main__":
    main()
