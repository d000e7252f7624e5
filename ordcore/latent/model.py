"""The model of votes, fitted: the scores, and what was found of raters, sides and proxies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats, Ints
from ordcore.latent.fit import Fit
from ordcore.latent.graph import connected_sets
from ordcore.latent.merged_votes import MergedVotes
from ordcore.latent.posterior import Centring, Posterior, covariance_of, posterior_of_scores
from ordcore.latent.terms import FEATURES, OWN_SIDES, SIDE
from ordcore.solvers.paired.answers import PROBIT_SCALE
from ordcore.solvers.threads import one_blas_thread

DRAWS_OF_A_PROXY = 64


class Proxy(NamedTuple):
    # The rater's number, and their rows among all the merged votes.
    rater: int
    rows: NDArray[np.bool_]
    model: "VoteModel"
    # If not, this rater cast most of the votes, and the others disagree with them.
    is_stated: bool


@dataclass
class VoteModel:
    merged: MergedVotes
    # To the rows that are no proxy's. The proxies' scores are its last features.
    fit: Fit
    proxies: list[Proxy]

    @cached_property
    def component(self) -> Ints:
        """The number of each item's set of items that meet. Any anchors are all in set 0."""
        anchored, votes = np.flatnonzero(~np.isnan(self.fit.items.anchors)), self.merged.votes
        return connected_sets(self.merged.n_items, votes.first, votes.second, anchored)

    @cached_property
    def scores(self) -> Floats:
        """Each set of items that meet has a mean of 0, unless anchors place it."""
        anchors = self.fit.items.anchors
        return np.where(np.isnan(anchors), self._centring(self.fit.scores), anchors)

    @one_blas_thread()
    def posterior(self, n_draws: int) -> Posterior:
        return posterior_of_scores(self.fit.errors_precision, self._centring, n_draws)

    @cached_property
    def rough_variances(self) -> Floats:
        """Of the scores. A proxy's are needed by every fit that has it."""
        return self.posterior(DRAWS_OF_A_PROXY).variances

    @cached_property
    def scale_error(self) -> float:
        """The relative error of every score and effect, from that of the prompts' variance.

        The more an item varies from prompt to prompt, the larger the lead that a chance implies.
        """
        variance, error = self.fit.prompt_variance()
        return PROBIT_SCALE * min(error, variance) / (1 + 2 * PROBIT_SCALE * variance)

    def covariance(self, term: str, contrasts: Floats | None = None) -> Floats:
        """Of a term's variables; or of the combinations that the columns give, from its first."""
        place = self.fit.terms.places[term]
        contrasts = np.eye(place.stop - place.start) if contrasts is None else contrasts
        return covariance_of(self.fit.errors_precision, contrasts, place.start)

    def values(self, term: str) -> Floats:
        return self.fit.terms.of(term, self.fit.variables)

    def rater_slopes(self) -> Floats:
        """Each rater's. For a proxy it is the share of the scores' variance that it explains."""
        slopes, scores = self.fit.slopes.values.copy(), self.scores
        for at, proxy in enumerate(self.proxies, -len(self.proxies)):
            explained = self.values(FEATURES)[at] * proxy.model.scores
            share = (explained @ scores) / (scores @ scores + 1e-12)
            slopes[proxy.rater] = np.sign(self.values(FEATURES)[at]) * np.clip(share, 0.0, 1.0)
        return slopes

    def side_biases(self) -> Floats:
        """For each rater, the logits that an item gains by coming first. NaN if none is fitted."""
        biases = np.full(len(self.merged.raters), np.nan)
        for fit in self.fits:
            sided = np.unique(fit.merged.rater[fit.side != 0])
            common, own = (fit.terms.of(name, fit.variables) for name in (SIDE, OWN_SIDES))
            biases[sided] = common.sum() + (own[sided] if len(own) else 0.0)
        return biases

    def side_biases_by_name(self) -> dict[str, float]:
        pairs = zip(self.merged.raters, self.side_biases().tolist(), strict=True)
        return {name: bias for name, bias in pairs if not np.isnan(bias)}

    @property
    def fits(self) -> list[Fit]:
        return [self.fit, *(proxy.model.fit for proxy in self.proxies)]

    @cached_property
    def main_rows(self) -> NDArray[np.bool_]:
        """The rows that are no proxy's."""
        return ~np.any([np.zeros(len(self.merged.rater)), *(p.rows for p in self.proxies)], axis=0)

    def by_row(self, parts: list[Any]) -> Floats:
        """An array for each of `fits`, joined into one for all the merged votes."""
        joined = np.empty(len(self.merged.rater))
        for rows, part in zip(
            [self.main_rows, *(p.rows for p in self.proxies)], parts, strict=True
        ):
            joined[rows] = part
        return joined

    @one_blas_thread()
    def refitted_scores(self, shares: Floats) -> Floats:
        """From these shares of the merged rows' weights, with the same variances and raters."""
        features = self.fit.items.features.copy()
        for at, proxy in enumerate(self.proxies, -len(self.proxies)):
            features[:, at] = proxy.model.refitted_scores(shares[proxy.rows])
        return np.asarray(
            self._centring(self.fit.refitted(shares[self.main_rows], features).scores)
        )

    @cached_property
    def _centring(self) -> Centring:
        return Centring(self.component, not np.isnan(self.fit.items.anchors).all())
