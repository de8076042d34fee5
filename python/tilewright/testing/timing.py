"""Timing a function."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def _quantile(ordered: list[float], fraction: float) -> float:
    position = fraction * (len(ordered) - 1)
    below = int(position)
    above = min(below + 1, len(ordered) - 1)
    return ordered[below] + (ordered[above] - ordered[below]) * (position - below)


_SUMMARIES: dict[str, Callable[[list[float]], Any]] = {
    "min": min,
    "max": max,
    "mean": lambda times: sum(times) / len(times),
    "median": lambda times: _quantile(sorted(times), 0.5),
    "all": list,
}


def do_bench(
    fn: Callable[[], object],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """The milliseconds that a call of `fn` takes, with caches as the call before left them.

    Calls it for `warmup` milliseconds and then times it for `rep`, at least once each. Returns
    the `quantiles`, or else the summary that `return_mode` names: min, max, mean, median or all.
    """
    if return_mode not in _SUMMARIES:
        raise ValueError(f"return_mode must be one of {list(_SUMMARIES)}, not {return_mode!r}")
    if not all(0 <= fraction <= 1 for fraction in quantiles or ()):
        raise ValueError(f"quantiles must lie between 0 and 1, but are {quantiles}")
    tensors = list(grad_to_none or ())

    def time_calls(milliseconds: float) -> list[float]:
        times: list[float] = []
        end = time.perf_counter() + milliseconds / 1e3
        while not times or time.perf_counter() < end:
            for tensor in tensors:
                tensor.grad = None
            start = time.perf_counter()
            fn()
            times.append((time.perf_counter() - start) * 1e3)
        return times

    if warmup > 0:
        fn()  # It may compile, which should not use up the warm-up.
    time_calls(warmup)
    times = time_calls(rep)
    if quantiles is None:
        return _SUMMARIES[return_mode](times)
    times.sort()
    values = [_quantile(times, fraction) for fraction in quantiles]
    return values[0] if len(values) == 1 else values


def do_bench_cudagraph(
    fn: Callable[[], object],
    rep: float = 20,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """`do_bench` with a short warm-up: on the host there is no graph to capture."""
    return do_bench(fn, rep / 4, rep, grad_to_none, quantiles, return_mode)
