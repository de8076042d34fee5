"""Time inside CPU kernels. Nearly all of the kernel's instructions belong to one line."""

import inspect
import signal

import numpy as np
import pytest
import triton
import triton.language as tl
import triton.profiler as proton
import triton.profiler.language as pl
from profiles import finish, flatten


@triton.jit
def churn(value):
    return tl.exp(tl.sin(value))


@triton.jit
def iterate(x, steps):
    at = x + tl.program_id(0) * 256 + tl.arange(0, 256)
    pl.enter_scope("read")
    value = tl.load(at)
    pl.exit_scope("read")
    with pl.scope("loop"):
        for _ in range(steps):
            value = churn(value)
    tl.store(at, value)


def sample(session, steps=5000, programs=4):
    """Launches until there are enough samples, however fast the machine is."""
    for _ in range(1000):
        for _ in range(10_000 // steps):
            iterate[(programs,)](x := np.ones(1024, np.float32), steps)
        nodes = flatten(proton.data.get(session)[0])
        samples = {path: metrics.get("num_samples", 0) for path, metrics in nodes.items()}
        if sum(samples.values()) >= 50:
            return x, samples
    pytest.fail("no samples were taken")


def place(function, text):
    lines, first = inspect.getsourcelines(function.fn)
    number = next(number for number, line in enumerate(lines, first) if text in line)
    return f"{__file__}:{number}@iterate"


@pytest.mark.parametrize("steps", [5000, 200], ids=["long", "shorter than the interval"])
def test_lines(steps):
    result, samples = sample(proton.start(mode=proton.mode.PCSampling(interval=500)), steps)
    hottest = ["iterate", "loop", place(iterate, "churn("), place(churn, "tl.exp")]
    assert max(samples, key=samples.get) == " > ".join(hottest)
    proton.finalize()
    iterate[(4,)](plain := np.ones(1024, np.float32), steps)
    assert result.tolist() == plain.tolist()


def test_a_thread_that_blocks_signals_is_sampled():
    before = signal.pthread_sigmask(signal.SIG_BLOCK, range(signal.SIGRTMIN, signal.SIGRTMAX))
    try:
        sample(proton.start(mode="pcsampling"), programs=1)
    finally:
        during = signal.pthread_sigmask(signal.SIG_SETMASK, before)
    assert len(during - before) == signal.SIGRTMAX - signal.SIGRTMIN


@pytest.mark.parametrize("mode", [None, "default:metric_type=cycle", proton.mode.MMA()])
def test_scopes(mode):
    _, samples = sample(proton.start(backend="instrumentation", mode=mode))
    assert samples.keys() == {"iterate", "iterate > read", "iterate > loop"}
    assert max(samples, key=samples.get) == "iterate > loop"


@pytest.mark.parametrize("target", ["ref", "sim:sm_80"])
def test_other_targets_record_whole_kernels(target):
    proton.start(mode="pcsampling")
    with triton.use_target(target):
        iterate[(1,)](x := np.zeros(256, np.float32), 1)
    assert list(finish()) == ["iterate"] and np.allclose(x, 1)


def test_a_scope_must_be_open_to_exit():
    @triton.jit
    def crossed(x):
        pl.enter_scope("a")
        pl.enter_scope("b")
        pl.exit_scope("a")
        pl.exit_scope("b")
        pl.exit_scope("b")

    with pytest.raises(triton.CompilationError, match="cannot exit scope 'b', which is not open"):
        crossed[(1,)](np.zeros(1))
