"""usage: mutate.py ARCH

Deletes each barrier and each asynchronous wait in upstream's PTX for three kernels, one at a time.
A mutant is `reported` as a race, `wrong` in some other way, or else `survives` every schedule with
the right results. Its line also gives the uses of shared memory before and after the deletion.
"""

import functools
import re
import sys

import simulated_gpu
import torch

from cases import CASES
from tilewright import simulator

GUARD = re.compile(r"\s*(bar\.(warp\.)?sync|cp\.async\.wait_group|wgmma\.wait_group)")
USE = re.compile(r"(ld|st)(\.shared|matrix)|cp\.async(?=\.c[ag])|wgmma\.(mma_async|wait_group)")
SEEDS = range(8)


def run(code, entry, args, **options):
    """The bytes of the tensors afterwards."""
    copies = [each.clone() if isinstance(each, torch.Tensor) else each for each in args]
    simulator.launch(code, entry, args=copies, **options)
    return [each.view(torch.uint8) for each in copies[:-2] if isinstance(each, torch.Tensor)]


def judge(lines, index, entry, expected, **options):
    mutant = "\n".join([*lines[:index], "", *lines[index + 1 :]])
    for seed in SEEDS:
        try:
            results = run(mutant, entry, seed=seed, **options)
        except simulator.Fault as fault:
            return "reported" if fault.kind == "race" else "wrong"
        if not all(map(torch.equal, results, expected)):
            return "wrong"
    return "survives"


def mutate(code, entry, **options):
    expected = run(code, entry, **options)
    lines = code.splitlines()
    for index, line in enumerate(lines):
        if GUARD.match(line):
            verdict = judge(lines, index, entry, expected, **options)
            uses = [(at, use[0]) for at, text in enumerate(lines) if (use := USE.search(text))]
            before = [name for at, name in uses if at < index][-1]
            after = next((name for at, name in uses if at > index), "nothing")
            print(verdict, f"{entry} {options['threads']}: {before}, {line.split()[0]}, {after}")


if __name__ == "__main__":
    simulated_gpu.install(sys.argv[1], mutate)
    torch.manual_seed(0)
    # The row rises: were its maximum in the first warp, that warp would store the value that its
    # slot already holds, which is no race.
    row = torch.linspace(-2, 2, 2048)[None]
    for name, x in (("softmax", row), ("transpose", torch.randn(128, 128))):
        CASES[name].launch(x, **CASES[name].configs[0])
    case = CASES["matmul_bf16"]
    kernel = sys.modules[case.launch.__module__].matmul_kernel
    for warps in (4, 8):
        kernel.run = functools.partial(type(kernel).run, kernel, num_warps=warps)
        case.launch(*case.inputs(128, 128, 256), **case.configs[0])
