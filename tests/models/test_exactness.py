"""Every solver against an independent one."""

from itertools import product

import numpy as np
import pytest
import references
from problems import needs_mirror, random_problem, real_fold
from sklearn.exceptions import ConvergenceWarning
from statsmodels.miscmodels.ordinal_model import OrderedModel

from ordcore import DMLNN, LDLOR, POM, SVLOR, SVOREX, SVORIM, Comparisons
from ordcore.evaluation.grid_search import grid_points

MAKERS = {
    "POM": POM,
    "POM-L1": lambda lam, alpha, **more: POM(lam, alpha, "l1", **more),
    "SVLOR": SVLOR,
    "SVOREX": SVOREX,
    "SVORIM": SVORIM,
    "LDLOR": LDLOR,
}
CORNERS = [*product((1e-3, 1e3), repeat=2), (1, 1), (1e-3, None), (1e3, None)]


def assert_optimal(model, X, y, differences, features=None, tol=1e-6, **weights):
    parts = references.threshold_problem(
        model, X if features is None else features, y, differences, **weights
    )
    best = references.reference_optimum(*parts)
    scale = max(abs(best), 1e-9)
    assert model.gap_ <= tol
    assert (model.objective_ - best) / scale <= tol
    # The gap that the model claims, as a share of its own objective, must be a true bound.
    assert (model.objective_ - best) / max(abs(model.objective_), 1e-9) <= model.gap_ + 1e-11
    if features is None:
        reached = references.value_at(*parts, model.coef_, model.thresholds_)
        assert reached == pytest.approx(model.objective_, rel=tol, abs=1e-12)
    else:
        assert model.objective_ == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize(
    "source", [0, 1, "BS", "SW", "HO10", pytest.param("WR", marks=needs_mirror)]
)
def test_corners_of_the_grid_match_clarabel(name, source):
    X, y, A, B = real_fold(source)[:4] if isinstance(source, str) else random_problem(source, m=900)
    for strength, alpha in CORNERS:
        model = MAKERS[name](strength, alpha or 1).fit(X, y, comparisons=alpha and (A, B))
        assert_optimal(model, X, y, alpha and A - B)


@pytest.mark.parametrize("name", MAKERS)
def test_weights_match_clarabel(name):
    X, y, A, B = random_problem(2, n=60, m=600)
    weight, vote_weight = np.split(np.random.default_rng(0).uniform(0.1, 3, 660), [60])
    votes = Comparisons(np.vstack([A, B]), range(600), range(600, 1200), weight=vote_weight)
    model = MAKERS[name](0.5, 20).fit(X, y, weight, votes)
    assert_optimal(model, X, y, A - B, weight=weight, vote_weight=vote_weight)


@pytest.mark.parametrize("name", MAKERS)
def test_many_labels_match_clarabel(name):
    X, y, A, B = random_problem(3, n={"SVLOR": 150, "POM-L1": 400}.get(name, 1500), d=3, m=3000)
    assert_optimal(MAKERS[name](1, 100).fit(X, y, comparisons=(A, B)), X, y, A - B)


@pytest.mark.parametrize("name", MAKERS)
def test_gap_bounds_the_error_of_an_early_stop(name):
    X, y, A, B = random_problem(4, m=2000)
    assert_optimal(
        MAKERS[name](1, 10, tol=0.05).fit(X, y, comparisons=(A, B)), X, y, A - B, tol=0.05
    )


@pytest.mark.parametrize("name", ["POM", "SVLOR", "SVOREX", "SVORIM", "LDLOR"])
@pytest.mark.parametrize("sigma", [0.3, 2, 50])
def test_rbf_kernel_matches_clarabel_on_explicit_features(name, sigma):
    X, y, A, B = random_problem(5, n=20, d=2, m=20)
    features = references.kernel_features(np.vstack([X, A, B]), "rbf", sigma)
    own, above, below = np.split(features, 3)
    model = MAKERS[name](3, 5, kernel="rbf", sigma=sigma)
    assert_optimal(model.fit(X, y, comparisons=(A, B)), X, y, above - below, own)
    assert_optimal(model.fit(X, y), X, y, None, own)
    assert not hasattr(model, "coef_")


def test_low_rank_kernel_is_near_the_exact_one():
    X, y, A, B = random_problem(6, n=100, d=2, m=100)
    exact, rough = (
        POM(kernel="rbf", max_rank=rank).fit(X, y, comparisons=(A, B)) for rank in (1000, 50)
    )
    assert len(rough._score.coef) == 50 < len(exact._score.coef)
    assert np.corrcoef(exact.latent(X), rough.latent(X))[0, 1] > 0.999


