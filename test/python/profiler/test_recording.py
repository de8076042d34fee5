"""Profiles, scopes, states and metrics, as their files show them."""

import os
import re
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
import triton.profiler as proton
from profiles import counts, double, finish, flatten, launch, read

from tilewright.runtime.driver import collect_counters


def test_the_file_has_protons_layout():
    proton.start()
    with proton.scope("outer"):
        launch(2)
        with proton.scope("inner"):
            launch(3)
    nodes = finish()
    assert counts(nodes) == {"outer > double": 2, "outer > inner > double": 3}
    kernel = nodes["outer > double"]
    assert kernel.pop("time (ns)") > 0
    assert kernel == {"count": 2, "device_type": "CPU", "device_id": "0"}
    root, devices = read("proton.hatchet")
    assert root["frame"] == {"name": "ROOT", "type": "function"}
    assert root["metrics"] == {"count": 0, "time (ns)": 0}
    assert root["tilewright"] == {"version": 1}
    wanted = {"arch", "num_sms", "clock_rate", "memory_clock_rate", "bus_width"}
    assert wanted <= devices["CPU"]["0"].keys()
    assert os.listdir() == ["proton.hatchet"]


def test_profiles_are_independent():
    first = proton.start("first")
    with proton.scope("older"):
        second = proton.start(Path("new/second"))
        assert second == first + 1
        assert (proton.context.depth(first), proton.context.depth(second)) == (1, 0)
        launch()
    proton.deactivate(first)
    with proton.scope("paused", {"a": 1}):
        launch(2)
    proton.deactivate()
    launch(4)
    assert proton.start("first") == first
    launch(8)
    assert counts(flatten(proton.data.get(first)[0])) == {"older > double": 1, "double": 8}
    assert list(finish("first", first)) == ["older", "older > double", "double"]
    proton.activate()
    launch(16)
    assert counts(finish("new/second")) == {"double": 17, "paused > double": 2}
    proton.finalize(first)
    with pytest.raises(RuntimeError, match=f"Session has not been initialized: {first}"):
        proton.activate(first)


def test_decorators():
    @proton.profile(name="decorated")
    @proton.scope("level")
    def descend(depth):
        if depth:
            descend(depth - 1)
        launch()
        return 1 / (1 - depth)

    assert descend(0) == 1
    launch(5)
    with pytest.raises(ZeroDivisionError):
        descend(1)
    launch(5)
    assert not os.listdir()
    assert counts(finish("decorated")) == {"level > double": 2, "level > level > double": 1}
    proton.profile(launch)(3)
    assert counts(finish()) == {"double": 3}


def test_all_is_idle_while_profiling_is_off():
    with proton.scope("a", {"b": object()}), proton.cpu_timed_scope("c"), proton.state("d"):
        assert proton.enter_scope("e") is None and proton.exit_scope("f") is None
        assert proton.context.depth() is None
        proton.start()
        launch()
    with proton.scope("open"):
        proton.enter_scope("forgotten")
        assert counts(finish()) == {"double": 1}
        proton.start()
    assert proton.context.depth() == 0
    with triton.knobs.proton.scope():
        triton.knobs.proton.disable = True
        assert proton.start("disabled") is None
    proton.finalize()
    assert os.listdir() == ["proton.hatchet"]


def test_metrics():
    proton.start()
    for step in (1, 2):
        values = {
            "whole": step,
            "real (inc)": np.float32(step / 2),
            "own (ms)(exc)": torch.tensor([step * 10]),
            "last (pty)": step,
            "text": f"step {step}",
            "vector": torch.tensor([[step, 1.0]], dtype=torch.bfloat16),
            "huge": 2**70,
            "undefined": float("nan"),
        }
        key = proton.enter_scope("scope", metrics=values)
        assert proton.exit_scope("scope", metrics={"whole": 100}) == key
    assert finish()["scope"] == {
        "whole": 203,
        "real": 1.5,
        "own (ms)": 30,
        "last": 2,
        "text": "step 2",
        "vector": [3, 2],
        "huge": 2.0**71,
        "undefined": None,
    }
    assert read("proton.hatchet")[0]["metrics"].keys() == {"whole", "real", "huge", "undefined"}


