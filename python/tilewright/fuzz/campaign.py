"""Checks many kernels, in processes that may crash, and shrinks those that fail."""

import multiprocessing
import os
import signal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue

from .case import Case, Failure
from .draft import Recipe
from .statements import write_kernel

#: A case hangs if it computes for this long. That is fair on a busy machine too.
CPU_SECONDS = 60
#: Or if it gives no answer for this long, as in a deadlock.
TIMEOUT_SECONDS = 900
#: Loaded kernels stay in memory, so a worker is replaced now and then.
CASES_PER_PROCESS = 1000

Check = Callable[[Case], Failure | None]


def _serve(connection: Connection, target: str, folder: str) -> None:
    os.environ["TILEWRIGHT_CACHE_DIR"] = folder
    with Path(folder, "stderr").open("wb") as log:
        os.dup2(log.fileno(), 2)
    while True:
        case = connection.recv()
        os.ftruncate(2, 0)
        os.lseek(2, 0, os.SEEK_SET)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        connection.send(case.check(target))


class Worker:
    """Checks cases in another process, so that a crash or a hang is a failure like any other."""

    def __init__(self, target: str) -> None:
        self._target = target
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._folder = tempfile.TemporaryDirectory(prefix="tilewright-fuzz-")
        self._connection, theirs = context.Pipe()
        arguments = theirs, self._target, self._folder.name
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        theirs.close()
        self._cases_left = CASES_PER_PROCESS

    def check(self, case: Case) -> Failure | None:
        if self._cases_left == 0:
            self.close()
            self._start()
        self._cases_left -= 1
        try:
            self._connection.send(case)
            # A second at a time, so that suspending the whole run is no timeout.
            if any(self._connection.poll(1) for _ in range(TIMEOUT_SECONDS)):
                result: Failure | None = self._connection.recv()
                return result
            failure = Failure("timeout", f"no answer in {TIMEOUT_SECONDS} s")
        except (EOFError, ConnectionError):
            self._process.join()
            log = Path(self._folder.name, "stderr").read_text(errors="replace")
            failure = Failure(f"crash with status {self._process.exitcode}", log[-4000:])
            if self._process.exitcode == -signal.SIGPROF:
                failure = Failure("timeout", f"no answer in {CPU_SECONDS} s of CPU time")
        self._cases_left = 0
        return failure

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._connection.close()
        self._folder.cleanup()


@dataclass(frozen=True)
class Finding:
    recipe: Recipe
    failure: Failure

    @property
    def case(self) -> Case:
        return write_kernel(self.recipe).finish()


def _simplifications(recipe: Recipe) -> Iterator[Callable[[Recipe], Recipe]]:
    def omit(label: str) -> Callable[[Recipe], Recipe]:
        return lambda r: replace(r, omitted=r.omitted | {label})

    def lower(numbers: tuple[int, ...], position: int, most: int) -> tuple[int, ...]:
        return tuple(min(n, most) if k == position else n for k, n in enumerate(numbers))

    def resize(position: int, most: int) -> Callable[[Recipe], Recipe]:
        return lambda r: replace(r, sizes=lower(r.sizes, position, most))

    def regrid(position: int, most: int) -> Callable[[Recipe], Recipe]:
        return lambda r: replace(r, grid=lower(r.grid, position, most))

    yield from map(omit, reversed(write_kernel(recipe).labels))
    yield from (regrid(axis, most) for axis in range(len(recipe.grid)) for most in (1, 2))
    yield from (resize(k, most) for k in range(len(recipe.sizes)) for most in (1, 2, 4, 16))


def shrink(finding: Finding, check: Check) -> Finding:
    """Omits statements and lowers sizes for as long as the failure stays of its kind."""
    while True:
        before = finding
        for simplify in _simplifications(finding.recipe):
            recipe = simplify(finding.recipe)
            case = write_kernel(recipe).finish()
            failure = check(case) if case != finding.case else None
            if failure and failure.kind == finding.failure.kind:
                finding = Finding(recipe, failure)
        if finding is before:
            return finding


def run(
    seeds: Sequence[int], target: str, *, jobs: int = 1, shrinks: bool = True
) -> Iterator[Finding | None]:
    """Yields for each seed, in order, how its kernel fails, if it does."""
    idle: SimpleQueue[Worker] = SimpleQueue()

    def examine(seed: int) -> Finding | None:
        worker = idle.get()
        try:
            recipe = Recipe.from_seed(seed)
            failure = worker.check(write_kernel(recipe).finish())
            if failure is None:
                return None
            finding = Finding(recipe, failure)
            return shrink(finding, worker.check) if shrinks and not failure.is_refusal else finding
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(jobs):
            idle.put(stack.enter_context(closing(Worker(target))))
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        yield from pool.map(examine, seeds)