@pytest.mark.parametrize("name", MAKERS)
def test_warm_starts_give_the_cold_answer(name):
    X, y, A, B, X_test = real_fold("HO5")
    model, powers = MAKERS[name](1, 1), [1e-3, 1, 1e3]
    points = grid_points(model, {"lam" if "POM" in name else "C": powers, "alpha": powers})
    for point, warm in zip(points, model._fit_path(X, y, points, comparisons=(A, B)), strict=True):
        cold = MAKERS[name](1, 1).set_params(**point).fit(X, y, comparisons=(A, B))
        assert warm.objective_ == pytest.approx(cold.objective_, rel=2e-6)
        assert (warm.predict(X_test) == cold.predict(X_test)).mean() > 0.95


@pytest.mark.parametrize("name", MAKERS)
def test_a_grid_with_near_and_far_points_matches_clarabel(name):
    X, y, A, B = random_problem(10, n=60 if name == "SVLOR" else 250, m=1500)
    # Tiny changes, both weights scaled together, long jumps, and the votes off and on again.
    pairs = [(1, 1e-3), (1, 1e-2), (1.001, 1), (10, 1e3), (100, 1e4), (1e-3, 1e3), (1, 0), (1, 1)]
    points = [{"lam" if "POM" in name else "C": own, "alpha": alpha} for own, alpha in pairs]
    for model in MAKERS[name](1, 1)._fit_path(X, y, points, comparisons=(A, B)):
        assert_optimal(model, X, y, A - B)


@pytest.mark.parametrize("name", ["SVOREX", "LDLOR"])
@pytest.mark.parametrize("n_grades", [10, 40])
def test_many_grades_whose_order_binds_match_clarabel(name, n_grades):
    X, _, A, B = random_problem(11, n=400, m=1500)
    noisy = X[:, 0] + np.random.default_rng(0).normal(size=400)
    y = np.argsort(np.argsort(noisy)) * n_grades // 400
    for strength, alpha in ((1e-3, 1), (1, 1), (1, 1e3)):
        assert_optimal(MAKERS[name](strength, alpha).fit(X, y, comparisons=(A, B)), X, y, A - B)


@pytest.mark.parametrize("name", ["SVLOR", "SVOREX", "SVORIM"])
def test_light_votes_that_decide_the_optimum_match_clarabel(name):
    X, y, A, B = random_problem(12, n=16, d=8, m=3000, noise=0)
    assert_optimal(MAKERS[name](1e3, 1e3).fit(X, y, comparisons=(A, B)), X, y, A - B)


@pytest.mark.parametrize("model", [POM(), SVORIM(), SVLOR(), LDLOR()])
def test_a_model_neither_changes_its_input_nor_depends_on_it_afterwards(model):
    X, y, *_ = random_problem(13)
    original, weight = X.copy(), np.ones(len(y))
    expected = model.fit(original, y).predict_proba(original)
    model.fit(X, y, weight)
    np.testing.assert_array_equal(X, original)
    X[:], y[:], weight[:] = 0, 0, 0
    np.testing.assert_array_equal(model.predict_proba(original), expected)


def test_a_fit_that_misses_tol_warns():
    X, y, A, B = random_problem(0)
    with pytest.warns(ConvergenceWarning, match="above tol"):
        SVORIM(tol=1e-30).fit(X, y, comparisons=(A, B))


def test_unpenalised_pom_agrees_with_statsmodels():
    X, y, *_ = random_problem(7, n=300, noise=2)
    theirs = OrderedModel(y, X, distr="logit").fit(method="newton", disp=False)
    ours = POM(lam=0, tol=1e-10).fit(X, y)
    assert ours.objective_ == pytest.approx(-theirs.llf, rel=1e-9)
    np.testing.assert_allclose(ours.coef_, theirs.params[:4], atol=1e-4)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict(X), atol=1e-5)


def test_unpenalised_pom_warns_on_separable_grades():
    with pytest.warns(ConvergenceWarning, match="separable"):
        model = POM(lam=0).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert np.isfinite(model.coef_).all()


def test_l1_penalty_gives_exact_zeros():
    X, y, *_ = random_problem(8, n=80, d=2)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(80, 5))])
    coef = POM(lam=12, penalty="l1").fit(X, y).coef_
    assert coef[:2].any() and not coef[2:].any()


