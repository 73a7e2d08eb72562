"""Response times that are a diffusion's plus a Gamma-distributed delay, as in the field.

The density is a convolution, integrated by the trapezoid rule in the logit of the share of the
response time spent deciding, in which both ends die away smoothly, even for a shape below 1.

A point is: the drift's coefficients times the boundary, log boundary, logit start, and then either
the logit of a constant delay's share of the fastest answer, or log mean delay and the coefficients
of the log shape.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from analysis.diffusion.theory.wiener import Array, density, support
from analysis.diffusion.theory.wiener_survival import survival
from analysis.estimation import vectorised
from analysis.estimation.vectorised import compiled, summing

# The log-likelihood, and its derivatives by drift, boundary, start, and then by the Gamma's shape
# and log rate. For a constant delay the last is by that delay.
Terms = tuple[float, float, float, float, float, float]

_STEP, _LOWEST = 0.35, -21.0
_EVEN = _LOWEST + _STEP * np.arange(96)
_LOGIT = _EVEN + np.exp(_EVEN - 6.5)  # longer strides where a small shape leaves a long tail
_DECIDING, _WAITING, _LOG_WAITING = expit(_LOGIT), expit(-_LOGIT), log_expit(-_LOGIT)
_LOG_WEIGHT = np.log(_STEP * (1 + np.exp(_EVEN - 6.5)) * _DECIDING)
_EXCESS = np.exp(_EVEN[:80])


class Offers(NamedTuple):
    rt: Array  # when it was withdrawn, for an offer that was not answered
    side: Array  # +1 accepted, -1 rejected, 0 not answered
    drift: Array  # offers by covariates
    shape: Array  # offers by the log shape's covariates; none for a constant delay
    fastest: float


@compiled
def _node(logit: float) -> int:
    return int((min(max(logit, _LOWEST), 20.0) - _LOWEST) / _STEP)


@summing
def _answered(
    rt: float, side: float, v: float, a: float, z: float, shape: float, rate: float, work: Array
) -> Terms:
    soonest, latest = support(v, a, a * (1 - z if side > 0 else z))
    first, last = _node(min(math.log(soonest / rt), -4.0)), _LOGIT.size
    fading = 1 - 2 * rate / (v * v + (math.pi / a) ** 2)  # does the density outrun the Gamma's?
    if latest < fading * rt / 2:
        last = _node(math.log(2 * latest / (fading * rt))) + 2
    first = max(first - (first - last) % 4, 0)  # whole sets of lanes
    nodes = slice(first, last)
    deciding, waiting = _DECIDING[nodes], _WAITING[nodes]
    log_waiting, log_weight, scaled = _LOG_WAITING[nodes], _LOG_WEIGHT[nodes], rate * rt

    for k in range(deciding.size):
        amplitude, exponent, _, by_v, by_a, by_z = density(rt * deciding[k], side, v, a, z)
        work[0, k] = exponent + log_weight[k] + shape * log_waiting[k] - scaled * waiting[k]
        work[1, k], work[2, k], work[3, k], work[4, k] = amplitude, by_v, by_a, by_z
    top = -math.inf
    for k in range(deciding.size):
        top = max(top, work[0, k])
    total = by_v = by_a = by_z = by_shape = by_rate = 0.0
    for k in range(deciding.size):
        part = work[1, k] * _exp(work[0, k] - top)
        total, by_v, by_a = total + part, by_v + part * work[2, k], by_a + part * work[3, k]
        by_z, by_shape = by_z + part * work[4, k], by_shape + part * log_waiting[k]
        by_rate += part * waiting[k]
    return (
        math.log(total) + top + shape * math.log(scaled) - math.lgamma(shape),
        by_v / total,
        by_a / total,
        by_z / total,
        by_shape / total + math.log(scaled) - _digamma(shape),
        shape - scaled * by_rate / total,
    )


@vectorised.inlined
def _exp(x: float) -> float:
    return vectorised.exp(x, -600.0)


@compiled
def _digamma(x: float) -> float:
    return (math.lgamma(x * 1.00001) - math.lgamma(x * 0.99999)) / (2e-5 * x)


@summing
def _unanswered(rt: float, v: float, a: float, z: float, shape: float, rate: float) -> Terms:
    """Either the delay alone outlasts the offer, or the decision that follows it does."""
    scaled = rate * rt
    log_scaled, log_gamma = math.log(scaled), math.lgamma(shape)
    total = by_v = by_a = by_z = by_shape = by_rate = 0.0
    for k in range(_EXCESS.size):
        x = scaled + _EXCESS[k]
        log_x = vectorised.log(x)
        part = _STEP * _EXCESS[k] * _exp((shape - 1) * log_x - x - log_gamma)
        total, by_shape, by_rate = total + part, by_shape + part * log_x, by_rate + part * x
    soonest, negligible = support(v, a, a * min(z, 1 - z))[0], math.log(total) - 25
    for k in range(_LOGIT.size):
        t, x, log_x = rt * _DECIDING[k], scaled * _WAITING[k], log_scaled + _LOG_WAITING[k]
        part = _exp(_LOG_WEIGHT[k] + shape * log_x - x - log_gamma)
        if t > soonest:
            log_s, _, slope_v, slope_a, slope_z = survival(t, v, a, z)
            if log_s < negligible:  # and it only falls from here
                break
            part *= _exp(log_s)
            by_v, by_a, by_z = by_v + part * slope_v, by_a + part * slope_a, by_z + part * slope_z
        total, by_shape, by_rate = total + part, by_shape + part * log_x, by_rate + part * x
    return (
        math.log(total),
        by_v / total,
        by_a / total,
        by_z / total,
        by_shape / total - _digamma(shape),
        shape - by_rate / total,
    )


@compiled
def _constant(t: float, side: float, v: float, a: float, z: float) -> Terms:
    if side == 0:
        value, by_t, by_v, by_a, by_z = survival(t, v, a, z)
    else:
        amplitude, value, by_t, by_v, by_a, by_z = density(t, side, v, a, z)
        value += math.log(amplitude)
    return value, by_v, by_a, by_z, 0.0, -by_t


@compiled
def offer_terms(offers: Offers, point: Array) -> tuple[Array, Array]:
    """Each offer's log-likelihood, and the gradient of their sum."""
    slopes, shapes = offers.drift.shape[1], offers.shape.shape[1]
    a, z = math.exp(point[slopes]), 1 / (1 + math.exp(-point[slopes + 1]))
    share = 1 / (1 + math.exp(-point[slopes + 2]))
    rate = math.exp(point[slopes + 3] - point[slopes + 2]) if shapes else 0.0
    loglik, gradient = np.empty(offers.rt.size), np.zeros(point.size)
    work = np.empty((5, _LOGIT.size))
    for i in range(loglik.size):
        rt, side, v, log_shape = offers.rt[i], offers.side[i], 0.0, 0.0
        for k in range(slopes):
            v += point[k] * offers.drift[i, k] / a
        for k in range(shapes):
            log_shape += point[slopes + 3 + k] * offers.shape[i, k]
        shape = math.exp(log_shape)
        if not shapes:
            terms = _constant(rt - share * offers.fastest, side, v, a, z)
        elif side == 0:
            terms = _unanswered(rt, v, a, z, shape, rate)
        else:
            terms = _answered(rt, side, v, a, z, shape, rate, work)
        loglik[i], by_v, by_a, by_z, by_shape, by_last = terms
        for k in range(slopes):
            gradient[k] += by_v * offers.drift[i, k] / a
        gradient[slopes] += by_a * a - by_v * v
        gradient[slopes + 1] += by_z * z * (1 - z)
        if shapes:
            gradient[slopes + 2] -= by_last
            gradient[slopes + 3] += by_last
        else:
            gradient[slopes + 2] += by_last * offers.fastest * share * (1 - share)
        for k in range(shapes):
            gradient[slopes + 3 + k] += by_shape * shape * offers.shape[i, k]
    return loglik, gradient


@compiled
def pointwise(offers: Offers, points: Array) -> Array:
    """The log-likelihood by point and offer."""
    out = np.empty((len(points), offers.rt.size))
    for n in range(len(points)):
        for i, term in enumerate(offer_terms(offers, points[n])[0]):
            out[n, i] = term
    return out
