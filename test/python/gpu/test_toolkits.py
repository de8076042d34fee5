"""Finding the vendors' tools, and allowing for their versions."""

import sys
from pathlib import Path

import numpy as np
import pytest
from test_barriers import by_descriptors

import tilewright
import tilewright.language as tl
from tilewright import _runtime
from tilewright.backends.compiler import GPUTarget
from tilewright.compiler import ASTSource

PEER = Path(sys.prefix, "peer")


@pytest.mark.parametrize("package", ["triton/backends/nvidia", "torch", "nvidia/cu13"])
def test_nvidias_programs_are_found_in_any_package_folder(run_script, tmp_path, package):
    (program := tmp_path / "packages" / package / "bin/rare").parent.mkdir(parents=True)
    program.touch()
    script = f"""
        import sys
        sys.path.append({str(tmp_path / "packages")!r})
        from tilewright import _runtime
        print(_runtime.find_cuda_program("rare"))
    """
    assert run_script(script).stdout.strip() == str(program)


@pytest.mark.skipif(not PEER.exists(), reason="utils/setup --dev installs upstream")
def test_tritons_device_libraries_serve(run_script):
    script = f"""
        import sys
        sys.path.append({str(PEER)!r})
        import numpy as np
        import tilewright
        import tilewright.language as tl
        from tilewright import _runtime
        from tilewright.language.extra import libdevice

        @tilewright.jit
        def squash(x):
            at = x + tl.arange(0, 64)
            tl.store(at, libdevice.tanh(tl.load(at)))

        assert "triton/backends/amd" in _runtime.find_rocm_library("ocml")
        want = np.tanh(x := np.linspace(-3, 3, 64, dtype=np.float32))
        with tilewright.use_target("sim:gfx942"):
            squash[(1,)](x)
        np.testing.assert_allclose(x, want, rtol=1e-6)
        source = tilewright.compiler.ASTSource(squash, {{"x": "*fp32"}})
        assert tilewright.compile(source, "hip:gfx1100").asm["hsaco"]
    """
    run_script(script)


@pytest.mark.parametrize(("release", "builds"), [("12.1", False), ("12.4", False), ("12.5", True)])
def test_tensor_maps_need_an_assembler_that_builds_them_rightly(
    release, builds, tmp_path, monkeypatch
):
    real = _runtime.find_cuda_program("ptxas")
    (ptxas := tmp_path / "ptxas").write_text(
        f'#!/bin/sh\nif [ $1 = --version ]; then echo release {release}; else {real} "$@"; fi\n'
    )
    ptxas.chmod(0o755)
    monkeypatch.setenv("TILEWRIGHT_PTXAS", str(ptxas))
    types = dict.fromkeys("ab", "*fp16") | {"c": "*fp32"}
    types |= dict.fromkeys(["rows", "stride", "first", "K"], "i32") | {
        "DEPTH": "constexpr",
        "OWN": "constexpr",
    }
    hints = {(index,): [["tt.divisibility", 16]] for index in range(7)}
    kernel = tilewright.compile(
        ASTSource(by_descriptors, types, {"DEPTH": 64, "OWN": True}, hints), "cuda:sm_90"
    )
    assert ("tensormap" in kernel.asm["ptx"]) == builds and "wgmma" in kernel.asm["ptx"]


@pytest.mark.parametrize(
    ("first", "programs", "second", "want"),
    [
        ((176, 0), 3, (168, 0), 168),
        ((176, 0), 3, (168, 8), 176),
        ((255, 0), 3, (168, 0), 255),
        ((110, 0), 3, (168, 0), 110),
        ((32, 7000), 1, (255, 2000), 255),
        ((32, 7000), 1, (255, 8000), 32),
        ((64, 16), 1, (70, 0), 64),
    ],
)
def test_a_poor_share_of_registers_is_assembled_again(
    first, programs, second, want, tmp_path, monkeypatch
):
    """Each attempt is given as the registers that it uses and the bytes that it spills."""

    @tilewright.jit
    def clear(x):
        tl.store(x, 0)

    (ptxas := tmp_path / "ptxas").write_text(
        f"""#!/bin/sh
        case "$*" in
            *--minnctapersm={programs}) used={second[0]} spilled={second[1]};;
            *) used={first[0]} spilled={first[1]};;
        esac
        {_runtime.find_cuda_program("ptxas")} "$@" 2>&1 |
            sed "s/Used [0-9]*/Used $used/; s/[0-9]* bytes spill/$spilled bytes spill/"
        """
    )
    ptxas.chmod(0o755)
    monkeypatch.setenv("TILEWRIGHT_PTXAS", str(ptxas))
    assert tilewright.compile(ASTSource(clear, {"x": "*i32"}), "cuda:sm_90").n_regs == want


@pytest.mark.parametrize("capability", [100, 103, 120, 121])
def test_blackwell_assembles_its_own_instructions(capability):
    @tilewright.jit
    def narrow(x):
        text: tl.constexpr = (
            "{.reg .b8 t; cvt.rn.satfinite.e2m1x2.f32 t, $1, $1; cvt.u32.u8 $0, t;}"
        )
        tl.store(x, tl.inline_asm_elementwise(text, "=r,f", [tl.load(x)], tl.int32, True, 1))

    target = GPUTarget("cuda", capability, 32)
    assert GPUTarget.from_name(f"cuda:sm_{capability}a") == target
    assert "E2M1" in tilewright.compile(ASTSource(narrow, {"x": "*fp32"}), target).asm["sass"]


def test_rdna_code_names_no_half_registers():
    @tilewright.jit
    def square(x):
        tl.store(x, tl.load(x) * tl.load(x))

    with tilewright.use_target("sim:gfx1100"):
        code = square[(1,)](x := np.float16([3])).asm["amdgcn"]
    assert x[0] == 9 and "v_mul_f16" in code and ".l," not in code
