"""Trains a small network with `torch.compile`, whose kernels Tilewright compiles.

This needs no `tilewright run`: the first import turns the drop-in on.
"""

import tilewright.dropin  # isort: skip

import copy

import torch
from torch import nn

torch.manual_seed(0)
eager = nn.Sequential(nn.Linear(64, 256), nn.LayerNorm(256), nn.GELU(), nn.Linear(256, 10))
model = copy.deepcopy(eager)
compiled = torch.compile(model, dynamic=True, options={"cpu_backend": "triton"})

launches = []
tilewright.knobs.runtime.launch_enter_hook.add(lambda launch: launches.append(launch.get()["name"]))

for batch in (48, 100):
    x, labels = torch.randn(batch, 64), torch.randint(10, (batch,))
    for network in (eager, compiled):
        nn.functional.cross_entropy(network(x), labels).backward()

for expected, found in zip(eager.parameters(), model.parameters(), strict=True):
    torch.testing.assert_close(found.grad, expected.grad)
assert launches
print(*sorted(set(launches)), sep="\n")
print(f"The gradients agree with eager PyTorch's, after {len(launches)} launches.")
