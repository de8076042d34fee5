"""Checks kernels on this machine's GPU, and times those that are right beside Triton and PyTorch.
It runs from a folder that utils/gpu-kit made.
"""

import argparse
import contextlib
import importlib.util
import math
import os
import re
import shlex
import sys
import sysconfig
import tarfile
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from plans import PLANS, label
from report import Report
from workers import Worker, run_steps

HERE = Path(__file__).resolve().parent
COMPILERS = ("tilewright", "triton")
# Each step of its loop has a proxy fence, a MEMBAR. `unfenced` is Tilewright with that fence taken
# out of the PTX, which shows what it costs.
FENCED_KERNEL = "matmul_bf16"
UNFENCING_PTXAS = """#!/bin/sh
for file; do case $file in *.ptx) sed -i '/fence.proxy.async.shared/d' "$file" ;; esac; done
exec {ptxas} "$@"
"""


class Job(NamedTuple):
    """A function of tasks.py, and what one process runs it on."""

    task: str
    subject: str
    compiler: str
    steps: list[str]


class Turns:
    """Shares out the time until `end` among jobs, of which `width` run at once."""

    def __init__(self, end: float, jobs: int, width: int) -> None:
        self.end, self.waiting, self.width = end, jobs, width
        self.places, self.lock = threading.Semaphore(width), threading.Lock()

    @contextlib.contextmanager
    def take(self) -> Iterator[float]:
        """Waits for a place, and gives the job's seconds. What it leaves goes to the others."""
        with self.places:
            with self.lock:
                rounds, self.waiting = math.ceil(self.waiting / self.width), self.waiting - 1
            # Most jobs need far less than an even share, so one that needs more may have three.
            yield (self.end - time.monotonic()) * 3 / (rounds + 2)


class Kit:
    def __init__(self, folder: Path, report: Report, stand_in: Path | None, seconds: float) -> None:
        self.folder, self.report, self.stand_in = folder, report, stand_in
        self.end = time.monotonic() + seconds
        triton = importlib.util.find_spec("triton")
        if not triton or not triton.origin:
            sys.exit("Triton is not installed")
        # Both compilers use Triton's copy of NVIDIA's tools.
        self.tools = Path(triton.origin).parent / "backends/nvidia"
        with tarfile.open(HERE / "payload.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        if not any(folder.glob(f"site/tilewright/*{sysconfig.get_config_var('EXT_SUFFIX')}")):
            sys.exit("this kit is for another Python; name this one with utils/gpu-kit --python")
        script = folder / "unfencing-ptxas"
        script.write_text(UNFENCING_PTXAS.format(ptxas=shlex.quote(str(self.tools / "bin/ptxas"))))
        script.chmod(0o755)

    def make_environment(self, compiler: str) -> dict[str, str]:
        path = [self.folder / "corpus"]
        if compiler != "triton" or self.stand_in:
            path += [self.folder / "site/tilewright/dropin", self.folder / "site"]
        variables = {
            "KIT_DEVICE": "cpu" if self.stand_in else "cuda",
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            "TILEWRIGHT_PTXAS": self.tools / "bin/ptxas",
            "TILEWRIGHT_LIBDEVICE": self.tools / "lib/libdevice.10.bc",
            "TILEWRIGHT_TARGET": "cuda",
            "TILEWRIGHT_CACHE_DIR": self.folder / f"{compiler}-cache",
            "TRITON_CACHE_DIR": self.folder / f"{compiler}-cache",
            "TORCHINDUCTOR_CACHE_DIR": self.folder / "inductor-cache",
            "TORCHINDUCTOR_COMPILE_THREADS": 1,
        }
        if compiler == "unfenced":
            variables["TILEWRIGHT_PTXAS"] = self.folder / "unfencing-ptxas"
        if self.stand_in and compiler != "triton":
            variables |= {"TILEWRIGHT_LIBCUDA": self.stand_in.resolve(), "STAND_IN_PINNED": 1}
        elif self.stand_in:
            variables["TILEWRIGHT_TARGET"] = "cpu"  # Triton cannot launch without a GPU.
        return {name: str(value) for name, value in variables.items()}

    def run(self, jobs: list[Job], share: float, one_at_a_time: bool = False) -> None:
        """Runs `jobs` within `share` of the time that is left."""
        now, cores = time.monotonic(), len(os.sched_getaffinity(0))
        turns = Turns(now + share * (self.end - now), len(jobs), 1 if one_at_a_time else cores)

        def work(job: Job) -> None:
            variables = self.make_environment(job.compiler)
            for step, row in run_steps(
                lambda: Worker(variables, job.task, job.subject), job.steps, turns.take
            ):
                self.report.add(job.task, job.subject, job.compiler, step, row)

        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(work, jobs))

    def time(self, names: list[str], compilers: tuple[str, ...], share: float) -> None:
        """Times the configs that were right, and so have been compiled."""
        jobs = []
        for name in names:
            for compiler in compilers:
                checked = self.report.get("check", name, compiler)
                steps = [step for step in checked if self.report.is_right(name, compiler, step)]
                steps += ["PyTorch"] * (compiler == "triton")
                jobs += [Job("time_launch", name, compiler, steps)] * bool(steps)
        self.run(jobs, share, one_at_a_time=True)


def list_checks(names: list[str], compilers: tuple[str, ...]) -> list[Job]:
    return [
        Job("check", name, by, [*map(label, PLANS[name][1])] + ["ragged"] * (by == "tilewright"))
        for name in names
        for by in compilers
    ]


def list_tests() -> list[Job]:
    launches = re.findall(r"^def (test_\w+)", (HERE / "test_launches.py").read_text(), re.MULTILINE)
    return [Job("run_tests", "test_edges.py", "tilewright", ["all"])] + [
        Job("run_tests", "test_launches.py", "tilewright", [name]) for name in launches
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the kernels; by default all, and the tests")
    parser.add_argument(
        "--json", type=Path, default=Path(os.environ.get("OUT", "."), "report.json")
    )
    parser.add_argument("--seconds", type=float, default=520, help="the time to share out")
    parser.add_argument("--stand-in", type=Path, help="rehearse with this libcuda, at small sizes")
    args = parser.parse_intermixed_args()
    if unknown := set(args.names) - set(PLANS):
        parser.error(f"no such kernel: {', '.join(unknown)}; there are {', '.join(PLANS)}")
    names, tests = args.names or list(PLANS), [] if args.names else list_tests()
    os.environ["OMP_NUM_THREADS"] = "1"
    start, report = time.monotonic(), Report(args.json)
    if args.stand_in:
        print("A rehearsal: the times mean nothing.")
    with tempfile.TemporaryDirectory() as folder:
        kit = Kit(Path(folder), report, args.stand_in, args.seconds)
        kit.run([Job("describe", "machine", "tilewright", ["GPU"])], share=0.1)
        if report.list_failures("machine"):
            return 1
        if FENCED_KERNEL in names:
            kit.run(list_checks([FENCED_KERNEL], (*COMPILERS, "unfenced")), share=0.2)
            kit.time([FENCED_KERNEL], (*COMPILERS, "unfenced"), share=0.15)
            report.show_fence(FENCED_KERNEL)
        rest = [name for name in names if name != FENCED_KERNEL]
        kit.run(tests + list_checks(rest, COMPILERS), share=0.6)
        kit.time(rest, COMPILERS, share=1)
    passed = report.show(names, sorted({job.subject for job in tests}))
    print(
        f"{'passed' if passed else 'FAILED'} in {time.monotonic() - start:.0f} s; see {args.json}"
    )
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
