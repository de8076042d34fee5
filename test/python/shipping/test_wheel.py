"""The wheel, in a virtual environment of its own."""

import sys
from pathlib import Path

from commands import ROOT, run

import tilewright

UV = Path(sys.executable).with_name("uv")


def test_the_wheel_stands_alone(tmp_path):
    # Without isolation, ccache has seen nearly every file under the same command.
    build = "--wheel", "--no-build-isolation", "--python", sys.executable
    run(UV, "build", *build, "--out-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 80e6
    run(UV, "venv", "--python", sys.executable, tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    run(UV, "pip", "install", "--python", programs / "python", wheel)

    def use(program, *arguments):
        return run(programs / program, *arguments, cwd=tmp_path)

    assert "agree" in use("tilewright", "run", ROOT / "examples/matmul.py", "--size", "200")
    assert "agree" in use(
        "tilewright", "run", "--target=sim:gfx942", ROOT / "examples/vector_add.py"
    )
    versions = use("kernel-opt", "--version")
    assert "LLVM version 22" in versions
    assert f"Tilewright version {tilewright.__version__}" in versions
    add = ROOT / "test/tools/Inputs/add.mlir"
    use("kernel-translate", add, "--target=cpu,hip:gfx942", "-o", "add.twk")
    assert "0, 2, 4" in use("kernel-run", "add.twk", *["--arg=iota:3"] * 3, "--arg=3", "--print=2")

    (tmp_path / "libtilewright-other.so").write_text("libMLIR.so")
    listed = run(programs / "tilewright", "info", TILEWRIGHT_BACKEND_PATH=tmp_path)
    assert "it links the system's MLIR" in " ".join(listed.split())

    (package,) = (tmp_path / "venv").glob("lib/*/site-packages/tilewright")
    assert Path(use("tilewright", "info", "--cflags")[2:].strip()) == package / "include"
    assert (package / "_runtime.pyi").exists() and (package / "py.typed").exists()
    for binary in [*package.glob("*.so"), *package.glob("bin/*")]:
        needed = run("ldd", binary).replace(str(tmp_path), "")
        assert not any(name in needed for name in ("LLVM", "MLIR", "not found", str(ROOT)))
