"""Trains a small Llama on the CPU twice: as it is, and with Liger-Kernel's kernels patched in."""

import torch
import triton
from liger_kernel.transformers import apply_liger_kernel_to_llama
from transformers import LlamaConfig, LlamaForCausalLM

CONFIG = LlamaConfig(
    vocab_size=500,
    hidden_size=64,
    intermediate_size=176,
    num_hidden_layers=2,
    num_attention_heads=4,
    num_key_value_heads=2,
)


def train(steps=10):
    torch.manual_seed(0)
    model, tokens = LlamaForCausalLM(CONFIG), torch.randint(500, (4, 33))
    optimizer, losses = torch.optim.AdamW(model.parameters(), lr=3e-3), []
    for _ in range(steps):
        loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses


plain = train()
apply_liger_kernel_to_llama()
kernels = set()
triton.knobs.runtime.launch_enter_hook.add(lambda launch: kernels.add(launch.get()["name"]))
patched = train()

for step, pair in enumerate(zip(plain, patched, strict=True)):
    print(f"step {step}: {pair[0]:.6f} plain, {pair[1]:.6f} patched")
torch.testing.assert_close(patched, plain, rtol=1e-5, atol=0)
for part in ("rms_norm", "rope", "swiglu", "cross_entropy"):
    assert any(part in name for name in kernels), f"no kernel for {part} ran"
print(f"The losses agree, with {len(kernels)} of Liger's kernels.")
