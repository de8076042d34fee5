"""Makes a kernel a differentiable PyTorch operator, which `torch.compile` sees into."""

import torch
import triton
import triton.language as tl


@triton.jit
def scaled_cube_kernel(x, scale, out, n, DERIVATIVE: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i, i < n)
    factor = 3 * tl.load(scale + i, i < n) if DERIVATIVE else value
    tl.store(out + i, factor * value * value, i < n)


def launch(x, scale):
    x, out = x.contiguous(), x.new_empty(x.shape)
    grid = (triton.cdiv(x.numel(), 1024),)
    kernel = torch.library.wrap_triton(scaled_cube_kernel)
    kernel[grid](x, scale, out, x.numel(), DERIVATIVE=scale is not None, BLOCK=1024)
    return out


@torch.library.triton_op("example::cube", mutates_args=())
def cube(x: torch.Tensor) -> torch.Tensor:
    return launch(x, None)


@torch.library.triton_op("example::cube_backward", mutates_args=())
def cube_backward(x: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
    return launch(x, gradient.contiguous())


cube.register_autograd(
    lambda context, gradient: cube_backward(*context.saved_tensors, gradient),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)

torch.manual_seed(0)
x = torch.randn(5000, requires_grad=True)
loss = torch.compile(lambda x: cube(x.sin()).sum(), options={"cpu_backend": "triton"})
loss(x).backward()
torch.testing.assert_close(x.grad, 3 * x.sin() ** 2 * x.cos())
print("The gradient and its formula agree.")
