"""The hierarchical posterior, its sampler, and what is reported from it."""

import json
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis import DriftDiffusion
from analysis.diffusion.hierarchical import Problem
from analysis.diffusion.theory.hierarchy import coefficients_at, log_posterior, person_terms
from analysis.estimation import sampling
from benchmarks.ddm import calibration
from kstep import Refusal


def test_the_change_of_variables_is_exact():
    """Against the plain centred density, with a Jacobian found by differences."""
    rng = np.random.default_rng(0)
    data = calibration.experiment(rng)[1]
    problem = Problem.of(data, calibration.MODEL.options, {}, unit=1.0)
    model, size, gaps = problem.model, len(problem.coefficients), []
    steps = 1e-6 * np.eye(len(problem.centre))
    for point in rng.normal(problem.centre, problem.spread, (3, len(steps))):
        own = coefficients_at(model, point[None])[0]
        change = coefficients_at(model, point + steps) - coefficients_at(model, point - steps)
        jacobian = change.reshape(len(steps), -1)[2 * size :] / 2e-6
        mean, sd = point[:size], abs(point[size : 2 * size])
        plain = (
            person_terms(model, own)[0].sum()
            + stats.norm.logpdf(own.T, mean, sd).sum()
            + stats.norm.logpdf(mean, calibration.CENTRE, calibration.WIDTH).sum()
            + stats.halfnorm.logpdf(sd, scale=calibration.SCALE).sum()
        )
        height, gradient = log_posterior(model, point)
        gaps.append(height - plain - np.linalg.slogdet(jacobian)[1])
        slopes = [
            log_posterior(model, point + h)[0] - log_posterior(model, point - h)[0] for h in steps
        ]
        assert gradient == pytest.approx(np.array(slopes) / 2e-6, rel=1e-4, abs=1e-4)
    assert np.ptp(gaps) < 1e-5


def test_calibration():
    found = calibration.calibrate(12, draws=200)
    assert found["p of uniform ranks"].min() > 0.001
    assert 0.4 < found["50% coverage"].mean() < 0.6
    assert found["95% coverage"].mean() > 0.88


@pytest.fixture(scope="module")
def posterior():
    """Twelve people, of whom the first always rejects; Visible lowers the boundary by a quarter."""
    rng, parts = np.random.default_rng(1), []
    for person in range(12):
        boundary = 2.4 * rng.lognormal(0, 0.15)
        model = DriftDiffusion(
            condition="rt_visible",
            drift_intercept=rng.normal(-0.3, 0.3) if person else -5,
            drift_surplus=0.03,
            start=0.5,
            non_decision=0.5,
            **{"boundary[0]": boundary, "boundary[1]": 0.75 * boundary},
        )
        plan = {"participant": f"p{person}", "surplus": rng.integers(-50, 51, 50)}
        parts.append(
            model.simulate(pd.DataFrame({**plan, "rt_visible": np.arange(50) % 2}), person)
        )
    assert not parts[0]["accepted"].any()
    data = pd.concat(parts).sample(frac=1, random_state=0)
    model = DriftDiffusion(
        hierarchical=True, condition="rt_visible", vary="boundary", contaminants=0.01
    )
    return model.fit(data, seed=1)


def test_posterior(posterior, tmp_path):
    assert posterior.converged
    low, high = posterior.details["contrasts"]["boundary[1] - boundary[0]"]["interval"]
    assert low < -0.6 < high < -0.2
    assert posterior.intervals["drift_surplus"][0] < 0.03 < posterior.intervals["drift_surplus"][1]
    drifts = posterior.participants.set_index("participant")["drift_intercept"]
    assert drifts["p0"] < -2 < drifts.drop("p0").min()
    replica = posterior.simulate()
    assert replica.index.equals(posterior.data.index)
    assert replica.loc[replica["participant"] == "p0", "accepted"].mean() < 0.1
    assert json.loads(json.dumps(posterior.to_dict()))["aic"] is None
    assert "boundary[1] - boundary[0]" in posterior.summary()

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import arviz

        posterior.save(tmp_path / "trace.nc")
        trace = arviz.from_netcdf(tmp_path / "trace.nc")
        loo = arviz.loo(trace, pointwise=True)
    theirs = loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo
    assert posterior.details["loo"]["elpd"] == pytest.approx(theirs, abs=0.1)
    assert posterior.details["waic"]["elpd"] == pytest.approx(theirs, abs=2)
    assert trace.posterior["boundary[0]"].mean() == pytest.approx(posterior.params["boundary[0]"])
    # The pointwise likelihood is in the data's order: slow answers are the least likely.
    each = trace.log_likelihood["rt"].mean(["chain", "draw"]).values
    assert stats.spearmanr(each, posterior.data["rt"])[0] < -0.5


def test_a_posterior_that_cannot_be_sampled_is_said_to_be():
    def far_apart(x):
        return -((abs(x[0]) - 30) ** 2) / 2, (30 - abs(x)) * np.sign(x)

    run = sampling.sample(far_apart, np.zeros(1), np.full(1, 30.0), seed=1, draws=100)
    assert run.values.shape[1] == 400  # it tried twice more, each time for longer
    assert "R-hat" in run.problems[0]


def test_importance_sampling_corrects_a_poor_guess():
    target = stats.multivariate_normal([1, -1], [[2, 1], [1, 1]])
    draws = sampling.importance_sample(target.logpdf, 2, np.random.default_rng(0))
    assert draws.mean(axis=0) == pytest.approx(target.mean, abs=0.15)
    assert np.cov(draws.T) == pytest.approx(target.cov, abs=0.3)

    def ring(x):
        return -(((np.hypot(*x.T) - 2) / 0.001) ** 2)

    assert sampling.importance_sample(ring, 2, np.random.default_rng(0)) is None


def test_a_missing_extra_is_one_line(truth, design, tmp_path):
    DriftDiffusion(**truth).simulate(design(100)).to_csv(path := tmp_path / "t.csv", index=False)
    script = "import sys, kstep_cli; sys.modules['nutpie'] = None; sys.exit(kstep_cli.main())"
    command = [sys.executable, "-c", script, "fit", "ddm", path, "--hierarchical"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert 'pip install ".[bayes]"' in done.stderr


def test_a_posterior_loads_again_without_its_draws(posterior, tmp_path):
    posterior.save(tmp_path / "posterior.json")
    again = analysis.load(tmp_path / "posterior.json")
    assert again.summary() == posterior.summary() and again.plot().axes
    with pytest.raises(Refusal, match="holds no draws"):
        _ = again.participants