def test_timed_scopes_enclose_their_kernels():
    proton.start()
    with proton.cpu_timed_scope("outer"), proton.cpu_timed_scope("inner", {"a": 1}):
        launch()
    outer, inner, kernel = finish().values()
    assert outer["cpu_time (ns)"] >= inner["cpu_time (ns)"] >= kernel["time (ns)"] > 0
    assert "cpu_time (ns)" not in read("proton.hatchet")[0]["metrics"]


def test_the_latest_state_comes_last():
    proton.start()
    with proton.scope("a"), proton.state("first"), proton.scope("b", {"m": 1}):
        proton.state("second")(launch)(2)
        launch()
    proton.exit_state()
    nodes = finish()
    assert counts(nodes) == {"a > b > second > double": 2, "a > b > first > double": 1}
    assert nodes["a > b > first"] == {"m": 1}


def test_call_stacks():
    proton.start("stack", context="python")
    proton.start("shadow")
    with proton.scope("unseen"), proton.scope("measured", {"m": 1}):
        launch(2)
    nodes = finish("stack")
    ((path, count),) = counts(nodes).items()
    *_, caller, callee, kernel = path.split(" > ")
    assert re.fullmatch(rf"{re.escape(__file__)}:\d+@test_call_stacks", caller)
    assert callee.endswith("@launch") and (kernel, count) == ("double", 2)
    (measured,) = (path for path in nodes if nodes[path] == {"m": 1})
    assert measured.endswith("@test_call_stacks > measured") and "unseen" not in measured
    assert counts(flatten(read("shadow.hatchet")[0])) == {"unseen > measured > double": 2}


def test_threads_have_their_own_scopes():
    shared, barrier = proton.scope("shared", {"entries": 1}), threading.Barrier(4)

    def work(number):
        with proton.scope(f"thread {number}"):
            barrier.wait()
            for _ in range(200):
                with shared:
                    launch(number + 1)
        launch()

    proton.start()
    with proton.scope("main"):
        threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
        for step in ("start", "join"):
            for thread in threads:
                getattr(thread, step)()
    nodes = finish()
    own = {f"thread {number} > shared > double": 200 * (number + 1) for number in range(4)}
    assert counts(nodes) == own | {"main > double": 4}
    assert nodes["thread 2 > shared"] == {"entries": 200}


def test_a_trace():
    proton.start(data="trace")
    with proton.scope("step"):
        launch(2)
    proton.finalize()
    trace = read("proton.chrome_trace")
    assert trace["tilewright"] == {"version": 1} and "displayTimeUnit" in trace
    step, first, second = trace["traceEvents"][-3:]
    assert [step["cat"], first["cat"], first["ph"]] == ["scope", "kernel", "X"]
    assert second["args"]["call_stack"] == ["ROOT", "step", "double"]
    times = [first["ts"], first["ts"] + first["dur"], second["ts"], step["ts"] + step["dur"]]
    assert 0 <= step["ts"] <= times[0] and times == sorted(times)
    assert step["tid"] == first["tid"] and step["pid"] == os.getpid()

    proton.start(data="trace")
    launch()
    proton.finalize(output_format="hatchet")
    assert counts(flatten(read("proton.hatchet")[0])) == {"double": 1}


def test_compiling_and_tuning_are_kept_apart():
    @triton.autotune([triton.Config({"N": n}) for n in (8, 16)], [], warmup=0, rep=0)
    @triton.jit
    def tuned(x, N: tl.constexpr):
        tl.store(x + tl.arange(0, N), 7)

    proton.start()
    with proton.scope("step"):
        tuned[(1,)](np.zeros(16))
    nodes = finish()
    tuning = "step > autotune tuned"
    assert list(nodes) == ["step", tuning, f"{tuning} > tuned", "step > tuned"]
    assert nodes["step > tuned"]["count"] == 1 and nodes[tuning]["cpu_time (ns)"] > 0
    everything = flatten(read("proton.hatchet")[0], ("asides", "children"))
    assert everything[f"{tuning} > compile tuned"]["cpu_time (ns)"] > 0


