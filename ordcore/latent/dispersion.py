"""A stated probability has less noise than a vote, which is drawn from it.

The residuals show how much less. That ratio is the dispersion of a quasi-likelihood, and each
probability then counts for its inverse.
"""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.core.distinct import distinct_rows
from ordcore.latent.merged_votes import MergedVotes

# No probability counts for more votes than this.
MAX_WORTH = 50.0
# An estimate starts as if so many residuals had shown the one before it.
PRIOR_COUNT = 3.0


def are_probabilities(merged: MergedVotes) -> bool:
    """Whether all the votes are. Beside people's choices, a judge would only outvote them more."""
    stated = merged.votes.probability
    return stated is not None and not (np.isnan(stated).any() or np.isin(stated, (0, 0.5, 1)).all())


def worth(
    merged: MergedVotes, residuals: Floats, information: Floats, leverage: Floats, known: Floats
) -> Floats:
    """How many votes each probability is worth. The first two arrays include the rows' weights.

    `known` is each row's dispersion from any lead on its prompt that no other row shares.

    A judge who is asked about one pair again may make the same error, so pairs are tried as units
    too. The estimate from the rows serves where the scores leave the pairs no residuals.
    """
    votes, dispersion, estimates = merged.votes, 1.0, []
    keys = [*np.sort([votes.first, votes.second], axis=0)]
    question = distinct_rows(keys + [votes.cluster] * (votes.cluster is not None)).codes
    signed = np.where(votes.first < votes.second, residuals, -residuals)
    for unit in (np.arange(len(signed)), question):
        squares, sizes = np.bincount(unit, signed) ** 2, np.bincount(unit, information)
        left, prior = (1 - np.bincount(unit, leverage)).clip(min=0.0), PRIOR_COUNT * sizes.mean()
        excess = max(squares.sum() - left @ np.bincount(unit, information * known), 0.0)
        estimates.append(dispersion := (excess + prior * dispersion) / (left @ sizes + prior))
    return np.asarray(np.clip(1 / (max(estimates) + known), 1.0, MAX_WORTH))
