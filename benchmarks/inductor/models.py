"""Checks and times two pretrained models under `torch.compile`. It downloads them the first time.

usage: utils/run benchmarks/inductor/models.py [PART ...] [--only MODEL]

check      the outputs and a training step's gradients, against eager PyTorch
inference  the time of Inductor's C++ back end over ours, so that above 1 is ahead
compiling  the time to the first result, in a new process with empty caches
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import torch.nn.functional as F
import triton

sys.path.insert(0, str(Path(__file__).parent.parent / "corpus"))
from bench import race

BACKENDS = ("cpp", "triton")
# As a fraction of the largest output.
OUTPUT_TOLERANCE = 1e-5
# Rounding flips a few of a network's ReLUs, so gradients are judged by how far eager's are from
# those in float64. Ours may be this many times as far.
GRADIENT_TOLERANCE = 3

Forward = Callable[[], torch.Tensor]


def load_language_model() -> tuple[torch.nn.Module, Forward]:
    from transformers import AutoModelForCausalLM

    no_dropout = dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), 0.0)
    model = AutoModelForCausalLM.from_pretrained(
        "distilbert/distilgpt2", use_kernels=False, **no_dropout
    )
    tokens = torch.randint(model.config.vocab_size, (1, 128))
    return model, lambda: model(tokens, use_cache=False).logits[0]


def load_image_model() -> tuple[torch.nn.Module, Forward]:
    import timm

    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    images = torch.randn(8, 3, 224, 224)
    return model, lambda: model(images.to(model.fc.weight.dtype))


MODELS = {"distilgpt2": load_language_model, "resnet18": load_image_model}


def load(name: str) -> tuple[torch.nn.Module, Forward]:
    torch.manual_seed(0)
    torch.compiler.reset()
    model, forward = MODELS[name]()
    return model.eval(), forward


def compile_with(backend: str, forward: Forward) -> Forward:
    return torch.compile(forward, fullgraph=True, options={"cpu_backend": backend})


@contextmanager
def count_launches() -> Iterator[list[object]]:
    launches: list[object] = []
    triton.knobs.runtime.launch_enter_hook.add(launches.append)
    yield launches
    triton.knobs.runtime.launch_enter_hook.remove(launches.append)


def check(name: str) -> None:
    model, forward = load(name)
    compiled = compile_with("triton", forward)
    with torch.no_grad(), count_launches() as launches:
        expected = forward()
        error = (compiled() - expected).abs().max() / expected.abs().max()
    print(f"{name:12}inference: {len(launches)} launches, error {error:.1e}")
    assert launches and error < OUTPUT_TOLERANCE

    model.train()
    labels = torch.randint(expected.shape[1], expected.shape[:1])

    def differentiate(run: Forward) -> torch.Tensor:
        gradients = torch.autograd.grad(F.cross_entropy(run(), labels), [*model.parameters()])
        return torch.cat([each.flatten() for each in gradients])

    with count_launches() as launches:
        found = differentiate(compiled), differentiate(forward)
    model.double()
    exact = differentiate(forward)
    ours, eager = ((each - exact).norm() / exact.norm() for each in found)
    print(f"{name:12}training: {len(launches)} launches, error {ours:.1e}; eager's {eager:.1e}")
    assert launches and ours < GRADIENT_TOLERANCE * eager


@torch.no_grad()
def inference(name: str) -> None:
    _, forward = load(name)
    jobs = {backend: compile_with(backend, forward) for backend in BACKENDS} | {"eager": forward}
    for job in jobs.values():
        job()
    seconds = race(jobs)
    times = ", ".join(f"{job} {value * 1e3:.1f} ms" for job, value in seconds.items())
    print(f"{name:12}{times}: {seconds['cpp'] / seconds['triton']:.2f}")


@torch.no_grad()
def time_first_call(name: str, backend: str) -> None:
    _, forward = load(name)
    start = time.perf_counter()
    compile_with(backend, forward)()
    print(time.perf_counter() - start)


def compiling(name: str) -> None:
    seconds = {}
    for backend in BACKENDS:
        with tempfile.TemporaryDirectory() as folder:
            caches = {"TORCHINDUCTOR_CACHE_DIR": folder, "TILEWRIGHT_CACHE_DIR": folder}
            command = [sys.executable, __file__, "--only", name, "--first-call", backend]
            seconds[backend] = float(subprocess.check_output(command, env=os.environ | caches))
    times = ", ".join(f"{backend} {value:.1f} s" for backend, value in seconds.items())
    print(f"{name:12}{times}: {seconds['triton'] / seconds['cpp']:.2f} of the time")


def main() -> None:
    parts = {part.__name__: part for part in (check, inference, compiling)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--only", choices=MODELS)
    parser.add_argument("--first-call", choices=BACKENDS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.parts) - parts.keys():
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if args.first_call:
        return time_first_call(args.only, args.first_call)
    for part in args.parts or parts:
        for name in [args.only] if args.only else MODELS:
            parts[part](name)


if __name__ == "__main__":
    main()
