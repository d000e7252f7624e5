from itertools import product

import numpy as np
import pytest
import references
from problems import load, random_problem
from skordinal.classifiers import SVOR

from ordcore import SVORIM, SVORIMPlus, Tuned
from ordcore.evaluation.grid_search import grid_points
from ordcore.metrics import mae


def small_problem(repeated=False):
    X, y, *_ = random_problem(0, n=24, d=3, grades=3, noise=1)
    privileged = np.random.default_rng(1).normal(size=(24, 2)) + 0.5 * X[:, :1]
    if repeated:
        X[12:18], privileged[12:15], privileged[20:] = X[:6], privileged[:3], privileged[4:8]
    return X, y, privileged


def assert_optimal(model, X, y, privileged):
    problem, scores, cuts = references.privileged_problem(model, X, y, privileged)
    best = references.clarabel(problem).value
    assert model.gap_ <= 1e-6
    if problem.status == "optimal":  # Otherwise Clarabel stopped short, and ours may be lower.
        assert model.objective_ == pytest.approx(best, rel=1e-6)
    # Clarabel's point can be slightly infeasible. Raising every slack by this much repairs it.
    repair = 3 * max(np.max(constraint.violation()) for constraint in problem.constraints)
    feasible = best + model.C * len(y) * y.max() * repair
    assert (model.objective_ - feasible) / feasible <= model.gap_ + 1e-11
    return scores.value[:, None] - cuts.value


@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("corner", list(product((0.01, 100), repeat=4)))
def test_corners_of_the_grid_match_clarabel(corner, repeated):
    X, y, privileged = small_problem(repeated)
    model = SVORIMPlus(corner[0], corner[1], sigma=corner[2], sigma_star=corner[3])
    assert_optimal(model.fit(X, y, privileged=privileged), X, y, privileged)


@pytest.mark.parametrize("kernels", list(product(("rbf", "linear"), repeat=2)))
@pytest.mark.parametrize("n_blank", [0, 9])
def test_predictions_match_clarabel(kernels, n_blank):
    X, y, privileged = small_problem()
    privileged[:n_blank] = np.nan
    model = SVORIMPlus(2, 0.5, kernels[0], 1.5, kernels[1], 2, tol=1e-9).fit(
        X, y, privileged=privileged
    )
    margins = assert_optimal(model, X, y, privileged)
    np.testing.assert_allclose(model.latent(X)[:, None] - model.thresholds_, margins, atol=2e-3)


@pytest.mark.parametrize("n_blank", [0, 5])
@pytest.mark.parametrize("spread", [0.02, 1.0])
def test_a_privileged_kernel_in_blocks_matches_clarabel(spread, n_blank):
    X, y, *_ = random_problem(0, n=61, d=3, grades=3, noise=1)
    rng = np.random.default_rng(2)
    cluster = rng.permutation(np.repeat(np.arange(12), [27, 17, 5, 2, 2, 2, 1, 1, 1, 1, 1, 1]))
    privileged = 30.0 * cluster[:, None] + spread * rng.normal(size=(61, 2))
    privileged[:n_blank] = np.nan
    model = SVORIMPlus(2, 0.5, tol=1e-9).fit(X, y, privileged=privileged)
    margins = assert_optimal(model, X, y, privileged)
    np.testing.assert_allclose(model.latent(X)[:, None] - model.thresholds_, margins, atol=2e-3)


@pytest.mark.parametrize("plain", [True, False])
def test_a_path_agrees_with_cold_fits_in_fewer_steps(plain):
    X, y, *_ = random_problem(0, n=45, d=3, grades=4, noise=1)
    rng = np.random.default_rng(1)
    arguments = {"privileged": rng.normal(size=(45, 2)) + 0.5 * X[:, :1]}
    if not plain:
        arguments["privileged"][::6] = np.nan
        arguments["sample_weight"] = rng.uniform(0.2, 3, 45)
    grid = dict.fromkeys(("C", "gamma", "sigma", "sigma_star"), (0.1, 1, 10))
    points = grid_points(SVORIMPlus(), grid)

    def results(models):
        return np.array([(model.objective_, model.gap_, model.n_iter_) for model in models]).T

    warm, again = (results(SVORIMPlus()._fit_path(X, y, points, **arguments)) for _ in range(2))
    cold = results(SVORIMPlus(**point).fit(X, y, **arguments) for point in points)
    np.testing.assert_array_equal(warm, again)
    np.testing.assert_allclose(warm[0], cold[0], rtol=1e-6)
    assert warm[1].max() <= 1e-6 and warm[2].sum() < cold[2].sum()


