"""The metrics that a profile has, and those that follow from them."""

import re
from collections.abc import Callable
from typing import Any

from .limits import Limit
from .tree import CPU_TIME, TIME, WIDTHS, Node, Profile, ProfileError, is_number

# Gives None where it does not apply.
Column = Callable[[Node], Any]

DERIVED = """\
time/UNIT, avg_time/UNIT, cpu_time/UNIT, avg_cpu_time/UNIT   UNIT is s, ms, us or ns
[g|t]flop[8|16|32|64]/s, [g|t]byte/s                         work over time
METRIC/%                                                     the share of the whole profile
util                                                         the share of the device's limit
bound                                                        that limit: compute or memory
"""

_NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}
_PREFIXES = {"": 1, "g": 1e9, "t": 1e12}


def drop_unit(name: str) -> str:
    return name.partition("(")[0].strip().lower()


def _read(profile: Profile, metric: str) -> tuple[str, Column]:
    """The metric's full name, and its inclusive value if it has one."""
    names = profile.inclusive + profile.exclusive
    matches = [n for n in names if n == metric] or [
        name for name in names if metric.lower() in (name.lower(), drop_unit(name))
    ]
    if not matches:
        raise ProfileError(f"the profile has no metric {metric!r}; --list shows those that it has")
    name = matches[0]
    if name in profile.inclusive:
        return name, lambda node: node.totals.get(name)
    return name, lambda node: node.metrics.get(name)


def _divide(above: Column, below: Column, factor: float = 1) -> Column:
    def quotient(node: Node) -> float | None:
        a, b = above(node), below(node)
        return a / b * factor if is_number(a) and is_number(b) and b else None

    return quotient


def _share(profile: Profile, metric: str) -> Column:
    name, column = _read(profile, metric)
    whole = sum(node.get_own(name) for node in profile.root.walk())
    return _divide(column, lambda node: whole, 100)


def _limit(profile: Profile, read: Callable[[Limit], Any]) -> Column:
    return lambda node: (limit := Limit.find(profile, node)) and read(limit)


def _has_flops(profile: Profile) -> bool:
    return not {"flops", *WIDTHS}.isdisjoint(profile.inclusive)


def make_column(profile: Profile, metric: str) -> Column:
    def read(name: str) -> Column:
        return _read(profile, name)[1]

    asked = metric.lower()
    if match := re.fullmatch(r"(avg_)?(time|cpu_time)/(s|ms|us|ns)", asked):
        below = read("count") if match[1] else lambda node: 1
        return _divide(read(match[2]), below, 1 / _NANOSECONDS[match[3]])
    if match := re.fullmatch(r"([gt]?)(byte|flop)(8|16|32|64)?/s", asked):
        name = f"{match[2]}s{match[3] or ''}"
        of_all_widths = name == "flops" and _has_flops(profile)
        work = (lambda node: node.flops or None) if of_all_widths else read(name)
        return _divide(work, read("time"), 1e9 / _PREFIXES[match[1]])
    if asked == "util":
        return _divide(_limit(profile, lambda at: max(at.compute, at.memory)), read("time"), 1e9)
    if asked == "bound":
        return _limit(profile, lambda at: "compute" if at.compute > at.memory else "memory")
    return _share(profile, metric[:-2]) if asked.endswith("/%") else read(metric)


def choose_metrics(profile: Profile) -> list[str]:
    """What to show when nothing is asked for."""
    has = {*profile.inclusive, *profile.exclusive}
    has_flops, has_bytes = _has_flops(profile), "bytes" in has
    chosen = []
    if {TIME, "count"} <= has:
        chosen += ["time/ms", "time/%", "count", "avg_time/us"]
        chosen += ["gflop/s"] * has_flops + ["gbyte/s"] * has_bytes
        if any(Limit.find(profile, node) for node in profile.root.walk()):
            chosen += ["util", "bound"]
    chosen += ["cpu_time/ms"] * (CPU_TIME in has)
    return chosen or profile.inclusive + profile.exclusive
