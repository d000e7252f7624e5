"""Several graders who disagree: the severity and consistency of each, and their consensus.

    mark = the item's level - the grader's severity + the grader's own noise
    level = a linear function of the item's scores and main features + a part of its own

Marks are positions on the scale, and every part is normal. The variances are fitted by EM. Graders
who share no item can still be compared, through the scores and features of what they graded.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, diags_array, hstack
from scipy.sparse.linalg import cg

from ordcore.core.arrays import Floats, Ints
from ordcore.data.marks import Marks

ROUNDS = 40
# Each grader's noise, and the spread of severities, start from this many typical marks or graders.
PRIOR_MARKS, PRIOR_GRADERS = 6.0, 2.0
# No grader is taken to be flawless.
MIN_NOISE = 0.03
# A grader's noise shows only beside other graders' marks, and it takes so many shared items.
MIN_SHARED = 10


class Consensus(NamedTuple):
    # For each item: the mark of the average grader, and its weight as a label.
    positions: Floats
    weights: Floats
    # For each grader: grades below the average grader; and the share of the variance of their
    # marks that is the items' and not noise, or NaN if too few of them show that.
    severities: Floats
    consistencies: Floats

    def counts(self, n_grades: int) -> Floats:
        """Each item's weight, shared between the grades on either side of its position."""
        distance = np.abs(self.positions.clip(0, n_grades - 1)[:, None] - np.arange(n_grades))
        return np.asarray(self.weights[:, None] * (1 - distance.round(6)).clip(min=0.0))


def find_consensus(marks: Marks, scores: Floats, features: Floats) -> Consensus:
    """`scores` and `features` have a row for each item. Neither may come from these marks."""
    item, grader, position, weight = _averaged(marks)
    n_items, n_graders, n_marks = len(scores), grader.max() + 1, np.bincount(grader)
    scaled = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-9)
    # The first column is an intercept, and is large so that its prior is wide.
    fixed = np.column_stack([np.full(n_items, 10.0), scaled, features])
    by_grader, by_item = (
        coo_array((np.ones(len(item)), (np.arange(len(item)), each))) for each in (grader, item)
    )
    design = hstack([-by_grader, by_item, coo_array(fixed[item])], format="csr")
    sizes, target = [n_graders, n_items, fixed.shape[1]], position - position.mean()
    total = position.var() + MIN_NOISE
    noise, item_variance, severity_variance = np.full(n_graders, total / 4), total / 4, total / 4
    effects = np.zeros(design.shape[1])
    for _ in range(ROUNDS):
        precision = weight / noise[grader]
        prior = diags_array(1 / np.repeat([severity_variance, item_variance, total], sizes))
        normal = design.T @ diags_array(precision) @ design + prior
        # Each effect's posterior variance, were the others known.
        variances, right = 1 / normal.diagonal(), design.T @ (precision * target)
        effects = cg(normal, right, effects, M=diags_array(variances), maxiter=200)[0]
        severities, item_effects, coef = np.split(effects, np.cumsum(sizes)[:-1])
        of_graders, of_items = np.split(variances, np.cumsum(sizes)[:-1])[:2]
        squares = weight * ((target - design @ effects) ** 2 + of_graders[grader] + of_items[item])
        pooled = np.bincount(grader, squares) + PRIOR_MARKS * squares.mean()
        noise = np.maximum(pooled / (n_marks + PRIOR_MARKS), MIN_NOISE)
        item_variance = max(np.mean(item_effects**2 + of_items), MIN_NOISE)
        pooled = np.sum(severities**2 + of_graders) + PRIOR_GRADERS * total / 8
        severity_variance = pooled / (n_graders + PRIOR_GRADERS)
    severities, precision = severities - severities.mean(), weight / noise[grader]
    item_precision = np.bincount(item, precision)
    positions = np.bincount(item, precision * (position + severities[grader])) / item_precision
    weights = 1 / (item_variance + 1 / item_precision)
    signal = np.var(fixed @ coef + item_effects) + of_items.mean()
    n_shared = np.bincount(grader, np.bincount(item)[item] > 1)
    consistencies = np.where(n_shared >= MIN_SHARED, signal / (signal + noise), np.nan)
    return Consensus(positions, weights / weights.mean(), severities, consistencies)


def consensus_of_marks(marks: Marks) -> tuple[Ints, Consensus]:
    """The items that have marks, and their consensus from the marks alone."""
    items, item = np.unique(marks.item, return_inverse=True)
    nothing = np.empty((len(items), 0))
    return items, find_consensus(marks._replace(item=item), nothing, nothing)


def consensus_positions(marks: Marks, n_items: int) -> Ints:
    """The average grader's grade of each item, within its marks; or -1 if it has none."""
    lowest, highest = marks.ends(n_items)
    if marks.grader is not None:
        items, consensus = consensus_of_marks(marks)
        highest[items] = consensus.positions.round(6).round().clip(lowest[items], highest[items])
    return highest


def _averaged(marks: Marks) -> tuple[Ints, Ints, Floats, Floats]:
    """The item, grader, position and weight of one mark for each item and grader.

    A grader's repeats share that grader's view, so they are not independent.
    """
    pairs, pair = np.unique([marks.item, marks.graders()[1]], axis=1, return_inverse=True)
    total = np.bincount(pair, marks.weight)
    weight = total / np.bincount(pair)
    position = np.bincount(pair, marks.weight * marks.position) / total
    return pairs[0], pairs[1], position, weight / weight.mean()
