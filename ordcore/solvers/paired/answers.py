"""The likelihood of a vote's answer, given a normal belief about its lead.

A rater perceives the lead plus logistic noise, and gives the answer whose interval holds that:

    P(answer) = logistic(lead - low) - logistic(lead - high)

A vote that is a probability counts as that share of a win, and the rest as a loss. A variance v of
the lead multiplies each logit by (1 + pi / 8 * v) ** -0.5, which is MacKay's approximation.
"""

from typing import NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Indices
from ordcore.solvers.jit import kernel
from ordcore.solvers.series import exp_minus, log

PROBIT_SCALE = np.pi / 8
BLOCK = 256


class Answers(NamedTuple):
    """`high` is infinite for the strongest win. For a probability both ends are 0."""

    low: Floats
    high: Floats
    # The probability, or else 1.
    won: Floats


class Factors(NamedTuple):
    """For each row, the normal factor exp(shift * lead - precision * lead^2 / 2) of one vote."""

    precision: Floats
    shift: Floats
    # The derivative of the vote's log likelihood in its lead.
    residual: Floats


@kernel
def _logistic(x: float) -> float:
    odds = exp_minus(min(abs(x), 60.0))
    return (odds if x < 0.0 else 1.0) / (1.0 + odds)


@kernel
def _log_logistic(x: float) -> float:
    return min(x, 0.0) - log(1.0 + exp_minus(abs(x)))


@kernel
def fit_factors(
    answers: Answers, leads: Floats, variances: Floats, noise: Floats, out: Factors
) -> None:
    """Each factor gets the slope and curvature of the log likelihood, averaged over the lead.

    `noise` is the variance of any part of the lead that no other vote shares, which is averaged
    over before the logarithm is taken. With no variances, the factors are those of Newton's method.
    """
    for i in range(len(leads)):
        lead, low, high, won = leads[i], answers.low[i], answers.high[i], answers.won[i]
        slope = 1.0 / np.sqrt(1.0 + PROBIT_SCALE * noise[i])
        scale = 1.0 / np.sqrt(1.0 + PROBIT_SCALE * (noise[i] + variances[i]))
        lost = 1.0 - won if won < 1.0 else 1.0
        under, over = _logistic(scale * (low - lead)), _logistic(scale * (lead - high))
        residual = slope * (won * under - lost * over)
        curvature = slope * scale * (won * under * (1.0 - under) + lost * over * (1.0 - over))
        out.precision[i], out.shift[i] = curvature, residual + curvature * lead
        out.residual[i] = residual


@kernel
def end_derivatives(
    answers: Answers,
    leads: Floats,
    variances: Floats,
    noise: Floats,
    weight: Floats,
    cell: Indices,
    out: Floats,
) -> None:
    """Add up, for each cell, the slope and the curvature of its votes' log likelihoods.

    `out` has those two for the low end of the interval, then for its high end, then for its width.
    """
    block = np.empty((6, BLOCK))  # Adding up apart lets the arithmetic be vectorised.
    for start in range(0, len(leads), BLOCK):
        at = slice(start, min(start + BLOCK, len(leads)))
        lead = leads[at]
        low = answers.low[at]
        high = answers.high[at]
        own = noise[at]
        other = variances[at]
        for i in range(len(lead)):
            slope = 1.0 / np.sqrt(1.0 + PROBIT_SCALE * own[i])
            scale = 1.0 / np.sqrt(1.0 + PROBIT_SCALE * (own[i] + other[i]))
            under = _logistic(scale * (low[i] - lead[i]))
            over = _logistic(scale * (lead[i] - high[i]))
            outside = exp_minus(min(slope * (high[i] - low[i]), 60.0))
            inverse = outside / (1.0 - outside + 1e-12)
            block[0, i], block[1, i] = -slope * under, slope * scale * under * (1.0 - under)
            block[2, i], block[3, i] = slope * over, slope * scale * over * (1.0 - over)
            block[4, i], block[5, i] = slope * inverse, slope * slope * inverse * (1.0 + inverse)
        cells, amounts = cell[at], weight[at]
        for i in range(len(lead)):
            for k in range(6):
                out[cells[i], k] += amounts[i] * block[k, i]


@kernel
def log_chances(answers: Answers, leads: Floats, variances: Floats) -> Floats:
    """The log likelihood of each answer."""
    logs = np.empty(len(leads))
    for i in range(len(leads)):
        scale = 1.0 / np.sqrt(1.0 + PROBIT_SCALE * variances[i])
        low, high, won = answers.low[i], answers.high[i], answers.won[i]
        above = _log_logistic(scale * (leads[i] - low))
        below = _log_logistic(scale * (high - leads[i]))
        between = log(1.0 - exp_minus(scale * (high - low)) + 1e-12)
        logs[i] = won * above + (1.0 - won) * below if won < 1.0 else above + below + between
    return logs
