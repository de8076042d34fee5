"""Putting the `triton` drop-in ahead of any other package of that name."""

import importlib.util
import os
import sys
from collections.abc import MutableMapping
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / "dropin"

# As they are imported, these look for Triton and remember what they found.
_EARLY_BINDERS = ("torch._dynamo", "torch._inductor")


def pass_to_children(environment: MutableMapping[str, str]) -> None:
    """Has the interpreters that start with `environment` find the drop-in."""
    inherited = environment.get("PYTHONPATH", "")
    if inherited.partition(os.pathsep)[0] != str(FOLDER):
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(FOLDER), inherited]))


def _is_active() -> bool:
    if "triton" in sys.modules:
        origin = getattr(sys.modules["triton"], "__file__", None)
    else:
        origin = getattr(importlib.util.find_spec("triton"), "origin", None)
    return origin is not None and Path(origin).resolve().is_relative_to(FOLDER)


def activate() -> None:
    """Turns the drop-in on, in this process and in those that it starts."""
    if not _is_active():
        culprits = [name for name in (*_EARLY_BINDERS, "triton") if sys.modules.get(name)]
        if culprits:
            raise ImportError(
                f"it is too late to make `import triton` give Tilewright: {', '.join(culprits)} "
                f"{'was' if len(culprits) == 1 else 'were'} imported already. Move `import "
                "tilewright.dropin` to the top of the script, or start it with `tilewright run`"
            )
        sys.modules.pop("triton", None)
        sys.path.insert(0, str(FOLDER))
    pass_to_children(os.environ)
