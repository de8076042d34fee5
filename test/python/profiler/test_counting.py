"""The flops and bytes that the compiler counts."""

import math

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
import triton.profiler as proton
from profiles import double, finish, launch

from cases import matmul


def count(job):
    proton.start(hook="triton")
    job()
    (metrics,) = finish().values()
    return {k: v for k, v in metrics.items() if k.startswith(("flops", "bytes", "not_"))}


@pytest.mark.parametrize(
    "case", [case for case in matmul.CASES if case.group == "dot"], ids=lambda case: case.name
)
def test_a_product_is_2mnk(case):
    shape = 128, 192, 256
    inputs = case.inputs(*shape)
    results = []
    counted = count(lambda: results.append(case.launch(*inputs, BM=64, BN=64, BK=64)))
    flops = 2 * math.prod(shape)
    assert counted == {
        "flops": flops,
        f"flops{inputs[0].element_size() * 8}": flops,
        "bytes": sum(tensor.nbytes for tensor in (*inputs, *results)),
    }


@pytest.mark.parametrize("target", ["cpu", "ref", "sim:sm_80"])
def test_masked_elements_are_not_moved(target):
    with triton.use_target(target):
        counted = count(lambda: [launch(n=n) for n in (100, 70, 100)])
    assert counted == {"flops": 3 * 128, "flops32": 3 * 128, "bytes": 270 * 8}


def test_masks_and_boxes():
    @triton.jit
    def corner(x, n):
        i, j = tl.arange(0, 16)[:, None], tl.arange(0, 16)[None, :]
        lower = tl.load(x + i * 16 + j, mask=(i < n) & (j <= i) & (j > 0) & (n > 0))
        box = tl.make_block_ptr(x, (n, 3), (16, 1), (-2, 0), (16, 16), (1, 0))
        tl.store(box, lower, boundary_check=(0, 1))

    counted = count(lambda: corner[(1,)](np.zeros(256, np.int16), 10))
    assert counted == {"bytes": 2 * (45 + 30)}


def test_reductions_and_branches():
    @triton.jit
    def norm(x, out):
        if tl.program_id(0) % 2 == 0:
            row = tl.load(x + tl.program_id(0) * 32 + tl.arange(0, 32))
            tl.store(out + tl.program_id(0), tl.sqrt(tl.sum(row * row)))

    flops = 3 * (32 + 31 + 1)
    counted = count(lambda: norm[(5,)](np.ones((5, 32)), np.zeros(5)))
    assert counted == {"flops": flops, "flops64": flops, "bytes": 3 * 33 * 8}


@triton.jit
def ragged(lengths, out):
    total, step = 0.0, 0
    while step < tl.load(lengths + tl.program_id(0)):
        total, step = total + 1.5, step + 1
    tl.store(out + tl.program_id(0), total)


def test_work_that_depends_on_an_input():
    lengths, out = np.array([3, 0, 5], np.int32), np.zeros(3, np.float32)

    def job():
        ragged[(3,)](lengths, out)
        lengths[1] = 100
        ragged[(3,)](lengths, out)

    assert count(job)["flops"] == 8 + 108 and out.tolist() == [4.5, 150, 7.5]
    assert count(lambda: ragged[(3,)](lengths, lengths.view(np.float32))) == {
        "not_counted": "its work depends on 'lengths', which shares memory with an output"
    }


def test_work_that_cannot_be_told_afterwards():
    @triton.jit
    def drain(next_item, out):
        while tl.atomic_add(next_item, 1) < 5:
            tl.store(out, tl.load(out) + 1)

    next_item, out = torch.zeros(1, dtype=torch.int32), torch.zeros(1)
    (reason,) = count(lambda: drain[(1,)](next_item, out)).values()
    assert reason.startswith(f"its work depends on the order in which programs run, at {__file__}:")
    assert (next_item.item(), out.item()) == (6, 5)


def test_stated_work_replaces_the_count():
    proton.start(hook="triton")
    with proton.scope("stated", {"flops32": 5}), proton.scope("inner"):
        launch()
    launch(1, triton.jit(double.fn, launch_metadata=lambda *_: {"name": "only named"}))
    proton.start("uncounted", hook="triton", count=False)
    launch()
    nodes = finish()
    assert "flops32" not in nodes["stated > inner > double"]
    assert nodes["only named"]["flops32"] == nodes["double"]["flops32"] == 128
    assert "flops32" not in finish("uncounted")["double"]
