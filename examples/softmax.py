"""A fused softmax on PyTorch tensors, with its gradient."""

import torch

import tilewright
import tilewright.language as tl

whole_row = tilewright.heuristics({"BLOCK": lambda args: tilewright.next_power_of_2(args["n"])})


@whole_row
@tilewright.jit
def forward_kernel(x, y, n, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + column
    row = tl.load(x + at, mask=column < n, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(y + at, weights / tl.sum(weights), mask=column < n)


@whole_row
@tilewright.jit
def backward_kernel(y, dy, dx, n, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + column
    weights = tl.load(y + at, mask=column < n, other=0.0)
    incoming = tl.load(dy + at, mask=column < n, other=0.0)
    tl.store(dx + at, weights * (incoming - tl.sum(weights * incoming)), mask=column < n)


class Softmax(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        y = x.new_empty(x.shape)
        forward_kernel[(len(x),)](x.contiguous(), y, x.shape[1])
        context.save_for_backward(y)
        return y

    @staticmethod
    def backward(context, dy):
        (y,) = context.saved_tensors
        dx = torch.empty_like(y)
        backward_kernel[(len(y),)](y, dy.contiguous(), dx, y.shape[1])
        return dx


torch.manual_seed(0)
x, dy = torch.randn(64, 1000, requires_grad=True), torch.randn(64, 1000)
ours, theirs = Softmax.apply(x), torch.softmax(x, dim=1)
torch.testing.assert_close(ours, theirs)
torch.testing.assert_close(torch.autograd.grad(ours, x, dy), torch.autograd.grad(theirs, x, dy))
print("The values and the gradients agree with PyTorch's")
