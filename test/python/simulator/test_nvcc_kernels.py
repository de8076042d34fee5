"""CUDA C++ kernels, compiled by nvcc, give right results, and their seeded faults are reported."""

import functools
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
import scipy.special

from tilewright import simulator

NVCC = shutil.which("nvcc", path=os.pathsep.join([*os.get_exec_path(), "/usr/local/cuda/bin"]))
pytestmark = pytest.mark.skipif(not NVCC, reason="nvcc is not installed")
SOURCES = {"sm_80": "ampere.cu", "sm_90a": "hopper.cu"}
SCENARIOS = {}


@functools.cache
def compile_ptx(arch):
    source = Path(__file__).with_name("cuda") / SOURCES[arch]
    with tempfile.TemporaryDirectory() as folder:
        command = [NVCC, "-std=c++17", "-ptx", "-lineinfo", f"-arch={arch}", source, "-o", "k.ptx"]
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "k.ptx").read_text()


def scenario(*faults, arch="sm_80"):
    """Registers a function that launches the kernel of its name, and checks the results.

    `faults` are the kinds that bugs 1, 2, ... cause.
    """
    return lambda function: SCENARIOS.setdefault(function.__name__[4:], (function, faults, arch))


def play(name, bug, seed=0):
    function, _, arch = SCENARIOS[name]

    def launch(*args, grid=1, **options):
        code = compile_ptx(arch)
        simulator.launch(code, name, arch=arch, grid=grid, args=[*args, bug], seed=seed, **options)

    function(launch)


def draw(shape, dtype):
    """Whole numbers, whose sums are exact in any order."""
    return np.random.default_rng(np.prod(shape)).integers(1, 40, shape).astype(dtype)


@scenario("race", "deadlock")
def run_sum(launch):
    x, total = draw(300, np.float32), np.zeros(1 + 384, np.float32)
    launch(x, total, 300, grid=3, threads=128, races="grid")
    assert total[0] == x.sum()


@scenario("race", "out-of-bounds")
def run_transpose(launch):
    x, y = draw((16, 40), np.int16), np.zeros((40, 16), np.int16)
    launch(x, y, 16, 40, grid=(3, 1), threads=(16, 16))
    assert (y == x.T).all()


@scenario("race")
def run_warp_scan(launch):
    x = draw(32, np.int32)
    expected = x.cumsum()
    launch(x, threads=32)
    assert (x == expected).all()


@scenario("race", "out-of-bounds")
def run_histogram(launch):
    x, bins = draw(500, np.uint8) * 6, np.zeros(16, np.uint32)
    launch(x, bins, 500, threads=96, shared=64)
    assert (bins == np.bincount(x >> 4, minlength=16)).all()


@scenario("misaligned", "out-of-bounds")
def run_scale(launch):
    x, y = draw(200, np.float32), np.zeros(200, np.float32)
    launch(x, y, 200, grid=2, threads=32)
    assert (y == 2 * x).all()


@scenario("race")
def run_sort(launch):
    keys = draw(128, np.int32)
    expected = np.sort(keys)
    launch(keys, threads=128)
    assert (keys == expected).all()


@scenario("race")
def run_product(launch):
    a, b = draw((16, 48), np.float16), draw((32, 48), np.float16)
    c = np.zeros((16, 32), np.float32)
    launch(a, b, c, 48, threads=64)
    assert (c == a.astype(float) @ b.T).all()


@scenario("race", "race")
def run_pipeline(launch):
    x, y = draw((5, 64), np.float32), np.zeros(64, np.float32)
    launch(x, y, 5, threads=64)
    assert (y == x.sum(0)[::-1]).all()


@scenario("deadlock", "race")
def run_locked(launch):
    lock, count = np.zeros(1, np.int32), np.zeros(1, np.int32)
    launch(lock, count, grid=3, threads=40, races="grid", step_limit=200_000)
    assert count == 120


@scenario("race")
def run_suffix_sums(launch):
    x = draw(50, np.int32)
    expected = x[::-1].cumsum()[::-1]
    launch(x, np.zeros(50, np.int32), grid=50, threads=1, races="grid")
    assert (x == expected).all()


@scenario("deadlock", "race")
def run_relay(launch):
    x, y = draw((4, 32), np.int32), np.zeros((4, 32), np.int32)
    launch(x, y, 4, threads=64)
    assert (y == x[:, ::-1]).all()


