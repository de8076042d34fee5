"""Arguments, counters and bad input."""

import pickle
import struct

import numpy as np
import pytest
import torch
from snippets import faults, make_ptx, run_llvm, run_ptx

from tilewright import simulator

ECHO = """
.visible .entry echo(.param .u64 out, .param .s16 a, .param .f32 b, .param .b64 c,
                     .param .align 4 .b8 d[8], .param .u64 .ptr e) {
  .reg .b64 to, v;
  ld.param.u64 to, [out];
  ld.param.s16 v, [a];     st.b64 [to], v;
  ld.param.b32 v, [b];     st.b64 [to + 8], v;
  ld.param.b64 v, [c];     st.b64 [to + 16], v;
  ld.param.b32 v, [d + 4]; st.b64 [to + 24], v;
  ld.param.b64 v, [e];     st.b64 [to + 32], v;
}"""


def echo(*args, entry="echo", **options):
    out = torch.zeros(5, dtype=torch.int64)
    options = {"arch": "sm_80", "grid": 1, "threads": 1, **options}
    simulator.launch(ECHO, entry, args=[out, *args], **options)
    return out.tolist()


GOOD = (-2, 1, 1.0, struct.pack("<2i", 5, 6), None)


def test_arguments_take_their_parameters_types():
    assert echo(*GOOD) == [-2, 0x3F800000, 0x3FF << 52, 6, 0]


@pytest.mark.parametrize(
    ("args", "options", "error", "message"),
    [
        (GOOD[1:], {}, TypeError, "takes 6 arguments, but got 5"),
        ((1 << 16, *GOOD[1:]), {}, ValueError, r"argument 1 \(a\): 65536 does not fit in 2"),
        ((np.zeros(1), *GOOD[1:]), {}, TypeError, "has 2 bytes"),
        ((*GOOD[:4], 1.5), {}, TypeError, "cannot take a float"),
        ((*GOOD[:4], "x"), {}, TypeError, "cannot take a str"),
        ((*GOOD[:4], torch.zeros(1, device="meta")), {}, ValueError, "host tensors"),
        (GOOD, {"entry": "other"}, ValueError, "no kernel 'other'; the code has echo"),
        (GOOD, {"threads": (32, 33)}, ValueError, "1 to 1024 threads"),
        (GOOD, {"grid": -1}, ValueError, "grid must be"),
        (GOOD, {"grid": (2**31, 2**31, 4)}, ValueError, "fewer than 2"),
        (GOOD, {"shared": 1 << 20}, ValueError, "at most 166912 bytes"),
        (GOOD, {"races": "all"}, ValueError, "races must be"),
        (GOOD, {"arch": "sm_1"}, simulator.Fault, "knows sm_70"),
    ],
)
def test_bad_launch(args, options, error, message):
    with pytest.raises(error, match=message):
        echo(*args, **options)


def test_empty_grid_does_nothing():
    assert echo(*GOOD, grid=(3, 0)) == [0] * 5


def test_kernel_reaches_only_what_it_is_given():
    whole = np.zeros(8, np.int32)
    run_ptx("st.b32 [a0 + -8], 1;", whole[4:1:-1])
    with faults("out-of-bounds"):
        run_ptx("st.b32 [a0 + 4], 2;", whole[4:1:-1])
    table, follow = np.array([whole.ctypes.data]), "ld.b64 d0, [a0]; st.b32 [d0], 3;"
    with faults("out-of-bounds"):
        run_ptx(follow, table)
    run_ptx(follow, table, memory=[whole])
    whole.flags.writeable = False
    with faults("out-of-bounds", "read-only") as caught:
        run_ptx("st.b32 [a0], 4;", whole)
    assert whole.tolist() == [3, 0, 1, 0, 0, 0, 0, 0]
    assert pickle.loads(pickle.dumps(caught.value)).parties == caught.value.parties


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("frobnicate.b32 r0;", "line 10, column 1: unsupported instruction 'frobnicate.b32'"),
        ("exit; tex.1d.v4.f32.s32 {r0, r1, r2, r3}, [a0, {t}];", "'tex.1d.v4.f32.s32'"),
        ("add.fast.s32 r0, r0, 1;", "the modifier .fast is unknown"),
        ("mov.u32 r0, %pm0;", "'%pm0' is neither declared"),
        ("wgmma.fence.sync.aligned;", "needs sm_90, but this is sm_80"),
        ("add.s32 r0, r1 r2;", "line 10, column 16: expected ';', but found 'r2'"),
        ("add.s32 r0, r1;", "expected at least 3 operands"),
        ("not.b32 r0, r1, r2;", "expected 2 operands, but found 3"),
        ("mov.b32 r99, 0;", "'r99' is not declared"),
        ("mov.b32 r0, 0x;", "column 13: '0x' is not a number"),
        ("bra nowhere;", "no label 'nowhere'"),
        ("mov.b32 r0, " + "(" * 9999, "nests too deeply"),
        ("/* open", "never ends"),
        ("{", "found the end of the text"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_ptx(body, message):
    with faults("unsupported", message):
        run_ptx(body, arch="sm_80")


def test_ptx_for_a_later_architecture():
    with faults("unsupported", "is for sm_90, but this is sm_80"):
        simulator.launch(make_ptx(""), "kernel", arch="sm_80", grid=1, threads=1)


def test_bad_tensor_map():
    with pytest.raises(ValueError, match="a stride is a multiple of 16 bytes"):
        bytes(simulator.TensorMap(torch.zeros(4, 5), (4, 4)))


def test_counters_by_line():
    body = """
        .file 1 "k.py"
        .loc 1 1 0
        mad.lo.u64 d0, t64, 4, a0; ld.global.b32 r0, [d0];
        .loc 1 2 0
        mad.lo.u64 d0, t64, 64, a0; ld.global.b32 r0, [d0]; ld.global.b32 r0, [a0];
        .loc 1 3 0
        mad.lo.u32 r1, t, 16, s; st.shared.v4.b32 [r1], {t, t, t, t}; bar.sync 0;
        .loc 1 4 0
        ld.shared.b32 r0, [r1]; ld.shared.b32 r0, [s]; ex2.approx.f32 r0, r0;"""
    counters = run_ptx(body, torch.zeros(1024), grid=3, threads=64)
    warps = 6
    found = {
        line: (counts.sectors, counts.sectors_needed, counts.bank_conflicts, counts.barriers)
        for (file, line), counts in counters.lines.items()
        if file == "k.py"
    }
    assert found == {
        1: (4 * warps, 4 * warps, 0, 0),
        2: (33 * warps, 5 * warps, 0, 0),
        3: (0, 0, 0, 3),
        4: (0, 0, 3 * warps, 0),
    }
    assert {name: count // warps for name, count in counters.by_class.items() if count} == {
        "integer": 4, "move": 3, "global": 3, "shared": 3, "sync": 1, "transcendental": 1,
        "control": 1,
    }  # fmt: skip
    assert counters.instructions == sum(each.instructions for each in counters.lines.values())
    assert counters.sectors == 37 * warps


@pytest.mark.parametrize(("arch", "conflicts"), [("gfx942", 2), ("gfx950", 1), ("gfx1100", 1)])
def test_banks_follow_the_architecture(arch, conflicts):
    body = """%p = getelementptr i64, ptr addrspace(3) @smem, i32 %t
              store i32 %t, ptr addrspace(3) %p"""
    assert run_llvm(body, arch=arch).bank_conflicts == conflicts
