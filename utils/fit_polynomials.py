"""Derives the coefficients in conversion/numerics/internal/Elementary.cpp. Needs SciPy."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

Array = NDArray[np.float64]


def nodes(low: float, high: float) -> Array:
    """Points that crowd toward the ends, where a fit strays most."""
    count = 4000
    return np.asarray(
        low + (high - low) * np.sin(np.pi / 2 * (np.arange(count) + 0.5) / count) ** 2
    )


def minimax(basis: Array, goal: Array) -> Array:
    """Minimises max |basis @ c - goal| by Lawson's reweighted least squares."""
    scale = np.abs(basis).max(axis=0)
    weights = np.ones(len(goal))
    for _ in range(200):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(basis / scale * root[:, None], goal * root)[0] / scale
        weights *= np.abs(basis @ solution - goal) + 1e-30
        weights /= weights.sum()
    return np.asarray(solution)


def fit_float32(basis: Array, goal: Array) -> Array:
    """Rounds one coefficient at a time, so that the later ones make up for it."""
    fixed: list[float] = []
    for column in range(basis.shape[1]):
        rest = goal - basis[:, :column] @ np.array(fixed)
        fixed.append(float(np.float32(minimax(basis[:, column:], rest)[0])))
    return np.array(fixed)


def show(name: str, coefficients: Array, error: float) -> None:
    digits = ", ".join(f"{c:.9g}" for c in coefficients)
    print(f"{name} = {{{digits}}}; // relative error {error:.2g}")


def polynomial(
    name: str, x: Array, function: Callable[[Array], Array], head: Array | float, powers: range
) -> None:
    """Fits function(x) = head + sum(c * x**power)."""
    exact = function(x)
    basis = np.stack([x**power / exact for power in powers], axis=1)
    coefficients = fit_float32(basis, 1 - head / exact)
    show(name, coefficients, np.abs(basis @ coefficients + head / exact - 1).max())


def erf_ratio(limit: float, degree: int) -> None:
    """Fits erf(x) = x P(x^2) / Q(x^2), with Q(0) = 1, linearised about the previous Q."""
    z = nodes(0, limit) ** 2
    exact = erf(np.sqrt(z)) / np.sqrt(z)
    powers = np.vander(z, degree + 1, increasing=True)
    columns = np.hstack([powers / exact[:, None], -powers[:, 1:]])
    q = np.ones_like(z)
    for fit in (minimax, minimax, minimax, fit_float32):
        top, bottom = np.split(fit(columns / q[:, None], 1 / q), [degree + 1])
        bottom = np.insert(bottom, 0, 1)
        q = powers @ bottom
    error = np.abs(powers @ top / q / exact - 1).max()
    show("erfNumerator", top, error)
    show("erfDenominator", bottom, error)


def main() -> None:
    r = nodes(-0.3467, 0.3467)
    polynomial("expTail", r, np.exp, 1 + r, range(2, 7))
    polynomial("expm1Tail", r, np.expm1, r, range(2, 7))
    polynomial("exp2Tail", nodes(-0.5, 0.5), np.exp2, 1, range(1, 7))
    f = nodes(np.sqrt(0.5) - 1, np.sqrt(2) - 1)
    polynomial("logTail", f, np.log1p, f, range(2, 11))
    angle = nodes(0, 0.83)
    polynomial("sinTail", angle, np.sin, angle, range(3, 9, 2))
    polynomial("cosTail", angle, np.cos, 1, range(2, 10, 2))
    erf_ratio(3.9, 5)


if __name__ == "__main__":
    main()
