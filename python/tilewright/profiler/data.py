"""Reading a profile that is still open."""

import json
from typing import Any

from .. import _runtime


def get(session: int) -> Any:
    """What its Hatchet file would hold now."""
    return json.loads(_runtime.serialize_profile(session, _runtime.ProfileFormat.HATCHET))
