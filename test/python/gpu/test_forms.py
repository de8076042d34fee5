"""The forms that kernels for recent GPUs take get their instructions, and the right values."""

import mmap

import ml_dtypes
import numpy as np
import pytest
from test_lowering import aligned, draw

import tilewright
import tilewright.language as tl
from tilewright.compiler import ASTSource
from tilewright.language.extra import libdevice
from tilewright.tools.tensor_descriptor import TensorDescriptor

ALL = ["sm_80", "sm_90", "sm_120", "gfx942"]


def launch(arch, kernel, grid, *arguments, **options):
    with tilewright.use_target(f"sim:{arch}"):
        stages = kernel[grid](*arguments, **options).asm
    return stages["ptx" if "ptx" in stages else "llir"]


@tilewright.jit
def described(a, b, c, first, K, FORM: tl.constexpr):
    for tile in range(2):
        acc = tl.zeros((64, 64), tl.float32)
        for at in range(0, K, 32):
            x, y = a.load([tile, 0, at]).reshape(64, 32), b.load([0, at]).T
            acc = tl.dot(x * 2 if FORM == "left" else x, y * 2 if FORM == "right" else y, acc)
        c.store([first + 64 * tile, 0], acc.to(tl.float16))


@pytest.mark.parametrize("arch", ["sm_80", "sm_90", "sm_100", "sm_120"])
@pytest.mark.parametrize(("form", "first"), [("plain", 0), ("left", -8), ("right", 0)])
def test_descriptors_from_the_host(arch, form, first):
    a, b, c = draw((2, 64, 104), "f2"), draw((56, 104), "f2", 1), draw((100, 56), "f2")
    blocks = [1, 64, 32], [64, 32], [64, 64]
    descriptors = map(TensorDescriptor.from_tensor, (a, b, c), blocks)
    ptx = launch(arch, described, (1,), *descriptors, first, 104, form)
    want = a.reshape(128, -1).astype(float) @ b.T * (1 if form == "plain" else 2)
    np.testing.assert_array_equal(c, want[-first:][:100])
    if arch == "sm_80":
        assert "cp.async.cg" in ptx
    else:
        wanted = "tensor.3d.shared", "tensor.2d.shared", "tensor.2d.global", "stmatrix"
        assert all(each in ptx for each in wanted) and "tensormap.replace" not in ptx


def test_padding_with_nan_has_a_variant_of_its_own():
    a, b, c = draw((2, 64, 40), "f2"), draw((64, 64), "f2", 1), draw((128, 64), "f2")
    others = TensorDescriptor.from_tensor(b, [64, 32]), TensorDescriptor.from_tensor(c, [64, 64])
    for padding in "zero", "nan":
        left = TensorDescriptor.from_tensor(a, [1, 64, 32], padding)
        launch("sm_90", described, (1,), left, *others, 0, 64, "plain")
        assert np.isnan(c).all() == np.isnan(c).any() == (padding == "nan")


@pytest.mark.parametrize(
    ("row", "start", "padding"), [(40, 0, "zero"), (41, 0, "zero"), (48, 1, "zero"), (40, 0, "nan")]
)
def test_a_descriptor_with_no_promises_is_tested_at_run_time(row, start, padding):
    blocks = {"a": [1, 64, 32], "b": [64, 32], "c": [64, 64]}
    types = {name: f"tensordesc<fp16{block}>" for name, block in blocks.items()}
    types |= {"first": "i32", "K": "i32", "FORM": "constexpr"}
    kernel = tilewright.compile(ASTSource(described, types, {"FORM": "plain"}), "sim:sm_90")
    assert "tensor.3d.shared" in kernel.asm["ptx"]
    a, b = draw((2, 64, row), "f2")[..., start:][..., :40], draw((64, 40), "f2", 1)
    c = draw((128, 64), "f2")
    descriptors = map(TensorDescriptor.from_tensor, (a, b, c), blocks.values(), [padding] * 3)
    kernel[1, 1, 1](*descriptors, 0, 40, "plain")
    want = a.reshape(128, -1).astype(float) @ b.T
    np.testing.assert_array_equal(c, want if padding == "zero" else np.nan * want)