@pytest.mark.parametrize("model", [SVORIM(C=1e-3), SVOREX(C=1e-3)])
def test_a_flat_threshold_is_the_middle_of_its_interval(model):
    model.fit([[-1], [0], [4], [9]], [0, 0, 1, 1])
    assert model.thresholds_[0] == pytest.approx(model.latent([[4]])[0])


def test_svlor_and_ldlor_thresholds_follow_their_rules():
    X, y, *_ = random_problem(9, noise=3)
    svlor, ldlor = SVLOR().fit(X, y), LDLOR().fit(X, y)
    scores = svlor.latent(X)
    expected = [(scores[y == k].max() + scores[y == k + 1].min()) / 2 for k in range(3)]
    np.testing.assert_allclose(svlor.thresholds_, expected)
    assert (np.diff(expected) != 0).all()
    first_above = [next((k for k in range(3) if expected[k] > score), 3) for score in scores]
    assert svlor.predict(X).tolist() == first_above
    means = np.array([ldlor.latent(X)[y == k].mean() for k in range(4)])
    np.testing.assert_allclose(ldlor.thresholds_, (means[1:] + means[:-1]) / 2)


def test_ldlor_predicts_the_median_when_no_direction_orders_the_means():
    model = LDLOR().fit([[0], [1], [5], [6], [7], [1], [2]], [0, 0, 1, 1, 1, 2, 2])
    assert not model.coef_.any()
    assert model.predict([[-9], [9]]).tolist() == [1, 1]


@pytest.mark.parametrize(("seed", "m"), [(0, 0), (1, 60), (2, 900)])
def test_dmlnn_matches_clarabel(seed, m):
    X, y, A, B = random_problem(seed, n=40, d=3, m=m, noise=1.5)
    model = DMLNN().fit(X, y, comparisons=(A, B) if m else None)
    problem, M = references.dmlnn_problem(model, X, y, *((A, B) if m else ()))
    best = references.clarabel(problem).value
    assert (model.objective_ - best) / best <= model.gap_ <= 1e-3
    M.value = model.metric_
    assert problem.objective.value == pytest.approx(model.objective_)


@pytest.mark.parametrize("name", ["BS", "LE", "HO10"])
def test_augmented_knn_matches_brute_force(name):
    X, y, A, B, X_test = real_fold(name)
    # The reference has no counts, and a repeated vote would be one.
    distinct = np.sort(np.unique(np.hstack([A, B]), axis=0, return_index=True)[1])
    A, B = A[distinct], B[distinct]
    model = DMLNN().fit(X, y, comparisons=(A, B))
    values, axes = np.linalg.eigh(model.metric_)
    L = axes * np.sqrt(values.clip(0))
    expected = references.augmented_knn(X_test @ L, X @ L, y, A @ L, B @ L)
    np.testing.assert_array_equal(model.predict(X_test), expected)


def test_dmlnn_without_triplets_keeps_the_euclidean_metric():
    model = DMLNN(n_neighbors=1).fit([[0, 0], [1, 0], [5, 5], [6, 5]], [0, 0, 1, 1])
    np.testing.assert_array_equal(model.metric_, np.eye(2))


def test_threads_do_not_change_a_bit(monkeypatch):
    X, y, A, B = random_problem(0, m=300_000)
    fits = []
    for count in "12":
        monkeypatch.setenv("ORDCORE_NUM_THREADS", count)
        fits.append(SVORIM(alpha=1000).fit(X, y, comparisons=(A, B)))
    assert fits[0].coef_.tolist() == fits[1].coef_.tolist()
    problem = references.threshold_problem(fits[0], X, y, A - B)
    reached = references.value_at(*problem, fits[0].coef_, fits[0].thresholds_)
    assert reached == pytest.approx(fits[0].objective_, rel=1e-7)


def test_threads_do_not_change_a_bit_of_the_likelihood(monkeypatch):
    X, y, *_ = random_problem(0, n=30_000, noise=2)
    fits = []
    for count in "12":
        monkeypatch.setenv("ORDCORE_NUM_THREADS", count)
        fits.append(POM().fit(X, y))
    assert fits[0].coef_.tolist() == fits[1].coef_.tolist()


def test_svlor_takes_100_000_labels():
    X, y, *_ = random_problem(0, n=100_000, noise=2)
    large, small = SVLOR().fit(X, y), SVLOR().fit(X[:5000], y[:5000])
    assert large.gap_ <= 1e-6
    np.testing.assert_allclose(large.coef_, small.coef_, atol=0.05)
