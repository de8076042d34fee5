"""Control flow, exchanges between lanes, atomics and matrix instructions."""

import ml_dtypes
import numpy as np
import pytest
from snippets import apply_ptx, draw_whole, faults, run_ptx

LANES = np.arange(32, dtype=np.uint32)


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("shfl.sync.up.b32 out, x, 3, 0, -1", np.where(LANES < 3, LANES, LANES - 3)),
        ("shfl.sync.down.b32 out, x, 3, 0x181f, -1", np.where(LANES % 8 < 5, LANES + 3, LANES)),
        ("shfl.sync.bfly.b32 out, x, 5, 31, -1", LANES ^ 5),
        ("shfl.sync.idx.b32 out, x, 18, 0x101f, -1", LANES // 16 * 16 + 2),
        ("shfl.sync.up.b32 r0|p, x, 1, 0, -1; selp.b32 out, 1, 0, p", LANES > 0),
        ("setp.lt.u32 p, x, 3; vote.sync.ballot.b32 out, !p, -1", 0xFFFFFFF8),
        ("setp.lt.u32 p, x, 3; vote.sync.uni.pred p, p, -1; selp.b32 out, 1, 2, p", 2),
        ("and.b32 r0, x, 24; shl.b32 r0, 255, r0; redux.sync.min.u32 out, x, r0", LANES & 24),
        ("match.all.sync.b32 out|p, 7, -1", 0xFFFFFFFF),
        ("elect.sync _|p, -1; selp.b32 out, 1, 0, p", LANES == 0),
        ("mov.u32 out, %lanemask_ge", 0xFFFFFFFF << LANES),
        ("setp.lt.u32 p, x, 4; @p activemask.b32 out", np.where(LANES < 4, 15, 0)),
        ("setp.lt.u32 p, x, 4; bar.red.popc.u32 out, 0, p", 4),
        (
            # The rare side lies after the join, as compilers like to put it.
            "setp.lt.u32 p, x, 4; @p bra rare; join: activemask.b32 out; bra end;"
            "rare: add.u32 x, x, 1; bra join; end: not.b32 x, x",
            0xFFFFFFFF,
        ),
        (
            "loop: add.u32 out, out, x; setp.ne.u32 p, x, 0; sub.u32 x, x, 1; @p bra loop;"
            "activemask.b32 r0; and.b32 out, out, r0",
            LANES.cumsum(),
        ),
        (
            "and.b32 x, x, 1; table: .branchtargets even, odd; brx.idx x, table;"
            "odd: add.u32 out, out, 10; even: add.u32 out, out, 1",
            LANES % 2 * 10 + 1,
        ),
        ("st.shared.b32 [s], 0; bar.sync 0; atom.shared.inc.u32 out, [s], 4", LANES % 5),
        ("st.shared.b32 [s], 0; bar.sync 0; atom.shared.cas.b32 out, [s], 0, 9", 9 * (LANES > 0)),
        ("ld.shared.b32 out, [s]", 0xFFFAFFFA),
    ],
)
def test_lanes(instruction, expected):
    assert (apply_ptx(instruction, np.uint32, LANES) == expected).all()


@pytest.mark.parametrize(
    ("operation", "dtype", "reduce"),
    [
        ("add.noftz.f16", np.float16, np.sum),
        ("add.f64", np.float64, np.sum),
        ("min.s64", np.int64, np.min),
        ("max.u32", np.uint32, np.max),
        ("xor.b32", np.int32, np.bitwise_xor.reduce),
    ],
)
def test_atomics(operation, dtype, reduce):
    x, total = draw_whole(64, dtype), np.zeros(1, dtype)
    bits = 8 * x.itemsize
    body = f"""
        .reg .b{bits} v; mad.lo.u64 a0, t64, {x.itemsize}, a0; ld.b{bits} v, [a0];
        red.global.{operation} [a1], v;"""
    run_ptx(body, x, total, threads=64)
    assert total == reduce(x)


