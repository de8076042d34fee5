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


def test_a_back_end_is_loaded_from_a_library(prefix, tmp_path, run_script):
    compiler = f"-DCMAKE_CXX_COMPILER={LLVM_TOOLS / 'clang++'}"
    configure("backends/finite", prefix, tmp_path, compiler)
    run("ninja", cwd=(folder := tmp_path / "build"))
    library = folder / "libtilewright-finite.so"
    whole = library.read_bytes()
    broken = {
        "text": (b"no library" * 9, "invalid ELF header"),
        "cut": (whole[:9000], "the file is truncated"),
        "old": (whole.replace(b"backend_v1", b"backend_v0"), "built for another release?"),
        "renamed": (whole, "it serves 'finite'"),
    }
    for kind, (contents, _) in broken.items():
        (folder / f"libtilewright-{kind}.so").write_bytes(contents)
    variables = {"TILEWRIGHT_BACKEND_PATH": f"absent::{folder}"}
    add = ROOT / "test/tools/Inputs/add.mlir"

    def launch(target, x, *flags, status=0):
        arguments = f"--arg={x}", "--arg=[1,1]", "--arg=zeros:2", "--arg=2", "--print=out"
        command = prefix / "bin/kernel-run", add, f"--target={target}", *arguments, *flags
        return run(*command, status=status, **variables)

    assert launch("finite", "[1,2]") == launch("cpu", "[1,2]") == "out: 2xf32\n[2, 3]\n"
    assert "programs" in launch("finite", "[1,2]", "--counters")
    assert "a stored value is not finite" in launch("finite", "[1,inf]", status=1)
    assert "[2, inf]" in launch("finite", "[1,inf]", "--option=infinity=allow")
    stage = "--tilewright-finite-pipeline=stop-after=asserted"
    assert "tile.assert" in run(prefix / "bin/kernel-opt", add, stage, **variables)
    listed = " ".join(run(TILEWRIGHT, "info", **variables).split())
    assert f"finite plug-in {library} compiles yes runs " in listed
    for kind, (_, reason) in broken.items():
        assert reason in launch(kind, "[1,2]", status=1) and reason in listed

    def launch_from_python():
        script = f"""
            import numpy as np, pytest, triton
            x, out = np.float32([1, np.inf]), np.zeros(2, np.float32)
            lax = triton.compile("{add}", "finite", {{"backend_options": "infinity=allow"}})
            lax[(1,)](x, x, out, 2)
            assert out.tolist() == [2, np.inf] and "tile.assert" in lax.asm["asserted"]
            with pytest.raises(Exception, match="a stored value is not finite"):
                triton.compile("{add}", "finite")[(1,)](x, x, out, 2)
            print(lax.hash)
        """
        return run_script(script, **variables).stdout

    key = launch_from_python()
    assert launch_from_python() == key
    with (tmp_path / "source/CMakeLists.txt").open("a") as file:
        file.write("target_link_options(tilewright-finite PRIVATE LINKER:--defsym=changed=1)")
    run("ninja", cwd=folder)
    assert launch_from_python() != key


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
