"""Liger-Kernel and flash-linear-attention, as they come from PyPI, beside plain PyTorch."""

import pytest
import torch
import torch.nn.functional as F
from liger_kernel.transformers import functional as liger

import tilewright

# The largest error, as a fraction of the largest magnitude in a float64 result.
TOLERANCES = {torch.float32: 1e-5, torch.bfloat16: 2e-2}


def check_with_gradients(function, reference, inputs, tolerance):
    def run(call, dtype):
        leaves = [each.detach().to(dtype or each.dtype).requires_grad_() for each in inputs]
        # Some kernels overwrite their inputs, and some the gradients of their outputs.
        outputs = call(*(leaf.clone() for leaf in leaves))
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        values = [each.detach().clone() for each in outputs]
        torch.manual_seed(1)
        weights = [torch.randn(each.shape).bfloat16().to(each.dtype) for each in outputs]
        return [*values, *torch.autograd.grad(outputs, leaves, weights)]

    for found, expected in zip(run(function, None), run(reference, torch.float64), strict=True):
        allowed = tolerance * expected.abs().max().item()
        torch.testing.assert_close(found.double(), expected, rtol=0, atol=allowed)


def rotate(x, cos, sin):
    first, second = x.chunk(2, dim=-1)
    return x * cos + torch.cat((-second, first), dim=-1) * sin


def make_liger_cases(dtype):
    """By name: Liger's function, PyTorch's, and the shapes of their inputs."""
    angles = torch.randn(1, 7, 12).repeat(1, 1, 2)
    cos, sin = angles.cos().to(dtype), angles.sin().to(dtype)
    labels = torch.tensor([3, -100, 0, 332, 17, 200, 9])
    smoothed = {"label_smoothing": 0.1}
    return {
        "rms_norm": (
            lambda x, weight: liger.liger_rms_norm(x, weight, 1e-6),
            lambda x, weight: F.rms_norm(x, (200,), weight, 1e-6),
            [(2, 7, 200), (200,)],
        ),
        "layer_norm": (
            lambda x, weight, bias: liger.liger_layer_norm(x, weight, bias, 1e-6),
            lambda x, weight, bias: F.layer_norm(x, (200,), weight, bias, 1e-6),
            [(2, 7, 200), (200,), (200,)],
        ),
        "rope": (
            lambda q, k: liger.liger_rope(q, k, cos, sin),
            lambda q, k: (rotate(q, cos, sin), rotate(k, cos, sin)),
            [(2, 6, 7, 24), (2, 3, 7, 24)],
        ),
        "swiglu": (liger.liger_swiglu, lambda a, b: F.silu(a) * b, [(2, 7, 200)] * 2),
        "geglu": (
            liger.liger_geglu,
            lambda a, b: F.gelu(a, approximate="tanh") * b,
            [(2, 7, 200)] * 2,
        ),
        "cross_entropy": (
            lambda x: liger.liger_cross_entropy(x, labels, **smoothed),
            lambda x: F.cross_entropy(x, labels, **smoothed),
            [(7, 333)],
        ),
        "fused_linear_cross_entropy": (
            lambda x, w, bias: liger.liger_fused_linear_cross_entropy(x, w / 4, labels, bias),
            lambda x, w, bias: F.cross_entropy(F.linear(x, w / 4, bias), labels),
            [(7, 40), (333, 40), (333,)],
        ),
    }


@pytest.mark.parametrize("target", ["cpu", "sim:sm_90"])
@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("name", make_liger_cases(torch.float32))
def test_liger(name, dtype, target, launches):
    function, reference, shapes = make_liger_cases(dtype)[name]
    inputs = [torch.randn(shape).to(dtype) for shape in shapes]
    with tilewright.use_target(target):
        check_with_gradients(function, reference, inputs, TOLERANCES[dtype])
    assert len(launches) >= 2


def test_the_workaround_for_a_count_of_multiprocessors(monkeypatch):
    monkeypatch.setattr("liger_kernel.ops.dyt.infer_device", lambda: "npu")
    inputs = [torch.randn(shape) for shape in ((7, 200), (1,), (200,), (200,))]
    check_with_gradients(liger.liger_dyt, lambda x, a, g, b: g * (a * x).tanh() + b, inputs, 1e-5)


def test_the_workaround_for_an_assertion_of_cuda(monkeypatch):
    from liger_kernel.ops.mlp import LigerMLPFunction

    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    x, gate, up, down = torch.randn(4, 32, 32) / 4
    expected = F.linear(F.silu(F.linear(x, gate)) * F.linear(x, up), down)
    torch.testing.assert_close(LigerMLPFunction.apply(x[None], gate, up, down)[0], expected)


def recur(q, k, v, state, update):
    """Linear attention a token at a time, on tensors of batch, time, head and feature."""
    outputs = []
    for t in range(q.shape[1]):
        state = update(state, t, k[:, t, :, :, None], v[:, t, :, None, :])
        outputs.append((q[:, t, :, :, None] * state).sum(-2) * q.shape[-1] ** -0.5)
    return torch.stack(outputs, dim=1), state


def make_attention_inputs():
    """Two chunks and a part of a third, with keys and values of different widths."""
    q, k = F.normalize(torch.randn(2, 1, 150, 2, 32), dim=-1)
    return q, k, torch.randn(1, 150, 2, 48), torch.randn(1, 2, 32, 48)


def test_chunked_gated_linear_attention(launches):
    from fla.ops.gla import chunk_gla

    def chunked(q, k, v, state, gate):
        return chunk_gla(q, k, v, gate, initial_state=state, output_final_state=True)

    def plain(q, k, v, state, gate):
        return recur(q, k, v, state, lambda s, t, k, v: s * gate[:, t, :, :, None].exp() + k * v)

    inputs = [*make_attention_inputs(), F.logsigmoid(torch.randn(1, 150, 2, 32)) / 8]
    check_with_gradients(chunked, plain, inputs, 1e-5)
    assert any("bwd" in name for name in launches)


def test_chunked_gated_delta_rule(launches):
    from fla.ops.gated_delta_rule import chunk_gated_delta_rule

    def chunked(q, k, v, state, gate, beta):
        return chunk_gated_delta_rule(
            q, k, v, gate, beta, initial_state=state, output_final_state=True
        )

    def plain(q, k, v, state, gate, beta):
        def update(s, t, k, v):
            s = s * gate[:, t, :, None, None].exp()
            return s + beta[:, t, :, None, None] * k * (v - (k * s).sum(-2, keepdim=True))

        return recur(q, k, v, state, update)

    inputs = make_attention_inputs()
    gate, beta = F.logsigmoid(torch.randn(1, 150, 2)) / 8, torch.rand(1, 150, 2)
    check_with_gradients(chunked, plain, [*inputs, gate, beta], 1e-5)
    assert any("bwd" in name for name in launches)
