"""Labels that were picked by their grade, such as four of each, say nothing of the grades' shares.

The shares are then estimated from the ungraded items, by the method of "Adjusting the Outputs of a
Classifier to New a Priori Probabilities: A Simple Procedure". The labels are weighted to match.
"""

import numpy as np
from scipy.special import chdtr

from ordcore.core.arrays import Floats, Ints

# Counts were picked if they are at most so far apart, and a random sample would be so even this
# seldom, even from equal shares.
MAX_APART, LEVEL = 2, 0.05
# So they were if all grades but one reach the same quota: at least so many, of so many labels.
MIN_GRADES_AT_QUOTA, MIN_QUOTA = 3, 5
# Each grade starts with one item, and with this share of the items. A model of few labels is only
# roughly calibrated, and without it the estimate would follow those errors too far.
PRIOR_SHARE = 0.03
ROUNDS = 200


def are_picked_by_grade(position: Ints, n_grades: int) -> bool:
    counts = np.bincount(position, minlength=n_grades)
    if not counts.all():
        return False
    at_quota, unevenness = (counts == counts.max()).sum(), n_grades * counts.var() / counts.mean()
    has_quota = at_quota >= max(MIN_GRADES_AT_QUOTA, n_grades - 1) and counts.max() >= MIN_QUOTA
    is_even = np.ptp(counts) <= MAX_APART and chdtr(n_grades - 1, unevenness) < LEVEL
    return bool(has_quota or is_even)


def grade_weights(position: Ints, of_ungraded: Floats) -> Floats:
    """For a label of each grade, from the labels and the ungraded items' probabilities, by EM."""
    n_grades = of_ungraded.shape[1]
    among_labels, weights = np.bincount(position) / len(position), np.ones(n_grades)
    prior = PRIOR_SHARE + 1 / len(of_ungraded)
    for _ in range(ROUNDS):
        shares = weights * np.mean(of_ungraded / (of_ungraded @ weights)[:, None], axis=0)
        weights = (shares + prior) / (1 + n_grades * prior) / among_labels
    return weights
