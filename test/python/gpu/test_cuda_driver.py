"""Launches from Python through the CUDA driver, against the stand-in for NVIDIA's library."""

import textwrap
from pathlib import Path

import pytest

from tilewright import _runtime

STAND_IN = Path(_runtime.__file__).parents[2] / "lib/libstand-in-cuda.so"

PRELUDE = """
import os, sys, threading
from types import SimpleNamespace
import numpy as np
import pytest
import triton
import triton.language as tl

class OnGpu:
    device, dtype = "cuda:0", "float32"
    def __init__(self, size=64):
        self.array = np.arange(size, dtype=np.float32)
    def data_ptr(self):
        return self.array.ctypes.data

@triton.jit
def scale(x, factor, BLOCK: tl.constexpr = 64):
    at = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at) * factor + tl.target_info.is_cuda())

def play_torch(device, stream, free=1 << 30):
    cleared = []
    def empty(size, dtype, device):
        if size > free:
            raise MemoryError
        return SimpleNamespace(zero_=lambda: cleared.append((size, device)))
    sys.modules["torch"] = SimpleNamespace(
        cuda=SimpleNamespace(is_initialized=lambda: True, OutOfMemoryError=MemoryError),
        _C=SimpleNamespace(
            _cuda_getDevice=lambda: device, _cuda_getCurrentRawStream=lambda d: stream + d
        ),
        empty=empty,
        int8="int8",
    )
    return cleared
"""


@pytest.fixture
def run(run_script):
    """The library is loaded once in a process, so each test has its own."""
    return lambda body, **variables: run_script(
        PRELUDE + textwrap.dedent(body),
        **{"TILEWRIGHT_LIBCUDA": STAND_IN, "TILEWRIGHT_TARGET": ""} | variables,
    )


def test_tensors_choose_the_target(run):
    run("""
        kernel = scale[(2,)](x := OnGpu(128), 3.0)
        assert kernel.metadata.target.name == "cuda:sm_90" and 0 < kernel.n_regs < 32
        assert x.array.tolist() == [3 * i + 1 for i in range(128)]
        assert ".target sm_90a" in kernel.asm["ptx"] and "STG" in kernel.asm["sass"]
        assert scale[(1,)](y := np.ones(64, np.float32), 3.0).metadata.target.name == "cpu"
        assert y.tolist() == [3] * 64

        thread = threading.Thread(target=scale[(1,)], args=(x, 0.0))
        thread.start(), thread.join()
        assert x.array[:64].tolist() == [1] * 64
    """)


def test_tensors_still_choose_after_inductor_sets_a_driver(run):
    run("""
        configs = [triton.Config({"BLOCK": 32}), triton.Config({"BLOCK": 64})]
        tuned = triton.autotune(configs, key=[])(scale)
        for name in "cpu", "nvidia":
            triton.runtime.driver.set_active(triton.backends.backends[name].driver())
            assert tuned[(1,)](OnGpu(), 0.0).metadata.target.name == "cuda:sm_90"
            assert tuned[(1,)](np.ones(64, np.float32), 0.0).metadata.target.name == "cpu"
        assert list(tuned.cache) == [("float32",), ("float32", "cpu")]
    """)


def test_launches_follow_the_current_device_and_stream(run):
    body = """
        for device, arch in (0, 90), (1, 86), (0, 90):
            play_torch(device, 70)
            OnGpu.device = f"cuda:{device}"
            assert (kernel := scale[(1,)](OnGpu(), 2.0)).metadata.target.arch == arch
        kernel[(1,)](OnGpu(), 2.0, 64, stream=5)
    """
    lines = run(body, STAND_IN_DEVICES="90 86", STAND_IN_LOG=1).stdout.splitlines()
    places = [(0, 70), (1, 71), (0, 70), (0, 5)]
    assert lines == [f"scale on device {device} in stream {stream}" for device, stream in places]


def test_host_tensor_is_refused_unless_it_is_pinned(run):
    body = """
        x = np.ones(64, np.float32)
        with pytest.raises(ValueError, match="scale: argument 'x' is in the host's.*to GPU 0"):
            scale[(1,)](x, 2.0)
        os.environ["STAND_IN_PINNED"] = "1"
        scale[(1,)](x, 2.0)
        assert x.tolist() == [3] * 64
    """
    run(body, TILEWRIGHT_TARGET="cuda")


def test_earlier_fault_is_not_blamed_on_a_pinned_tensor(run):
    body = """
        wild = SimpleNamespace(device="cuda:0", dtype="float32", data_ptr=lambda: 256)
        scale[(1,)](wild, 2.0)
        with pytest.raises(RuntimeError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
            scale[(1,)](np.ones(64, np.float32), 2.0)
    """
    run(body, TILEWRIGHT_TARGET="cuda", STAND_IN_PINNED=1)


