"""Which items an expert should look at, and why."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Ints
from ordcore.grading.grade.graders import spreads
from ordcore.grading.grade.learner import Assessment, HeldOut, expected_errors
from ordcore.grading.project import Project
from ordcore.models.fusion.grade_model import narrowest_ranges

LEVEL = 0.9
# A prediction is flagged if it is in this most doubtful share, and is expected to be so far off.
DOUBTFUL_SHARE, MIN_EXPECTED_ERROR = 0.1, 0.25
UNCERTAIN, UNKNOWN = "the grade is uncertain", "no votes and no features"
UNLIKELY, DISPUTED = "the given grade is unlikely", "the graders disagree"
UNUSUAL = "the text or picture is unlike the others"
FAR = "a value is far from those in training"
UNLINKED = "no votes link it to an earlier item"
OTHER_BATCH, DRAWN = "the batch is unlike the first", "drawn at random, to measure the error"


def ranges(found: Assessment, lowest: Ints, highest: Ints) -> Ints:
    """Two rows: each item's lowest and highest given grade, or else the ends of its 90% range."""
    predicted = narrowest_ranges(found.probabilities, found.position, LEVEL).T
    return np.where(highest >= 0, [lowest, highest], predicted)


def error_cutoff(found: Assessment, is_predicted: NDArray[np.bool_]) -> float:
    """The expected error above which a prediction is flagged."""
    errors = expected_errors(found)[is_predicted if is_predicted.any() else slice(None)]
    return max(float(np.quantile(errors, 1 - DOUBTFUL_SHARE)), MIN_EXPECTED_ERROR)


def reasons_for_predictions(
    found: Assessment,
    given: Ints,
    cutoff: float,
    is_unknown: NDArray[np.bool_],
    is_unusual: NDArray[np.bool_],
) -> NDArray[Any]:
    """For each item a reason, or "". Nothing at all is known of an item that `is_unknown`.

    One that `is_unusual` has no votes, and a text or picture on which the model is a poor guide.
    """
    reasons = np.full(len(given), "", object)
    reasons[(given < 0) & (expected_errors(found) > cutoff - 1e-9)] = UNCERTAIN
    reasons[(given < 0) & is_unusual] = UNUSUAL
    reasons[(given < 0) & is_unknown] = UNKNOWN
    return reasons


def add_reasons_for_labels(reasons: NDArray[Any], project: Project, held_out: HeldOut) -> None:
    """A given grade is unlikely if it is outside the range of a model that did not see it."""
    rows = project.labelled
    low, high = narrowest_ranges(held_out.probabilities, held_out.position, LEVEL).T
    reasons[rows[(project.position[rows] < low) | (project.position[rows] > high)]] = UNLIKELY
    if project.marks.grader is not None:
        # By more than a third of the scale; and by more than a step, if the scale has room for it.
        n_steps = project.grades.size - 1
        tolerated = max(n_steps / 3, min(1, n_steps - 1))
        reasons[spreads(project.marks, len(reasons)) > tolerated] = DISPUTED
