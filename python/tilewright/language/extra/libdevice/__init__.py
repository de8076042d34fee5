"""The functions of NVIDIA's libdevice, on every target. docs/numerics.md gives their accuracy."""

from . import _bits, _elementary, _rounding, _special
from ._bits import *  # noqa: F403
from ._elementary import *  # noqa: F403
from ._rounding import *  # noqa: F403
from ._special import *  # noqa: F403

__all__ = _bits.__all__ + _elementary.__all__ + _rounding.__all__ + _special.__all__