def test_tensor_on_another_gpu_is_refused_unless_it_is_mapped(run):
    body = """
        play_torch(1, 70)
        with pytest.raises(ValueError, match=r"'x' is in a GPU's memory .device 0.*to GPU 1"):
            scale[(1,)](x := OnGpu(), 2.0)
        os.environ["STAND_IN_PINNED"] = "1"
        scale[(1,)](x, 2.0)
        assert x.array[1] == 3
    """
    run(body, STAND_IN_DEVICES="90 90")


def test_first_launch_can_be_captured_but_not_timed(run):
    run("""
        play_torch(0, 9)
        os.environ["STAND_IN_CAPTURE"] = "9"
        scale[(1,)](x := OnGpu(), 2.0)
        assert x.array[1] == 1
        with pytest.raises(RuntimeError, match="while a graph captures it"):
            triton.testing.do_bench(lambda: scale[(1,)](x, 2.0))
    """)


def test_benchmarks_and_tuning_use_events(run):
    run("""
        configs = [triton.Config({"BLOCK": 32}), triton.Config({"BLOCK": 64}, num_warps=64)]
        (tuned := triton.autotune(configs, key=[])(scale))[(1,)](x := OnGpu(), 0.0)
        assert tuned.best_config is configs[0] and x.array[:33].tolist() == [1] * 32 + [32]
        assert triton.testing.do_bench(lambda: scale[(1,)](x, 1.0), 1, 1) > 0
        os.environ["STAND_IN_FAIL"] = "cuEventRecord"
        with pytest.raises(RuntimeError, match="cuEventRecord failed"):
            triton.testing.do_bench(lambda: None)
    """)


def test_timing_takes_its_memory_from_pytorch_or_does_without(run):
    body = """
        configs = [triton.Config({"BLOCK": 64}, num_warps=64), triton.Config({"BLOCK": 32})]
        (tuned := triton.autotune(configs, key=[])(scale))[(1,)](OnGpu(), 0.0)
        assert tuned.best_config is configs[1]
        for free, sizes in (1 << 20, {4 << 16}), (1 << 16, {1 << 16}), (0, set()):
            cleared = play_torch(0, 0, free)
            assert triton.testing.do_bench(lambda: scale[(1,)](OnGpu(), 1.0), 1, 1) > 0
            assert set(cleared) == {(size, "cuda:0") for size in sizes}
    """
    run(body, STAND_IN_FULL=1)


def test_a_cooperative_grid_must_fit(run):
    run("""
        x = OnGpu(65 * 64)
        scale[(64,)](x, 0.0, launch_cooperative_grid=True)
        assert x.array[4095:4097].tolist() == [1, 4096]
        with pytest.raises(triton.OutOfResources, match="cooperative.*cannot hold 65 by 1 by 1"):
            scale[(65,)](x, 0.0, launch_cooperative_grid=True)
        scale[(65,)](x, 0.0)
        assert x.array[4096] == 1
    """)


def test_each_blackwell_gets_code_of_its_own(run):
    body = """
        for device, arch in enumerate([100, 103, 120, 121]):
            play_torch(device, 0)
            (x := OnGpu()).device = f"cuda:{device}"
            kernel = scale[(1,)](x, 2.0)
            assert f".target sm_{arch}a" in kernel.asm["ptx"] and x.array[3] == 7
    """
    run(body, STAND_IN_DEVICES="100 103 120 121")


def test_failed_assertion_is_raised_by_a_later_call(run):
    run("""
        @triton.jit(debug=True)
        def fails(x):
            tl.device_assert(tl.load(x) > 0, "not positive")

        fails[(1,)](OnGpu())
        with pytest.raises(AssertionError, match="CUDA_ERROR_ASSERT"):
            fails[(1,)](OnGpu())
    """)


def test_a_launch_makes_the_tensor_maps_that_its_arguments_describe(run):
    body = """
        @triton.jit
        def add_blocks(x, out, rows):
            blocks = tl.make_tensor_descriptor(x, [rows, 8], [8, 1], [8, 8])
            total = tl.zeros((8, 8), tl.float32)
            for first in tl.range(0, 32, 8, num_stages=2):
                total += blocks.load([first, 0])
            tl.store(out + tl.arange(0, 64), total.reshape(64))

        x, out = OnGpu(256), OnGpu()
        assert "cp.async.bulk.tensor" in add_blocks[(1,)](x, out, 16).asm["ptx"]
        assert out.array.tolist() == [64 + 2 * i for i in range(64)]
        add_blocks[(1,)](x, out, 0)
        assert not out.array.any()
    """
    run(body)
    refused = """
        with pytest.raises(RuntimeError, match="cuTensorMapEncodeTiled failed"):
            add_blocks[(1,)](OnGpu(256), OnGpu(), 16)
    """
    run(body.partition("x, out = ")[0].rstrip() + refused, STAND_IN_FAIL="cuTensorMapEncodeTiled")
