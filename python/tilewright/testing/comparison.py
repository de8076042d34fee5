"""Comparing results."""

from collections.abc import Callable
from typing import Any

Tolerance = float | Callable[[Any], float] | None


def assert_close(
    x: Any, y: Any, atol: Tolerance = None, rtol: Tolerance = None, err_msg: str = ""
) -> None:
    """Raises unless `|x - y| <= atol + rtol * |y|` everywhere, with NaN equal to NaN.

    A tolerance may be a function of `x`'s dtype. `atol` defaults to 0.01 and `rtol` to 0.
    """
    import numpy

    def to_array(value: Any) -> Any:
        if hasattr(value, "detach"):
            value = value.detach().cpu()
            value = (value.double() if value.is_floating_point() else value).numpy()
        array = numpy.asarray(value)
        return array if array.dtype.kind in "biuc" else array.astype(numpy.float64)

    def resolve(tolerance: Tolerance, default: float) -> float:
        if callable(tolerance):
            return tolerance(x.dtype if hasattr(x, "dtype") else numpy.asarray(x).dtype)
        return default if tolerance is None else tolerance

    numpy.testing.assert_allclose(
        to_array(x), to_array(y), resolve(rtol, 0), resolve(atol, 1e-2), err_msg=err_msg
    )
