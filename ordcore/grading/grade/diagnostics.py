"""What a person should look at after grading: errors, influences and disagreements."""

from collections import Counter
from operator import itemgetter
from typing import Any

import numpy as np

from ordcore.core.errors import listing
from ordcore.evaluation.measures import confusion
from ordcore.grading.grade.grade import Grading
from ordcore.grading.grade.review import expected_errors
from ordcore.grading.grade.validation import ON_COMPARED, ON_NEW, are_groups_kept, label_folds
from ordcore.inputs.votes.all_files import rater_spellings

N_SHOWN = 10
FEW_LABELS = 20
Rows = list[list[Any]]


def verdict(grading: Grading) -> list[str]:
    """Plain remarks on the estimates."""
    estimate, *others = grading.estimates.values()
    remarks, written = [], rater_spellings(grading.project.vote_files)
    if estimate.mae >= others[-1].mae:
        remarks.append(
            "The model does no better than always guessing the median. Do not rely on it."
        )
    elif estimate.high >= others[-1].mae:
        remarks.append("The interval includes the error of always guessing the median.")
    if (n := len(grading.project.labelled)) < FEW_LABELS:
        remarks.append(f"With {n} labels these estimates are rough.")
    if _votes_run_backwards(grading):
        remarks.append(
            "Most votes between graded items go against the grades. Is --order low to high?"
        )
    elif getattr(grading.model, "vote_trust_", 1) < -1:
        remarks.append("The votes run against the grades. Is --order from low to high?")
    elif getattr(grading.model, "vote_trust_", 1) < 0.3 and grading.project.votes is not None:
        remarks.append("The votes agree little with the grades, so they were given little weight.")
    if ON_NEW in grading.estimates and ON_COMPARED not in grading.estimates:
        remarks.append(
            "Too few graded items have votes to tell the error on compared items, so the estimate "
            "is that of new ones. Grade some of the compared items."
        )
    if biases := getattr(grading.model, "side_bias_", {}):
        largest = sorted(biases.items(), key=lambda each: -abs(each[1]))
        named = (f"{written.get(name) or 'all raters'} {bias:+.2f}" for name, bias in largest)
        mean = f" The mean is {np.mean(list(biases.values())):+.2f}." if largest[5:] else ""
        remarks.append(
            f"Bias for the first item, in logits, now removed: {listing(named, 5)}.{mean}"
        )
    doubted = [
        name for name, trust in getattr(grading.model, "rater_trust_", {}).items() if trust < 0.3
    ]
    if doubted:
        names = listing(written.get(name) or "(unnamed)" for name in doubted)
        remarks.append(f"Raters discounted as unreliable: {names}.")
    counts = Counter(filter(None, grading.reasons))
    why = listing(f"{reason}: {count:,}" for reason, count in counts.most_common())
    remarks.append(f"Flagged for review: {counts.total():,} items ({why}).".replace(" ()", ""))
    return remarks


def _votes_run_backwards(grading: Grading) -> bool:
    if (votes := grading.project.votes) is None:
        return False
    first, second = (grading.project.position[side] for side in (votes.first, votes.second))
    agreement = np.sign(first - second) * votes.outcome * (np.minimum(first, second) >= 0)
    return bool(agreement @ votes.weight < -2 * np.sqrt(np.abs(agreement) @ votes.weight))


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
        for name, n_marks, severity, _, agreement, _ in table.rows[:N_SHOWN]
    ]
    rest = [f"  and {len(table.rows) - N_SHOWN:,} more"] if table.rows[N_SHOWN:] else []
    return ["Graders, with their severity in grades below the average one:", *lines, *rest]


def confusion_rows(grading: Grading) -> Rows:
    project = grading.project
    table = confusion(
        project.position[project.labelled], grading.held_out.position, len(project.grades)
    )
    return [
        [grade, *row] for grade, row in zip(project.grades, table.astype(int).tolist(), strict=True)
    ]


def review_rows(grading: Grading) -> Rows:
    """The flagged items: doubted labels first, and then from the most doubtful prediction."""
    project, found, (low, high) = grading.project, grading.assessment, grading.ranges
    flagged, grades = np.flatnonzero(grading.reasons != ""), project.grades
    keys = -expected_errors(found)[flagged], project.position[flagged] < 0
    return [
        [
            project.ids[row],
            grades[project.position[row]] if project.position[row] >= 0 else "",
            grades[found.position[row]],
            " to ".join(dict.fromkeys([grades[low[row]], grades[high[row]]])),
            grading.reasons[row],
        ]
        for row in flagged[np.lexsort(keys)]
    ]


def doubtful_label_rows(grading: Grading) -> Rows:
    project, held_out = grading.project, grading.held_out
    given = project.position[project.labelled]
    chance = held_out.probabilities[np.arange(len(given)), given]
    missed = [at for at in np.argsort(chance, kind="stable") if held_out.position[at] != given[at]]
    return [
        [
            project.ids[project.labelled[at]],
            project.grades[given[at]],
            project.grades[held_out.position[at]],
            chance[at],
        ]
        for at in missed[:N_SHOWN]
    ]


def doubtful_vote_rows(grading: Grading) -> Rows:
    ids, score, rows = grading.project.ids, grading.assessment.score, []
    for file in grading.project.vote_files:
        behind = file.outcome * (score[file.second] - score[file.first])
        for at in np.argsort(-behind, kind="stable")[: min(N_SHOWN, (behind > 0).sum())]:
            winner, loser = (file.first[at], file.second[at])[:: file.outcome[at]]
            rater = file.rater[at] if file.rater else ""
            rows.append(
                [f"{file.name}, row {file.lines[at]}", ids[winner], ids[loser], rater, behind[at]]
            )
    return sorted(rows, key=itemgetter(-1), reverse=True)[:N_SHOWN]
