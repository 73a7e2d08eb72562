"""The density, the survival function and the simulator, against many-digit arithmetic."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats
from scipy.integrate import cumulative_simpson, quad

from analysis.diffusion.theory import wiener
from analysis.diffusion.theory.wiener_survival import log_survival


def waves_needed(t, a):
    """Enough digits and terms for the large-time series to hold at any time."""
    digits = 60 + int(a * a / t / 4)
    return digits, int(2 + (digits * 0.5 * a * a / t) ** 0.5)


def exact_density(t, v, a, w, terms):
    """Lower boundary."""
    waves = mp.fsum(
        k * mp.exp(-((k * mp.pi / a) ** 2) * t / 2) * mp.sinpi(k * w) for k in range(1, terms + 1)
    )
    return mp.log(mp.pi / a**2 * waves) - v * a * w - v * v * t / 2


def exact_survival(t, v, a, w, terms):
    def side(v, w):
        rates = ((k, (v * v + (k * mp.pi / a) ** 2) / 2) for k in range(1, terms + 1))
        return mp.fsum(k * mp.sinpi(k * w) * mp.exp(-r * t - v * a * w) / r for k, r in rates)

    return mp.log(mp.pi / a**2 * (side(v, w) + side(-v, 1 - w)))


def with_slopes(function, point):
    digits, terms = waves_needed(point[0], point[2])
    with mp.workdps(digits):
        point, step = np.array([mp.mpf(x) for x in point]), mp.mpf("1e-22")
        value = function(*point, terms)
        slopes = [
            (function(*(point + step * e), terms) - value) / step for e in np.eye(4, dtype=int)
        ]
        return np.array([value, *slopes], float)


def points(count, seed):
    """From the far left tail to the far right, across both switches of series."""
    rng = np.random.default_rng(seed)
    a = 10 ** rng.uniform(-1, 2.5, count)
    u = 10 ** rng.uniform(-2.7, 1.5, count)
    u[:20] = np.repeat([0.39999, 0.40001, 0.04999, 0.05001], 5)
    w = rng.choice([0.001, 0.999, 0.5, *rng.uniform(0.02, 0.98, 9)], count)
    return np.column_stack([u * a * a, rng.normal(0, 8, count) / a, a, w])


def test_density_and_gradient_to_1e_10():
    for t, v, a, w in points(150, seed=1):
        exact = with_slopes(exact_density, (t, v, a, w))
        ours = wiener.log_density(t, False, v, a, w)
        assert ours[0] == pytest.approx(exact[0], abs=1e-10, rel=0)
        assert ours[1:] == pytest.approx(exact[1:], rel=1e-8, abs=1e-9)
        mirrored = wiener.log_density(t, True, -v, a, 1 - w) * [1, 1, -1, 1, -1]
        assert mirrored == pytest.approx(ours, rel=1e-9, abs=1e-10)


def test_survival_and_gradient():
    for point in [*points(100, seed=2), (0.01, -300.0, 1.0, 0.5), (0.04, 60.0, 1.0, 0.1)]:
        exact, ours = with_slopes(exact_survival, point), log_survival(*point)
        assert ours[0] == pytest.approx(exact[0], abs=1e-10, rel=0)
        assert ours[1:] == pytest.approx(exact[1:], rel=1e-7, abs=1e-8)


def test_reference_densities():
    t, upper = [0.5, 0.5, 0.01, 8, 2], [True, False, True, False, True]
    ours = wiener.log_density(
        t, upper, [1, 1, 0.3, -0.5, 2.5], [2, 2, 3, 1.2, 4], [0.5, 0.5, 0.4, 0.6, 0.3]
    )
    expected = [-0.13022465680782, -2.1302246568078, -154.88384658932, -27.325662798464]
    assert ours[0] == pytest.approx([*expected, -2.1544417042056], abs=1e-10, rel=0)


def test_no_decision_comes_before_time_zero():
    assert wiener.log_density([0, -1], True, 1, 2, 0.5).T.tolist() == [[-np.inf, 0, 0, 0, 0]] * 2
    assert not log_survival([0, -1], 1, 2, 0.5).any()


@pytest.mark.parametrize("v", [-400, -1.5, 0, 1e-12, 0.7])
def test_choice_probability_is_the_density_s_area(v):
    area = quad(lambda t: np.exp(wiener.log_density(t, True, v, 2, 0.3)[0]), 0, 40)[0]
    assert wiener.upper_probability(v, 2, 0.3) == pytest.approx(area, abs=1e-9)


@pytest.mark.parametrize(
    ("v", "a", "w"), [(0, 1, 0.5), (1.2, 2, 0.2), (-0.4, 4, 0.9), (25, 3, 0.5), (0.01, 200, 0.4)]
)
def test_simulated_times_follow_the_density(v, a, w):
    upper, t = wiener.simulate(np.full(100_000, v), a, w, np.random.default_rng(3))
    grid = np.geomspace(t.min() / 10, t.max() * 3, 5000)
    lower_cdf, upper_cdf = (
        cumulative_simpson(np.exp(wiener.log_density(grid, side, v, a, w)[0]), x=grid, initial=0)
        for side in (False, True)
    )
    # One uniform variable covers both the choice and its time.
    ranks = np.where(upper, 1 - np.interp(t, grid, upper_cdf), np.interp(t, grid, lower_cdf))
    assert stats.kstest(ranks, "uniform").pvalue > 0.001
