"""What `budget` and `suggest` advise, in words."""

from collections.abc import Iterable

import numpy as np

from ordcore.core.errors import counted
from ordcore.grading.advice.budget import MIN_LABELS, MIN_VOTES, Advice, Curves
from ordcore.grading.advice.prices import Prices
from ordcore.grading.project import Project
from ordcore.report.questions.questionnaire import Questionnaire


def too_few_for_curves(project: Project) -> str:
    n_votes = 0.0 if project.votes is None else project.votes.n_bought
    return (
        f"The data are too few to tell: {counted(len(project.labelled), 'label')} and "
        f"{n_votes:.0f} votes. Learning curves need at least {MIN_LABELS} and {MIN_VOTES}. Buy "
        "that many first, and ask again."
    )


def describe_curves(curves: Curves, method: str) -> list[str]:
    points = zip(curves.labels, curves.votes, curves.errors, curves.intervals(), strict=True)
    return [f"Measured MAE of {method} on held-out labels, with 95% intervals:"] + [
        f"  {n_labels:>6,.0f} labels, {n_votes:>8,.0f} comparisons: {errors.mean():.2f} "
        f"({low:.2f} to {high:.2f})"
        for n_labels, n_votes, errors, (low, high) in points
    ]


def describe_advice(project: Project, advice: Advice, spend: float) -> list[str]:
    def forecast(allocation: int | None) -> str:
        return "{:.2f} ({:.2f} to {:.2f})".format(*advice.forecast(allocation))

    best, (low, high), votes = advice.best, advice.plausible_labels, project.votes
    assert votes is not None
    split = (
        f"{counted(advice.labels[best], 'label')} and {counted(advice.votes[best], 'comparison')}"
    )
    opening = f"With {spend:g} more to spend, buy {split}."
    if not advice.is_clear:
        opening = (
            f"The data are too few to tell how best to spend {spend:g} more. The safest guess is "
            f"{split}; buy part of that, and ask again."
        )
    lines = [opening]
    if low < high:
        lines.append(f"The best number of labels probably lies between {low:,} and {high:,}.")
    if advice.unspent[best] > 0:
        lines.append(f"That compares every pair, and leaves {advice.unspent[best]:,.10g} unspent.")
    if advice.labels[best] == len(project.ids) - len(project.labelled) > 0:
        lines.append("That labels every item, so the comparisons would only help with new items.")
    if np.ptp(advice.errors.mean(axis=0)) < 0.02:
        lines.append("The split hardly matters: all are forecast to be within 0.02 of each other.")
    lines.append("Forecast MAE with 80% intervals, all extrapolated beyond the data:")
    lines.append(f"  as things are: {forecast(None)}")
    for name, at in (("as advised", best), ("most labels", -1), ("only comparisons", 0)):
        lines.append(f"  {name} (+{advice.labels[at]:,}, +{advice.votes[at]:,}): {forecast(at)}")
    growth = 1 + max(
        advice.labels[best] / len(project.labelled), advice.votes[best] / votes.n_bought
    )
    if growth > 4:
        lines.append(f"That is up to {growth:.0f} times the data you have, so buy in stages.")
    if (advice.error_now - advice.errors[:, best]).mean() < 0.01:
        lines.append("The curves are nearly flat: better features may help more than either.")
    return lines


def describe_questions(
    questionnaire: Questionnaire, prices: Prices, spend: float, wanted: int | None
) -> list[str]:
    """`wanted` is the number of labels, if the user fixed it."""
    project, questions = questionnaire.project, questionnaire.questions
    pairs = np.array([each for each in questions if len(each) == 2], np.int64).reshape(-1, 2)
    n_labels = len(questions) - len(pairs)
    cost = n_labels * prices.label + len(pairs) * prices.comparison
    lines = [f"{n_labels} to label and {len(pairs)} to compare, for {cost:g} of {spend:g}."]
    if questionnaire.is_shared:
        n_twice = len(questions) - len(set(map(frozenset, questions)))
        lines.append(
            f"{len(questionnaire.shares)} raters get {_span(map(len, questionnaire.shares))} "
            f"questions each. {n_twice} questions go to two raters, and count twice in that cost."
        )
    if wanted and n_labels < wanted:
        lines.append(
            f"Only {counted(n_labels, 'unlabelled item was', 'unlabelled items were')} there to "
            "choose from."
        )
    if spend - cost >= prices.comparison:
        lines.append("No other pair is left to ask.")
    if not project.X.shape[1]:
        times = np.bincount(np.append(project.asked_pairs(), pairs), minlength=len(project.ids))
        lines.append(
            f"Each item is then in {_span(times)} pairs. With no features, a "
            "ranking usually needs about 10 for each."
        )
    return lines


def _span(counts: Iterable[int]) -> str:
    found = set(counts)
    return " to ".join(map(str, sorted({min(found), max(found)})))
