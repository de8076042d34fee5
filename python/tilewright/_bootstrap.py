"""What has to happen before the extension modules load."""

import os
import pkgutil
import sys


def prepare(package_path: list[str]) -> list[str]:
    """Returns the package's search path."""
    # Conda has its own C++ library. Were the system's older one loaded first, on our account,
    # a later `import torch` would fail.
    bundled = os.path.join(sys.base_prefix, "lib", "libstdc++.so.6")
    if os.path.exists(bundled):
        import ctypes

        ctypes.CDLL(bundled)
    # In a source tree the modules lie apart, in <build>/python/tilewright.
    return pkgutil.extend_path(package_path, "tilewright")
