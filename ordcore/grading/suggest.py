"""The next items to label and pairs to compare, as a file to be filled in."""

from typing import Any

import numpy as np

from ordcore.core.errors import InputError
from ordcore.core.randomness import stream
from ordcore.grading.budget import Prices
from ordcore.grading.grade import Rows
from ordcore.grading.learner import Learner
from ordcore.grading.project import Project
from ordcore.models.fusion.questions import (
    Beliefs,
    pick_labels,
    pick_pairs,
    reducible_variances,
)

HEADER = ["question", "item_a", "item_b", "choice", "grade"]
MAX_QUESTIONS = 20_000
# One item to label, or two to compare.
Question = tuple[int, ...]


def suggest(project: Project, prices: Prices, spend: float, n_labels: int | None) -> list[Question]:
    """The questions to ask. The mix gains most for the money, unless `n_labels` fixes it."""
    if spend / min(prices) > MAX_QUESTIONS:
        raise InputError(
            f"That could be {spend / min(prices):,.0f} questions, and the limit is "
            f"{MAX_QUESTIONS:,}. "
            "Spend less at a time: later questions are better for knowing the earlier answers."
        )
    votes = project.votes()
    model = Learner(project, "FUSION", votes, None).fit(project.labelled)
    asked = (
        np.empty((0, 2), np.int64)
        if votes is None
        else np.column_stack([votes.first, votes.second])
    )
    if n_labels is None:
        n_labels = _labels_to_buy(project, model, prices, spend)
    rng = stream("questions", len(project.labelled), len(asked))
    known = project.labelled
    beliefs = Beliefs.of(model, project.X, project.ids, known, project.position[known])
    labels = pick_labels(beliefs, project.labelled, n_labels, rng)
    n_pairs = int((spend - len(labels) * prices.label) / prices.comparison + 1e-9)
    return [*((row,) for row in labels), *pick_pairs(beliefs, asked, n_pairs, rng)]


def _labels_to_buy(project: Project, model: Any, prices: Prices, spend: float) -> int:
    """The number that minimises the variance, if its label and vote terms fall as 1 / count."""
    most, votes = int(spend / prices.label + 1e-9), project.votes()
    if votes is None:  # Nothing shows yet what a vote is worth.
        return most // 2 if prices.comparison < prices.label else most
    by_labels, by_votes = reducible_variances(model, project.X, project.ids)
    labels = np.arange(most + 1)
    pairs = np.floor((spend - labels * prices.label) / prices.comparison + 1e-9)
    left = by_labels / (1 + labels / len(project.labelled)) + by_votes / (
        1 + pairs / votes.weight.sum()
    )
    return int(left.argmin())


def question_rows(project: Project, questions: list[Question]) -> Rows:
    """The sides of each pair are shuffled, so that neither is usually the better."""
    rng, rows = stream("sides"), []
    for question in questions:
        names = [project.ids[row] for row in rng.permutation(question)]
        rows.append(
            ["label", *names, "", "", ""] if len(names) == 1 else ["compare", *names, "", ""]
        )
    return HEADER, rows
