"""What votes say of the effects on a grade.

The model of votes gives the terms' effects on the score, with its raters, sides, prompts and the
items' own terms allowed for. Their likelihood is close to normal, and joins that of the marks:

    effects on the votes = ratio * effects on the marks

The ratio is unknown, since raters and graders are not equally sharp. So the votes say how the
effects compare with each other, and the marks say how large they all are.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.core.distinct import totals
from ordcore.data.votes import Comparisons
from ordcore.latent.fit_votes import fit_votes
from ordcore.latent.merged_votes import merge_votes
from ordcore.latent.model import VoteModel
from ordcore.latent.regression.maximum import Point
from ordcore.latent.terms import FEATURES, SCORES
from ordcore.latent.variances import PRIORS
from ordcore.solvers.paired.design import row_sums

# A combination of effects is known from the votes if they leave less than this share of its prior
# variance.
MOST_LEFT = 0.5


class VoteEffects(NamedTuple):
    """`measured` is `combinations` times the effects on the votes, plus standard normal noise."""

    combinations: Floats
    measured: Floats
    # A row for each item: the part of that noise which is due to the item's own term.
    influence: Floats
    # The raters whose votes are left out, as those of a proxy.
    left_out: list[str]

    def ratio(self, parameters: Floats) -> float:
        """The likeliest ratio. The effects are the first parameters."""
        expected = self._expected(parameters)
        return float(expected @ self.measured / (expected @ expected + 1e-300))

    def at(self, parameters: Floats) -> Point:
        """The log likelihood at the likeliest ratio. It is 0 if the effects agree exactly."""
        residuals = self.measured - self.ratio(parameters) * self._expected(parameters)
        slopes = self.slopes(parameters)
        return Point(-0.5 * float(residuals @ residuals), residuals @ slopes, slopes.T @ slopes)

    def slopes(self, parameters: Floats) -> Floats:
        """How each parameter moves what is measured, beyond what the ratio could make up for."""
        along = (expected := self._expected(parameters)) / (np.linalg.norm(expected) + 1e-300)
        across = self.combinations - np.outer(along, along @ self.combinations)
        others = len(parameters) - across.shape[1]
        return np.pad(self.ratio(parameters) * across, [(0, 0), (0, others)])

    def _expected(self, parameters: Floats) -> Floats:
        return self.combinations @ parameters[: self.combinations.shape[1]]


def measure_effects(votes: Comparisons, is_nominal: NDArray[np.bool_]) -> VoteEffects | None:
    """The votes' items have a column for each term. None if they show no effect at all.

    A nominal term is allowed for, but it has no single effect on the marks to be compared with.
    """
    if (merged := merge_votes(votes)) is None:
        return None
    model, left_out = fit_votes(merged, merged.votes.items), []
    # Beside a proxy's score, an effect would be only the part that the proxy misses.
    while model.proxies:
        left_out += [merged.raters[proxy.rater] for proxy in model.proxies]
        merged = merged.where(model.main_rows)
        model = fit_votes(merged, merged.votes.items)
    covariance, prior = model.covariance(FEATURES)[~is_nominal], PRIORS[FEATURES].usual
    variances, axes = np.linalg.eigh(covariance[:, ~is_nominal])
    if not (is_known := variances < MOST_LEFT * prior).any():
        return None
    # The posterior less its prior is the likelihood.
    roots, axes = np.sqrt(1 / variances[is_known] - 1 / prior), axes[:, is_known]
    from_means = axes / (variances[is_known] * roots)
    influence = np.zeros((len(votes.items), len(roots)))
    influence[merged.rows] = _influence(model) @ covariance.T @ from_means
    measured = model.values(FEATURES)[~is_nominal] @ from_means
    return VoteEffects((axes * roots).T, measured, influence, left_out)


def _influence(model: VoteModel) -> Floats:
    """For each item, how its own term moves the effects, against the items that it meets."""
    fit, component = model.fit, model.component
    own = fit.terms.of(SCORES, row_sums(fit.terms.prior, fit.variables))
    features, sizes = model.merged.votes.items, np.bincount(component)[component, None]
    sums = np.column_stack([totals(component, column) for column in features.T])[component]
    of_others = (sums - features) / np.maximum(sizes - 1, 1)
    return np.asarray((features - of_others) * own[:, None] / fit.variances.of_term[SCORES])
