"""Each rater's votes against what the other raters' votes predict."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ordcore.core.arrays import Floats
from ordcore.core.distinct import totals
from ordcore.grading.rows import Rows, whole_if_possible
from ordcore.latent.choices import MIN_RATERS
from ordcore.latent.fit import Fit
from ordcore.latent.model import Proxy, VoteModel
from ordcore.latent.raters import HeldOut
from ordcore.latent.sides import rater_biases
from ordcore.solvers.paired.answers import PROBIT_SCALE

# A rater is flagged if guessing explains their votes this many times better than the scores do,
# for each rater there is; and as reversed if the opposite of the scores does better again.
ODDS = 2.0
GUESSES, REVERSED, SIDED = "close to guessing", "votes the other way round", "favours a side"
DISAGREES, PROXY = "disagrees with the others", "proxy"
# A busy rater whose scores explain less than this share of the others' is close to guessing.
MIN_EXPLAINED = 0.1


def rater_table(model: VoteModel, weights: Mapping[str, float] | None = None) -> Rows:
    """By default a rater's weight is their slope. `weights` are others, by the raters' names."""
    merged, fit, n_raters = model.merged, model.fit, len(model.merged.raters)
    n_judged, held = len(np.unique(fit.merged.rater)), fit.held_out_raters()
    flags = _flags(held, n_raters) if n_judged >= MIN_RATERS else np.full(n_raters, "", object)
    agreement, misfit = _agreement_and_misfit(fit, held) * (1 if n_judged > 1 else np.nan)
    slopes = model.rater_slopes()
    for proxy in model.proxies:
        at, own = proxy.rater, proxy.model.fit
        agreement[at], misfit[at] = _agreement_and_misfit(own, _by_others(model, proxy))[:, at]
        flags[at] = (
            GUESSES
            if abs(slopes[at]) < MIN_EXPLAINED
            else REVERSED
            if slopes[at] < 0
            else DISAGREES
        )
        flags[at] = PROXY if proxy.is_stated else flags[at]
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


def _by_others(model: VoteModel, proxy: Proxy) -> HeldOut:
    """A proxy's votes, beside the scores that the others define."""
    own, variances = proxy.model.fit, model.fit.score_variances
    first, second = own.merged.votes.first, own.merged.votes.second
    lead, variance = (
        model.scores[first] - model.scores[second],
        variances[first] + variances[second],
    )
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


def _flags(held: HeldOut, n_raters: int) -> NDArray[np.object_]:
    sound, guessing, backwards = (held.log_likelihoods(np.full(n_raters, b)) for b in (1.0, 0, -1))
    enough, flags = np.log(ODDS * n_raters), np.full(n_raters, "", object)
    flags[guessing > sound + enough] = GUESSES
    flags[backwards > np.maximum(guessing, sound) + enough] = REVERSED
    # Where the others do no better than guessing either, the scores show nothing about anyone.
    gains = np.maximum(sound - guessing, -enough)
    flags[gains.sum() - gains < 2 * enough] = ""
    return flags
