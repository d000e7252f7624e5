"""A score for votes that set each item only against others of about its own quality.

Adaptive judging pairs items so, and so do ladders of neighbouring levels. Nearly every item then
wins about half its votes, and strengths under the usual prior hardly differ. The signal lies in
how the small leads add up along chains of votes, and where an item's opponents stand.
"""

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import cg

from ordcore.core.arrays import Floats
from ordcore.solvers.paired.duels import Duels

# The ridge, as a share of the typical item's votes. It is small, so that long chains add up.
RIDGE = 0.01
STEPS = 4
# Among random pairs, averaging over opponents leaves much less than this share of the spread.
MIN_SPREAD_LEFT = 0.55


def chained_score(duels: Duels, n_items: int) -> Floats | None:
    """Least-squares strengths, averaged with the opponents', with a standard deviation of 1.

    None if the pairs do not look close.
    """
    met = coo_array((duels.weight, (duels.first, duels.second)), (n_items, n_items)).tocsr()
    met += met.T
    n_votes, leads = met.sum(axis=1), duels.weight * (duels.won - 0.5 - duels.offset / 4)
    net = np.bincount(duels.first, leads, n_items) - np.bincount(duels.second, leads, n_items)
    diagonal = n_votes + RIDGE * n_votes.mean()
    score = strengths = cg(diags_array(diagonal) - met, net, M=diags_array(1 / diagonal))[0]
    for _ in range(STEPS):
        score = 0.5 * (score + met @ score / n_votes)
    if score.std() <= MIN_SPREAD_LEFT * strengths.std() + 1e-12:
        return None
    return np.asarray(score / score.std())
