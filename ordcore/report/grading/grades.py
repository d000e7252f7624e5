"""What `grade` and `predict` found, in words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ordcore.core.errors import listing
from ordcore.grading.grade import review
from ordcore.grading.grade.diagnostics import votes_run_backwards
from ordcore.grading.grade.grade import Grading
from ordcore.grading.grade.predict import Prediction
from ordcore.grading.grade.validation import ON_COMPARED, ON_NEW, are_groups_kept, label_folds
from ordcore.grading.rank.effects import CONTROL, effects_in_votes
from ordcore.report.grading.inputs import describe_blanks
from ordcore.report.grading.ranks import describe_control

MAX_GRADERS = 10
FEW_LABELS = 20


def verdict(grading: Grading) -> list[str]:
    """Plain remarks on the estimates."""
    estimate, *others = grading.estimates.values()
    remarks, fitted = [], grading.attributes
    if estimate.mae >= others[-1].mae:
        remarks.append(
            "The model does no better than always guessing the median. Do not rely on it."
        )
    elif estimate.high >= others[-1].mae:
        remarks.append("The interval includes the error of always guessing the median.")
    if (n := len(grading.project.labelled)) < FEW_LABELS:
        remarks.append(f"With {n} labels these estimates are rough.")
    if votes_run_backwards(grading):
        remarks.append(
            "Most votes between graded items go against the grades. Is --order low to high?"
        )
    elif fitted.get("vote_trust_", 1) < -1:
        remarks.append("The votes run against the grades. Is --order from low to high?")
    elif fitted.get("vote_trust_", 1) < 0.3 and grading.project.votes is not None:
        remarks.append("The votes agree little with the grades, so they were given little weight.")
    if ON_NEW in grading.estimates and ON_COMPARED not in grading.estimates:
        remarks.append(
            "Too few graded items have votes to tell the error on compared items, so the estimate "
            "is that of new ones. Grade some of the compared items."
        )
    if biases := fitted.get("side_bias_", {}):
        largest = sorted(biases.items(), key=lambda each: -abs(each[1]))
        named = (f"{name or 'all raters'} {bias:+.2f}" for name, bias in largest)
        mean = f" The mean is {np.mean(list(biases.values())):+.2f}." if largest[5:] else ""
        remarks.append(
            f"Bias for the first item, in logits, now removed: {listing(named, 5)}.{mean}"
        )
    if grading.vote_model is not None:
        effects = effects_in_votes(grading.vote_model)
        remarks += [describe_control(each) for each in effects if each.kind == CONTROL]
    discounted = [name for name, trust in fitted.get("rater_trust_", {}).items() if trust < 0.3]
    if discounted:
        names = listing(name or "(unnamed)" for name in discounted)
        remarks.append(f"Raters discounted as unreliable: {names}.")
    counts = Counter(filter(None, grading.reasons))
    why = listing(f"{reason}: {count:,}" for reason, count in counts.most_common())
    remarks.append(f"Flagged for review: {counts.total():,} items ({why}).".replace(" ()", ""))
    return remarks


def estimates_title(grading: Grading) -> str:
    project = grading.project
    how = (
        f"{len(label_folds(project))}-fold cross-validation of the {len(project.labelled):,} labels"
    )
    return f"Error in grades, by {how}" + (", in whole groups" if are_groups_kept(project) else "")


def describe_estimates(grading: Grading) -> list[str]:
    width = max(map(len, grading.estimates))
    return [f"{estimates_title(grading)}:"] + [
        f"  {name:<{width}}  MAE {mae:.2f} (95% interval {low:.2f} to {high:.2f}), {mze:.0%} wrong"
        for name, (mae, low, high, mze) in grading.estimates.items()
    ]


def describe_graders(grading: Grading) -> list[str]:
    if (table := grading.grader_rows) is None:
        return []
    width = max(map(len, table.column("grader")))
    lines = [
        f"  {name:<{width}}  {n_marks:,} marks, severity {severity:+z.2f}"
        + ("" if agreement is None else f", agreement {agreement:.0%}")
        for name, n_marks, severity, _, agreement, _ in table.rows[:MAX_GRADERS]
    ]
    rest = [f"  and {len(table.rows) - MAX_GRADERS:,} more"] if table.rows[MAX_GRADERS:] else []
    return ["Graders, with their severity in grades below the average one:", *lines, *rest]


def describe_new_items(found: Prediction) -> list[str]:
    """What `predict` read."""
    sheet, facts = found.sheet, [describe_blanks(found.blanks), *found.sheet.notes]
    if found.items.id_column is None:
        facts.append("Id: none, so the items are numbered from 1")
    if label := found.label_column:
        facts.append(f"Grades: {len(found.given.labelled):,} given in column {label!r}, and kept")
    return [
        f"{sheet.name}: {len(found.items):,} items ({sheet.form})",
        *(f"  {each}" for each in facts),
    ]


def warnings_on_prediction(found: Prediction) -> Iterator[str]:
    yield from found.warnings
    if found.missing_column:
        yield (
            f"{found.sheet.name} has no column {found.missing_column!r}, so all items count as "
            "new, without their votes."
        )
    if found.n_reused_ids:
        yield (
            f"{found.n_reused_ids:,} items have the id of a compared item but other features. "
            "They count as new."
        )
    if n_unknown := int((found.reasons == review.UNKNOWN).sum()):
        yield (
            f"{n_unknown:,} items had no votes, and the model uses no features, so they all get "
            "the grade of an average item."
        )


def describe_prediction(found: Prediction, error_on_new: list[float] | None) -> list[str]:
    expected = "This model file has no estimate of its error. `ordcore grade` now saves one."
    if error_on_new is not None:
        mae, low, high, mze = error_on_new
        expected = (
            f"Expected error on new items ({found.n_new:,} here): MAE {mae:.2f} (95% interval "
            f"{low:.2f} to {high:.2f}), {mze:.0%} wrong, if they are like the graded ones."
        )
    n_flagged = int((found.reasons != "").sum())
    return [expected, f"Flagged for review: {n_flagged:,} of {len(found.items):,} items."]
