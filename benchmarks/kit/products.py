"""Products in styles that only a GPU's timings can judge, and so are not in the corpus."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

from cases.case import Case, blank


@triton.jit
def multiply_tile(a, b, c, m, n, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    acc = tl.zeros((BM, BN), tl.float32)
    for at in range(0, K, BK):
        acc = tl.dot(a.load([m, at]), b.load([n, at]).T, acc)
    c.store([m, n], acc.to(tl.float16))


@triton.jit
def host_descriptor_kernel(a, b, c, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    multiply_tile(a, b, c, tl.program_id(0) * BM, tl.program_id(1) * BN, K, BM, BN, BK)


def by_host_descriptors(a, b, BM, BN, BK, **options):
    (M, K), N = a.shape, len(b)
    c = blank(M, N, like=a)
    descriptors = map(TensorDescriptor.from_tensor, (a, b, c), ([BM, BK], [BN, BK], [BM, BN]))
    grid = (triton.cdiv(M, BM), triton.cdiv(N, BN))
    host_descriptor_kernel[grid](*descriptors, K, BM, BN, BK, **options)
    return c


@triton.jit
def persistent_kernel(a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    lhs = tl.make_tensor_descriptor(a, [M, K], [K, 1], [BM, BK])
    rhs = tl.make_tensor_descriptor(b, [N, K], [K, 1], [BN, BK])
    result = tl.make_tensor_descriptor(c, [M, N], [N, 1], [BM, BN])
    across = tl.cdiv(N, BN)
    tiles = tl.cdiv(M, BM) * across
    for tile in tl.range(tl.program_id(0), tiles, tl.num_programs(0), flatten=True):
        multiply_tile(lhs, rhs, result, tile // across * BM, tile % across * BN, K, BM, BN, BK)


def persistently(a, b, BM, BN, BK, **options):
    (M, K), N = a.shape, len(b)
    c = blank(M, N, like=a)
    triton.set_allocator(lambda size, align, stream: blank(size, like=a, dtype=torch.int8))
    programs = torch.cuda.get_device_properties(a.device).multi_processor_count if a.is_cuda else 2
    persistent_kernel[(programs,)](a, b, c, M, N, K, BM, BN, BK, **options)
    return c


@triton.jit
def form_kernel(
    a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, FORM: tl.constexpr
):
    m = tl.program_id(0) * BM + tl.arange(0, BM)
    n = tl.program_id(1) * BN + tl.arange(0, BN)
    k = tl.arange(0, BK)
    a += m[:, None] * K + k[None, :]
    b += n[None, :] * K + k[:, None]
    acc = tl.zeros((BM, BN), tl.float32)
    for at in range(tl.program_id(2) * BK, K, tl.num_programs(2) * BK):
        x = tl.load(a + at, (m[:, None] < M) & (k[None, :] < K - at), 0.0)
        y = tl.load(b + at, (n[None, :] < N) & (k[:, None] < K - at), 0.0).to(x.dtype)
        if FORM == "scaled_lhs":
            x *= 0.5
        if FORM == "scaled_rhs":
            y *= 0.5
        if FORM == "added":
            acc += tl.dot(x, y)
        else:
            acc = tl.dot(x, y, acc, input_precision=FORM if x.dtype == tl.float32 else None)
    if FORM == "scaled_lhs" or FORM == "scaled_rhs":
        acc *= 2
    c += m[:, None] * N + n[None, :]
    if FORM == "split":
        tl.atomic_add(c, acc.to(c.dtype.element_ty), (m[:, None] < M) & (n[None, :] < N))
    else:
        tl.store(c, acc, (m[:, None] < M) & (n[None, :] < N))


def in_form(form, dtype=torch.float32):
    def launch(a, b, BM, BN, BK, **options):
        (M, K), N = a.shape, len(b)
        c = (torch.zeros if form == "split" else torch.empty)(M, N, dtype=dtype, device=a.device)
        grid = (triton.cdiv(M, BM), triton.cdiv(N, BN), 2 if form == "split" else 1)
        form_kernel[grid](a, b, c, M, N, K, BM, BN, BK, form, **options)
        return c

    return launch


@triton.jit
def batched_kernel(a, b, c, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    m, n = tl.program_id(0) * BM, tl.program_id(1) * BN
    acc = tl.zeros((BM, BN), tl.float32)
    for at in range(0, K, BK):
        acc = tl.dot(a.load([0, m, at]).reshape(BM, BK), b.load([0, n, at]).reshape(BN, BK).T, acc)
    c.store([0, m, n], acc.to(tl.float16).reshape(1, BM, BN))


def by_three_axes(a, b, BM, BN, BK, **options):
    (M, K), N = a.shape, len(b)
    c = blank(M, N, like=a)
    blocks = [1, BM, BK], [1, BN, BK], [1, BM, BN]
    descriptors = map(TensorDescriptor.from_tensor, (a[None], b[None], c[None]), blocks)
    batched_kernel[triton.cdiv(M, BM), triton.cdiv(N, BN)](*descriptors, K, BM, BN, BK, **options)
    return c


def twin(a, b):
    if a.dtype == torch.float8_e4m3fn:
        one = torch.ones((), device=a.device)
        return torch._scaled_mm(a, b.T, one, one, out_dtype=torch.float32)
    torch.backends.cuda.matmul.allow_tf32 = True
    return a @ b.to(a.dtype).T


def product(name, dtype, launch, tolerance, weights=None):
    """Both operands lie along K, as the weights of a linear layer do."""
    return Case(
        name,
        "dot",
        lambda m, n, k: (torch.randn(m, k).to(dtype), torch.randn(n, k).to(weights or dtype)),
        launch,
        twin,
        shapes=[(128, 128, 128), (150, 272, 144)],
        large=(4096, 4096, 4096),
        tolerance=tolerance,
    )


CASES = [
    product("matmul_tf32", torch.float32, in_form("tf32"), 3e-3),
    product("matmul_fp8", torch.float8_e4m3fn, in_form("added"), 1e-3),
    # The matrix unit keeps the whole sum, in fewer bits than float32's.
    product("matmul_fp8_fast", torch.float8_e4m3fn, in_form("plain"), 2e-2),
    product("host_descriptor", torch.float16, by_host_descriptors, 2e-3),
    product("persistent", torch.float16, persistently, 2e-3),
    product("three_axes", torch.float16, by_three_axes, 2e-3),
    product("scaled_lhs", torch.float16, in_form("scaled_lhs"), 2e-3),
    product("scaled_rhs", torch.float16, in_form("scaled_rhs"), 2e-3),
    product("fp8_weights", torch.float16, in_form("plain"), 2e-3, torch.float8_e4m3fn),
    product("eight_rows", torch.float16, in_form("plain"), 2e-3),
    product("matmul_tf32x3", torch.float32, in_form("tf32x3"), 1e-5),
    product("split_f16", torch.float16, in_form("split", torch.float16), 3e-3),
    product("split_f32", torch.float16, in_form("split"), 2e-3),
]
