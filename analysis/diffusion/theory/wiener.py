"""When and where a drifting Brownian motion first leaves an interval.

Diffusion is 1, the boundaries are 0 and `boundary`, and the path begins at `start * boundary`.
`side` is +1 for the upper boundary and -1 for the lower. Inside, u is time over boundary squared,
nu is drift times boundary, and w is the start's share of the way from the boundary that is hit.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import exprel

from analysis.estimation import vectorised
from analysis.estimation.vectorised import compiled, inlined

Array = NDArray[np.float64]
# An amplitude and an exponent, kept apart so that tails do not underflow: the density is
# amplitude * exp(exponent). Then the derivatives of its log by time, drift, boundary and start.
Density = tuple[float, float, float, float, float, float]

# Below this u, six terms of the small-time series; above it, three of the large-time series.
# Either leaves a relative error of about 1e-12.
_SWITCH = 0.4
_DECAY = math.pi**2 / 2
_ROOT_2PI = math.sqrt(2 * math.pi)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(64)


@inlined
def _small_time(w: float, per_u: float, near: float, far: float) -> tuple[float, float, float]:
    """Images of the start at w + 2k, relative to the first: the sum and its slopes in u and w."""
    q = near * far
    up1, down1 = q * near, far
    up2, down2 = (q * up1) ** 2, (q * down1) ** 2
    down3 = down2 * down1 * (q * q) ** 2
    m0, m1, m2, m3 = 1.0, w, w * w, w * w * w
    for x, weight in ((w - 2, down1), (w + 2, up1), (w - 4, down2), (w + 4, up2), (w - 6, down3)):
        m0, m1 = m0 + weight, m1 + x * weight
        m2, m3 = m2 + x * x * weight, m3 + x * x * (x * weight)
    return m1, (0.5 * m3 * per_u - 1.5 * m1) * per_u, m0 - m2 * per_u


@inlined
def _large_time(sin: float, cos: float, decay: float) -> tuple[float, float, float]:
    """Sine waves that die away, relative to the first: their sum, and its slopes in u and w."""
    second = decay**3
    third = (second * decay) ** 2
    wave2, wave3 = 4 * cos * second, 3 * (4 * cos * cos - 1) * third
    return (
        sin * (1 + wave2 + wave3),
        -_DECAY * sin * (1 + 4 * wave2 + 9 * wave3),
        math.pi * (cos + 4 * (2 * cos * cos - 1) * second + 9 * cos * (4 * cos * cos - 3) * third),
    )


@inlined
def density(t: float, side: float, drift: float, boundary: float, start: float) -> Density:
    """The density at t > 0. It selects rather than branches, so loops over it vectorise."""
    w = 1 - start if side > 0 else start
    rest = start if side > 0 else 1 - start
    both = 1 / (t * boundary)
    per_a, per_u = both * t, both * boundary**3
    u = t * per_a * per_a
    small = u < _SWITCH

    # Every term of both series is a product of powers of these two.
    near = vectorised.exp(-2 * w * per_u if small else -_DECAY * u, -45.0)
    far = vectorised.exp(-2 * rest * per_u, -45.0)
    images = _small_time(w, per_u, near, far)
    waves = _large_time(
        vectorised.sin(math.pi * min(w, rest)), vectorised.sin(math.pi * (0.5 - w)), near
    )
    series, by_u, by_w = images if small else waves

    per_series = 1 / series
    scale = per_u * math.sqrt(per_u) * (1 / _ROOT_2PI) if small else math.pi
    lead = -0.5 * w * w * per_u if small else -_DECAY * u
    return (
        series * scale * per_a * per_a,
        lead + drift * (side * boundary * w - 0.5 * drift * t),
        by_u * per_series * per_a * per_a - 0.5 * drift * drift,
        side * boundary * w - drift * t,
        side * drift * w - 2 * per_a * (1 + u * by_u * per_series),
        -side * by_w * per_series - drift * boundary,
    )


@compiled
def _log_density(t: Array, upper: Array, drift: Array, boundary: Array, start: Array) -> Array:
    out, amplitudes = np.empty((5, t.size)), np.empty(t.size)
    for i in range(t.size):
        amplitude, exponent, by_t, by_v, by_a, by_z = density(
            t[i], 2 * upper[i] - 1, drift[i], boundary[i], start[i]
        )
        possible = t[i] > 0
        out[0, i], amplitudes[i] = exponent if possible else -math.inf, amplitude
        out[1, i], out[2, i] = by_t if possible else 0.0, by_v if possible else 0.0
        out[3, i], out[4, i] = by_a if possible else 0.0, by_z if possible else 0.0
    for i in range(t.size):  # a loop of its own overlaps better
        out[0, i] += vectorised.log(amplitudes[i])
    return out


def columns(*values: ArrayLike) -> tuple[tuple[int, ...], list[Array]]:
    """The shape that the values broadcast to, and each as a flat array for a compiled loop."""
    shape = np.broadcast(*values).shape
    # Each other layout, and a read-only array, would have the loop compiled again.
    arrays = (np.asarray(x, float) for x in values)
    full = (x if x.shape == shape else np.full(shape, x) for x in arrays)
    return shape, [x.ravel() if x.flags.writeable else x.flatten() for x in full]


def log_density(
    t: ArrayLike, upper: ArrayLike, drift: ArrayLike, boundary: ArrayLike, start: ArrayLike
) -> Array:
    """Five rows: the log density, then its derivatives by t, drift, boundary and start."""
    shape, arrays = columns(t, upper, drift, boundary, start)
    return _log_density(*arrays).reshape(5, *shape)


def upper_probability(drift: ArrayLike, boundary: ArrayLike, start: ArrayLike) -> Array:
    """The chance of ending at the upper boundary."""
    pull, w = 2 * np.multiply(drift, boundary), np.asarray(start)
    return w * exprel(-abs(pull) * w) / exprel(-abs(pull)) * np.exp(np.minimum(pull, 0) * (1 - w))


@inlined
def support(drift: float, boundary: float, distance: float) -> tuple[float, float]:
    """Outside these times, a boundary this far from the start is all but never hit."""
    reach = abs(drift) * distance + 25
    reach += math.sqrt(reach * reach - (drift * distance) ** 2)
    return distance * distance / reach, min(reach / (drift * drift), 6 * boundary * boundary)


@compiled
def _outcomes(side: float, limit: Array, drift: Array, boundary: Array, start: Array) -> Array:
    out = np.empty((2, limit.size))
    for i in range(limit.size):
        v, a, z = drift[i], boundary[i], start[i]
        first, last = support(v, a, a * (1 - z if side > 0 else z))
        last = max(min(last, limit[i]), 1e-9 * first)
        span = max(math.log(last / first), 1.0)
        # The drift's sign only scales the density. Turning it this way avoids underflow.
        mass = moment = 0.0
        for node, weight in zip(_NODES, _WEIGHTS):  # noqa: B905  (numba's zip has no strict)
            t = last * math.exp(span * (node - 1) / 2)
            amplitude, exponent = density(t, side, side * abs(v), a, z)[:2]
            part = weight * span / 2 * t * amplitude * math.exp(exponent)
            mass, moment = mass + part, moment + part * t
        against = 2 * min(side * v, 0.0) * a * (1 - z if side > 0 else z)
        out[0, i], out[1, i] = mass * math.exp(against), moment / mass
    return out


def outcomes(
    upper: bool, limit: ArrayLike, drift: ArrayLike, boundary: ArrayLike, start: ArrayLike
) -> Array:
    """Two rows: the chance of hitting that boundary by the time limit, and the mean time if so."""
    shape, arrays = columns(limit, drift, boundary, start)
    return _outcomes(2.0 * upper - 1, *arrays).reshape(2, *shape)


def simulate(
    drift: ArrayLike, boundary: ArrayLike, start: ArrayLike, rng: np.random.Generator
) -> tuple[NDArray[np.bool_], Array]:
    """Exact draws of whether the upper boundary is hit, and when.

    Given the boundary, the time does not depend on the drift's sign. So propose the time that a
    path drifting toward it would take if it were the only one, an inverse Gaussian, and keep that
    with the ratio of the two densities. A draw takes at most two proposals on average.
    """
    shape, (v, a, z) = columns(drift, boundary, start)
    upper = rng.random(v.size) < upper_probability(v, a, z)
    times = np.empty(v.size)
    left = np.arange(v.size)
    while left.size:
        nu, w = abs(v[left]) * a[left], np.where(upper[left], 1 - z[left], z[left])
        y = rng.standard_normal(left.size) ** 2
        u = 2 * w * w / (2 * w * nu + y + np.sqrt(y * y + 4 * w * nu * y))
        other_root = rng.random(left.size) * (w + nu * u) > w
        u[other_root] = (w[other_root] / nu[other_root]) ** 2 / u[other_root]
        one_boundary = np.log(w / _ROOT_2PI) - 1.5 * np.log(u) - w * w / (2 * u)
        ratio = log_density(u, False, 0.0, 1.0, w)[0] - one_boundary
        times[left] = u * a[left] ** 2
        left = left[np.log(rng.random(left.size)) > ratio]
    return upper.reshape(shape), times.reshape(shape)
