"""The convolution with a Gamma delay, against adaptive quadrature."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad
from scipy.special import expit, gammaln

from analysis.diffusion.theory import wiener
from analysis.diffusion.theory.field import Offers, offer_terms
from analysis.diffusion.theory.wiener_survival import log_survival


def by_quadrature(rt, side, v, a, z, shape, rate):
    def deciding(t):
        return (wiener.log_density(t, side > 0, v, a, z) if side else log_survival(t, v, a, z))[0]

    def integrand(log_gap, from_zero):
        gap = np.exp(log_gap)
        t, log_wait = (gap, np.log(rt - gap)) if from_zero else (rt - gap, log_gap)
        waiting = shape * np.log(rate) + (shape - 1) * log_wait - rate * np.exp(log_wait)
        return np.exp(deciding(t) + waiting - gammaln(shape) + log_gap)

    half = np.log(rt / 2)
    breaks = half - np.array([0.5, 1, 2, 4, 7, 12, 30])
    parts = [
        quad(integrand, half - 300, half, (end,), points=breaks, epsabs=0, epsrel=1e-8)[0]
        for end in (True, False)
    ]
    return np.log(sum(parts) + (0 if side else stats.gamma.sf(rt * rate, shape)))


def test_convolution_from_seconds_to_days():
    rng = np.random.default_rng(1)
    for side in [1, -1, 0] * 15:
        # Decisions of seconds to hours, delays of minutes to days, shapes from 0.1 to 8.
        point = np.array([rng.normal(0, 2), *rng.uniform([-2.5, -1, -3, -2.3], [1.5, 1, 3, 2.1])])
        a, z, shape = np.exp(point[1]), expit(point[2]), np.exp(point[4])
        v, rate = point[0] / a, shape / np.exp(point[3])
        rt = float(wiener.simulate(v, a, z, rng)[1] + rng.gamma(shape, 1 / rate))
        rt *= rng.choice([0.3, 1, 3])
        one = np.ones((1, 1))
        ours = offer_terms(Offers(np.array([rt]), np.array([side], float), one, one, rt), point)[0]
        assert ours[0] == pytest.approx(by_quadrature(rt, side, v, a, z, shape, rate), abs=1e-6)


@pytest.mark.parametrize("shapes", [0, 1, 3])
def test_gradient(shapes):
    rng = np.random.default_rng(2)
    x = np.column_stack([np.ones(30), rng.normal(size=(30, 2))])
    rt, side = rng.lognormal(0, 1.5, 30), rng.integers(-1, 2, 30).astype(float)
    offers = Offers(rt, side, x[:, :2].copy(), x[:, :shapes].copy(), rt[side != 0].min())
    point = rng.normal(0, 0.5, 5 + shapes)

    def total(at):
        return offer_terms(offers, at)[0].sum()

    slopes = [(total(point + h) - total(point - h)) / 2e-5 for h in 1e-5 * np.eye(len(point))]
    assert offer_terms(offers, point)[1] == pytest.approx(slopes, rel=1e-5, abs=1e-5)
