"""`tilewright profile`, and what happens as a process ends."""

import subprocess
import sys
from pathlib import Path

import pytest
from profiles import counts, flatten, read

from tilewright import _runtime

STAND_IN = Path(_runtime.__file__).parents[2] / "lib/libstand-in-cuda.so"

KERNEL = """
import os, sys
import numpy as np
import triton
import triton.language as tl
import triton.profiler as proton

@triton.jit
def bump(x):
    tl.store(x, tl.load(x) + 1)

x = np.zeros(1, np.float32)
"""


def command(*arguments, status=0):
    result = subprocess.run(
        [sys.executable, "-m", "tilewright", *arguments], capture_output=True, text=True
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def nodes(name="proton"):
    return flatten(read(f"{name}.hatchet")[0])


def test_a_script_needs_no_change():
    Path("code").mkdir()
    Path("code/sibling.py").write_text(KERNEL)
    Path("code/main.py").write_text(
        "from sibling import *\n"
        "assert proton.start('ignored') is None\n"
        "bump[(1,)](x)\n"
        "proton.finalize()\n"
        "os.chdir('code')\n"
        "bump[(1,)](x)\n"
        "print(__name__, sys.argv[1:], x)\n"
        "sys.exit(3)\n"
    )
    result = command("profile", "-n", "out/run", "code/main.py", "-n", "5", status=3)
    assert result.stdout == "__main__ ['-n', '5'] [2.]\n"
    assert list(Path().rglob("*.hatchet")) == [Path("out/run.hatchet")]
    kernel = nodes("out/run")["bump"]
    assert (kernel["count"], kernel["flops"], kernel["bytes"]) == (2, 2, 16)


def test_an_exception_still_leaves_the_profile(tmp_path):
    Path("main.py").write_text(KERNEL + "bump[(1,)](x)\n1 / 0\n")
    stderr = command("profile", "-c", "python", "--target", "ref", "main.py", status=1).stderr
    assert stderr.splitlines()[1] == f'  File "{tmp_path}/main.py", line 14, in <module>'
    assert stderr.endswith("ZeroDivisionError: division by zero\n")
    assert nodes()[f"{tmp_path}/main.py:13@<module> > bump"]["device_type"] == "REF"


def test_pytest_under_protons_own_name():
    Path("test_it.py").write_text(KERNEL + "def test(): bump[(1,)](x)\n")
    command("run", "-m", "triton.profiler.proton", "-d", "trace", "pytest", "test_it.py")
    assert read("proton.chrome_trace")["traceEvents"][-1]["name"] == "bump"
    assert "└─ bump" in command("view", "proton.chrome_trace").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "expected a script"), (["no.py"], "no script 'no.py'"), (["-m", "x", "pytest"], "mode")],
)
def test_bad_arguments(arguments, message):
    assert message in command("profile", *arguments, status=2).stderr
    assert not list(Path().iterdir())


def test_an_open_profile_is_written_at_exit_by_its_own_process(run_script):
    body = """
proton.start(hook="triton")
bump[(1,)](x)
if os.fork() == 0:
    with proton.scope("child"):
        bump[(1,)](x)
    sys.exit(int(x[0]) - 2)
assert os.wait()[1] == 0 and not os.path.exists("proton.hatchet")
raise KeyError
"""
    assert "KeyError" in run_script(KERNEL + body, status=1).stderr
    assert counts(nodes()) == {"bump": 1}


def test_gpu_launches_are_timed_by_events(run_script):
    """Against the stand-in for NVIDIA's library, whose events pass only once they are awaited."""
    body = """
from types import SimpleNamespace
on_gpu = SimpleNamespace(device="cuda:0", dtype="float32", data_ptr=lambda: x.ctypes.data)
proton.start(hook="triton")
proton.start("trace", data="trace")
for _ in range(100):
    kernel = bump[(1,)](on_gpu)
for stream in (5, 7):
    kernel[(1,)](on_gpu, stream=stream)
print("launched", flush=True)
"""
    variables = {"TILEWRIGHT_LIBCUDA": STAND_IN, "TILEWRIGHT_TARGET": "", "STAND_IN_CAPTURE": 7}
    before, after = run_script(KERNEL + body, STAND_IN_WAITS=1, **variables).stdout.split(
        "launched"
    )
    assert "waits" not in before and "waits" in after
    kernel = nodes()["bump"]
    assert (kernel["device_type"], kernel["count"], kernel["flops"]) == ("CUDA", 101, 101)
    assert read("proton.hatchet")[1]["CUDA"]["0"]["arch"] == "90"
    events = [e for e in read("trace.chrome_trace")["traceEvents"] if e["cat"] == "kernel"]
    assert sum(event["dur"] for event in events) == pytest.approx(kernel["time (ns)"] / 1e3)
    assert len({event["tid"] for event in events}) == 2
    assert [event["ts"] for event in events[:100]] == sorted(e["ts"] for e in events[:100])
