"""What an item's own duels say beyond its features, and how far each rater can be trusted."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ordcore.core.arrays import Floats, Ints
from ordcore.solvers.paired.duel_ridge import fit_items
from ordcore.solvers.paired.duels import Duels, duel_loss

VARIANCES = (0.02, 0.1, 0.3, 1.0, 3.0, 10.0)
N_FOLDS = 5
# The prior spread of a rater's sharpness about that of the typical rater, which is 1.
RATER_SPREAD = 0.5
# A normal variance v blurs a logit as if it were divided by sqrt(1 + BLUR * v).
BLUR = np.pi / 8


class ItemTerms(NamedTuple):
    """An item's strength is gain * its score from features + its term, give or take a variance."""

    gain: float
    prior_variance: float
    terms: Floats
    variances: Floats


def fit_item_terms(
    base: Floats, duels: Duels, rng: np.random.Generator
) -> tuple[ItemTerms, Floats]:
    """The terms, and each duel's logit as predicted without that duel."""
    fold = rng.permutation(len(duels.won)) % N_FOLDS
    parts = [(duels.where(fold != k), duels.where(fold == k)) for k in range(N_FOLDS)]
    best_loss, best, best_leads = np.inf, 0.0, np.zeros(len(fold))
    for variance in VARIANCES:
        leads = np.empty(len(fold))
        for k, (seen, unseen) in enumerate(parts):
            strength = _gain(variance) * base
            terms, left = fit_items(strength, variance, seen)
            blur = np.sqrt(1 + BLUR * (left[unseen.first] + left[unseen.second]))
            leads[fold == k] = unseen.leads(strength + terms) / blur
        alone = np.arange(len(fold), dtype=np.uint32)
        loss = duel_loss(
            duels._replace(first=alone, second=0 * alone + len(fold)), np.append(leads, 0)
        )
        if loss >= best_loss:
            break
        best_loss, best, best_leads = loss, variance, leads
    return _with_fitted_gain(base, best, duels), best_leads


def _with_fitted_gain(base: Floats, variance: float, duels: Duels) -> ItemTerms:
    """Fit the terms, and move any trend that they share with the features' score into the gain.

    New items have no term, so a trend left in the terms would be missing from their scores.
    """
    gain, centred = _gain(variance), base - base.mean()
    terms, left = fit_items(gain * base, variance, duels)
    for _ in range(3):
        gain += float(centred @ terms / (centred @ centred + 1e-6 * len(base)))
        terms, left = fit_items(gain * base, variance, duels)
    return ItemTerms(gain, variance, terms, left)


def _gain(variance: float) -> float:
    """The factor that undoes the shrinking of a score that was fitted without the items' terms."""
    return float(np.sqrt(1 + 2 * BLUR * variance))


def rater_trust(duels: Duels, leads: Floats, rater: Ints) -> Floats:
    """Each rater's logistic slope on the held-out logits: 0 for one who guesses or reverses."""
    slope = np.ones(rater.max() + 1)
    for _ in range(25):
        chance = expit(slope[rater] * leads)
        force = np.bincount(rater, duels.weight * (duels.won - chance) * leads)
        mass = np.bincount(rater, duels.weight * chance * (1 - chance) * leads**2)
        step = (force - (slope - 1) / RATER_SPREAD**2) / (mass + 1 / RATER_SPREAD**2)
        slope += np.clip(step, -0.3, 0.3)
    return np.clip(slope, 0.0, 1.5)
