"""What an item's own duels say beyond its features."""

from typing import NamedTuple

import numpy as np

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.paired.duel_ridge import fit_items
from ordcore.solvers.paired.duels import Duels

VARIANCES = (0.02, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
N_FOLDS = 5
# A larger variance must lower the held-out loss by this many nats, and not just by rounding.
MIN_GAIN = 0.05
# The probit approximation: noise of variance v divides a logit by sqrt(1 + PROBIT_SCALE * v).
PROBIT_SCALE = np.pi / 8


class ItemTerms(NamedTuple):
    """An item's strength is gain * its score from features + its term, give or take a variance."""

    gain: float
    prior_variance: float
    terms: Floats
    variances: Floats


@progress.stage("Fitting each item's own term")
def fit_item_terms(
    base: Floats, duels: Duels, ballot: Ints, rng: np.random.Generator
) -> tuple[ItemTerms, Floats]:
    """The terms, and each duel's lead as predicted without the duels of its ballot."""
    ballots, ballot = np.unique(ballot, return_inverse=True)
    if len(ballots) < N_FOLDS:  # Too few rankings to hold any out whole.
        ballots = ballot = np.arange(len(ballot))
    fold = rng.permutation(len(ballots))[ballot] % N_FOLDS
    parts = [(duels.where(fold != k), duels.where(fold == k)) for k in range(N_FOLDS)]
    best_loss, best, best_leads = np.inf, VARIANCES[0], np.zeros(len(fold))
    for variance in VARIANCES:
        leads, divisor = np.empty((2, len(fold)))
        with progress.steps(f"Folds, at a variance of {variance:g}", parts) as each_part:
            for k, (seen, unseen) in enumerate(each_part):
                strength = _gain(variance) * base
                terms, posterior = fit_items(strength, variance, seen)
                divisor[fold == k] = np.sqrt(
                    1 + PROBIT_SCALE * (posterior[unseen.first] + posterior[unseen.second])
                )
                leads[fold == k] = unseen.leads(strength + terms)
        logits = (leads + duels.offset) / divisor
        loss = float(duels.weight @ (np.logaddexp(0, logits) - duels.won * logits))
        if loss > best_loss - MIN_GAIN:
            break
        best_loss, best, best_leads = loss, variance, leads / divisor
    return _with_fitted_gain(base, best, duels), best_leads


def _with_fitted_gain(base: Floats, variance: float, duels: Duels) -> ItemTerms:
    """Fit the terms, and move any trend that they share with the features' score into the gain.

    New items have no term, so a trend posterior in the terms would be missing from their scores.
    """
    gain, centred = _gain(variance), base - base.mean()
    terms, posterior = fit_items(gain * base, variance, duels)
    for _ in range(3):
        gain += float(centred @ terms / (centred @ centred + 1e-6 * len(base)))
        terms, posterior = fit_items(gain * base, variance, duels)
    return ItemTerms(gain, variance, terms, posterior)


def _gain(variance: float) -> float:
    """The factor that undoes the shrinking of a score that was fitted without the items' terms."""
    return float(np.sqrt(1 + 2 * PROBIT_SCALE * variance))
