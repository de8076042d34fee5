"""The autotuner and heuristics. A scripted timer stands in for the clock."""

import io
import sys

import numpy as np
import pytest
import torch

import tilewright
import tilewright.language as tl
from tilewright import Config, autotune, heuristics
from tilewright.runtime import Autotuner
from tilewright.runtime.errors import AutotunerError

CONFIGS = [Config({"N": n}) for n in (2, 4, 8)]


@tilewright.jit
def add(out, n, N: tl.constexpr):
    tl.static_assert(N < 100)
    tl.store(out, tl.load(out) + N)


class Timer:
    """Calls its kernel twice, and gives out times in turn."""

    def __init__(self, *times):
        self.times, self.calls = times, 0

    def __call__(self, call, quantiles):
        call()
        call()
        self.calls += 1
        return [self.times[(self.calls - 1) % len(self.times)]] * len(quantiles)


def launch(kernel, n=5, dtype=np.int32, **kwargs):
    kernel[lambda args: (min(args["N"], 1),)](out := np.full(1, 100, dtype), n, **kwargs)
    return out.item() - 100


def test_fastest_config_is_kept_for_each_key_and_dtype():
    timer = Timer(3, 1, 2, 1, 2, 3, 3, 2, 1)
    kernel = autotune(CONFIGS, ["n", "unknown"], restore_value=["out"], do_bench=timer)(add)
    assert [launch(kernel), launch(kernel, 6), launch(kernel, dtype=np.int64)] == [4, 2, 8]
    assert launch(kernel) == 4 and kernel.best_config is CONFIGS[1]
    assert timer.calls == 9
    assert list(kernel.cache) == [(5, "int32"), (6, "int32"), (5, "int64")]


def test_each_target_is_tuned_apart():
    timer = Timer(3, 1, 2, 1, 2, 3)
    kernel = autotune(CONFIGS, ["n"], restore_value=["out"], do_bench=timer)(add)
    for _ in range(2):
        assert launch(kernel) == 4
        with tilewright.use_target("sim:sm_80"):
            assert launch(kernel) == 2
    assert list(kernel.cache) == [(5, "int32"), (5, "int32", "sim:sm_80")]


def test_single_config_is_never_timed():
    assert launch(autotune(CONFIGS[:1], ["n"], do_bench=pytest.fail)(add)) == 2


@pytest.mark.parametrize("make", [np.array, lambda x: torch.tensor(x, requires_grad=True)])
@pytest.mark.parametrize("setting, want", [("reset_to_zero", 2), ("restore_value", 102)])
def test_timing_leaves_no_trace(make, setting, want):
    kernel = autotune(CONFIGS, [], do_bench=Timer(1, 2, 3), **{setting: ["out"]})(add)
    kernel[(1,)](out := make([100.0]), 5)
    assert out.item() == want


def test_failing_config_is_passed_over():
    configs = [Config({"N": 128}), Config({"N": 4}), Config({"N": 8}, pre_hook=exhaust)]
    assert launch(autotune(configs, [], restore_value=["out"], do_bench=Timer(1))(add)) == 4
    with pytest.raises(tilewright.compiler.errors.CompileTimeAssertionFailure):
        launch(autotune([Config({"N": 128}), Config({"N": 256})], [])(add))


def exhaust(args):
    raise tilewright.OutOfResources(2, 1, "patience")


def test_other_errors_are_raised():
    with pytest.raises(KeyError, match="'M'"):
        launch(autotune([Config({"N": 2}), Config({"N": 2, "M": 1})], [])(add))
    with pytest.raises(ValueError, match="conflicting values for N"):
        launch(autotune(CONFIGS, [])(add), N=2)


def test_hooks_run_around_each_timed_call():
    events = []
    configs = [Config({"N": n}, pre_hook=lambda args: events.append(args["N"])) for n in (2, 4)]
    kernel = autotune(
        configs,
        [],
        pre_hook=lambda args, reset_only=False: events.append("reset" if reset_only else "pre"),
        post_hook=lambda args, exception: events.append(exception),
        do_bench=Timer(2, 1),
    )(add)
    launch(kernel)
    assert events == [2, "pre", None] * 2 + [4, "pre", None] * 2 + ["reset", 4]


