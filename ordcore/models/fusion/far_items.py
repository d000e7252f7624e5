"""Keep the features of an item that is far from the labelled ones from overruling its own votes.

No label tests what such features say. They still count if the votes bear them out, since the votes
alone cannot show how far beyond all others an item is.
"""

import numpy as np
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints
from ordcore.models.fusion.grade_model import PROBIT_SCALE
from ordcore.models.fusion.predictor import Predictions

# An item is far if a feature lies beyond the labelled items' by this share of their range. That
# counts as at least so many standard deviations, since a few labels may happen to be alike.
FAR, MIN_RANGE = 0.5, 4.0
# Its features start to give way where they put it so many standard errors from where its votes do,
# or leave it with so many times their error. At one more, the votes alone count. A smaller gap is
# common by chance, as for an item of a rare category that has few votes.
MAX_GAP, MAX_DOUBT = 1.5, 1.0
# Scores in the same tail of this share count as agreeing.
EXTREME = 0.1
# Fewer ordinary items than this do not show how scores follow from votes.
MIN_ORDINARY = 10


def spreads_of(population: Floats, blocks: Ints | None) -> Floats:
    """A block's features share the largest, since its minor components hardly move a score."""
    spreads = population.std(axis=0)
    for block in [] if blocks is None else np.unique(blocks[blocks >= 0]):
        spreads[blocks == block] = spreads[blocks == block].max()
    return np.asarray(spreads)


def distances_beyond(X: Floats, labelled: Floats, spreads: Floats) -> Floats:
    """How far each row lies beyond the labelled ones, in ranges of the feature where it is most."""
    low, high = labelled.min(axis=0), labelled.max(axis=0)
    ranges = np.maximum(high - low, MIN_RANGE * spreads) + 1e-12
    return np.asarray((np.maximum(low - X, X - high) / ranges).max(axis=1))


def doubted(cumulative: Floats, far: Ints, usual: Floats) -> Floats:
    """Priors in which a far item is as likely to be a `usual` one, so its votes can tell which."""
    cumulative = cumulative.copy()
    cumulative[far] = (cumulative[far] + usual) / 2
    return cumulative


def checked_by_votes(
    found: Predictions,
    strengths: Floats,
    variances: Floats,
    ordinary: Predictions,
    of_ordinary: Floats,
    cuts: Floats,
) -> Predictions:
    """`strengths` are from the far items' votes alone, and `of_ordinary` are on their scale.

    `variances` are those of the strengths, beyond what the ordinary ones have.
    """
    if len(of_ordinary) < MIN_ORDINARY:
        return found
    line = np.column_stack([np.ones(len(of_ordinary)), of_ordinary])
    level, slope = coefficients = np.linalg.lstsq(line, ordinary.scores)[0]
    scores, left = level + slope * strengths, ordinary.scores - line @ coefficients
    variances = slope**2 * variances + left.var() + np.median(ordinary.errors) ** 2 + 1e-12
    # An item that wins all its votes could be anywhere above its opponents.
    ends = np.quantile(ordinary.scores, [EXTREME, 1 - EXTREME])
    gap = found.scores.clip(*ends) - scores.clip(*ends)
    errors = np.sqrt(variances)
    is_surely_extreme = np.abs(found.scores - found.scores.clip(*ends)) > 2 * found.errors
    doubt = found.errors / errors * ~is_surely_extreme
    share = np.maximum(np.abs(gap) / errors - MAX_GAP, doubt - MAX_DOUBT).clip(0, 1)
    alone = expit((cuts - scores[:, None]) / np.sqrt(1 + PROBIT_SCALE * variances[:, None]))
    move = scores - found.scores
    return Predictions(
        found.cumulative + share[:, None] * (alone - found.cumulative),
        found.scores + share * move,
        np.sqrt(share * variances + (1 - share) * (found.errors**2 + share * move**2)),
    )
