"""Which target kernels are compiled for and run on."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from .. import _runtime, knobs
from ..backends.driver import DriverBase, HostDriver


@functools.cache
def make_driver(target: str) -> DriverBase:
    return HostDriver(target)


class DriverConfig:
    """Holds the process's active driver."""

    def __init__(self) -> None:
        self.chosen: DriverBase | None = None

    @functools.cached_property
    def default(self) -> DriverBase:
        """Follows the environment as it is when first asked for."""
        return make_driver("ref" if knobs.runtime.interpret else knobs.runtime.target or "cpu")

    @property
    def active(self) -> DriverBase:
        return self.chosen or self.default

    def for_arguments(self, residence: _runtime.Residence) -> DriverBase:
        """The driver of a launch whose tensors are there."""
        return self.active

    def find_queue(self, residence: _runtime.Residence) -> tuple[int, int] | None:
        return self.for_arguments(residence).get_queue()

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
    driver.set_active(make_driver(name))
    try:
        yield
    finally:
        driver.set_active(before)


@contextmanager
def collect_counters() -> Iterator[list[dict[str, int]]]:
    """Yields a list that gets the counts of each launch on a `sim` target, from any thread."""
    launches: list[dict[str, int]] = []
    before = _runtime.exchange_counter_sink(launches)
    try:
        yield launches
    finally:
        _runtime.exchange_counter_sink(before)
