"""Tilewright: a compiler for kernels written in the Triton language."""

import pkgutil

# In a source tree the extension modules lie apart, under <build>/python/tilewright.
__path__ = pkgutil.extend_path(__path__, __name__)

__version__ = "0.1.0"
