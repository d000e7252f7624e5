"""The likelihoods behind `explain`, beside SciPy's distributions, integrals and linear programs."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from ordcore.core.normal import Z
from ordcore.latent.regression.cumulative import CumulativeModel
from ordcore.latent.regression.estimate import Estimate
from ordcore.latent.regression.links import LINKS, Probabilities
from ordcore.latent.regression.random_effect import MixedModel

NOISES = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}


def simulated(link, n=60, seed=0, size=1.0, nominal=False):
    rng = np.random.default_rng(seed)
    x, group = rng.normal(size=(2, n)), np.arange(n) % 6
    scores = (
        size * (x[0] - x[1])
        + rng.normal(size=6)[group]
        + NOISES[link].rvs(size=n, random_state=rng)
    )
    order, position = scores.argsort(), np.arange(n) * 3 // n
    is_nominal, weight = np.array([False, nominal]), rng.integers(1, 3, n) * 1.0
    return CumulativeModel(LINKS[link], x[:, order], is_nominal, position, weight, 2), group[order]


def differences(function, at):
    steps = 1e-5 * np.eye(len(at))
    return np.array([(function(at + step) - function(at - step)) / 2e-5 for step in steps])


@pytest.mark.parametrize("link", LINKS)
def test_probabilities_keep_their_digits_far_out_in_either_tail(link):
    noise, far = NOISES[link], 8.0 if link == "cloglog" else 50.0
    found = Probabilities(LINKS[link], np.array([[-1e12, -1.0, far], [-50.0, 0.5, 1e12]])).logs
    expected = noise.logcdf(-50.0), np.log(noise.cdf(0.5) - noise.cdf(-1.0)), noise.logsf(far)
    assert found == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("link", LINKS)
def test_the_derivatives_are_those_of_the_log_likelihood(link):
    marks, group = simulated(link, nominal=True)
    at = np.array([0.5, -0.8, 0.1, 0.9, 0.2])
    point = marks.at(at)
    assert point.gradient == pytest.approx(differences(lambda z: marks.at(z).value, at), abs=1e-6)
    assert -point.information == pytest.approx(differences(lambda z: marks.at(z).gradient, at))
    for mixed in (MixedModel(marks, group, 1), MixedModel(marks, group, 3)):
        expected = differences(lambda z, mixed=mixed: mixed.at(z).value, np.append(at, 1.3))
        assert mixed.at(np.append(at, 1.3)).gradient == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("link", LINKS)
def test_quadrature_gives_the_integral_over_each_group(link):
    (marks, group), cuts = simulated(link), np.array([-np.inf, -0.7, 0.8, np.inf])
    scores = np.array([0.6, -0.5]) @ marks.values

    def density(u, rows):
        low, high = (cuts[marks.position + end][rows] - scores[rows] - 0.9 * u for end in (0, 1))
        probabilities = NOISES[link].cdf(high) - NOISES[link].cdf(low)
        return (probabilities ** marks.weight[rows]).prod() * stats.norm.pdf(u)

    parts = [integrate.quad(density, -7, 7, (group == at,), epsabs=0)[0] for at in range(6)]
    found = MixedModel(marks, group, 25).at(np.array([0.6, -0.5, -0.7, 0.8, 0.9])).value
    assert found == pytest.approx(np.log(parts).sum(), abs=1e-6)


def test_the_interval_of_the_sd_ends_where_the_profile_has_fallen_enough():
    estimate = Estimate(*simulated("logit", 300))
    mixed = MixedModel(estimate.marks, estimate.group, 1)
    for sd in estimate.interval_of_sd():
        found = optimize.minimize(
            lambda z, sd=sd: -mixed.at(np.append(z, sd)).value,
            estimate.full.parameters[:-1],
            method="Nelder-Mead",
        )
        assert estimate.log_likelihood + found.fun == pytest.approx(Z**2 / 2, abs=1e-3)


def is_separated(marks):
    """Whether some direction widens a mark's interval, and narrows none."""
    cuts = np.eye(marks.n_cuts)
    rows = [
        np.append(-x, cuts[k]) for x, k in zip(marks.values.T, marks.position, strict=True) if k < 2
    ]
    rows += [
        np.append(x, -cuts[k - 1]) for x, k in zip(marks.values.T, marks.position, strict=True) if k
    ]
    rows = np.array(rows)
    return optimize.linprog(-rows.sum(axis=0), -rows, 0 * rows[:, 0], bounds=(-1, 1)).fun < -1e-7


@pytest.mark.parametrize("link", LINKS)
def test_separation_is_found_just_where_a_linear_program_finds_it(link):
    models = [simulated(link, 12, seed, size=4.0)[0] for seed in range(100)]
    expected = list(map(is_separated, models))
    assert 15 < sum(expected) < 85
    for estimate, is_expected in zip(map(Estimate, models), expected, strict=True):
        if estimate.is_separated != is_expected:
            # A maximum may be so flat that it cannot be told from none.
            assert not is_expected and estimate.covariance.diagonal().max() > 1e6


def test_a_sample_that_lacks_a_rare_level_is_a_safe_start(monkeypatch):
    marks, _ = simulated("logit", 3000)
    marks.values[1] = np.isin(np.arange(3000), [5, 1501, 2999, 2400]) * 30.0
    whole = marks.fit()
    monkeypatch.setattr("ordcore.latent.regression.cumulative.MANY_MARKS", 1000)
    assert marks.fit().parameters == pytest.approx(whole.parameters, abs=1e-7)
