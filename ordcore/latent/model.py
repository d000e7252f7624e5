"""The model of votes, fitted: the scores, and all that was found of raters, sides and proxies.

A proxy's votes are fitted by themselves. Its scores are then a feature of the items, whose
coefficient the other raters' votes set, as they set the variance of what it leaves unexplained.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ordcore.core.arrays import Floats, Ints
from ordcore.latent.fit import Fit
from ordcore.latent.graph import connected_sets
from ordcore.latent.identification import can_tell_side, check_controls
from ordcore.latent.merged_votes import MergedVotes
from ordcore.latent.posterior import Centring, Posterior, covariance_of, posterior_of_scores
from ordcore.latent.terms import COHORTS, FEATURES, OWN_SIDES, SIDE, ItemPrior
from ordcore.solvers.paired.answers import PROBIT_SCALE
from ordcore.solvers.threads import one_blas_thread

# The files' items are taken as cohorts if equal levels would give such gaps this seldom.
COHORT_LEVEL, MAX_TESTED_COHORTS = 0.1, 100
DRAWS_OF_A_PROXY = 64


class Proxy(NamedTuple):
    # The rater's number, and their rows among all the merged votes.
    rater: int
    rows: NDArray[np.bool_]
    model: "VoteModel"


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
        return posterior_of_scores(self.fit.precision, self._centring, n_draws)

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
        return covariance_of(self.fit.precision, contrasts, place.start)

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


@one_blas_thread()
def fit_votes(
    merged: MergedVotes,
    features: Floats | None = None,
    anchors: Floats | None = None,
    *,
    is_plain: bool = False,
    judges_raters: bool = True,
    side: Floats | None = None,
) -> VoteModel:
    """`features` and `anchors` have a row for each of the merged items.

    If it `is_plain`, the model is Bradley and Terry's: see `Fit`. A bias is fitted for the `side`,
    by default the one that was shown, if the votes can tell it from the scores.
    """
    items, proxies = ItemPrior.of(merged.n_items, features, anchors), []
    main, side = merged, merged.shown_side if side is None else side
    check_controls(merged)
    if (is_proxy := merged.votes.proxy) is not None and is_proxy.any() and not is_proxy.all():
        for rater in np.unique(merged.rater[is_proxy]).tolist():
            rows = is_proxy & (merged.rater == rater)
            own, prior = merged.where(rows), ItemPrior.of(merged.n_items, features)
            model = _fit(own, own, prior, side[rows], [], is_plain, False)
            proxies.append(Proxy(rater, rows, model))
        main, side = merged.where(~is_proxy), side[~is_proxy]
    return _fit(merged, main, items, side, proxies, is_plain, judges_raters)


def _fit(
    merged: MergedVotes,
    main: MergedVotes,
    items: ItemPrior,
    side: Floats,
    proxies: list[Proxy],
    is_plain: bool,
    judges_raters: bool,
) -> VoteModel:
    side = side * can_tell_side(main, side, items.features)
    items = with_proxies(items, proxies)
    if len(main.cohorts) > 1 and main.votes.cohorts is None:
        if not is_plain:
            model = VoteModel(merged, Fit(main, items, side, is_plain, judges_raters), proxies)
            if _cohorts_differ(model):
                return model
        main = main.without_cohorts()
    return VoteModel(merged, Fit(main, items, side, is_plain, judges_raters), proxies)


def with_proxies(items: ItemPrior, proxies: list[Proxy]) -> ItemPrior:
    """With each proxy's scores as a further feature."""
    for _, _, model in proxies:
        variances = model.posterior(DRAWS_OF_A_PROXY).variances
        # An item that the proxy never saw is a set of its own, and could be anywhere.
        seen = model.merged.votes.compared()
        unseen = np.setdiff1d(np.arange(len(variances)), seen)
        variances[unseen] = np.mean(model.scores[seen] ** 2 + variances[seen])
        items = items._replace(
            features=np.column_stack([items.features, model.scores]),
            feature_variances=np.column_stack([items.feature_variances, variances]),
        )
    return items


def _cohorts_differ(model: VoteModel) -> bool:
    """Wald's test, of the largest cohorts' levels in the directions that the votes determine."""
    merged, prior = model.fit.merged, model.fit.variances.of_term[COHORTS]
    tested = np.argsort(-np.bincount(merged.cohort), kind="stable")[:MAX_TESTED_COHORTS]
    picks = np.arange(len(merged.cohorts))[:, None] == tested
    left, axes = np.linalg.eigh(model.covariance(COHORTS, 1.0 * picks) / prior)
    levels = (model.values(COHORTS) - model.fit.terms.of(COHORTS, model.fit.terms.means))[tested]
    is_known = left < 0.9
    squares = (levels @ axes)[is_known] ** 2 / (prior * left * (1 - left))[is_known]
    return bool(is_known.any() and chdtrc(is_known.sum(), squares.sum()) < COHORT_LEVEL)