def test_each_target_is_a_device():
    proton.start()
    launch()
    with triton.use_target("ref"):
        launch(2)
    with triton.use_target("sim:sm_80"), collect_counters() as counted:
        launch(3)
    nodes = finish()
    assert counts(nodes) == {"double": 1, "double on ref": 2, "double on sim:sm_80": 3}
    assert counted[0]["sectors"] > 0
    for name, count in counted[0].items():
        assert nodes["double on sim:sm_80"][name] == 3 * count
    assert read("proton.hatchet")[1].keys() == {"CPU", "REF", "SIM"}


def test_a_launch_that_fails_or_is_empty_is_not_recorded():
    proton.start(count=True)
    double[(0,)](np.ones(1, np.float32), 0)
    with triton.use_target("ref"), pytest.raises(triton.InterpreterError):
        double[(1,)](np.ones(1, np.float32), 64)
    assert finish() == {}


def test_names_stay_text():
    names = ['"quoted" \\ </script>', "línea 行 🎉", "\0\t\n\x1b", ""]
    proton.start()
    for name in [*names, "lone \ud800"]:
        with proton.scope(name, {name: 1}):
            pass
    assert finish() == {name: {name: 1} for name in [*names, r"lone \ud800"]}


def test_a_mismatched_exit_leaves_the_profile_usable():
    proton.start()
    with pytest.raises(ValueError, match="none is open"):
        proton.exit_scope()
    proton.enter_scope("a")
    with pytest.raises(ValueError, match="cannot exit 'b', since the innermost scope is 'a'"):
        proton.exit_scope("b")
    with pytest.raises(ValueError, match="'c' ended while 'd' was open"), proton.scope("c"):
        proton.enter_scope("d")
    with pytest.raises(KeyError), proton.scope("c"):
        proton.enter_scope("d")
        raise KeyError
    launch()
    proton.exit_scope("a")
    launch(2)
    assert counts(finish()) == {"a > double": 1, "double": 2}


@pytest.mark.parametrize(
    ("metrics", "error", "message"),
    [
        ({"a": 1.0}, ValueError, "scope 's': .* 'a': it was an integer .* now a float"),
        ({"a (exc)": 1}, ValueError, "it was inclusive, and is now exclusive"),
        ({"v": [1, 2, 3]}, ValueError, "it was a vector of 2 .* now a vector of 3"),
        ({"a": 2**63 - 1}, ValueError, "no longer fits"),
        ({"b": 1, "b (pty)": 2}, ValueError, "given twice"),
        ({"cpu_time (ns)(exc)": 1}, ValueError, "'cpu_time' is reserved"),
        ({"b": None}, TypeError, "metric 'b' must be a number"),
        ({3: 1}, TypeError, "a name must be a string"),
    ],
)
def test_a_refused_metric_changes_nothing(metrics, error, message):
    proton.start()
    with proton.scope("s", {"a": 1, "v": [1, 2]}):
        pass
    with pytest.raises(error, match=message):
        proton.enter_scope("s", metrics={"fine": 1} | metrics)
    launch()
    nodes = finish()
    assert nodes["s"] == {"a": 1, "v": [1, 2]} and counts(nodes) == {"double": 1}


def test_bad_settings():
    with pytest.raises(ValueError, match="'cpu_time' is reserved"):
        proton.cpu_timed_scope("a", {"cpu_time": 1})
    for keyword in ("context", "data", "backend", "mode", "hook"):
        with pytest.raises(ValueError, match=f"{keyword} must be one of .* but is 'other'"):
            proton.start(**{keyword: "other"})
    for mode in ("pcsampling:interval=1", "pcsampling:interval=x", "pcsampling:rate=1"):
        with pytest.raises(ValueError, match=r"interval|no setting 'rate'"):
            proton.start(mode=mode)
    with pytest.raises(ValueError, match="must be a path"):
        proton.start("")
    assert proton.context.depth() is None

    proton.start()
    for output_format, message in (("csv", "must be one of"), ("chrome_trace", "only a tree")):
        with pytest.raises(ValueError, match=message):
            proton.finalize(output_format=output_format)
    launch()
    assert counts(finish()) == {"double": 1}


def test_a_file_that_cannot_be_written_spoils_no_other():
    os.mkdir("taken.hatchet")
    proton.start("taken")
    proton.start("free")
    with pytest.raises(OSError, match=r"cannot write '.*taken.hatchet'"):
        proton.finalize()
    assert sorted(os.listdir()) == ["free.hatchet", "taken.hatchet"]
    assert proton.context.depth() is None
