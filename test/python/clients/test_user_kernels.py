"""Users' own kernels inside `torch.compile`, and what PyTorch learns of their effects."""

import logging

import pytest
import torch
import triton
import triton.language as tl
import triton.language.extra.libdevice as device_math
from torch._higher_order_ops import triton_kernel_wrap as wrap
from torch._subclasses import FakeTensorMode
from triton.language import store
from triton.language.extra.libdevice import tanh
from triton.tools.tensor_descriptor import TensorDescriptor

SCALE: tl.constexpr = tl.constexpr(3)


@pytest.fixture(autouse=True)
def no_fallback():
    """PyTorch only warns before it takes every tensor for written."""
    warnings = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = warnings.append
    wrap.log.addHandler(handler)
    yield
    wrap.log.removeHandler(handler)
    assert not warnings, warnings[0].exc_info


@triton.jit
def put(pointer, value):
    tl.store(pointer, value)


@triton.jit
def effects(a, b, c, table, absent, n, CASE: tl.constexpr):
    i = tl.arange(0, 4)
    if CASE == "offsets":
        put(a + tl.load(table + i), tl.load(b + i))
    elif CASE == "select":
        tl.store(tl.where(tl.load(c) > 0, a, b), 1)
    elif CASE == "branch":
        if n > 0:
            source, target = a, b
        else:
            source, target = a, c
        tl.store(target, tl.load(source))
    elif CASE == "swap":
        for _ in range(n):
            tl.store(a, 0)
            a, b = b, a
    elif CASE == "while":
        while tl.load(c) > 0:
            c += 1
            b += 1
        tl.store(b, 0)
    elif CASE == "atomics":
        tl.atomic_max(a + i, 1.0)
        tl.atomic_cas(b, 0.0, 1.0)
    elif CASE == "volatile":
        tl.device_print("", tl.load(a, volatile=True))
    elif CASE == "blocks":
        block = tl.make_block_ptr(a, (n,), (1,), (0,), (4,), (0,))
        descriptor = tl.make_tensor_descriptor(c, (n,), (1,), (4,))
        descriptor.store((0,), tl.load(tl.advance(block, (4,))))
    elif CASE == "integer":
        tl.store((b.to(tl.int64) + 4 * n).to(a.dtype), 0)
    elif CASE == "table":
        tl.store(tl.load(table).to(a.dtype), 0)
    elif CASE == "made up":
        tl.store(tl.where(n > 0, n.to(tl.int64).to(a.dtype), a), 0)
    elif CASE == "assembly":
        tl.inline_asm_elementwise("", "=r", [], tl.int32, is_pure=False, pack=1)


@pytest.mark.parametrize(
    "case, reads, writes",
    [
        ("offsets", "b table", "a"),
        ("select", "c", "a b"),
        ("branch", "a", "b c"),
        ("swap", "", "a b"),
        ("while", "c", "b"),
        ("atomics", "a b", "a b"),
        ("volatile", "a", ""),
        ("blocks", "a", "c"),
        ("integer", "", "b"),
        ("table", "table", "a b c table"),
        ("made up", "", "a b c table"),
        ("assembly", "a b c table", "a b c table"),
    ],
)
def test_effects(case, reads, writes):
    with FakeTensorMode():
        tensors = {name: torch.empty(8) for name in "abc"} | {"table": torch.arange(8)}
    arguments = tensors | {"absent": None, "n": 1, "CASE": case}
    found = wrap.identify_accessed_tensors(effects, arguments, {}).read_writes
    assert [each.name for each in found.reads] == reads.split()
    assert [each.name for each in found.writes] == writes.split()


@triton.jit
def squash(x):
    return SCALE * tanh(x) + device_math.erf(x)


@triton.autotune([triton.Config({"BLOCK": 16}), triton.Config({"BLOCK": 64})], key=["n"])
@triton.jit
def squash_kernel(x, stride, out, bias, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    result = squash(tl.load(x + i * stride, i < n))
    if bias is not None:
        result += tl.load(bias)
    store(out + i, result, i < n)


def squash_by_torch(x):
    return 3 * x.tanh() + x.erf()


def test_a_tuned_kernel_among_generated_ones(compile_with_us, launches):
    def function(x):
        out, n = x.new_empty(x.shape), x.numel()
        squash_kernel[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x, x.stride(0), out, None, n)
        return out.sin().sum()

    compiled = compile_with_us(function, dynamic=True)
    # Were the expanded input taken for written, it would not compile.
    for x in (torch.randn(100), torch.randn(37), torch.randn(1).expand(50)):
        torch.testing.assert_close(compiled(x), squash_by_torch(x).sin().sum())
    assert launches[-2].startswith("squash_kernel") and launches[-1].startswith("triton_")


@triton.jit
def multiply_into(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) * tl.load(y + i, i < n), i < n)


def test_an_input_that_is_written(compile_with_us):
    def function(x, y):
        before = x + 0
        multiply_into[(1,)](x, y, x, 5, 8)
        return x - before

    x, y = torch.arange(5.0), torch.full((5,), 3.0)
    assert compile_with_us(function)(x, y).tolist() == [0, 2, 4, 6, 8]
    assert x.tolist() == [0, 3, 6, 9, 12]


def test_heuristics_around_a_kernel_break_no_graph(compile_with_us):
    kernel = triton.heuristics({"BLOCK": lambda args: triton.next_power_of_2(args["n"])})
    whole = kernel(multiply_into)

    def function(x):
        whole[(1,)](x, x, out := torch.empty_like(x), x.numel())
        return out + 1

    torch.testing.assert_close(compile_with_us(function)(x := torch.randn(37)), x * x + 1)


def test_beside_the_default_back_end():
    def function(x):
        multiply_into[(1,)](x, x, out := torch.empty_like(x), 5, 8)
        return out

    assert torch.compile(function, fullgraph=True)(torch.arange(5.0)).tolist() == [0, 1, 4, 9, 16]


@torch.library.triton_op("tilewright_test::multiply", mutates_args=())
def multiply(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    x, y, out = x.contiguous(), y.contiguous(), x.new_empty(x.shape)
    torch.library.wrap_triton(multiply_into)[(triton.cdiv(x.numel(), 8),)](x, y, out, x.numel(), 8)
    return out


multiply.register_autograd(
    lambda ctx, grad: tuple(multiply(grad, other) for other in ctx.saved_tensors[::-1]),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def test_a_triton_op_trains_with_no_extra_launch(compile_with_us, launches):
    x, y = (torch.randn(21, requires_grad=True) for _ in range(2))
    torch.testing.assert_close(multiply(x, y), x * y)
    launches.clear()
    out = compile_with_us(lambda x, y: multiply(x, y))(x, y)
    gradients = torch.autograd.grad(out, (x, y), weights := torch.randn(21))
    torch.testing.assert_close((out, *gradients), (x * y, weights * y, weights * x))
    assert [name.startswith("multiply_into") for name in launches] == [True] * 3


@triton.jit
def transpose_block(source, target):
    target.store((0, 0), source.load((0, 0)).to(tl.float32).T)


def test_descriptors_from_the_host(compile_with_us):
    def function(x):
        out = x.new_empty(8, 4)
        source = TensorDescriptor.from_tensor(x, [4, 8])
        transpose_block[(1,)](source, TensorDescriptor.from_tensor(out, [8, 4]))
        return out + 1

    x = torch.randn(4, 8)
    torch.testing.assert_close(compile_with_us(function)(x), x.T + 1)
