"""Where the calling thread is."""

from .. import _runtime
from .flags import flags


def depth(session: int | None = None) -> int | None:
    """The scopes or frames that a profile sees here, by default the oldest open one."""
    if not flags.profiling_on:
        return None
    return _runtime.scope_depth(_runtime.open_profiles()[0] if session is None else session)
