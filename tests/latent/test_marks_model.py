import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm
from statsmodels.miscmodels.ordinal_model import OrderedModel

from ordcore.latent.marks import PRIOR_LABELS, Observations, fit_laplace


def observed(n, cuts):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(n, 1))
    position = np.digitize(1.5 * rows[:, 0] + rng.logistic(size=n), cuts)
    return Observations(rows, np.ones(n), position, np.ones(n), len(cuts) + 1)


def test_with_many_labels_it_agrees_with_statsmodels():
    data = observed(5000, [-2, 0, 0.5])
    ours = fit_laplace(data, np.zeros(1), np.array([10.0]), 0.5, 1e-9)
    theirs = OrderedModel(data.position, data.rows, distr="logit").fit(method="bfgs", disp=False)
    cuts = theirs.model.transform_threshold_params(theirs.params)[1:-1]
    np.testing.assert_allclose(ours.solution.variables, [theirs.params[0], *cuts], atol=0.01)
    assert ours.covariance[0, 0] ** 0.5 == pytest.approx(theirs.bse[0], rel=0.02)


@pytest.mark.parametrize("blur", [1.0, 0.3])
def test_the_evidence_is_near_that_of_quadrature(blur):
    data, (coef, cut) = observed(40, [0.3]), np.mgrid[-6:8:0.02, -80:80:0.05]
    log_cuts = PRIOR_LABELS * np.log(expit(blur * cut) * expit(-blur * cut))
    log_prior = norm.logpdf(coef, 1, 2) + log_cuts
    signs = 1 - 2 * data.position
    log_fit = sum(
        np.log(expit(s * (cut - x * coef))) for s, x in zip(signs, data.rows, strict=True)
    )
    exact = logsumexp(log_prior + log_fit) - logsumexp(log_prior)
    ours = fit_laplace(data, np.ones(1), np.array([2.0]), blur, 1e-9).log_evidence
    assert ours == pytest.approx(exact, abs=0.3)


@pytest.mark.parametrize("width", [3, 60])
def test_repeated_rows_count_the_same_side_by_side_as_apart(width):
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.normal(size=(200, width)), 3, axis=0)
    rows[::7, -1] += 1.0
    parts = rows, rng.uniform(0.5, 1, 600), np.tile(np.arange(3), 200), rng.random(600)
    together, apart = (
        fit_laplace(
            Observations(*(part[order] for part in parts), 3),
            np.zeros(width),
            np.ones(width),
            0.5,
            1e-9,
        )
        for order in (np.arange(600), rng.permutation(600))
    )
    np.testing.assert_allclose(together.covariance, apart.covariance, atol=1e-10)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("part", ["rows", "scale", "weight"])
def test_nan_ends_the_search(part):
    data = observed(20, [0.0])
    getattr(data, part)[3] = np.nan
    assert np.isnan(fit_laplace(data, np.zeros(1), np.ones(1), 1.0, 1e-6).solution.gap)
