"""Checks the corpus and the edge tests on this machine's GPU, and times the corpus beside Triton
and PyTorch. It runs from a folder that utils/gpu-kit made.

Each kernel has processes of its own, since a fault spoils a whole CUDA context.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

COMPILERS = ("tilewright", "triton")
# The share of the time that compiling and checking may take.
CHECKING = 0.5


class Kit:
    def __init__(self, folder: Path, stand_in: Path | None, seconds: float) -> None:
        self.folder, self.stand_in = folder, stand_in
        self.start, self.seconds = time.monotonic(), seconds
        with tarfile.open(Path(__file__).with_name("payload.tar.gz")) as archive:
            archive.extractall(folder, filter="data")

    def make_environment(self, compiler: str) -> dict[str, str]:
        triton = importlib.util.find_spec("triton")
        if not triton or not triton.origin:
            sys.exit("Triton is not installed")
        # Both compilers use Triton's copy of NVIDIA's tools.
        tools = Path(triton.origin).parent / "backends/nvidia"
        variables = {
            "TILEWRIGHT_PTXAS": tools / "bin/ptxas",
            "TILEWRIGHT_LIBDEVICE": tools / "lib/libdevice.10.bc",
            "TILEWRIGHT_TARGET": "cuda",
            "TILEWRIGHT_CACHE_DIR": self.folder / "tilewright-cache",
            "TRITON_CACHE_DIR": self.folder / "triton-cache",
            "OMP_NUM_THREADS": 1,
        }
        if compiler == "tilewright" or self.stand_in:
            site = self.folder / "site"
            variables["PYTHONPATH"] = f"{site / 'tilewright/dropin'}{os.pathsep}{site}"
        if self.stand_in and compiler == "tilewright":
            variables |= {"TILEWRIGHT_LIBCUDA": self.stand_in.resolve(), "STAND_IN_PINNED": 1}
        elif self.stand_in:
            variables["TILEWRIGHT_TARGET"] = "cpu"  # Triton cannot launch without a GPU.
        return os.environ | {name: str(value) for name, value in variables.items()}

    def work(self, share: float, compiler: str, *task: str) -> dict[str, Any]:
        """What a worker found, if it finished within `share` of the whole time."""
        device = "cpu" if self.stand_in else "cuda"
        try:
            result = subprocess.run(
                [sys.executable, "worker.py", device, *task],
                cwd=self.folder / "corpus",
                env=self.make_environment(compiler),
                timeout=max(self.start + share * self.seconds - time.monotonic(), 0),
                capture_output=True,
                text=True,
            )
        except subprocess.TimeoutExpired:
            return {"failures": ["out of time"]}
        *log, last = result.stdout.splitlines() or [""]
        if result.returncode or not last.startswith("{"):
            return {"failures": [f"status {result.returncode}: {result.stderr[-2000:]}"]}
        return dict(json.loads(last), log="\n".join(log)[-6000:] + result.stderr[-2000:])

    def work_on_each(self, share: float, task: str, names: list[str]) -> dict[str, dict[str, Any]]:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            jobs = {
                name: {each: pool.submit(self.work, share, each, task, name) for each in COMPILERS}
                for name in names
            }
        return {
            name: {each: job.result() for each, job in row.items()} for name, row in jobs.items()
        }


def judge(name: str, report: dict[str, Any]) -> list[str]:
    """Tilewright's failures on one kernel. Long sums may err as Triton's do."""
    ours, theirs = (report["times"][name][each] for each in COMPILERS)
    found = report["checks"][name]["tilewright"]["failures"] + ours["failures"]
    allowed = max(ours.get("tolerance", 0), 2 * theirs.get("error", 0))
    if not ours.get("error", 0) <= allowed:
        found.append(f"error {ours['error']:.2e} at the large size, above {allowed:.2e}")
    return list(found)


def show(report: dict[str, Any]) -> bool:
    """Prints the table, and returns whether everything passed."""
    print(f"{'us, best config':21}{'Tilewright':>11}{'Triton':>11}{'PyTorch':>11}{'speed-up':>10}")
    ratios, passed = [], not report["edges"]["failures"]
    for name, row in report["times"].items():
        ours, theirs = (min(row[each].get("configs", {}).values(), default=0) for each in COMPILERS)
        cells = [
            f"{us:11.1f}" if us else f"{'-':>11}"
            for us in (ours, theirs, row["triton"].get("peer"))
        ]
        if ours and theirs:
            ratios.append(theirs / ours)
            cells.append(f"{ratios[-1]:10.2f}")
        found = judge(name, report)
        passed &= not found
        print(f"{'FAIL' if found else 'ok':5}{name:16}{''.join(cells)}", *found, sep="\n     ")
    if ratios:
        print(
            f"speed-up over Triton: geometric mean {statistics.geometric_mean(ratios):.2f}, ",
            end="",
        )
        print(f"least {min(ratios):.2f}, of {len(ratios)} kernels")
    print("edge tests:", report["edges"].get("log", "").strip(), *report["edges"]["failures"])
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the kernels; by default, all")
    parser.add_argument(
        "--json", type=Path, default=Path(os.environ.get("OUT", "."), "report.json")
    )
    parser.add_argument(
        "--seconds", type=float, default=450, help="give up on what is left by then"
    )
    parser.add_argument("--stand-in", type=Path, help="rehearse with this libcuda, at small sizes")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        kit = Kit(Path(folder), args.stand_in, args.seconds)
        machine = kit.work(CHECKING, "tilewright", "describe")
        if machine["failures"]:
            sys.exit("\n".join(machine["failures"]))
        print(
            machine["description"],
            "(a rehearsal: the times mean nothing)" * bool(args.stand_in),
            flush=True,
        )
        names = args.names or machine["names"]
        with ThreadPoolExecutor(1) as pool:
            edges = pool.submit(kit.work, CHECKING, "tilewright", "edges")
            checks = kit.work_on_each(CHECKING, "check", names)
        report = {"machine": machine, "edges": edges.result(), "checks": checks}
        report["times"] = kit.work_on_each(1, "time", names)
    args.json.write_text(json.dumps(report, indent=1))
    passed = show(report)
    seconds = time.monotonic() - kit.start
    print(f"{'passed' if passed else 'FAILED'} in {seconds:.0f} s; see {args.json}")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
