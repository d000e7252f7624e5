"""Several graders who disagree: the severity and consistency of each, and their consensus.

    mark = the item's level - the grader's severity + the grader's own noise
    level = a linear function of the item's scores and main features + a part of its own

Marks are positions on the scale, and every part is normal. The variances are fitted by EM. Graders
who share no item can still be compared, through the scores and features of what they graded.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from ordcore.core.arrays import Floats, Ints

ROUNDS = 40
# Each grader's noise, and the spread of severities, start from this many typical marks or graders.
PRIOR_MARKS, PRIOR_GRADERS = 6.0, 2.0
# Marks are whole grades, so rounding alone adds about this much variance.
MIN_NOISE = 0.03


class Marks(NamedTuple):
    item: Ints
    grader: Ints
    position: Floats
    weight: Floats

    def merged(self) -> "Marks":
        """One mark for each item and grader, since a grader's repeats share that grader's view."""
        pairs, pair = np.unique([self.item, self.grader], axis=1, return_inverse=True)
        total = np.bincount(pair, self.weight)
        weight = total / np.bincount(pair)
        position = np.bincount(pair, self.weight * self.position) / total
        return Marks(pairs[0], pairs[1], position, weight / weight.mean())


class Consensus(NamedTuple):
    # For each item: the mark of the average grader, and its weight as a label.
    positions: Floats
    weights: Floats
    # For each grader: grades below the average grader; and the share of the variance of their
    # marks that is the items' and not noise.
    severities: Floats
    consistencies: Floats

    def counts(self, n_grades: int) -> Floats:
        """Each item's weight, shared between the grades on either side of its position."""
        distance = np.abs(self.positions.clip(0, n_grades - 1)[:, None] - np.arange(n_grades))
        return np.asarray(self.weights[:, None] * (1 - distance.round(6)).clip(min=0.0))


def find_consensus(marks: Marks, scores: Floats, features: Floats) -> Consensus:
    """`scores` and `features` have a row for each item. Neither may come from these marks."""
    item, grader, position, weight = marks.merged()
    n_items, n_graders, total = len(scores), grader.max() + 1, position.var() + MIN_NOISE
    scaled = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-9)
    of_items = np.column_stack([np.full(n_items, 10.0), scaled, features])
    design = np.hstack([-np.eye(n_graders)[grader], of_items[item]])
    marks_of = coo_array((np.ones(len(item)), (item, np.arange(len(item))))).tocsr()
    noise, own, of_severity = np.full(n_graders, total / 4), total / 4, total / 4
    target, n_marks = position - position.mean(), np.bincount(grader)
    for _ in range(ROUNDS):
        precision = weight / noise[grader]
        # Given the coefficients, the variance of the item's own part; and its slope on them.
        left = 1 / (marks_of @ precision + 1 / own)
        weighted = design * precision[:, None]
        sums = marks_of @ weighted
        prior = np.append(np.full(n_graders, of_severity), np.full(of_items.shape[1], total))
        covariance = np.linalg.inv(
            weighted.T @ design - (sums.T * left) @ sums + np.diag(1 / prior)
        )
        pulled = left * (marks_of @ (precision * target))
        coef = covariance @ (weighted.T @ target - sums.T @ pulled)
        slopes = sums * left[:, None]
        parts = pulled - slopes @ coef
        misses = (target - design @ coef - parts[item]) ** 2 + left[item]
        misses = weight * (misses + _variances(design - slopes[item], covariance))
        noise = (np.bincount(grader, misses) + PRIOR_MARKS * misses.mean()) / (
            n_marks + PRIOR_MARKS
        )
        noise = np.maximum(noise, MIN_NOISE)
        own = max(np.mean(parts**2 + left + _variances(slopes, covariance)), MIN_NOISE)
        squares = coef[:n_graders] ** 2 + np.diag(covariance)[:n_graders]
        of_severity = (squares.sum() + PRIOR_GRADERS * total / 8) / (n_graders + PRIOR_GRADERS)
    severities, precision = coef[:n_graders] - coef[:n_graders].mean(), weight / noise[grader]
    masses = marks_of @ precision
    positions = marks_of @ (precision * (position + severities[grader])) / masses
    weights, levels = 1 / (own + 1 / masses), of_items @ coef[n_graders:] + parts
    signal = levels.var() + left.mean()
    return Consensus(positions, weights / weights.mean(), severities, signal / (signal + noise))


def _variances(rows: Floats, covariance: Floats) -> Floats:
    return np.asarray(((rows @ covariance) * rows).sum(axis=1))
