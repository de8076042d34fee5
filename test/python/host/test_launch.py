"""Grids, keywords, hooks, threads and the life of a kernel object."""

import copy
import gc
import os
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import tilewright
import tilewright.language as tl
from tilewright import knobs
from tilewright.runtime.errors import DeviceAssertionError


@tilewright.jit(launch_metadata=lambda grid, metadata, args: {"value": args["value"]})
def fill(out, value, STEP: tl.constexpr = 1):
    plane = tl.program_id(2) * tl.num_programs(1) + tl.program_id(1)
    tl.store(out + (plane * tl.num_programs(0) + tl.program_id(0)) * STEP, value)


@pytest.mark.parametrize(
    "grid, programs",
    [((3,), 3), ([2, 3], 6), ((2, 2, 2), 8), ((4, 0), 0), ((np.int64(2), torch.tensor(2)), 4)],
)
def test_grid_has_up_to_three_sizes(grid, programs):
    fill[grid](out := np.zeros(9, np.int32), 2)
    assert out.tolist() == [2] * programs + [0] * (9 - programs)


def test_callable_grid_sees_every_argument_by_name():
    out, seen = np.zeros(4, np.int32), []
    fill[lambda args: seen.append(args) or (args["value"],)](out, value=3, num_warps=8)
    assert seen == [{"out": out, "value": 3, "STEP": 1}]
    assert out.tolist() == [3, 3, 3, 0]


@pytest.mark.parametrize(
    "grid, error",
    [
        (4, TypeError),
        (None, TypeError),
        ((2.0,), TypeError),
        ((), ValueError),
        ((1, 1, 1, 1), ValueError),
        ((-1,), ValueError),
        ((2**31,), ValueError),
        ((2**70,), ValueError),
    ],
)
def test_malformed_grid_is_refused(grid, error):
    with pytest.raises(error, match="grid"):
        fill[grid](np.zeros(1, np.int32), 2)


@pytest.mark.parametrize(
    "args, kwargs, error, message",
    [
        ((), {}, TypeError, "missing its argument 'value'"),
        ((2, 1, 1), {}, TypeError, "takes 3 arguments, but 4"),
        ((2,), {"value": 2}, TypeError, "multiple values for argument 'value'"),
        ((2,), {"STEPS": 2}, KeyError, "'STEPS' is neither a parameter of 'fill' nor an option"),
        ((2,), {"num_warps": 3}, ValueError, "power of two"),
    ],
)
def test_wrong_arguments_are_refused(args, kwargs, error, message):
    with pytest.raises(error, match=message):
        fill[(1,)](np.zeros(1, np.int32), *args, **kwargs)


def test_keyword_built_at_run_time_is_matched_by_its_text():
    fill[(2,)](out := np.zeros(4, np.int32), 2, **{"step".upper(): 3})
    assert out.tolist() == [2, 0, 0, 2]


def test_parameters_may_share_names_with_a_launchs_own_keywords():
    @tilewright.jit
    def kernel(out, grid, warmup, num_warps: tl.constexpr):
        tl.store(out, grid * 100 + warmup * 10 + num_warps)

    compiled = kernel[(1,)](out := np.zeros(1, np.int32), grid=2, warmup=3, num_warps=8)
    assert out.item() == 238 and compiled.metadata.num_warps == 8
    assert kernel[(1,)](out, 2, 3, 8).metadata.num_warps == 4


def test_kernel_cannot_be_called_or_take_any_keywords():
    @tilewright.jit
    def variadic(**named):
        pass

    with pytest.raises(RuntimeError, match=r"launch it as fill\[grid\]"):
        fill(1, 2)
    with pytest.raises(TypeError, match=r"cannot take '\*\*named'"):
        variadic[(1,)](1)


def test_warm_launch_enters_no_python_frame():
    out, frames = torch.zeros(1), []
    fill[(1,)](out, 2.0, STEP=1, num_warps=8)
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame))
    fill[(1,)](out, 3.0, STEP=1, num_warps=8)
    sys.setprofile(None)
    assert out.item() == 3
    assert frames == [] or tilewright.runtime.driver.active.get_current_target().name == "ref"


def test_subclass_may_override_run():
    class Doubling(tilewright.JITFunction):
        def run(self, out, value, **kwargs):
            return super().run(out, 2 * value, **kwargs)

    Doubling(fill.fn)[(1,)](out := np.zeros(1, np.int32), 4)
    assert out.item() == 8