def test_a_path_may_change_kernels_and_jump():
    X, y, privileged = small_problem()
    points = [{}, {"kernel": "linear"}, {"kernel_star": "linear", "C": 5, "gamma": 0.2}, {}]
    for model in SVORIMPlus()._fit_path(X, y, points, privileged=privileged):
        assert_optimal(model, X, y, privileged)


def test_without_privileged_values_it_is_svorim():
    X, y, _ = small_problem()
    plus, plain = SVORIMPlus(tol=1e-9).fit(X, y), SVORIM(kernel="rbf", tol=1e-9).fit(X, y)
    assert plus.objective_ == pytest.approx(plain.objective_)
    np.testing.assert_allclose(plus.thresholds_, plain.thresholds_, atol=1e-4)


def test_privileged_features_help_where_they_explain_the_noise():
    plus, plain = [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, X_test, e = rng.normal(size=(60, 10)), rng.normal(size=(500, 10)), rng.normal(size=60)
        s = X.sum(axis=1) / 10**0.5
        y, true = (
            np.digitize(s + e, [-0.6, 0.6]),
            np.digitize(X_test.sum(axis=1) / 10**0.5, [-0.6, 0.6]),
        )
        model = SVORIMPlus(1, 0.1, "linear", sigma_star=3).fit(X, y, privileged=np.c_[e, s])
        plus.append(mae(true, model.predict(X_test)))
        plain.append(
            [mae(true, SVORIM(C).fit(X, y).predict(X_test)) for C in (0.01, 0.1, 1, 10, 100)]
        )
    assert np.mean(plus) < np.mean(plain, axis=0).min() - 0.05


@pytest.mark.parametrize(("C", "sigma"), [(1, 1), (0.1, 3), (10, 0.5), (100, 10)])
def test_rbf_svorim_agrees_with_skordinal(C, sigma):
    data = load("HO5")
    X, train = data.standardized(), np.random.default_rng(0).permutation(506) < 203
    ours = SVORIM(C, kernel="rbf", sigma=sigma, tol=1e-9).fit(X[train], data.grades.position[train])
    theirs = SVOR(C=C, gamma=0.5 / sigma**2, tol=1e-7).fit(X[train], data.grades.position[train])
    assert np.corrcoef(ours.latent(X), theirs.predict_projection(X))[0, 1] > 0.999
    if (C, sigma) == (1, 1):
        assert (ours.predict(X) == theirs.predict(X)).mean() >= 0.99


def test_tuning_skips_a_point_whose_predictions_are_not_determined():
    X, y, privileged = small_problem()
    flat = {"C": 0.01, "gamma": 100, "sigma": 100, "sigma_star": 100}
    assert not SVORIMPlus(**flat).fit(X, y, privileged=privileged)._determined
    grid = {name: [value] for name, value in flat.items()}
    # The other point is useless, since its kernel sees no neighbours.
    tuned = Tuned(SVORIMPlus(), [grid, {"sigma": [1e-3]}]).fit(X, y, privileged=privileged)
    assert tuned.best_params_ == {"sigma": 1e-3}


@pytest.mark.parametrize(
    ("privileged", "message"),
    [
        (np.ones((23, 2)), r"shape \(23, 2\), but X has 24 rows"),
        (np.ones(24), "2-dimensional"),
        (np.where(np.eye(24, 2), np.nan, 1), "partly NaN in row 0"),
        (np.full((24, 1), np.inf), "inf in row 0"),
    ],
)
def test_bad_privileged_rows_are_refused(privileged, message):
    with pytest.raises(ValueError, match=message):
        SVORIMPlus().fit(*small_problem()[:2], privileged=privileged)


def test_a_kernel_too_large_for_memory_is_refused():
    X, y = np.arange(200_000.0)[:, None], np.arange(200_000) % 3
    with pytest.raises(ValueError, match=r"GiB for 200,000 labelled rows.*limit is 4 GiB"):
        SVORIMPlus().fit(X, y, privileged=X)
    with pytest.raises(ValueError, match=r"200,000 rows.*1\.5 GiB.*limit is 1 GiB"):
        SVORIM(kernel="rbf").fit(X, y)
