"""Projects outside the tree, built against an installation that has been moved."""

import shutil

import pytest
from commands import LLVM_TOOLS, ROOT, TILEWRIGHT, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def configure(example, prefix, folder, *options, status=0):
    source = shutil.copytree(ROOT / "examples" / example, folder / "source")
    paths = "-S", source, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}"
    return run("cmake", "-GNinja", *paths, *options, status=status)


def test_a_dialect_of_anothers_is_lowered_and_run(prefix, tmp_path):
    configure("embedding", prefix, tmp_path, f"-DCMAKE_CXX_COMPILER={LLVM_TOOLS / 'clang++'}")
    assert "Passed: 3 (100.00%)" in run("ninja", "-C", tmp_path / "build", "check-poly")


def test_another_compiler_is_refused(prefix, tmp_path):
    printed = configure("embedding", prefix, tmp_path, "-DCMAKE_CXX_COMPILER=g++", status=1)
    assert "Build with clang" in printed


def test_a_c_program_needs_only_the_runtime(prefix, tmp_path):
    configure("c", prefix, tmp_path, f"-DTILEWRIGHT_COMMAND={TILEWRIGHT}")
    run("ninja", cwd=tmp_path / "build")
    assert ": 0 wrong" in run("./softmax", cwd=tmp_path / "build")
    libraries = run("ldd", tmp_path / "build/softmax")
    assert f"{prefix}/lib/libTilewrightRuntime.so" in libraries
    assert not any(name in libraries for name in ("LLVM", "MLIR", "libpython", "Compiler"))


def test_nothing_installed_refers_to_the_checkout(prefix):
    for file in (prefix / "lib/cmake").rglob("*.cmake"):
        assert str(ROOT) not in file.read_text()
    assert str(ROOT) not in run("ldd", prefix / "bin/kernel-opt")


def test_each_header_finds_what_it_includes(prefix, tmp_path):
    include = prefix / "include"
    lines = [f'#include "{header.relative_to(include)}"\n' for header in include.rglob("*.h")]
    (tmp_path / "all.cpp").write_text("".join(lines))
    folders = f"-I{include}", f"-I{LLVM_TOOLS.parent / 'include'}"
    used = run(LLVM_TOOLS / "clang++", "-std=c++20", "-MM", *folders, tmp_path / "all.cpp")
    assert "TileOps.h.inc" in used and "internal/" not in used