@scenario("deadlock")
def run_groups(launch):
    x, y = draw(64, np.int32), np.zeros((4, 64), np.int32)
    launch(x, y, threads=64)
    warps, first = x.reshape(2, 32), np.arange(64) // 32 * 32
    assert (y[0] == x.reshape(8, 8).sum(1).repeat(8)).all()
    assert (y[1] == np.where(x % 2, first, -first - 1)).all()
    assert (y[2] == (warps[:, None] % 3 == warps[..., None] % 3).sum(2).ravel()).all()
    assert (y[3] == (x % 2).sum() + warps.max(1).repeat(32)).all()


@scenario("trap", "out-of-bounds")
def run_calls(launch):
    y = np.zeros(12, np.int32)
    launch(y, struct.pack("<q5b3x", 0x71, 1, 2, 3, 4, 5), threads=12)
    values = [0, 1, 1, 9, 3, 25, 8, 49, 21, 81, 55, 121]
    assert y.tolist() == [v * 10 ** (t % 3) + t % 5 + 1 + 0x71 for t, v in enumerate(values)]


@scenario("race", "deadlock", "race", "race", "race", arch="sm_90a")
def run_increment(launch):
    x, y = draw((10, 20), np.int32), np.full((10, 24), 100, np.int32)
    expected = y.copy()
    expected[4:, 8:] += np.pad(x, ((0, 0), (0, 4)))[4:, 8:] + 1
    launch(simulator.TensorMap(x, (8, 16)), simulator.TensorMap(y, (8, 16)), 4, 8, threads=128)
    assert (y == expected).all()


@scenario("race", "race", arch="sm_90a")
def run_warpgroup_product(launch):
    a, b = draw((64, 128), np.float16), draw((8, 128), np.float16)
    c = np.zeros((64, 8), np.float32)
    maps = simulator.TensorMap(a, (64, 64), swizzle=128), simulator.TensorMap(b, (8, 64), 128)
    launch(*maps, c, 128, threads=128)
    assert (c == a.astype(float) @ b.T).all()


@scenario("race", arch="sm_90a")
def run_reverse(launch):
    x, y = draw(128, np.int32), np.zeros(128, np.int32)
    launch(x, y, threads=64)
    assert (y == x[::-1]).all()


@pytest.mark.parametrize("name", SCENARIOS)
def test_right_results(name):
    for seed in range(4):
        play(name, 0, seed)


@pytest.mark.parametrize(
    ("name", "bug", "kind"),
    [(name, *each) for name, entry in SCENARIOS.items() for each in enumerate(entry[1], 1)],
)
def test_seeded_fault(name, bug, kind):
    for seed in range(4):
        with pytest.raises(simulator.Fault) as caught:
            play(name, bug, seed)
        assert caught.value.kind == kind, caught.value


def test_race_names_both_source_lines():
    with pytest.raises(simulator.Fault) as caught:
        play("transpose", 1)
    sides = caught.value.parties
    lines = {Path(side.file).read_text().splitlines()[side.line - 1].strip()[:10] for side in sides}
    assert lines == {"tile[y][x]", "out[(colum"}
    assert sides[0].thread != sides[1].thread


def test_printing_and_assertions(capsys):
    play("calls", 0)
    assert capsys.readouterr().out == "thread 00003 0.75 71 z%\n"
    with pytest.raises(simulator.Fault, match=r"assertion failed: bug != 1 .*\n.*thread 5 "):
        play("calls", 1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_libdevice(dtype):
    x = np.geomspace(1e-3, 3e3, 128).astype(dtype) * np.resize([1, -1], 128).astype(dtype)
    x[:4] = [1e9, -3e17, 7e25, -2e5]  # These take the slow way to sine and cosine.
    out = np.zeros((19, 128), dtype)
    code = compile_ptx("sm_80")
    simulator.launch(code, f"math_{dtype}", arch="sm_80", grid=1, threads=128, args=[x, out])
    scaled, power = (x / 99).astype(float), float(np.array(0.3, dtype))
    x = x.astype(float)
    y = abs(x)
    with np.errstate(over="ignore"):
        expected = np.array([
            np.exp(scaled), np.log(y), np.sin(x), np.cos(x), np.tan(x), np.tanh(x),
            scipy.special.erf(x), np.sqrt(y), y**-0.5, np.cbrt(x), np.arctan(x), 1 / x, np.log1p(y),
            y**power, np.fmod(x, 3), scipy.special.gammaln(y), np.rint(x), np.arcsinh(x),
            np.hypot(x, 2),
        ], dtype)  # fmt: skip
    np.testing.assert_allclose(out, expected, rtol=8 * np.finfo(dtype).eps)
