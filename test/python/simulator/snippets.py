"""Wraps a few lines of PTX or LLVM IR in a kernel, and runs it."""

import re
import textwrap

import numpy as np
import pytest

from tilewright import simulator

PTX = """\
.version 8.7
.target {arch}
.address_size 64
.extern .shared .align 1024 .b8 smem[];
{prelude}
.visible .entry kernel({parameters}) {{
.reg .pred p, q; .reg .b32 t, s, r<16>; .reg .b64 t64, a<8>, d<8>;
{loads}
mov.u32 t, %tid.x; cvt.u64.u32 t64, t; mov.u32 s, smem;
{body}
ret;
}}
"""


def make_ptx(body, count=0, arch="sm_90a", prelude=""):
    """`a0`, `a1`, ... hold the arguments, `t` and `t64` the thread, `s` shared memory's start."""
    return PTX.format(
        arch=arch,
        prelude=prelude,
        parameters=", ".join(f".param .u64 arg{i}" for i in range(count)),
        loads=" ".join(f"ld.param.u64 a{i}, [arg{i}];" for i in range(count)),
        body=textwrap.dedent(body),
    )


def run_ptx(body, *args, arch="sm_90a", prelude="", **options):
    options = {"grid": 1, "threads": 32, "shared": 4096, **options}
    code = make_ptx(body, len(args), arch, prelude)
    return simulator.launch(code, "kernel", arch=arch, args=args, **options)


def run_llvm(body, *args, arch="gfx942", prelude="", **options):
    """`%a0`, `%a1`, ... are the arguments, `%t` the thread, `@smem` shared memory."""
    parameters = ", ".join(f"ptr addrspace(1) %a{i}" for i in range(len(args)))
    code = f"""
        @smem = external addrspace(3) global [0 x i8], align 16
        {prelude}
        define amdgpu_kernel void @kernel({parameters}) {{
        entry:
          %t = call i32 @llvm.amdgcn.workitem.id.x()
          {body}
          ret void
        }}"""
    options = {"grid": 1, "threads": 64 if "gfx9" in arch else 32, "shared": 4096, **options}
    return simulator.launch(code, "kernel", arch=arch, args=args, **options)


def apply_ptx(instruction, dtype, *inputs, **options):
    """Runs `instruction` on registers `x`, `y`, `z` and `w` that hold `inputs`. Returns `out`."""
    out = np.zeros(len(inputs[0]), dtype)
    lines = []
    for i, (name, array) in enumerate(zip(["out", *"xyzw"], (out, *inputs), strict=False)):
        bits = 8 * array.itemsize
        lines.append(
            f".reg .b{max(bits, 16)} {name}; mad.lo.u64 a{i}, t64, {array.itemsize}, a{i};"
            f" ld.global.b{bits} {name}, [a{i}];"
        )
    lines += [f"{instruction};", f"st.global.b{8 * out.itemsize} [a0], out;"]
    run_ptx("\n".join(lines), out, *inputs, threads=len(out), **options)
    return out


def apply_llvm(body, out, *inputs, **options):
    """`out` and `inputs` pair a type with an array. `body` makes `%out` of `%x`, `%y` and `%z`."""
    lines = [
        f"%p{i} = getelementptr {kind}, ptr addrspace(1) %a{i}, i32 %t"
        for i, (kind, _) in enumerate((out, *inputs))
    ]
    lines += [
        f"%{'xyz'[i]} = load {kind}, ptr addrspace(1) %p{i + 1}, align 1"
        for i, (kind, _) in enumerate(inputs)
    ]
    lines += [body, f"store {out[0]} %out, ptr addrspace(1) %p0, align 1"]
    arrays = [np.ascontiguousarray(array) for _, array in (out, *inputs)]
    run_llvm("\n".join(lines), *arrays, threads=len(arrays[0]), **options)
    return arrays[0]


def faults(kind, message=""):
    return pytest.raises(
        simulator.Fault, match=re.escape(message) or None, check=lambda fault: fault.kind == kind
    )


def draw_bits(dtype, count=512, seed=0):
    size = np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(seed).bytes(count * size), dtype).copy()


def draw_whole(shape, dtype, seed=0):
    """Small whole numbers, whose products sum exactly in any order."""
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(dtype)


def assert_identical(found, expected):
    """Equal bits, but for those of a NaN."""
    with np.errstate(all="ignore"):
        expected = np.asarray(expected).astype(found.dtype)
        is_nan = (found != found) & (expected != expected)
    bits = f"u{found.itemsize}"
    np.testing.assert_array_equal(found.view(bits)[~is_nan], expected.view(bits)[~is_nan])