def test_generic_addresses_reach_each_space():
    body = """
        .local .b32 mine;
        mad.lo.u64 a0, t64, 4, a0; cvta.local.u64 d0, mine;
        cvta.shared.u64 d1, smem; mad.lo.u64 d1, t64, 4, d1;
        rem.u32 r0, t, 3; setp.eq.u32 p, r0, 0; setp.eq.u32 q, r0, 1;
        selp.b64 d2, d1, a0, q; selp.b64 d2, d0, d2, p;
        st.u32 [d2], t; ld.u32 r1, [d2];
        isspacep.shared p, d2; @p add.u32 r1, r1, 100; st.global.u32 [a0], r1;"""
    out = np.zeros(32, np.uint32)
    run_ptx(body, out)
    assert (out == LANES + 100 * (LANES % 3 == 1)).all()


def spread(matrix, run):
    """The manual's layout: tiles of 8 rows by 4 runs, down the rows first. A row for each lane."""
    rows, columns = matrix.shape
    tiles = matrix.reshape(rows // 8, 8, columns // (4 * run), 4, run)
    return tiles.transpose(1, 3, 2, 0, 4).reshape(32, -1).copy()


@pytest.mark.parametrize(
    ("shape", "types", "dtype", "total"),
    [
        ((16, 8, 16), "f16.f16.f16.f16", np.float16, np.float16),
        ((16, 8, 8), "f32.bf16.bf16.f32", ml_dtypes.bfloat16, np.float32),
        ((16, 8, 8), "f32.tf32.tf32.f32", np.float32, np.float32),
        ((16, 8, 32), "f32.e4m3.e4m3.f32", ml_dtypes.float8_e4m3fn, np.float32),
        ((16, 8, 32), "f32.e5m2.e5m2.f32", ml_dtypes.float8_e5m2, np.float32),
        ((8, 8, 16), "s32.s8.s8.s32", np.int8, np.int32),
        ((8, 8, 4), "f64.f64.f64.f64", np.float64, np.float64),
        ((16, 8, 16), "f64.f64.f64.f64", np.float64, np.float64),
    ],
)
def test_mma(shape, types, dtype, total):
    m, n, k = shape
    a, b, c = draw_whole((m, k), dtype), draw_whole((n, k), dtype, 1), draw_whole((m, n), total, 2)
    size = max(a.itemsize, 4)
    held = [spread(a, size // a.itemsize), spread(b, size // a.itemsize), spread(c, 2)]
    body, lists = f".reg .b{8 * size} v<32>;", []
    for i, fragment in enumerate(held):
        names = [f"v{8 * i + j}" for j in range(fragment[0].nbytes // size)]
        body += f"mad.lo.u64 a{i}, t64, {fragment[0].nbytes}, a{i};"
        body += "".join(f"ld.b{8 * size} {v}, [a{i} + {j * size}];" for j, v in enumerate(names))
        lists.append("{" + ", ".join(names) + "}")
    body += f"mma.sync.aligned.m{m}n{n}k{k}.row.col.{types} {lists[2]}, {', '.join(lists)};"
    body += "".join(f"st.b{8 * size} [a2 + {j * size}], {v};" for j, v in enumerate(names))
    run_ptx(body, *held)
    expected = a.astype(float) @ b.astype(float).T + c
    assert (held[2] == spread(expected, 2)).all()


@pytest.mark.parametrize(
    ("steps", "transposes"),
    [
        ("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r1}, [r2];", False),
        ("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {r1}, [r2];", True),
        ("movmatrix.sync.aligned.m8n8.trans.b16 r1, r1;", True),
        (
            "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [r2 + 128], {r1};"
            "bar.warp.sync -1; ld.shared.b32 r1, [r0 + 128];",
            True,
        ),
    ],
)
def test_matrix_moves(steps, transposes):
    x = np.arange(64, dtype=np.uint16).reshape(8, 8)
    out = x.copy()
    body = f"""
        mad.lo.u64 a0, t64, 4, a0; mad.lo.u32 r0, t, 4, s; mad.lo.u32 r2, t, 16, s;
        ld.b32 r1, [a0]; st.shared.b32 [r0], r1; bar.warp.sync -1; {steps} st.b32 [a0], r1;"""
    run_ptx(body, out)
    assert (out == (x.T if transposes else x)).all()


def test_matrix_instructions_need_a_whole_warp():
    with faults("deadlock", "only 16 are left"):
        run_ptx("movmatrix.sync.aligned.m8n8.trans.b16 r1, r1;", threads=16)
