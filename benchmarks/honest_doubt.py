"""How often the 95% interval of the error that `ordcore grade` prints holds the truth.

    python -m benchmarks.honest_doubt [--draws N]

The truth is the error that the final model really makes on the ungraded items, which are simulated.
"""

from typing import Any, NamedTuple

import numpy as np

from benchmarks import draws
from benchmarks.marks import PERCENT, markdown, show
from benchmarks.simulated import as_project, random_pairs
from ordcore import Comparisons
from ordcore.grading.grade.grade import grade as grade_items
from ordcore.grading.grade.validation import ON_COMPARED, ON_NEW
from ordcore.grading.project import Project

N_ITEMS = 1000


class Kind(NamedTuple):
    n_labels: int
    n_features: int
    n_grades: int
    # The votes are among the first `n_compared` items, which include the labelled ones.
    n_votes: int = 0
    n_compared: int = 0
    copies: int = 1


KINDS = {
    "40 labels, 20 features": Kind(40, 20, 3),
    "20 labels, 5 grades": Kind(20, 4, 5),
    "40 labels, each row twice": Kind(40, 20, 3, copies=2),
    "40 labels, 1,200 votes": Kind(40, 5, 4, 1200, 300),
}


def simulated_project(kind: Kind, rng: np.random.Generator) -> tuple[Project, np.ndarray]:
    """And every item's true grade."""
    X = rng.normal(size=(N_ITEMS, kind.n_features))
    quality = X[:, 0] + 0.7 * X[:, 1] + 0.3 * X[:, 2] ** 2 + 0.6 * rng.normal(size=N_ITEMS)
    felt = quality + 0.3 * rng.normal(size=N_ITEMS)
    grade = felt.argsort().argsort() * kind.n_grades // N_ITEMS
    n_given = kind.n_labels * kind.copies
    rows = np.append(np.tile(np.arange(kind.n_labels), kind.copies), np.arange(n_given, N_ITEMS))
    X, grade = X[rows], grade[rows]
    position, votes = np.where(np.arange(N_ITEMS) < n_given, grade, -1), None
    if kind.n_votes:
        first, second = random_pairs(kind.n_compared, kind.n_votes, rng)
        outcome = np.sign(2 * (quality[first] - quality[second]) + rng.logistic(size=len(first)))
        votes = Comparisons(X, first, second, outcome)
    return as_project(X, position, kind.n_grades, votes), grade


def error_intervals(name: str, rng: np.random.Generator) -> list[dict[str, Any]]:
    project, grade = simulated_project(KINDS[name], rng)
    grading = grade_items(project, "FUSION")
    errors, compared = np.abs(grading.assessment.position - grade), project.is_compared
    among = {"FUSION": True, ON_COMPARED: compared, ON_NEW: ~compared}
    rows = []
    for items in filter(grading.estimates.get, among):
        found = grading.estimates[items]
        true = errors[(project.position < 0) & among[items]].mean()
        row = {
            "Kind": name if items == "FUSION" else f"{name}, {items}",
            "True MAE": true,
            "Estimate": found.mae,
            "Width": found.high - found.low,
            "Held": float(found.low <= true <= found.high),
        }
        rows.append(row)
    return rows


def main() -> None:
    options = draws.options(__doc__, 200, seed=1)
    table = draws.table(error_intervals, [(name,) for name in KINDS], options)
    show("honest-doubt", markdown(table.groupby("Kind", sort=False).mean(), {"Held": PERCENT}))


if __name__ == "__main__":
    main()
