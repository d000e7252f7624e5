"""Each rater's votes against what the other raters' votes predict."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit

from ordcore.core.arrays import Floats
from ordcore.core.distinct import totals
from ordcore.grading.rows import Rows, whole_if_possible
from ordcore.latent.fit import Fit
from ordcore.latent.fit_votes import MIN_RATERS
from ordcore.latent.model import Proxy, VoteModel
from ordcore.latent.raters import HeldOut
from ordcore.latent.sides import rater_biases
from ordcore.solvers.paired.answers import PROBIT_SCALE

GUESSES, REVERSED, SIDED = "close to guessing", "votes the other way round", "favours a side"
DISAGREES, PROXY = "disagrees with the others", "proxy"
# A rater with a smaller slope is close to guessing, as is a proxy that explains a smaller share.
MIN_SLOPE, MIN_EXPLAINED = 0.4, 0.1


def rater_table(model: VoteModel, weights: Mapping[str, float] | None = None) -> Rows:
    """By default a rater's weight is their slope. `weights` are others, by the raters' names."""
    merged, fit, slopes = model.merged, model.fit, model.rater_slopes()
    n_judged, flags = len(np.unique(fit.merged.rater)), np.full(len(slopes), "", object)
    if n_judged >= MIN_RATERS or any(not proxy.is_stated for proxy in model.proxies):
        flags[:] = [_flag(slope, MIN_SLOPE, "") for slope in slopes]
    agreement, misfit = _agreement_and_misfit(fit, fit.held_out_raters()) * (
        1 if n_judged > 1 else np.nan
    )
    for proxy in model.proxies:
        at, own = proxy.rater, proxy.model.fit
        agreement[at], misfit[at] = _agreement_and_misfit(own, _by_others(model, proxy))[:, at]
        flags[at] = PROXY if proxy.is_stated else _flag(slopes[at], MIN_EXPLAINED, DISAGREES)
    biases, is_biased = rater_biases(model)
    flags[(flags == "") & is_biased] = SIDED
    weight = slopes.clip(min=0.0)
    if weights is not None:
        weight = np.array([weights.get(name, 1.0) for name in merged.raters])
    columns = {
        "rater": merged.raters,
        "votes": whole_if_possible(totals(merged.rater, merged.votes.ballots())),
        "agreement": agreement,
        "misfit": misfit,
        "side_bias": biases,
        "flag": flags,
        "weight": weight,
    }
    return Rows.of_columns(list(columns), columns.values())


def _flag(slope: float, least: float, otherwise: str) -> str:
    return GUESSES if abs(slope) < least else REVERSED if slope < 0 else otherwise


def _by_others(model: VoteModel, proxy: Proxy) -> HeldOut:
    """A proxy's votes, beside the scores that the others define."""
    own, variances = proxy.model.fit, model.fit.score_variances
    first, second = own.merged.votes.first, own.merged.votes.second
    lead = model.scores[first] - model.scores[second]
    variance = variances[first] + variances[second]
    return HeldOut(own.cuts.answers, own.merged.rater, lead, variance, own.offsets, own.weight)


def _agreement_and_misfit(fit: Fit, held: HeldOut) -> Floats:
    """The misfit is the infit mean square of the share won, in which a tie is a half."""
    merged = fit.merged

    def total(values: Any) -> Any:
        return np.bincount(merged.rater, merged.votes.weight * values, len(merged.raters))

    lead, margin = held.lead + held.offset, fit.cuts.tie_margins()
    wins, losses = expit(
        [lead - margin, -lead - margin] / np.sqrt(1 + PROBIT_SCALE * held.variance)
    )
    agrees = np.sign((merged.won - 0.5) * lead.round(6))
    squares = (2 * merged.won - 1 - (wins - losses)) ** 2
    with np.errstate(invalid="ignore"):
        misfit = total(squares) / total(wins + losses - (wins - losses) ** 2 + 1e-9)
        return np.array([total(agrees > 0) / total(agrees != 0), misfit])
