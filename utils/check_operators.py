"""Compiles the operators of PyTorch's OpInfo database with Inductor, and compares them with eager.

    utils/run utils/check_operators.py [--samples N] [--dtype T] [--backward] [--dynamic] [NAME...]

An operator counts only if a kernel of ours ran: Inductor hands many to ATen as they are.
"""

import argparse
import collections
import copy
import enum
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import torch
import triton
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

# What PyTorch's own test of Inductor allows. Other types get those of `assert_close`.
FLOAT32_TOLERANCES = {"atol": 1.5e-5, "rtol": 1.3e-5}
SAMPLES_IN_A_GRAPH = 8
OPTIONS = {"fallback_random": True, "compile_threads": 1}


class Outcome(enum.Enum):
    MATCHES = "match eager"
    DIFFERS = "differ from eager"
    FAILS = "do not compile or run"
    BOTH_FAIL = "differ or fail with Inductor's C++ back end too"
    NO_KERNEL = "launch no kernel"
    NOT_COMPARABLE = "have no defined result in eager, on a CPU and for this type"


def list_samples(op: Any, settings: argparse.Namespace) -> list[Any]:
    if op.has_nondeterministic_output or settings.dtype not in op.supported_dtypes("cpu"):
        return []
    if settings.backward and settings.dtype not in op.supported_backward_dtypes("cpu"):
        return []
    torch.manual_seed(0)
    return list(op.sample_inputs("cpu", settings.dtype, requires_grad=settings.backward))


def thin_out(samples: list[Any], most: int | None) -> list[Any]:
    count = min(most or len(samples), len(samples))
    # From the last backwards, since the first are often the trivial ones.
    return [samples[-1 - index * len(samples) // count] for index in range(count)]


def evaluate(function: Any, samples: Sequence[Any], backward: bool, widen: bool = False) -> Any:
    """The results for fresh copies of the samples, and then the gradients."""

    def renew(tensor: torch.Tensor) -> torch.Tensor:
        is_narrow = tensor.is_floating_point() and tensor.itemsize < 4
        # Unlike `clone`, a deep copy keeps strides and the rest of the storage.
        copied = tensor.detach().float() if widen and is_narrow else copy.deepcopy(tensor.detach())
        return copied.requires_grad_(tensor.requires_grad)

    calls = tree_map_only(torch.Tensor, renew, [((s.input, *s.args), s.kwargs) for s in samples])
    torch.manual_seed(0)
    results = tree_leaves(function(calls))
    outputs = [each for each in results if getattr(each, "requires_grad", False)]
    if backward and outputs:
        inputs = [each for each in tree_leaves(calls) if getattr(each, "requires_grad", False)]
        torch.manual_seed(0)
        weights = [torch.rand(each.shape).to(torch.bfloat16).to(each.dtype) for each in outputs]
        results += torch.autograd.grad(outputs, inputs, weights, materialize_grads=True)
    return results


def apply_to_each(op: Any) -> Any:
    call = op.get_op()
    return lambda calls: [call(*args, **kwargs) for args, kwargs in calls]


def compare(op: Any, samples: Sequence[Any], settings: argparse.Namespace, backend: str) -> None:
    function = apply_to_each(op)
    expected = evaluate(function, samples, settings.backward)
    torch.compiler.reset()
    options = OPTIONS | {"cpu_backend": backend}
    compiled = torch.compile(function, options=options, dynamic=settings.dynamic)
    found = evaluate(compiled, samples, settings.backward)
    tolerances = FLOAT32_TOLERANCES if settings.dtype == torch.float32 else {}
    try:
        torch.testing.assert_close(found, expected, equal_nan=True, **tolerances)
    except AssertionError:
        if not settings.dtype.is_floating_point or settings.dtype.itemsize >= 4:
            raise
        # Eager rounds a narrow float after each step, and a fused kernel only at the end.
        wide = evaluate(function, samples, settings.backward, widen=True)
        rounded = [
            exact.to(like.dtype) if isinstance(like, torch.Tensor) else exact
            for exact, like in zip(wide, expected, strict=True)
        ]
        torch.testing.assert_close(found, rounded, equal_nan=True)


def check(op: Any, samples: list[Any], settings: argparse.Namespace) -> tuple[Outcome, str]:
    """Returns the outcome, and the reason for a failure."""
    try:
        evaluate(apply_to_each(op), samples, settings.backward)
    except Exception:
        samples = []
    if not samples:
        return Outcome.NOT_COMPARABLE, ""
    launches: list[object] = []
    triton.knobs.runtime.launch_enter_hook.add(launches.append)
    try:
        for start in range(0, len(samples), SAMPLES_IN_A_GRAPH):
            compare(op, batch := samples[start : start + SAMPLES_IN_A_GRAPH], settings, "triton")
            if not launches:
                return Outcome.NO_KERNEL, ""
    except Exception as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:400]
        try:
            compare(op, batch, settings, "cpp")
        except Exception:
            return Outcome.BOTH_FAIL, reason
        return Outcome.DIFFERS if isinstance(error, AssertionError) else Outcome.FAILS, reason
    finally:
        triton.knobs.runtime.launch_enter_hook.remove(launches.append)
    return Outcome.MATCHES, ""


def main(arguments: Sequence[str] | None = None) -> collections.Counter[Outcome]:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="operators; by default all")
    parser.add_argument("--samples", type=int, help="the most for an operator; by default all")
    parser.add_argument("--dtype", type=lambda name: getattr(torch, name), default=torch.float32)
    parser.add_argument("--backward", action="store_true", help="compare gradients too")
    parser.add_argument("--dynamic", action="store_true", help="compile for any sizes")
    settings = parser.parse_args(arguments)
    by_name = {op.full_name: op for op in op_db}
    if unknown := set(settings.names) - by_name.keys():
        parser.error(f"the database has no {', '.join(sorted(unknown))}")

    tally: collections.Counter[Outcome] = collections.Counter()
    matched = complete = 0
    for name in settings.names or by_name:
        every = list_samples(by_name[name], settings)
        samples = thin_out(every, settings.samples)
        outcome, detail = check(by_name[name], samples, settings)
        tally[outcome] += 1
        if outcome is Outcome.MATCHES:
            matched, complete = matched + len(samples), complete + (len(samples) == len(every))
            detail = f"{len(samples)} of {len(every)} samples"
        print(f"{name:<48}{outcome.name:<16}{detail}".rstrip(), flush=True)
    print(f"\n{tally.total()} operators tried")
    for outcome in Outcome:
        print(f"{tally[outcome]:>5} {outcome.value}")
    print(f"The matches cover {matched} samples, and every sample of {complete} operators")
    return tally


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    outcomes = main()
    sys.exit(bool(outcomes[Outcome.DIFFERS] or outcomes[Outcome.FAILS]))
