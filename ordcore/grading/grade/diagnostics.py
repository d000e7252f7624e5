"""What a person should look at after grading: errors, influences and disagreements."""

from typing import Any

import numpy as np

from ordcore.evaluation.measures import confusion
from ordcore.grading.grade.grade import Grading
from ordcore.grading.grade.learner import expected_errors
from ordcore.grading.grade.review import LEVEL
from ordcore.models.fusion.grade_model import narrowest_ranges

N_SHOWN = 10
Rows = list[list[Any]]


def votes_run_backwards(grading: Grading) -> bool:
    if (votes := grading.project.votes) is None:
        return False
    first, second = (grading.project.position[side] for side in (votes.first, votes.second))
    agreement = np.sign(first - second) * votes.outcome * (np.minimum(first, second) >= 0)
    return bool(agreement @ votes.weight < -2 * np.sqrt(np.abs(agreement) @ votes.weight))


def confusion_rows(grading: Grading) -> Rows:
    project = grading.project
    table = confusion(
        project.position[project.labelled], grading.held_out.position, project.grades.size
    )
    return [
        [grade, *row]
        for grade, row in zip(project.grades.scale, table.astype(int).tolist(), strict=True)
    ]


def review_rows(grading: Grading) -> Rows:
    """The flagged items: graded ones first, and then from the least certain prediction.

    A graded item has its held-out prediction, which is the one that its grade was judged by.
    """
    project, found, held_out = grading.project, grading.assessment, grading.held_out
    predicted, ends = found.position.copy(), grading.ranges.copy()
    predicted[project.labelled] = held_out.position
    ends[:, project.labelled] = narrowest_ranges(held_out.probabilities, held_out.position, LEVEL).T
    flagged, grades = np.flatnonzero(grading.reasons != ""), project.grades.scale
    keys = -expected_errors(found)[flagged], project.position[flagged] < 0
    return [
        [
            project.ids[row],
            grades[project.position[row]] if project.position[row] >= 0 else "",
            grades[predicted[row]],
            " to ".join(dict.fromkeys(grades[end] for end in ends[:, row])),
            grading.reasons[row],
        ]
        for row in flagged[np.lexsort(keys)]
    ]


def surprising_label_rows(grading: Grading) -> Rows:
    project, held_out = grading.project, grading.held_out
    given = project.position[project.labelled]
    chance = held_out.probabilities[np.arange(len(given)), given]
    missed = [at for at in np.argsort(chance, kind="stable") if held_out.position[at] != given[at]]
    return [
        [
            project.ids[project.labelled[at]],
            project.grades.scale[given[at]],
            project.grades.scale[held_out.position[at]],
            chance[at],
        ]
        for at in missed[:N_SHOWN]
    ]


def surprising_vote_rows(grading: Grading) -> Rows:
    """The votes whose winner has the lower score by most."""
    votes, ids, score = grading.project.votes, grading.project.ids, grading.assessment.score
    if votes is None or votes.file is None or votes.line is None:
        return []
    behind, rows = votes.outcome * (score[votes.second] - score[votes.first]), []
    for at in np.argsort(-behind, kind="stable")[: min(N_SHOWN, (behind > 0).sum())]:
        winner, loser = (votes.first[at], votes.second[at])[:: votes.outcome[at]]
        rater = "" if votes.rater is None else votes.rater[at]
        rows.append(
            [f"{votes.file[at]}, row {votes.line[at]}", ids[winner], ids[loser], rater, behind[at]]
        )
    return rows
