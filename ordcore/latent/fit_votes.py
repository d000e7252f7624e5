"""Fit the model of votes, with the terms that these votes call for and can identify.

A proxy's votes are fitted by themselves. Its scores are then a feature of the items, whose
coefficient the other raters' votes set, as they set the variance of what it leaves unexplained.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ordcore.core.arrays import Floats
from ordcore.core.distinct import distinct_rows
from ordcore.latent.fit import Fit
from ordcore.latent.identification import can_tell_side, check_controls
from ordcore.latent.merged_votes import MergedVotes
from ordcore.latent.model import Proxy, VoteModel
from ordcore.latent.terms import COHORTS, FEATURES, ItemPrior
from ordcore.solvers.threads import one_blas_thread

# The files' items are taken as cohorts if equal levels would give such gaps this seldom.
COHORT_LEVEL, MAX_TESTED_COHORTS = 0.1, 100
# So they are if the two largest have so many items, and their gap has this standard error.
MIN_COHORT, UNKNOWN_GAP = 10, 0.4
# A rater with over this share of the votes, among so many raters, could overrule all the others.
BUSY_SHARE, MIN_RATERS = 0.4, 3
# The others disagree with that rater if they do so by this many standard errors.
DISAGREEMENT = 3.0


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
    is_proxy = merged.votes.is_of_proxy
    check_controls(merged.where(~is_proxy) if is_proxy.any() else merged)
    items = ItemPrior.of(merged.n_items, features, anchors)
    side = merged.shown_side if side is None else side
    fitter = _Fitter(merged, items, side, is_plain, judges_raters and not is_plain)
    proxies = [
        fitter.proxy(at, is_stated=True) for at in np.unique(merged.rater[is_proxy]).tolist()
    ]
    if fitter.judges_raters and (busy := _busy_rater(merged)) is not None:
        model = fitter.model([*proxies, fitter.proxy(busy, is_stated=False)])
        if _others_disagree(model):
            return model
    return fitter.model(proxies)


def _busy_rater(merged: MergedVotes) -> int | None:
    """Votes that have no name are not one rater's."""
    if len(merged.raters) < MIN_RATERS:
        return None
    totals = np.bincount(merged.rater, merged.votes.weight * ~merged.votes.is_of_proxy)
    is_busy = np.count_nonzero(totals) >= MIN_RATERS and totals.max() > BUSY_SHARE * totals.sum()
    return int(totals.argmax()) if is_busy and merged.raters[totals.argmax()] else None


@dataclass
class _Fitter:
    merged: MergedVotes
    items: ItemPrior
    side: Floats
    is_plain: bool
    judges_raters: bool

    def proxy(self, rater: int, is_stated: bool) -> Proxy:
        # A machine's tie often means only that its answer changed with the order, and cuts for
        # such ties would stretch its scale unevenly.
        rows = self.merged.rater == rater
        own = self.merged.where(rows).as_shares()
        items = ItemPrior.of(own.n_items, self.items.features)
        model = _Fitter(own, items, self.side[rows], self.is_plain, judges_raters=False).model([])
        return Proxy(rater, rows, model, is_stated)

    def model(self, proxies: list[Proxy]) -> VoteModel:
        main, side = self.merged, self.side
        if proxies:
            rows: NDArray[np.bool_] = ~np.any([proxy.rows for proxy in proxies], axis=0)
            main, side = main.where(rows), side[rows]
        side = side * can_tell_side(main, side, self.items.features)
        items = with_proxies(self.items, proxies)

        def fitted(votes: MergedVotes) -> VoteModel:
            fit = Fit(votes, items, side, is_plain=self.is_plain, judges=self.judges_raters)
            return _model_of(self.merged, fit, proxies, self.is_plain)

        if len(main.cohorts) == 1 or main.votes.cohorts is not None:
            return fitted(main)
        if not self.is_plain and (_cohorts_differ(model := fitted(main)) or _may_differ(model)):
            return model
        return fitted(main.without_cohorts())


def with_fewer_proxies(model: VoteModel, proxies: list[Proxy]) -> VoteModel:
    """As if the model's other proxies had not voted. It must have no features but theirs."""
    main = model.fit
    items = with_proxies(ItemPrior.of(main.merged.n_items, None, main.items.anchors), proxies)
    fit = Fit(main.merged, items, main.side, is_plain=False, judges=main.judges)
    return _model_of(model.merged, fit, proxies, is_plain=False)


def _model_of(merged: MergedVotes, fit: Fit, proxies: list[Proxy], is_plain: bool) -> VoteModel:
    if not is_plain and proxies and all(proxy.is_stated for proxy in proxies):
        fit.allow_for_poor_proxies()
    return VoteModel(merged, fit, proxies)


def _others_disagree(model: VoteModel) -> bool:
    """With the last proxy: whether their scores run against its, or depart from them."""
    if model.fit.slopes.majority() < 1.5:  # One other rater is not enough to overrule it.
        return False
    slope, error = model.values(FEATURES)[-1], model.covariance(FEATURES)[-1, -1] ** 0.5
    # A rater who agrees has a slope of about 1, so all the error in their scores is left over.
    allowed = max(1 - slope**2, 0.0) * model.fit.items.feature_variances[:, -1].mean()
    departs = model.fit.evidence_for_own_terms(allowed) > DISAGREEMENT**2
    return bool(departs or slope < -DISAGREEMENT * error)


def with_proxies(items: ItemPrior, proxies: list[Proxy]) -> ItemPrior:
    """With each proxy's scores as a further feature."""
    for model in (proxy.model for proxy in proxies):
        variances = model.rough_variances.copy()
        # An item that the proxy never saw is a set of its own, and could be anywhere.
        seen = model.merged.votes.compared()
        unseen = np.setdiff1d(np.arange(len(variances)), seen)
        variances[unseen] = np.mean(model.scores[seen] ** 2 + variances[seen])
        # Its scores say nothing of how far apart the sets are that it never compared.
        component = model.component.copy()
        component[unseen] = -1
        items = items._replace(
            sets=distinct_rows([items.sets, component]).codes,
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


def _may_differ(model: VoteModel) -> bool:
    """Whether the two largest cohorts meet, but so seldom that the test could miss a large gap."""
    cohort = model.fit.merged.cohort
    sizes = np.bincount(cohort)
    one, other = np.argsort(-sizes, kind="stable")[:2]
    meet = np.isin(model.component[cohort == other], model.component[cohort == one]).any()
    contrast = np.zeros((len(sizes), 1))
    contrast[[one, other], 0] = 1, -1
    return bool(
        meet
        and sizes[other] >= MIN_COHORT
        and model.covariance(COHORTS, contrast).item() > UNKNOWN_GAP**2
    )
