from pathlib import Path

import numpy as np
import pytest

from ordcore.grading import budget
from ordcore.grading.project import Request, read_project


@pytest.mark.parametrize(
    ("vote_value", "price", "expected"),
    [(0.0, 0.01, "labels"), (0.4, 0.1, "votes"), (0.4, 1, "labels")],
)
def test_budget_follows_known_curves(cli, vote_value, price, expected):
    project = read_project(
        Request(
            Path("items.csv"),
            "grade",
            order=["poor", "fair", "good"],
            comparisons=[Path("votes.csv")],
        )
    )
    labels, n_votes = (each.ravel() for each in np.meshgrid([10.0, 18, 32], [0.0, 60, 210, 600]))
    errors = np.tile((0.1 + 2 / np.sqrt(labels + vote_value * n_votes))[:, None], 40)
    surfaces = budget.fit_surfaces(budget.Curves(labels, n_votes, errors, errors))
    advice = budget.advise(project, surfaces, budget.Prices(1, price), 50)
    assert advice.labels[advice.best] == (50 if expected == "labels" else 0) and advice.is_clear
