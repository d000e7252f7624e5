"""Each rater's votes against what the other raters' votes predict."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ordcore.core.arrays import Floats
from ordcore.grading.rank.scores import Scores
from ordcore.grading.rows import Rows
from ordcore.solvers.paired.strengths import Sides, StrengthProblem

N_FOLDS = 10
# With fewer raters, a disagreement does not show who is wrong.
MIN_RATERS = 3
# While the others are judged, no rater has more than this share of the votes' weight.
MAX_SHARE = 0.25
# A rater is flagged if guessing explains their votes this many times better than the scores do,
# for each rater there is; and as reversed if the opposite of the scores does better again.
ODDS = 2.0
BIAS_LOGITS, BIAS_ERRORS = 0.5, 3.5
GUESSES, REVERSED, SIDED = "close to guessing", "votes the other way round", "favours a side"


def rater_table(scores: Scores, weights: Mapping[str, float] | None = None) -> Rows:
    """`weights` are those that a model gave to the raters, by their names."""
    merged, duels = scores.merged, scores.merged.duels
    n_raters, has_others = len(merged.raters), len(merged.raters) > 1

    def total(values: Any) -> Any:
        return np.bincount(merged.rater, duels.weight * values)

    flags = np.full(n_raters, "", object)
    chance = _held_out_chances(scores, flags == "") if has_others else np.full(len(duels.won), 0.5)
    if n_raters >= MIN_RATERS:
        flags = _flags(scores, chance)
        # A bad rater adds noise to the scores by which the others were judged.
        if (flags != "").any() and (flags == "").sum() >= 2:
            chance = _held_out_chances(scores, flags == "")
            flags = _flags(scores, chance)
    agrees = np.sign((duels.won - 0.5).round(9) * (chance - 0.5).round(9))
    with np.errstate(invalid="ignore"):
        agreement = total(agrees > 0) / total(agrees != 0)
    misfit = total((duels.won - chance) ** 2) / total(scores.dispersion * chance * (1 - chance))
    bias, is_biased = _side_biases(scores)
    flags[(flags == "") & is_biased] = SIDED
    columns = {
        "rater": merged.raters,
        "votes": _count_votes(scores),
        "agreement": agreement,
        "misfit": misfit if has_others else [np.nan],
        "side_bias": bias,
        "flag": flags,
    }
    if weights is not None:
        columns["weight"] = [weights.get(name, 1.0) for name in merged.raters]
    return Rows.of_columns(list(columns), columns.values())


def _count_votes(scores: Scores) -> list[float]:
    """A ranking is one vote."""
    merged = scores.merged
    count = merged.duels.weight * (merged.ranking < 0)
    firsts = np.unique(merged.ranking, return_index=True)[1]
    count[firsts[merged.ranking[firsts] >= 0]] = 1
    return [
        int(each) if each.is_integer() else each
        for each in np.bincount(merged.rater, count).tolist()
    ]


def _held_out_chances(scores: Scores, is_trusted: NDArray[np.bool_]) -> Floats:
    """The chance that each duel's first item wins, from the votes of other, trusted raters."""
    merged, duels = scores.merged, scores.merged.duels
    totals, chance = np.bincount(merged.rater, duels.weight), np.empty(len(duels.won))
    fold = np.argsort(np.argsort(-totals, kind="stable")) % N_FOLDS
    for left_out in np.unique(fold):
        used = totals * is_trusted * (fold != left_out)
        others = np.maximum(used.sum() - used, 0.0)
        most = np.where(others > 0, others * MAX_SHARE / (1 - MAX_SHARE), np.inf)
        most = np.maximum(most, np.median(used[used > 0]) if used.any() else 0.0)
        fit = scores.refit((np.minimum(used, most) / totals)[merged.rater])
        leads, at = duels.leads(fit.strengths), fold[merged.rater] == left_out
        if merged.sides is not None:
            leads += merged.sides.side * fit.biases[merged.rater]
        # Uncertainty in the scores draws the chance towards a half.
        variance = fit.variances[duels.first] + fit.variances[duels.second]
        chance[at] = expit(leads / np.sqrt(1 + np.pi / 8 * variance))[at]
    return chance.clip(1e-3, 1 - 1e-3)


def _flags(scores: Scores, chance: Floats) -> NDArray[np.object_]:
    duels, rater = scores.weighted(), scores.merged.rater
    sound, guessing, backwards = (
        np.bincount(rater, duels.weight * (duels.won * np.log(p) + (1 - duels.won) * np.log(1 - p)))
        for p in (chance, np.full(len(chance), 0.5), 1 - chance)
    )
    enough, flags = np.log(ODDS * len(sound)), np.full(len(sound), "", object)
    flags[guessing > sound + enough] = GUESSES
    flags[backwards > np.maximum(guessing, sound) + enough] = REVERSED
    # Where the others do no better than guessing either, the scores show nothing about anyone.
    gains = np.maximum(sound - guessing, -enough)
    flags[gains.sum() - gains < 2 * enough] = ""
    return flags


def _side_biases(scores: Scores) -> tuple[Floats, NDArray[np.bool_]]:
    """Each rater's in logits, whether or not the scores remove it; and whether it is clear."""
    merged, duels = scores.merged, scores.weighted()
    if not merged.side.any():
        return np.full(len(merged.raters), np.nan), np.zeros(len(merged.raters), bool)
    sides = Sides(merged.side, merged.rater)
    fit = StrengthProblem(duels, len(scores.component), scores.variance, sides).solve()
    chance = expit(duels.leads(fit.strengths) + merged.side * fit.biases[merged.rater])
    information = np.bincount(merged.rater, duels.weight * chance * (1 - chance) * sides.side**2)
    size = np.abs(fit.biases)
    is_clear = (size > BIAS_LOGITS) & (size * np.sqrt(information) > BIAS_ERRORS)
    return np.where(information > 0, fit.biases, np.nan), is_clear
