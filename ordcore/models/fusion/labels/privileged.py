"""Learn from privileged features, which some items have in training and new items lack.

A teacher is fitted to the labels, with the privileged features beside the usual ones. It gives a
score and probabilities to every item that has them, with or without a label. A student learns those
from the usual features alone, and is averaged with the model that ignores the teacher. It counts as
far as the teacher explains the labels better than that model, so useless features do no harm.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ordcore.core.arrays import Floats
from ordcore.models.fusion.grade_model import GradeModel, as_chances
from ordcore.models.fusion.labels.averaging import Average, Design, average_models
from ordcore.models.fusion.labels.corrections import fit_correction
from ordcore.models.fusion.labels.labelled import random_partners
from ordcore.models.fusion.scores.views import robust_view
from ordcore.solvers.paired.duels import Duels

# The fewest labelled items with privileged values from which a teacher is fitted.
MIN_LABELS = 5
# The student's share of the average, if the teacher saw only labelled items. It rises towards 1
# with the share of the teacher's items that have no label.
LEAST_SHARE = 0.25
# The prior log odds that the privileged features tell more than the usual ones.
LOG_ODDS = -1.0
# For a labelled item, the student learns this much from the label, and the rest from the teacher.
LABEL_SHARE = 0.5
# The teacher's duels cost nothing, so each item gets so many times the partners that a label does.
ROUNDS = 3
# Smaller probabilities are ignored, and so is a student with a smaller share. Both save time.
NEGLIGIBLE = 0.005


class Teaching(NamedTuple):
    """What the teacher says of each item."""

    scores: Floats
    chances: Floats
    log_evidence: float

    def duels(self, rng: np.random.Generator) -> Duels:
        """Between random items. Each is won with the chance that the teacher's scores give."""
        first, second = np.hstack([random_partners(len(self.scores), rng) for _ in range(ROUNDS)])
        won = expit(self.scores[first] - self.scores[second])
        return Duels.merged(first, second, won, np.full(len(won), 2 / ROUNDS), np.zeros(len(won)))


def has_values(privileged: Floats) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(privileged).any(axis=1))


def can_teach(of_labelled: Floats) -> bool:
    """Whether enough of the labelled items have privileged values, and those vary."""
    values = of_labelled[has_values(of_labelled)]
    return len(values) >= MIN_LABELS and bool(np.ptp(values, axis=0).any())


def teach(items: Design, privileged: Floats, tol: float, rng: np.random.Generator) -> Teaching:
    """The items that have no label have no counts. Absent privileged values count as average."""
    values = privileged[is_known := has_values(privileged)]
    describe, n_linear = fit_correction(values, robust_view(values), rng)
    added = np.zeros((len(privileged), describe.width))
    added[is_known] = describe(values)
    columns, n_smooth = items.columns, describe.width - n_linear
    ends = columns.n_scores + np.cumsum([columns.linear, columns.smooth])
    rows = np.insert(items.features, np.repeat(ends, [n_linear, n_smooth]), added, axis=1)
    wider = columns._replace(linear=columns.linear + n_linear, smooth=columns.smooth + n_smooth)
    is_labelled = items.counts.any(axis=1)
    labelled = items._replace(features=rows, columns=wider).of_rows(is_labelled)
    teacher, log_evidence, _ = average_models(labelled, True, tol)
    chances = as_chances(teacher.cumulative(rows, np.ones(len(rows))))
    given = labelled.counts / labelled.counts.sum(axis=1, keepdims=True)
    chances[is_labelled] += LABEL_SHARE * (given - chances[is_labelled])
    return Teaching(
        teacher.scores(rows), np.where(chances > NEGLIGIBLE, chances, 0.0), log_evidence
    )


def student_share(plain: Average, teaching: Teaching, n_labelled: int) -> float:
    unlabelled_share = 1 - n_labelled / len(teaching.scores)
    is_better = expit(teaching.log_evidence - plain.log_evidence + LOG_ODDS)
    return float(is_better * (LEAST_SHARE + (1 - LEAST_SHARE) * unlabelled_share))


def with_student(plain: GradeModel, student: GradeModel, share: float) -> GradeModel:
    """The two must have the same features."""
    return GradeModel(
        np.append((1 - share) * plain.shares, share * student.shares),
        np.vstack([plain.means, student.means]),
        np.vstack([plain.covariances, student.covariances]),
    )
