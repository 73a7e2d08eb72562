"""The chance that a diffusion has reached neither boundary yet. Notation as in `wiener`."""

import math

import numpy as np
from numpy.typing import ArrayLike

from analysis.diffusion.theory.wiener import Array, columns
from analysis.estimation.vectorised import compiled

# A logarithm and its derivatives.
ByUnits = tuple[float, float, float, float]  # by u, nu and w
ByParameters = tuple[float, float, float, float, float]  # by time, drift, boundary and start

_SWITCH = 0.05  # in u. The waves are cheaper, but cancel each other at small times
_NEGLIGIBLE = -36.0  # in the exponent of a term, relative to the largest


@compiled
def _mills(x: float) -> float:
    """The normal tail beyond x >= 0, over the normal density at x."""
    if x < 25:
        return math.erfc(x / math.sqrt(2)) * math.exp(x * x / 2) * math.sqrt(math.pi / 2)
    y = 1 / (x * x)
    return (1 - y * (1 - 3 * y * (1 - 5 * y * (1 - 7 * y * (1 - 9 * y * (1 - 11 * y)))))) / x


@compiled
def _images(u: float, nu: float, w: float) -> ByUnits:
    """The mass still inside: that of a normal curve for each mirror image of the start."""
    root = math.sqrt(u)
    overshoot = max(0.0, -w - nu * u, w + nu * u - 1)
    scale = -overshoot * overshoot / (2 * u)
    total = by_u = by_nu = by_w = 0.0
    for shift in (-2.0, 0.0, 2.0):
        for sign in (1.0, -1.0):
            source = sign * w + shift
            weight = nu * (source - w) - scale
            mass = slope = spread = 0.0
            if 0 <= source + nu * u < 1:
                mass = math.exp(weight)
            for edge in (0.0, 1.0):
                gap = edge - (source + nu * u)
                exponent = weight - gap * gap / (2 * u)
                if exponent > _NEGLIGIBLE:
                    height = (2 * edge - 1) * math.exp(exponent) / math.sqrt(2 * math.pi)
                    mass += height * _mills(abs(gap) / root) * (-1 if gap > 0 else 1)
                    slope -= height / root
                    spread -= height * gap / (2 * u * root)
            total += sign * mass
            by_u += sign * (nu * slope + spread)
            by_nu += sign * ((source - w) * mass + u * slope)
            by_w += slope + nu * (1 - sign) * mass
    return math.log(total) + scale, by_u / total, by_nu / total, by_w / total


@compiled
def _waves(u: float, nu: float, w: float) -> ByUnits:
    """The large-time series of both boundaries' densities, integrated from u onward. nu <= 0."""
    other = math.exp(nu)  # the upper boundary's weight beside the lower's
    step = math.exp(-(math.pi**2) * u / 2)
    first_sin, first_cos = math.sin(math.pi * w), math.cos(math.pi * w)
    sin, cos, decay, ratio = first_sin, first_cos, 1.0, step
    total = by_u = by_nu = by_w = 0.0
    k = 1
    while decay > 1e-17:
        per_rate = 2 / (nu * nu + (k * math.pi) ** 2)
        size = k * decay * per_rate
        term = size * (1 + other) * sin
        total += term
        by_u -= term / per_rate
        by_nu += size * other * sin - term * nu * per_rate
        by_w += size * (1 + other) * k * math.pi * cos
        ratio *= step * step
        decay *= ratio
        sin, cos = sin * first_cos + cos * first_sin, cos * first_cos - sin * first_sin
        other, k = -other, k + 1
    scale = -nu * w - (nu * nu + math.pi**2) * u / 2
    return (
        math.log(math.pi * total) + scale,
        by_u / total,
        by_nu / total - w - nu * u,
        by_w / total - nu,
    )


@compiled
def survival(t: float, drift: float, boundary: float, start: float) -> ByParameters:
    """The log of the chance of no decision by time t."""
    if t <= 0:
        return 0.0, 0.0, 0.0, 0.0, 0.0
    flip = -1.0 if drift > 0 else 1.0  # turn the picture so that the drift points down
    u, nu, w = t / boundary**2, flip * drift * boundary, 1 - start if drift > 0 else start
    value, by_u, by_nu, by_w = _images(u, nu, w) if u < _SWITCH else _waves(u, nu, w)
    return (
        min(value, 0.0),
        by_u / boundary**2,
        by_nu * flip * boundary,
        (by_nu * nu - 2 * u * by_u) / boundary,
        by_w * flip,
    )


@compiled
def _log_survival(t: Array, drift: Array, boundary: Array, start: Array) -> Array:
    out = np.empty((5, t.size))
    for i in range(t.size):
        for row, term in enumerate(survival(t[i], drift[i], boundary[i], start[i])):
            out[row, i] = term
    return out


def log_survival(t: ArrayLike, drift: ArrayLike, boundary: ArrayLike, start: ArrayLike) -> Array:
    """Five rows: the log survival function, then its derivatives by each argument."""
    shape, arrays = columns(t, drift, boundary, start)
    return _log_survival(*arrays).reshape(5, *shape)