@pytest.mark.parametrize(
    "pruning, timed",
    [
        ({"early_config_prune": lambda configs, args, **_: configs[args["n"] - 4 :]}, [4, 8]),
        ({"perf_model": lambda N, n, **_: abs(N - n - 2), "top_k": 2}, [8, 4]),
        ({"perf_model": lambda N, **_: -N, "top_k": 0.1}, [8]),
    ],
)
def test_pruning(pruning, timed):
    launch(kernel := autotune(CONFIGS, [], pruning, do_bench=Timer(1))(add))
    assert [config.kwargs["N"] for config in kernel.configs_timings] == timed


def test_pruning_must_leave_a_config():
    with pytest.raises(AutotunerError, match="left no config"):
        launch(autotune(CONFIGS, [], {"early_config_prune": lambda *_, **__: []})(add))


def test_results_are_remembered_on_disk():
    def make(timer, configs=CONFIGS, cache_results=True):
        settings = {"restore_value": ["out"], "do_bench": timer, "cache_results": cache_results}
        return autotune(configs, ["n"], **settings)(add)

    assert launch(make(Timer(3, 1, 2)), 77) == 4
    assert launch(make(pytest.fail), 77) == 4
    assert launch(make(Timer(1, 2, 3)), 78) == 2
    assert launch(make(Timer(1, 2), CONFIGS[::2]), 77) == 2
    assert launch(make(Timer(3, 2, 1), cache_results=False), 77) == 8


def test_subclass_sees_one_timing_for_configs_with_the_same_code():
    timed = []

    class Counting(Autotuner):
        def _bench(self, *args, config, **kwargs):
            timed.append(config.kwargs["N"])
            return super()._bench(*args, config=config, **kwargs)

    configs = [Config({"N": n}, num_warps=warps) for n in (2, 4) for warps in (1, 2, 4)]
    for _ in range(2):  # The second finds the results on disk.
        kernel = Counting(add, add.arg_names, configs, ["n"], None, ["out"])
        assert launch(kernel, 79) == kernel.best_config.kwargs["N"]
        assert timed == [2, 4] and len(kernel.configs_timings) == 6


def test_progress_shows_on_a_terminal_only(monkeypatch, capsys):
    launch(autotune(CONFIGS, [], do_bench=Timer(1))(add))
    assert capsys.readouterr() == ("", "")
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    launch(autotune(CONFIGS, [], do_bench=Timer(1))(add))
    assert "Tuning add: timing 3 of 3" in terminal.getvalue()


def test_warmup_compiles_every_config():
    kernels = autotune(CONFIGS, [], do_bench=pytest.fail)(add).warmup(torch.int32, 5, grid=(1,))
    assert [kernel.src.constants[2,] for kernel in kernels] == [2, 4, 8]


def test_heuristics_run_in_order_on_either_side_of_the_tuner():
    @heuristics({"A": lambda args: args["n"] + 1, "B": lambda args: args["A"] * 2})
    @autotune(CONFIGS, ["B"], do_bench=Timer(2, 1, 3))
    @heuristics({"C": lambda args: args["B"] + args["N"]})
    @tilewright.jit
    def kernel(out, n, A: tl.constexpr, B: tl.constexpr, C: tl.constexpr, N: tl.constexpr):
        tl.store(out, 100 + A * 10000 + B * 100 + C)

    assert launch(kernel) == 61216


def test_configs_compare_by_value():
    assert len({Config({"a": 1, "b": [2]}), Config({"b": [2], "a": 1}), Config({"a": 1})}) == 2
    assert Config({"a": 1}, 8).all_kwargs() == dict(a=1, num_warps=8, num_ctas=1, num_stages=3)  # noqa: C408
