"""Makes the simulator upstream Triton's GPU. Upstream's code is known to be right on hardware."""

import re

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.tools.tensor_descriptor import TensorDescriptor

from tilewright import simulator

assert "tilewright" not in triton.__file__, "put .venv/peer on PYTHONPATH"


def flatten(types, values):
    for kind, value in zip(types, values, strict=True):
        if isinstance(kind, tuple):
            yield from flatten(kind, value)
        elif kind != "constexpr":
            yield value


def expand(value, tensor_maps):
    """The parameters that one argument becomes."""
    if isinstance(value, triton.runtime.jit.TensorWrapper):
        return [value.base]
    if not isinstance(value, TensorDescriptor):
        return [value]
    geometry, fills_with_nan = [*value.shape, *value.strides], value.padding == "nan"
    if not tensor_maps:
        return [value.base, *geometry, fills_with_nan, *geometry]
    wanted = tensor_maps.pop(0)
    swizzle = (0, 32, 64, 128)[wanted["swizzle"]]
    tensor = value.base.as_strided(value.shape, value.strides)
    return [simulator.TensorMap(tensor, wanted["block_size"], swizzle, fills_with_nan), *geometry]


class Driver:
    def __init__(self, arch, launch):
        self.arch, self.launch = arch, launch

    def get_current_device(self):
        return self.arch

    def get_current_stream(self, device):
        return 0

    def get_current_target(self):
        if self.arch.startswith("sm_"):
            return GPUTarget("cuda", int(self.arch[3:]), 32)
        return GPUTarget("hip", self.arch, 64 if self.arch.startswith("gfx9") else 32)

    def run(self, kernel, grid, values):
        facts, target = kernel.metadata, self.get_current_target()
        tensor_maps = list(getattr(facts, "tensordesc_meta", None) or ())
        live = flatten(kernel.src.signature.values(), values)
        args = [part for value in live for part in expand(value, tensor_maps)]
        scratch = getattr(facts, "global_scratch_size", 0) * torch.Size(grid).numel()
        self.launch(
            kernel.asm["ptx" if target.backend == "cuda" else "llir"],
            facts.name,
            arch=self.arch,
            grid=grid,
            threads=facts.num_warps * target.warp_size,
            shared=facts.shared,
            args=[*args, torch.empty(scratch, dtype=torch.int8), None],
        )


def install(arch, launch=simulator.launch):
    """From now on `kernel[grid](...)` calls `launch`."""
    driver = Driver(arch, launch)
    triton.runtime.driver.set_active(driver)
    triton.compiler.CompiledKernel._init_handles = lambda kernel: None
    triton.compiler.CompiledKernel.run = lambda kernel, x, y, z, *rest: driver.run(
        kernel, (x, y, z), rest[6:]
    )
    # Assembling takes most of the time, and only the text is run.
    backends = triton.backends.backends
    backends["nvidia"].compiler.make_cubin = lambda *_: b""
    backends["amd"].compiler.make_amdgcn = staticmethod(name_kernel)
    backends["amd"].compiler.make_hsaco = staticmethod(lambda *_: b"")


def name_kernel(text, metadata, options):
    metadata["name"] = re.search(r"amdgpu_kernel void @(\w+)", text)[1]
    return ""
