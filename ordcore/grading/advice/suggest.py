"""The next items to label and pairs to compare."""

import numpy as np

from ordcore.core.errors import InputError
from ordcore.core.randomness import stream
from ordcore.grading.advice.first_round import plan_without_grades
from ordcore.grading.advice.prices import Prices
from ordcore.grading.advice.sharing import Question, count_repeats, share_out
from ordcore.grading.grade.learner import Learner
from ordcore.grading.project import Project
from ordcore.models.fusion.fitter import FusionFit
from ordcore.models.fusion.questions import (
    Beliefs,
    pick_labels,
    pick_pairs,
    reducible_variances,
)

MAX_QUESTIONS = 20_000


def suggest(
    project: Project, prices: Prices, spend: float, n_labels: int | None, n_raters: int
) -> list[list[Question]]:
    """Each rater's questions. The mix gains most for the money, unless `n_labels` fixes it.

    Labels that have no price are not paid for from `spend`. A question for two raters costs twice.
    """
    if (most := spend / min(filter(None, prices))) + (n_labels or 0) * (
        not prices.label
    ) > MAX_QUESTIONS:
        raise InputError(
            f"That could be {most:,.0f} questions, and the limit is {MAX_QUESTIONS:,}. "
            "Spend less at a time: later questions are better for knowing the earlier answers."
        )
    known = project.labelled
    can_fit = project.X.shape[1] or project.is_compared[known].any()
    fit = None
    if can_fit and len(project.grades.present) > 1:
        fit = Learner(project, "FUSION", project.votes, project.privileged).fusion.fit()
    if n_labels is None:
        n_labels = _labels_to_buy(project, fit, prices, spend) if prices.label else 0
    n_labels = min(n_labels, len(project.ids) - len(known))
    n_pairs = int((spend - n_labels * prices.label) / prices.comparison + 1e-9)
    n_repeats = count_repeats(n_labels, n_raters), count_repeats(n_pairs, n_raters)
    questions = _pick(project, fit, n_labels - n_repeats[0], n_pairs - n_repeats[1])
    labels, pairs = ([each for each in questions if len(each) == size] for size in (1, 2))
    return share_out(labels, pairs, n_repeats, n_raters)


def _pick(project: Project, fit: FusionFit | None, n_labels: int, n_pairs: int) -> list[Question]:
    asked, known = project.asked_pairs(), project.labelled
    rng = stream("questions", len(known), len(asked))
    if fit is None:
        return plan_without_grades(project, n_labels, n_pairs, rng)
    found = fit.predictor(project.X, project.ids)
    beliefs = Beliefs.of(found.scores, found.chances, known, project.position[known])
    labels = [(row,) for row in pick_labels(beliefs, known, n_labels, rng)]
    pairs, sides = pick_pairs(beliefs, asked, n_pairs, rng, project.group), stream("sides")
    # The sides are shuffled, so that neither is usually the better.
    return [tuple(sides.permutation(question).tolist()) for question in (*labels, *pairs)]


def _labels_to_buy(project: Project, fit: FusionFit | None, prices: Prices, spend: float) -> int:
    """The number that minimises the variance, if its label and vote terms fall as 1 / count."""
    most, votes = int(spend / prices.label + 1e-9), project.votes
    if votes is None or fit is None:  # Nothing shows yet what a vote is worth.
        return most // 2 if prices.comparison < prices.label else most
    by_labels, by_votes = reducible_variances(fit, project.X, project.ids)
    labels = np.arange(most + 1)
    pairs = np.floor((spend - labels * prices.label) / prices.comparison + 1e-9)
    left = by_labels / (1 + labels / len(project.labelled)) + by_votes / (
        1 + pairs / votes.n_bought
    )
    return int(left.argmin())
