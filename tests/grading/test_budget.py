import numpy as np
import pytest
from saving import project_of

from ordcore import Comparisons
from ordcore.grading.advice import budget
from ordcore.report.grading.advice import describe_advice

EXAMPLE = {"label": "grade", "order": "poor,fair,good", "comparisons": "votes.csv"}


@pytest.mark.parametrize(
    ("vote_value", "price", "expected"),
    [(0.0, 0.01, "labels"), (0.4, 0.1, "votes"), (0.4, 1, "labels")],
)
def test_budget_follows_known_curves(cli, vote_value, price, expected):
    project = project_of("items.csv", **EXAMPLE)
    labels, n_votes = (each.ravel() for each in np.meshgrid([10.0, 18, 32], [0.0, 60, 210, 600]))
    errors = np.tile((0.1 + 2 / np.sqrt(labels + vote_value * n_votes))[:, None], 40)
    surfaces = budget.fit_surfaces(budget.Curves(labels, n_votes, errors, errors, np.zeros(40)))
    advice = budget.advise(project, surfaces, budget.Prices(1, price), 50)
    assert advice.labels[advice.best] == (50 if expected == "labels" else 0) and advice.is_clear


def test_thinner_votes_keep_their_sides():
    votes = Comparisons(np.eye(2), [0] * 99, [1] * 99, [1, -1, 0] * 33, sided=True)
    assert [each.sided for each in budget._thinned(votes, np.random.default_rng(0))[1:]] == [
        True
    ] * 3


def test_the_curve_fits_its_points_where_a_few_votes_help_much_and_advice_can_be_asked(cli):
    project = project_of("items.csv", **EXAMPLE)
    labels, n_votes = (each.ravel() for each in np.meshgrid([10.0, 18, 32], [0.0, 6, 21, 60]))
    means = 0.4 + 0.5 / np.sqrt(labels) + np.repeat([0.45, 0.25, 0.15, 0.1], 3)
    errors = np.tile(means[:, None], 40)
    surfaces = budget.fit_surfaces(
        budget.Curves(labels, n_votes, errors, 0.3 + 0.2 * errors, np.zeros(40))
    )
    fitted = surfaces(labels, n_votes).mean(axis=0)
    np.testing.assert_allclose(fitted[labels == 32], means[labels == 32], atol=0.06)
    advice = budget.advise(project, surfaces, budget.Prices(1e11, 1), 1e11)
    assert advice.votes.max() < 300 * 299 / 2 and advice.votes.max() > 44_000
    assert "unspent" in " ".join(describe_advice(project, advice, 1e11))