@pytest.mark.parametrize("arch", ["sm_90", "sm_120"])
@pytest.mark.parametrize("row", [112, 105])
def test_descriptors_use_tma_with_no_dot(arch, row):
    @tilewright.jit
    def add(a, b, c):
        at = 32 * tl.program_id(0), 64 * tl.program_id(1)
        c.store(at, a.load(at).to(tl.float32) + b.load((at[0] - 1, at[1])))

    a, b, c = draw((50, row), "f2")[:, :104], draw((50, 104), "f4", 1), draw((50, 104), "f4")
    ptx = launch(arch, add, (2, 2), *(TensorDescriptor.from_tensor(t, [32, 64]) for t in (a, b, c)))
    np.testing.assert_array_equal(c, a + np.vstack([0 * b[:1], b[:-1]]))
    assert "tensor.2d.shared" in ptx and "tensor.2d.global" in ptx


@pytest.mark.parametrize("described", [False, True])
@pytest.mark.parametrize(("n", "stages"), [(0, 2), (64, 3), (320, 2), (320, 3)])
def test_dots_whose_sums_only_the_next_step_needs_run_on(described, n, stages):
    @tilewright.jit
    def attend(q, k, v, out, n, DESCRIBED: tl.constexpr):
        at = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)
        keys = tl.make_tensor_descriptor(k, [n, 64], [64, 1], [64, 64])
        query = tl.load(q + at)
        rescaled, plain = tl.zeros((64, 64), tl.float32), tl.zeros((64, 64), tl.float32)
        for first in range(0, n, 64):
            key = keys.load([first, 0]) if DESCRIBED else tl.load(k + first * 64 + at)
            scores, value = tl.dot(query, key.T), tl.load(v + first * 64 + at)
            plain = tl.dot(query, value, plain)
            rescaled = tl.dot(scores.to(tl.float16), value, -rescaled)
        tl.store(out + at, rescaled + plain)

    q, k, v = draw((64, 64), "f2"), draw((5, 64, 64), "f2", 1), draw((5, 64, 64), "f2", 2)
    out = draw((64, 64), "f4")
    ptx = launch("sm_90", attend, (1,), q, k, v, out, n, described, num_stages=stages)
    q, want = q.astype(float), np.zeros((64, 64))
    for step in range(n // 64):
        want += (q @ k[step].T * (-1) ** (n // 64 - 1 - step) + q) @ v[step]
    np.testing.assert_array_equal(out, want)
    assert ptx.count("wgmma.wait_group.sync.aligned 1") == 2


@pytest.mark.parametrize("arch", ["sm_90", "gfx942"])
@pytest.mark.parametrize(("shift", "row"), [(0, 96), (-64, 96), (-64, 97)])
def test_slow_steps_follow_offsets_that_the_loop_loads(arch, shift, row):
    @tilewright.jit
    def sparse(a, b, jumps, c, shift, period, row):
        i, k = tl.arange(0, 64), tl.arange(0, 32)
        acc, at = tl.zeros((64, 64), tl.float32), 0
        for step in range(tl.load(jumps)):
            y = tl.load(b + (at + k[:, None]) * 96 + 48 + (shift + i) % period)
            acc = tl.dot(tl.load(a + i[:, None] * row + step * 32 + k), y, acc)
            at += tl.load(jumps + 1 + step)
        tl.store(c + i[:, None] * 64 + i, acc)

    a, b, c = draw((64, row), "f2"), draw((128, 96), "f2", 1), draw((64, 64), "f4")
    launch(arch, sparse, (1,), a, b, np.int32([3, 70, -50, 0]), c, shift, 48, row)
    picked = b[np.r_[:32, 70:102, 20:52]][:, 48 + np.fmod(shift + np.arange(64), 48)]
    np.testing.assert_array_equal(c, a[:, :96].astype(float) @ picked)


@pytest.mark.parametrize("arch", ["sm_86", "gfx942"])
def test_left_operands_that_a_loop_keeps_may_stay_in_registers(arch):
    @tilewright.jit
    def twice(x, y, out, steps):
        i, n = tl.arange(0, 128), tl.arange(0, 64)
        at, acc = i[:, None] * 128 + i, tl.zeros((128, 64), tl.float32)
        first, second = tl.load(x + at), tl.load(x + 128 * 128 + at)
        for step in range(steps):
            right = tl.load(y + (step * 128 + i[:, None]) * 64 + n)
            acc += tl.dot(first, right) * tl.dot(second, -right)
        tl.store(out + i[:, None] * 64 + n, acc)

    x, y, out = draw((2, 128, 128), "f2"), draw((2, 128, 64), "f2", 1), draw((128, 64), "f4")
    launch(arch, twice, (1,), x, y, out, 2, num_warps=8, num_stages=2)
    x = x.astype(float)
    np.testing.assert_array_equal(out, -((x[0] @ y) * (x[1] @ y)).sum(0))


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
@pytest.mark.parametrize("period", [96, -96])
def test_some_tiles_of_a_flattened_loop_may_have_negative_dividends(arch, period):
    @tilewright.jit
    def persistent(a, b, c, K, period):
        i, k = tl.arange(0, 64), tl.arange(0, 32)
        for tile in tl.range(5, flatten=True):
            acc = tl.zeros((64, 64), tl.float32)
            columns = 96 + ((1 - tile % 3) * 64 + i) % period
            for at in range(0, K, 32):
                y = tl.load(b + (at + k[:, None]) * 192 + columns)
                acc = tl.dot(tl.load(a + i[:, None] * 160 + at + k), y, acc)
            tl.store(c + (tile * 64 + i[:, None]) * 64 + i, acc)

    a, b, c = draw((64, 160), "f2"), draw((160, 192), "f2", 1), draw((5, 64, 64), "f4")
    with tilewright.use_target(f"sim:{arch}"):
        ir = persistent[(1,)](a, b, c, 160, period).asm["tile_gpu"]
    for tile in range(5):
        columns = 96 + np.fmod((1 - tile % 3) * 64 + np.arange(64), period)
        np.testing.assert_array_equal(c[tile], a.astype(float) @ b[:, columns])
    assert "async_copy slow" in ir and ir.rindex("tile_gpu.dot ") < ir.rindex("async_copy")


def test_a_store_that_the_kernel_reads_back_is_an_ordinary_one():
    @tilewright.jit
    def square_twice(x):
        for _ in tl.static_range(2):
            x.store([0, 0], tl.dot(x.load([0, 0]), x.load([0, 0])).to(tl.float16))

    x = aligned(np.eye(64, k=1, dtype="f2"))
    ptx = launch("sm_90", square_twice, (1,), TensorDescriptor.from_tensor(x, [64, 64]))
    np.testing.assert_array_equal(x, np.eye(64, k=4))
    assert "tensor.2d.global" not in ptx


@pytest.mark.parametrize("arch", ALL)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
@pytest.mark.parametrize("n", [2048, 2032, 2045])
def test_a_tile_of_atomic_additions_has_two_fences(arch, dtype, n):
    @tilewright.jit
    def add(x, old, n):
        i = tl.arange(0, 2048)
        tl.store(old + tl.program_id(0) * 2048 + i, tl.atomic_add(x + i, i % 3, i < n), i < n)

    x, old = aligned(np.zeros(2048, dtype)), aligned(np.zeros((2, 2048), dtype))
    code = launch(arch, add, (2,), x, old, n)
    step = np.arange(2048) % 3 * (np.arange(2048) < n)
    np.testing.assert_array_equal(x.astype("f4"), 2 * step)
    np.testing.assert_array_equal(old.astype("f4").sum(0), step)
    assert code.count("fence.acq_rel" if arch.startswith("sm") else 'fence syncscope("agent")') == 2
    if arch == "sm_90":
        assert (".v4." in code[code.index("atom.") :].partition(";")[0]) == (n % 16 == 0)


@pytest.mark.parametrize("arch", ["sm_90", "gfx942"])
@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64])
@pytest.mark.parametrize(("rows", "length", "k"), [(1, 1024, 8), (4, 64, 1), (64, 8, 8), (2, 2, 2)])
def test_sorts_and_top_k_by_shuffles(arch, dtype, rows, length, k):
    @tilewright.jit
    def order(x, falling, top, R: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
        row = tl.arange(0, R)[:, None]
        at = row * N + tl.arange(0, N)
        tile = tl.load(x + at)
        tl.store(x + at, tl.sort(tile))
        tl.store(falling + at, tl.sort(tile, descending=True))
        tl.store(top + row * K + tl.arange(0, K), tl.topk(tile, K))

    x = aligned(np.random.default_rng(0).integers(-300, 300, (rows, length)).astype(dtype))
    want, falling, top = np.sort(x), aligned(x), aligned(x[:, :k])
    launch(arch, order, (1,), x, falling, top, rows, length, k)
    np.testing.assert_array_equal(x, want)
    np.testing.assert_array_equal(falling, want[:, ::-1])
    np.testing.assert_array_equal(top, want[:, ::-1][:, :k])


@pytest.mark.parametrize("arch", ALL)
@pytest.mark.parametrize("n", [0, 496, 2576])
def test_a_loop_with_no_dot_is_pipelined_on_request(arch, n):
    @tilewright.jit
    def total(x, sums, n):
        for first in tl.range(0, n, 512, num_stages=3):
            i = first + tl.arange(0, 512)
            tl.atomic_add(sums + i % 512, tl.load(x + i, i < n, 1.0))

    x, sums = draw(3072, "f4"), aligned(np.zeros(512, "f4"))
    code = launch(arch, total, (1,), x, sums, n)
    x[n:] = 1
    np.testing.assert_array_equal(sums, x[: -(-n // 512) * 512].reshape(-1, 512).sum(0))
    assert ("cp.async.wait_group" in code) == arch.startswith("sm")


@pytest.mark.parametrize(("arch", "warps"), [("sm_80", 4), ("sm_90", 4), ("sm_90", 2)])
@pytest.mark.parametrize("described", [False, True])
@pytest.mark.parametrize(("K", "stages"), [(0, 3), (32, 4), (160, 3), (96, 2)])
def test_a_flattened_loop_fetches_the_next_tile_before_it_stores(arch, warps, described, K, stages):
    @tilewright.jit
    def persistent(a, b, c, tiles, K, DESCRIBED: tl.constexpr):
        i, k = tl.arange(0, 64), tl.arange(0, 32)
        left = tl.make_tensor_descriptor(a, [320, K], [160, 1], [64, 32])
        for tile in tl.range(tl.program_id(0), tiles, tl.num_programs(0), flatten=True):
            acc, rows = tl.zeros((64, 64), tl.float32), (tile * 64 + i)[:, None]
            right = b + k[:, None] * 64 + i
            for at in range(0, K, 32):
                x = left.load([tile * 64, at]) if DESCRIBED else tl.load(a + rows * 160 + at + k)
                acc = tl.dot(x, tl.load(right), acc)
                right += 32 * 64
            tl.store(c + rows * 64 + i, acc)

    a, b, c = draw((320, 160), "f2"), draw((160, 64), "f2", 1), draw((320, 64), "f4")
    for grid in 2, 7:
        with tilewright.use_target(f"sim:{arch}"):
            options = {"num_warps": warps, "num_stages": stages}
            ir = persistent[(grid,)](a, b, c, 5, K, described, **options).asm["tile_gpu"]
        np.testing.assert_array_equal(c, a[:, :K].astype(float) @ b[:K])
    assert ir.rindex("tile_gpu.dot ") < ir.rindex("async_copy") < ir.index("tile.store")


@pytest.mark.parametrize("arch", ALL)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_16_bit_floats_are_computed_in_pairs(arch, dtype):
    @tilewright.jit
    def blend(x, y):
        i = tl.arange(0, 2048)
        a, b = tl.load(x + i), tl.load(y + i)
        tl.store(y + i, tl.abs(a * b - a) + -(b.to(tl.float32) / 2).to(a.dtype) * tl.load(x))
        tl.store(x + i, tl.maximum(a.to(tl.float32), -1, tl.PropagateNan.ALL))

    x, y = draw(2048, dtype), draw(2048, dtype, 1)
    x[[6, 9]] = np.nan
    a, b = x.astype(float), y.astype(float)
    code = launch(arch, blend, (1,), x, y)
    np.testing.assert_array_equal(y.astype(float), abs(a * b - a) - b / 2 * a[0])
    np.testing.assert_array_equal(x.astype(float), np.maximum(a, -1))
    assert "f16x2" in code or "<2 x " in code


@pytest.mark.parametrize("arch", ALL)
def test_packed_weights_and_their_scales_are_fetched_once(arch):
    @tilewright.jit
    def unpack(x, packed, scales, out, K):
        i, k = tl.arange(0, 64), tl.arange(0, 32)
        acc = tl.zeros((64, 64), tl.float32)
        packed += k[:, None] // 4 * 32 + i // 2
        for at in range(0, K, 32):
            bits = tl.load(packed + at * 8) >> (k[:, None] % 4 * 2 + i % 2 * 8) & 3
            weights = bits * tl.load(scales + at * 2 + i, i < 48, 1.0)[None, :]
            acc = tl.dot(tl.load(x + i[:, None] * K + at + k), weights.to(tl.float16), acc)
        tl.store(out + i[:, None] * 64 + i, acc)

    x, scales, out = draw((64, 96), "f2"), draw((3, 64), "f2", 1), draw((64, 64), "f4")
    packed = aligned(np.random.default_rng(0).integers(0, 2**15, (24, 32), "i2"))
    code = launch(arch, unpack, (1,), x, packed, scales, out, 96)
    k, i = np.ogrid[:96, :64]
    bits = packed[k // 4, i // 2] >> (k % 4 * 2 + i % 2 * 8) & 3
    scales[:, 48:] = 1
    np.testing.assert_array_equal(out, x.astype(float) @ (bits * scales[k // 32, i]))
    assert "ld.global" not in code


def test_rounding_half_away_from_zero_is_exact():
    @tilewright.jit
    def round_all(x):
        tl.store(x + tl.arange(0, 8), libdevice.round(tl.load(x + tl.arange(0, 8))))

    x = np.array([0.49999997, 0.5, -2.5, -0.3, 2**23 + 1, 2**23 - 0.5, np.inf, np.nan], "f4")
    assert "add.rz" in launch("sm_90", round_all, (1,), x)
    np.testing.assert_array_equal(x, [0, 1, -3, 0, 2**23 + 1, 2**23, np.inf, np.nan])
    assert np.signbit(x[3])


@tilewright.jit
def sum_rows_at(table, out, rows):
    base = tl.load(table).to(tl.pointer_type(tl.float32))
    array = tl.make_tensor_descriptor(base, [rows, 32], [32, 1], [8, 32])
    total = tl.zeros((8, 32), tl.float32)
    for row in tl.range(0, rows, 8, num_stages=2):
        total += array.load([row, 0])
    tl.store(out + tl.arange(0, 32), tl.sum(total, 0))


def test_row_may_lie_across_two_of_the_systems_mappings():
    pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    pages.madvise(mmap.MADV_DONTFORK, 0, mmap.PAGESIZE)
    x = np.frombuffer(pages, np.float32, 16 * 32, mmap.PAGESIZE - 64).reshape(16, 32)
    x[:], out = np.arange(32), np.zeros(32, np.float32)
    code = launch("sm_90", sum_rows_at, (1,), np.array([x.ctypes.data]), out, 16)
    assert "cp.async.bulk.tensor" in code
    np.testing.assert_array_equal(out, x.sum(0))
