import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from benchmarks import simulated
from ordcore import POM, BradleyTerry, Comparisons


def test_it_is_logistic_regression_and_then_an_ordinal_link():
    problem = simulated.plain_votes(np.random.default_rng(0))
    votes, rows, ids = problem.votes, problem.labelled, np.arange(150)
    votes.outcome[::7] = 0
    model, design = problem.fit(BradleyTerry), np.eye(150)[votes.first] - np.eye(150)[votes.second]
    theirs = LogisticRegression(fit_intercept=False, tol=1e-12, solver="newton-cholesky").fit(
        np.vstack([design, design]),
        np.repeat([1, 0], len(design)),
        np.append(1 + votes.outcome, 1 - votes.outcome) / 2,
    )
    ours = [model.strengths_[str(id)] for id in ids]
    np.testing.assert_allclose(ours, theirs.coef_[0], atol=1e-5)
    scaled = theirs.coef_.T / theirs.coef_.std()
    chances = POM(lam=0.1, order=range(5)).fit(scaled[rows], problem.marks).predict_proba(scaled)
    np.testing.assert_allclose(model.predict_proba(problem.X, ids), chances, atol=1e-3)
    assert model.predict(problem.X, ids).tolist() == (chances.cumsum(axis=1) < 0.5).sum(1).tolist()
    assert model.latent(problem.X[:1], ["unknown"]) == 0


def test_without_ids_equal_rows_are_one_item():
    problem = simulated.plain_votes(np.random.default_rng(0))
    votes, X = problem.votes, np.random.default_rng(1).normal(size=(150, 2))
    above, below = np.where(
        votes.outcome > 0, [votes.first, votes.second], [votes.second, votes.first]
    )
    expected = problem.fit(BradleyTerry).latent(problem.X, np.arange(150))
    for given in ((X[above], X[below]), Comparisons(X, above, below)):
        model = BradleyTerry(order=range(5)).fit(X[problem.labelled], problem.marks, None, given)
        np.testing.assert_allclose(model.latent(X), expected, atol=1e-4)


def test_forgotten_ids_are_an_error():
    problem = simulated.plain_votes(np.random.default_rng(0))
    with pytest.raises(ValueError, match="fitted with ids"):
        problem.fit(BradleyTerry).predict(problem.X)
    with pytest.raises(ValueError, match="unless ids are given"):
        BradleyTerry().fit(problem.X, problem.grade, comparisons=problem.votes)
