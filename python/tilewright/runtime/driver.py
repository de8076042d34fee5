"""Which target kernels are compiled for and run on."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from .. import _runtime, knobs
from ..backends.driver import DriverBase, HostDriver


class DriverConfig:
    """Holds the process's active driver."""

    def __init__(self) -> None:
        self.chosen: DriverBase | None = None

    @functools.cached_property
    def default(self) -> DriverBase:
        """Follows the environment as it is when first asked for."""
        return HostDriver("ref" if knobs.runtime.interpret else knobs.runtime.target or "cpu")

    @property
    def active(self) -> DriverBase:
        return self.chosen or self.default

    def set_active(self, driver: DriverBase | None) -> None:
        _runtime.set_active_target(repr(driver.get_current_target()) if driver else "")
        self.chosen = driver

    def reset_active(self) -> None:
        self.set_active(None)


driver = DriverConfig()


@contextmanager
def use_target(name: str) -> Iterator[None]:
    """Within the block, every thread's launches go to this target, such as `ref`."""
    before = driver.chosen
    driver.set_active(HostDriver(name))
    try:
        yield
    finally:
        driver.set_active(before)
