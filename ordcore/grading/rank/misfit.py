"""Signs that the votes break the model: raters with tastes of their own, or wrong anchors."""

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.distinct import distinct_rows, totals
from ordcore.latent.fit import Fit

# Tastes differ if the raters' squared residuals exceed their number by so many standard errors.
MIN_ERRORS = 5.0
# Anchors are wrong if their squared residuals average so many times their variance. An anchor's
# score is taken to have at least the usual error, in logits, since a table may not state it.
MAX_MEAN_SQUARE, USUAL_ERROR = 4.0, 0.3


def tastes_differ(fit: Fit) -> bool:
    """Whether raters favour some items by more than chance and their slopes explain."""
    votes = fit.merged.votes
    item = np.append(votes.first, votes.second)
    firsts, cell = distinct_rows([np.tile(fit.merged.rater, 2), item])
    residuals, information = _sums(fit, cell)
    # The score has already taken up its share of each residual.
    variances = information * (1 - information / totals(item[firsts], information)[item[firsts]])
    squares = residuals[variances > 1] ** 2 / variances[variances > 1]
    return bool(len(squares) and (squares - 1).sum() > MIN_ERRORS * np.sqrt(2 * len(squares)))


def anchors_misfit(fit: Fit, errors: Floats) -> bool:
    """Whether the anchors win far more or less often than their scores imply."""
    votes = fit.merged.votes
    residuals, information = _sums(fit, np.append(votes.first, votes.second))
    is_anchor = ~np.isnan(fit.items.anchors[: len(residuals)])
    of_scores = (information * errors[: len(residuals)].clip(min=USUAL_ERROR)) ** 2
    squares = residuals**2 / (information + 0.5 + of_scores)
    return bool(is_anchor.any() and squares[is_anchor].mean() > MAX_MEAN_SQUARE)


def _sums(fit: Fit, cell: Ints) -> tuple[Floats, Floats]:
    """Of the residuals and their variances. `cell` is for the first items, then the second."""
    residuals, information = fit.weight * fit.factors.residual, fit.weight * fit.factors.precision
    return totals(cell, np.append(residuals, -residuals)), totals(
        cell, np.tile(information, 2) + 1e-12
    )
