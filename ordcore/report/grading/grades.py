"""What `grade` found, in words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ordcore.core.errors import counted, listing, with_stop
from ordcore.grading.grade.diagnostics import votes_run_backwards
from ordcore.grading.grade.folds import are_groups_kept, label_folds
from ordcore.grading.grade.grade import Grading
from ordcore.grading.grade.table import are_numbers
from ordcore.grading.grade.validation import ON_COMPARED, ON_NEW
from ordcore.grading.rank.effects import CONTROL, effects_in_votes
from ordcore.report.grading.ranks import describe_control

MAX_LINES = 10
FEW_LABELS = 20


def verdict(grading: Grading) -> list[str]:
    """Plain remarks on the estimates."""
    remarks, fitted = [*_on_the_labels(grading), *_on_the_estimates(grading)], grading.attributes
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
        remarks.append(with_stop(f"Raters discounted as unreliable: {names}"))
    counts = Counter(filter(None, grading.reasons))
    why = listing(f"{reason}: {count:,}" for reason, count in counts.most_common())
    remarks.append(
        f"Flagged for review: {counted(counts.total(), 'item')} ({why}).".replace(" ()", "")
    )
    return remarks


def _on_the_labels(grading: Grading) -> Iterator[str]:
    sample = grading.sample
    if sample.are_picked:
        yield (
            "The labels are about equally many of each grade, so the grades' shares were estimated "
            "from the other items."
        )
    if sample.is_drawn:
        yield "The error is measured on the items that were drawn at random, and on no others."
    elif sample.are_picked and sample.can_promise:
        yield "If the labels are clear examples, expect an error at the top of the interval."
    if sample.can_promise:
        return
    ways = ["are clearer examples than the rest"] * sample.are_easier
    ways += ["have other scores than the rest"] * sample.have_other_scores
    ways += ["meet many of the rest through few votes or no chain of votes"] * sample.are_apart
    if sample.columns:
        ways.append(f"differ from the rest in {listing(map(repr, sample.columns), 5)}")
    why = f"The labelled items {', and '.join(ways)}."
    yield f"No error can be promised, and the probabilities may be too sure. {why}"
    names = ", ".join(grading.project.ids[row] for row in sample.to_grade)
    yield f"To measure the error, grade these random items too, and run again: {names}."


def _on_the_estimates(grading: Grading) -> Iterator[str]:
    if not grading.estimates:
        return
    estimate, *_, baseline = grading.estimates.values()
    if estimate.mae >= baseline.mae:
        yield "The model does no better than always guessing the median. Do not rely on it."
    elif estimate.high >= baseline.mae:
        yield "The interval includes the error of always guessing the median."
    if (n := np.count_nonzero(grading.sample.weight)) < FEW_LABELS:
        yield f"With {n} labels these estimates are rough."


def estimates_title(grading: Grading) -> str:
    project = grading.project
    labels = f"{np.count_nonzero(grading.sample.weight):,} labels"
    labels += " that are a random sample" * grading.sample.is_drawn
    how = f"{len(label_folds(project))}-fold cross-validation of the {labels}"
    return f"Error in grades, by {how}" + (", in whole groups" if are_groups_kept(project) else "")


def describe_estimates(grading: Grading) -> list[str]:
    if not grading.estimates:
        return []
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
        f"  {name:<{width}}  {counted(n_marks, 'mark')}, severity {severity:+z.2f}"
        + ("" if agreement is None else f", agreement {agreement:.0%}")
        for name, n_marks, severity, _, agreement, _ in table.rows
    ]
    return ["Graders, with their severity in grades below the average one:", *_first_lines(lines)]


def describe_shares(grading: Grading) -> list[str]:
    if (table := grading.share_rows) is None:
        return []
    names = [name or "(blank)" for name in table.column(table.header[0])]
    width = max(map(len, names[:MAX_LINES]))
    lines = [
        f"  {name:<{width}}  {mean:.2f}"
        + ("" if low is None else f" (95% interval {low:.2f} to {high:.2f})")
        + f", {counted(n_items, 'item')}, {counted(n_labels, 'label')}"
        for name, (_, n_items, n_labels, mean, low, high, *_) in zip(names, table.rows, strict=True)
    ]
    scale = grading.project.grades.scale
    unit = "" if are_numbers(scale) else f", from 1 for {scale[0]} to {len(scale)} for {scale[-1]}"
    return [f"Mean grade by {table.header[0]}{unit}:", *_first_lines(lines)]


def _first_lines(lines: list[str]) -> list[str]:
    rest = [f"  and {len(lines) - MAX_LINES:,} more"] if lines[MAX_LINES:] else []
    return [*lines[:MAX_LINES], *rest]
