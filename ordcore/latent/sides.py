"""Raters who favour a side, whether or not the scores remove that."""

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.latent.fit_votes import fit_votes
from ordcore.latent.model import VoteModel
from ordcore.latent.terms import OWN_SIDES, SIDE

# A bias is worth naming at this many logits, and this many standard errors.
MIN_LOGITS, MIN_ERRORS = 0.5, 3.5


def rater_biases(
    model: VoteModel, features: Floats | None = None
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each rater's bias for the item listed first, and whether it is clear.

    It is NaN if the votes cannot tell it from the scores. A bias that the model removes is given
    as the model has it, and any other comes from one more fit, in which the items have `features`.
    """
    merged, (biases, errors) = model.merged, _with_errors(model)
    if (merged.side != merged.shown_side).any():
        listed = _with_errors(fit_votes(merged, features, side=merged.side))
        biases, errors = np.where(np.isnan(biases), listed, [biases, errors])
    return biases, np.abs(biases) > np.maximum(MIN_LOGITS, MIN_ERRORS * errors)


def _with_errors(model: VoteModel) -> tuple[Floats, Floats]:
    variances = np.full(len(model.merged.raters), np.inf)
    for part in (model, *(proxy.model for proxy in model.proxies)):
        if SIDE in (fit := part.fit).terms.places:
            own = 1 / fit.terms.of(OWN_SIDES, fit.precision.diagonal)
            # The common bias is in doubt mostly as far as the raters' own could make up for it.
            shared = fit.variances.of_term.get(OWN_SIDES, 0.0) / max(len(own), 1)
            common = max(part.covariance(SIDE).item() - shared, 0.0)
            raters = np.unique(fit.merged.rater)
            variances[raters] = common + (own[raters] if len(own) else 0.0)
    return model.side_biases(), np.sqrt(variances)