def test_hooks_surround_a_launch():
    kernel, events = tilewright.jit(fill.fn, launch_metadata=fill.launch_metadata), []
    out = np.zeros(1, np.int32)

    def record(metadata):
        events.append((metadata.get()["name"], metadata.get()["value"], out.item()))

    kernel.add_pre_run_hook(lambda out, **kwargs: events.append(kwargs))
    knobs.runtime.launch_enter_hook.add(record)
    with knobs.runtime.scope():
        knobs.runtime.launch_exit_hook = record
        kernel[(1,)](out, value=5)
    knobs.runtime.launch_enter_hook.remove(record)
    fill[(1,)](out, 6)
    assert events == [{"value": 5}, ("fill", 5, 0), ("fill", 5, 5)]


def test_hooks_hear_of_each_new_variant():
    heard = []
    kernel = tilewright.jit(fill.fn)
    with knobs.runtime.scope():
        knobs.runtime.jit_cache_hook = lambda fn, **_: heard.append(fn.name)
        knobs.runtime.jit_post_compile_hook = lambda compile, **_: heard.append(
            compile["constants"]
        )
        for step in (2, 2, 3):
            kernel[(1,)](np.zeros(1, np.int32), 7, STEP=step)
    assert heard == ["fill", {(2,): 2}, "fill", {(2,): 3}]


def test_failed_assertion_raises_under_the_debug_option():
    @tilewright.jit
    def kernel(limit):
        tl.device_assert(tl.program_id(0) < limit, "too many programs")

    kernel[(4,)](3)
    kernel[(3,)](3, debug=True)
    with pytest.raises(DeviceAssertionError, match=r"test_launch.py:\d+.*too many programs"):
        kernel[(4,)](3, debug=True)


def test_kernel_and_arguments_are_freed():
    kernel, out = tilewright.jit(fill.fn), np.zeros(1, np.int32)
    kernel[(1,)](out, 2)
    assert copy.deepcopy(kernel) is kernel
    references = [weakref.ref(kernel), weakref.ref(out)]
    del kernel, out
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_other_threads_run_during_a_launch():
    @tilewright.jit
    def wait(flags):
        tl.atomic_xchg(flags, 1)
        spins = 0
        while (tl.atomic_add(flags + 1, 0) == 0) & (spins < 2**31 - 1):
            spins += 1
        tl.store(flags + 2, tl.load(flags + 1))

    flags = np.zeros(3, np.int32)
    with tilewright.use_target("cpu"):
        waiter = threading.Thread(target=wait[(1,)], args=(flags,))
        waiter.start()
        while waiter.is_alive() and not flags[0]:
            pass
        flags[1] = 7
        waiter.join()
    assert flags[2] == 7


def test_threads_compile_and_launch_at_once():
    kernel = tilewright.jit(fill.fn)

    def work(index):
        out, step = np.zeros(3000, np.int32), 1 + index % 3
        for value in range(2, 22):
            kernel[(1000,)](out, value + index, step)
        return out[: 1000 * step : step].tolist() == [21 + index] * 1000

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(12)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_child_of_fork_compiles_and_launches():
    out = np.zeros(400_000, np.int32)
    fill[(200_000,)](out, 2)
    if (child := os.fork()) == 0:
        status = 1
        try:
            fill[(200_000,)](out, 3)
            fill[(50_000,)](out, 4, 8)
            status = int(out[:9].tolist() != [4, 3, 3, 3, 3, 3, 3, 3, 4])
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("n, want", [(0, 0), (1, 1), (2, 2), (3, 4), (2**40 + 1, 2**41)])
def test_next_power_of_2(n, want):
    assert tilewright.next_power_of_2(n) == want


def test_host_arithmetic_works_in_kernels():
    @tilewright.jit
    def kernel(out, n, N: tl.constexpr):
        tl.store(out + tl.arange(0, tilewright.next_power_of_2(N)), tilewright.cdiv(n, N))

    kernel[(1,)](out := np.zeros(5, np.int32), 7, 3)
    assert out.tolist() == [3, 3, 3, 3, 0]


def test_kernel_that_asks_for_num_warps_is_compiled_for_each():
    @tilewright.jit
    def kernel(out):
        tl.store(out, tl.extra.cuda.num_threads())

    for warps in (2, 8):
        kernel[(1,)](out := np.zeros(1, np.int32), num_warps=warps)
        assert out.item() == 32 * warps


def test_printing_keeps_its_order_in_a_pipe(run_script):
    script = """
        import triton, triton.language as tl

        @triton.jit
        def kernel(value):
            tl.device_print("during", value)

        print("before")
        kernel[(1,)](7)
        print("after")
    """
    lines = run_script(script, PYTHONUNBUFFERED="").stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["before", "7", "after"]
