"""Each rater's votes against what the other raters' votes predict."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ordcore.core.arrays import Floats
from ordcore.grading.rows import Rows, whole_if_possible
from ordcore.latent.model import VoteModel
from ordcore.latent.raters import HeldOut
from ordcore.latent.sides import rater_biases
from ordcore.solvers.paired.answers import PROBIT_SCALE

# With fewer raters, a disagreement does not show who is wrong.
MIN_RATERS = 3
# A rater is flagged if guessing explains their votes this many times better than the scores do,
# for each rater there is; and as reversed if the opposite of the scores does better again.
ODDS = 2.0
GUESSES, REVERSED, SIDED = "close to guessing", "votes the other way round", "favours a side"
PROXY = "proxy"


def rater_table(model: VoteModel, weights: Mapping[str, float] | None = None) -> Rows:
    """By default a rater's weight is their slope. `weights` are others, by the raters' names."""
    merged, fit, n_raters = model.merged, model.fit, len(model.merged.raters)
    n_judged, held = len(np.unique(fit.merged.rater)), fit.held_out_raters()
    flags = _flags(held, n_raters) if n_judged >= MIN_RATERS else np.full(n_raters, "", object)
    agreement, misfit = _agreement_and_misfit(model, held) * (1 if n_judged > 1 else np.nan)
    biases, is_biased = rater_biases(model)
    flags[(flags == "") & is_biased] = SIDED
    flags[[proxy.rater for proxy in model.proxies]] = PROXY
    weight = model.rater_slopes().clip(min=0.0)
    if weights is not None:
        weight = np.array([weights.get(name, 1.0) for name in merged.raters])
    columns = {
        "rater": merged.raters,
        "votes": whole_if_possible(np.bincount(merged.rater, merged.votes.ballots())),
        "agreement": agreement,
        "misfit": misfit,
        "side_bias": biases,
        "flag": flags,
        "weight": weight,
    }
    return Rows.of_columns(list(columns), columns.values())


def _agreement_and_misfit(model: VoteModel, held: HeldOut) -> Floats:
    """The misfit is the infit mean square of the share won, in which a tie is a half."""
    merged = model.fit.merged

    def total(values: Any) -> Any:
        return np.bincount(merged.rater, merged.votes.weight * values, len(merged.raters))

    lead, margin = held.lead + held.offset, model.fit.cuts.tie_margins()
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
