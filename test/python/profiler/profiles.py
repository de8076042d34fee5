"""What the profiler's tests share."""

import json
from pathlib import Path

import numpy as np
import triton
import triton.language as tl
import triton.profiler as proton


@triton.jit
def double(x, n, BLOCK: tl.constexpr = 64):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + at, tl.load(x + at, mask=at < n) * 2, mask=at < n)


def launch(times=1, kernel=double, n=100):
    for _ in range(times):
        kernel[(triton.cdiv(n, 64),)](np.ones(n, np.float32), n)


def read(path):
    """Strictly: as UTF-8, and without Python's NaN and Infinity."""

    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(Path(path).read_text("utf-8"), parse_constant=refuse)


def flatten(node, keys=("children",), path=()):
    """Each node's metrics, by the names below the root joined with ` > `."""
    found = {" > ".join(path): node["metrics"]} if path else {}
    for child in (child for key in keys for child in node.get(key, ())):
        found |= flatten(child, keys, (*path, child["frame"]["name"]))
    return found


def finish(name="proton", session=None):
    proton.finalize(session)
    return flatten(read(f"{name}.hatchet")[0])


def counts(nodes):
    return {path: metrics["count"] for path, metrics in nodes.items() if "count" in metrics}
