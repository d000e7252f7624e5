import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import THRESHOLD_MODELS, VOTING_MODELS, random_problem

from ordcore import DMLNN, Comparisons, Fusion

seeds = given(seed=st.integers(0, 10**6))
few = settings(max_examples=6)


def behaviour(model, X):
    if isinstance(model, DMLNN):
        return model.metric_
    margins = model.latent(X)[:, None] - model.thresholds_
    return np.hstack([margins, model.predict_proba(X)])


def assert_alike(first, second, X):
    np.testing.assert_allclose(behaviour(first, X), behaviour(second, X), atol=2e-3, rtol=2e-3)


def votes_of(A, B, **more):
    return Comparisons(np.vstack([A, B]), np.arange(len(A)), len(A) + np.arange(len(A)), **more)


@pytest.mark.parametrize("model", VOTING_MODELS)
@few
@seeds
def test_row_order_does_not_matter(model, seed):
    X, y, A, B = random_problem(seed, m=60)
    rows, votes = (np.random.default_rng(seed).permutation(n) for n in (30, 60))
    shuffled = model().fit(X[rows], y[rows], comparisons=(A[votes], B[votes]))
    assert_alike(model().fit(X, y, comparisons=(A, B)), shuffled, A)


@pytest.mark.parametrize("model", VOTING_MODELS)
@few
@seeds
def test_swapping_a_votes_sides_changes_nothing(model, seed):
    X, y, A, B = random_problem(seed, m=60)
    outcome, swap = np.random.default_rng(seed).integers([[-1], [0]], 2, (2, 60))
    plain = votes_of(A, B, outcome=outcome)
    first, second = np.where(swap, [plain.second, plain.first], [plain.first, plain.second])
    swapped = Comparisons(plain.items, first, second, np.where(swap, -outcome, outcome))
    assert_alike(*(model().fit(X, y, comparisons=votes) for votes in (plain, swapped)), A)


@pytest.mark.parametrize("model", [*THRESHOLD_MODELS, Fusion])
@few
@seeds
def test_a_count_equals_repeated_votes(model, seed):
    X, y, A, B = random_problem(seed, m=60)
    count = np.random.default_rng(seed).integers(0, 4, 60)
    counted = votes_of(A, B, weight=count)
    repeated = Comparisons(counted.items, counted.first.repeat(count), counted.second.repeat(count))
    assert_alike(*(model().fit(X, y, comparisons=votes) for votes in (counted, repeated)), A)


@pytest.mark.parametrize("model", THRESHOLD_MODELS)
@few
@seeds
def test_a_weight_equals_repeated_rows(model, seed):
    X, y, A, B = random_problem(seed)
    count = np.random.default_rng(seed).integers(1, 4, 30)
    weighted = model().fit(X, y, count, (A, B))
    repeated = model().fit(X.repeat(count, axis=0), y.repeat(count), comparisons=(A, B))
    np.testing.assert_allclose(weighted.coef_, repeated.coef_, atol=1e-3)
    np.testing.assert_allclose(weighted.thresholds_, repeated.thresholds_, atol=2e-3)


@pytest.mark.parametrize("model", VOTING_MODELS)
@few
@seeds
def test_reversing_the_scale_mirrors_the_model(model, seed):
    X, y, A, B = random_problem(seed, m=60)
    forward = model().fit(X, y, comparisons=(A, B))
    backward = model(order=[3, 2, 1, 0]).fit(X, y, comparisons=(B, A))
    if model is DMLNN:
        assert backward.objective_ == pytest.approx(forward.objective_, rel=2e-3)
    else:
        np.testing.assert_allclose(backward.latent(A), -forward.latent(A), atol=5e-3)
        np.testing.assert_allclose(backward.thresholds_[::-1], -forward.thresholds_, atol=5e-3)
