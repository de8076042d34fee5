"""Back ends in Python, found by entry point."""

import shutil
import tomllib

import pytest
from commands import ROOT, TILEWRIGHT, run

EXAMPLE = ROOT / "examples/backends/traced"
PRELUDE = """
import sys
import numpy as np
import triton
import triton.language as tl

@triton.jit
def double(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, 2 * tl.load(x + i, i < n), i < n)

x = np.arange(5, dtype=np.float32)
"""
BROKEN = {
    "raises": ("raise OSError('no licence')", "no licence"),
    "exits": ("raise SystemExit(3)", "SystemExit(3)"),
    "empty": ("", "one concrete subclass of BaseBackend, but it defines 0"),
}


def declare(site, name, points):
    (folder := site / f"{name}-0.dist-info").mkdir()
    (folder / "METADATA").write_text(f"Name: {name}\nVersion: 0\n")
    (folder / "entry_points.txt").write_text(points)


@pytest.fixture
def site(tmp_path):
    """A folder as pip would leave it, with the example and its broken neighbours."""
    site = tmp_path / "site"
    shutil.copytree(EXAMPLE / "tilewright_traced", site / "tilewright_traced")
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    ((group, points),) = project["entry-points"].items()
    for name, (code, _) in BROKEN.items():
        (site / name).mkdir()
        (site / name / "compiler.py").write_text(code)
        points[name] = name
    lines = [f"{name} = {package}" for name, package in points.items()]
    declare(site, "several", "\n".join([f"[{group}]", *lines]))
    declare(site, "malformed", f"[{group}]\nnonsense")
    return site


@pytest.fixture
def run_with(site, run_script):
    return lambda code, **keywords: run_script(PRELUDE + code, PYTHONPATH=site, **keywords)


def test_the_example_adds_a_stage_and_replaces_one(run_with, site, tmp_path):
    code = """
kernel = double[(2,)](x, 5, BLOCK=4, label="mine")
print(x.tolist(), "tilewright._compiler" in sys.modules, list(kernel.asm))
"""

    def launch():
        result = run_with(code, TILEWRIGHT_TARGET="traced", TILEWRIGHT_CACHE_DIR=tmp_path / "cache")
        assert not result.stderr
        return result.stdout

    stages = ["tile", "tidied", "planned", "vector", "llvm", "artifact", "binary"]
    expected = "mine: double (1 loads) on [2, 1, 1] with x: 20 bytes\n[0.0, 2.0, 4.0, 6.0, 8.0]"
    assert launch() == f"{expected} True {stages}\n"
    assert launch() == f"{expected} False {stages}\n"
    # The disk cache notices any change to the package.
    source = site / "tilewright_traced/compiler.py"
    source.write_text(source.read_text().replace('count("tile.load")', 'count("tile.load") + 1'))
    assert "(2 loads)" in launch()


def test_broken_plugins_warn_and_break_nothing(run_with):
    result = run_with("""
double[(1,)](x, 5, BLOCK=8)
assert x[4] == 8 and "importlib.metadata" not in sys.modules
assert list(triton.backends.backends) == ["cpu", "nvidia", "amd", "traced"]
try:
    triton.runtime.driver.set_active(triton.backends.backends["traced"].driver())
    double[(1,)](x, 5, BLOCK=8)
    triton.compile(triton.compiler.ASTSource(double, {"x": "*fp32", "n": "i32"}, {2: 8}), "raises")
except RuntimeError as error:
    print(x[4], error)
""")
    assert "trace: double" in result.stdout
    assert "16.0 cannot use the plug-in 'raises' for target 'raises': OSError" in result.stdout
    assert result.stderr.count("RuntimeWarning: cannot use the plug-in") == len(BROKEN)
    assert all(reason in result.stderr for _, reason in BROKEN.values())


def test_info_lists_them(site):
    printed = " ".join(run(TILEWRIGHT, "info", PYTHONPATH=site).split())
    assert "traced plug-in tilewright_traced compiles yes runs yes" in printed
    assert all(reason in printed for _, reason in BROKEN.values())


def test_a_back_end_can_do_without_ours(run_with):
    code = """
import ctypes
import pytest
from tilewright import use_target
from triton.backends import Backend, BaseBackend, HostDriver, backends

class Own(BaseBackend):
    supports_target = staticmethod(lambda target: target.arch != "v0")

    def add_stages(self, stages, options):
        stages["words"] = lambda module, metadata: f"{str(module).count('arith.mulf')} products"
        if self.target.arch != "unfinished":
            stages["code"] = lambda text, metadata: text.encode()

class Driver(HostDriver):
    def load_binary(self, binary, metadata):
        def launch(call):
            address, n = call.arguments
            ctypes.c_float.from_address(address).value = int(binary.split()[0]) / (n - 2)
        return launch

class Replacing(BaseBackend):
    builds_on = "cpu"
    supports_target = staticmethod(lambda target: True)

    def add_stages(self, stages, options):
        stages["edited"] = lambda module, _: module.text().replace("arith.mulf", "arith.addf")
        super().add_stages(stages, options)
        stages["llvm"] = lambda module, _: module.run_passes(
            "tilewright-cpu-create-entries," + self.target.arch
        )

    def get_base_target(self):
        return triton.backends.GPUTarget.from_name("cpu")

backends["own"] = Backend(Own, Driver)
backends["replacing"] = Backend(Replacing, HostDriver)

def launch(target, n):
    with use_target(target):
        return double[(1,)](x, n, BLOCK=8)

assert launch("own:v1", 6).asm["words"] == "1 products" and x[0] == 0.25
launch("replacing:tilewright-cpu-to-llvm", 5)
assert x.tolist() == [2.25, 3, 4, 5, 6]
with pytest.raises(ZeroDivisionError):
    launch("own:v1", 2)
with pytest.raises(ValueError, match="Own does not support the target 'own:v0'"):
    launch("own:v0", 5)
with pytest.raises(TypeError, match="'words', must return bytes, not str"):
    launch("own:unfinished", 5)
with pytest.raises(RuntimeError, match="(?s)'nonsense' does not refer.*in the stage 'llvm'"):
    launch("replacing:nonsense", 5)
Driver.is_active = lambda self: False
with pytest.raises(RuntimeError, match="no device for target 'own:v2'"):
    launch("own:v2", 5)
"""
    run_with(code)
