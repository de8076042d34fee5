"""Writing files so that a failure loses nothing."""

import os
from collections.abc import Mapping

from . import _runtime


def replace_files(contents: Mapping[str, bytes]) -> None:
    """Readers see each old file or the new, never a part. None changes until all are written."""
    _runtime.replace_files({os.fsencode(path): data for path, data in contents.items()})
