"""Runs flash-linear-attention's chunked gated linear attention on the CPU."""

import torch
from fla.ops.gla import chunk_gla

torch.manual_seed(0)
batch, length, heads, width = 2, 100, 2, 32
q, k, v, gate = torch.randn(4, batch, length, heads, width)
log_decay = torch.nn.functional.logsigmoid(gate) / 16

out, final_state = chunk_gla(q, k, v, log_decay, output_final_state=True)

state = torch.zeros(batch, heads, width, width)
for t in range(length):
    state = state * log_decay[:, t, :, :, None].exp() + k[:, t, :, :, None] * v[:, t, :, None, :]
    expected = torch.einsum("bhk,bhkv->bhv", q[:, t], state) / width**0.5
    torch.testing.assert_close(out[:, t], expected, rtol=1e-4, atol=1e-4)
torch.testing.assert_close(final_state, state, rtol=1e-4, atol=1e-4)
print("The chunked kernels and the recurrence agree.")
