"""The portable library, under a vendor's name."""

from ..libdevice import *  # noqa: F403
