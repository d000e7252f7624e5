"""The registry of measures. Each is a function of `Predictions`, and is NaN where undefined."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from math import isfinite, nan
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError


@dataclass
class Predictions:
    """True and predicted grades, as positions from 0 on a scale of `n_grades`."""

    true: Ints
    predicted: Ints
    n_grades: int
    # A column for each grade.
    probabilities: Floats | None = None
    weight: Floats | None = None
    # Where each grade lies, if the grades are not one step apart.
    steps: Floats | None = None

    @cached_property
    def table(self) -> Floats:
        return confusion(self.true, self.predicted, self.n_grades, self.weight)

    @cached_property
    def distance(self) -> Floats:
        steps = np.arange(float(self.n_grades)) if self.steps is None else self.steps
        return np.abs(steps[:, None] - steps)


@dataclass(frozen=True)
class Measure:
    function: Callable[[Predictions], float]
    # As the head of a column, and in a sentence after "MAE is".
    title: str
    meaning: str
    # What a model whose `predict` takes `measure=` is asked to aim for: one of DEFAULT_MEASURES.
    decision: str = "mae"
    higher_is_better: bool = False
    needs_probabilities: bool = False
    # Among items of one true grade it says nothing, though its formula may give a number.
    needs_two_grades: bool = False

    @property
    def sign(self) -> int:
        """The factor that makes its values errors, of which less is better."""
        return -1 if self.higher_is_better else 1

    def value(self, predictions: Predictions) -> float:
        """The measure as a study scores it: NaN where it does not apply."""
        if self.needs_probabilities and predictions.probabilities is None:
            return nan
        if self.needs_two_grades and np.count_nonzero(predictions.table.sum(axis=1)) < 2:
            return nan
        return self.function(predictions)


def mze(p: Predictions) -> float:
    return _mean_cost(p, p.distance > 0)


def mae(p: Predictions) -> float:
    return _mean_cost(p, p.distance)


def within_one(p: Predictions) -> float:
    return _mean_cost(p, p.distance <= 1 + 1e-9)


def mmae(p: Predictions) -> float:
    by_grade = _mean_cost_by_grade(p, p.distance)
    return _ratio(by_grade.sum(), len(by_grade))


def max_mae(p: Predictions) -> float:
    return float(max(_mean_cost_by_grade(p, p.distance), default=nan))


def min_sensitivity(p: Predictions) -> float:
    return float(min(_mean_cost_by_grade(p, p.distance == 0), default=nan))


def qwk(p: Predictions) -> float:
    by_chance = p.table.sum(axis=1) @ p.distance**2 @ p.table.sum(axis=0)
    return 1 - _ratio((p.table * p.distance**2).sum() * p.table.sum(), by_chance)


def c_error(p: Predictions) -> float:
    """The share of pairs of unequal true grade that are put the wrong way round; a tie is half."""
    lower = p.table.cumsum(axis=0) - p.table
    lower_placed_higher = lower.sum(axis=1, keepdims=True) - lower.cumsum(axis=1)
    wrong = (p.table * (lower_placed_higher + 0.5 * lower)).sum()
    return _ratio(wrong, p.table.sum(axis=1) @ lower.sum(axis=1))


def kendall_tau(p: Predictions) -> float:
    """Tau-b. It has the numerator of the C-index, and allows for ties on both sides."""
    true_pairs, predicted_pairs = (_unequal_pairs(p.table.sum(axis=axis)) for axis in (1, 0))
    return _correlation((1 - 2 * c_error(p)) * true_pairs, true_pairs, predicted_pairs)


def spearman(p: Predictions) -> float:
    true, predicted = p.table.sum(axis=1), p.table.sum(axis=0)
    # Each grade's mean rank, less the mean of all ranks.
    a, b = (counts.cumsum() - counts / 2 - counts.sum() / 2 for counts in (true, predicted))
    spreads = [
        counts @ ranks**2 if np.count_nonzero(counts) > 1 else 0.0
        for counts, ranks in ((true, a), (predicted, b))
    ]
    return _correlation(a @ p.table @ b, *spreads)


def log_loss(p: Predictions) -> float:
    """An absent grade has probability 0, which counts as 1e-15."""
    assert p.probabilities is not None
    chances = p.probabilities[np.arange(len(p.true)), p.true]
    return _mean(-np.log(np.maximum(chances, 1e-15)), p.weight)


def rps(p: Predictions) -> float:
    """Summed over the grades, and not divided by their number."""
    assert p.probabilities is not None
    reached = np.arange(p.n_grades) >= p.true[:, None]
    return _mean(((p.probabilities.cumsum(axis=1) - reached) ** 2).sum(axis=1), p.weight)


# The keys are stored in results folders, so they never change.
MEASURES = {
    "mze": Measure(mze, "MZE", "the share of wrong grades", "mze"),
    "mae": Measure(mae, "MAE", "the mean distance in grades"),
    "c_error": Measure(c_error, "1 - C", "the share of pairs put in the wrong order", "c_error"),
    "mmae": Measure(
        mmae, "MMAE", "the MAE averaged over the true grades (AMAE), not their maximum", "mmae"
    ),
    "amae": Measure(mmae, "AMAE", "the MAE averaged over the true grades", "mmae"),
    "max_mae": Measure(max_mae, "Max MAE", "the largest MAE of any true grade", "mmae"),
    "qwk": Measure(
        qwk,
        "QWK",
        "Cohen's kappa with quadratic weights",
        higher_is_better=True,
        needs_two_grades=True,
    ),
    "within_one": Measure(
        within_one, "Within one", "the share at most one grade off", higher_is_better=True
    ),
    "min_sensitivity": Measure(
        min_sensitivity,
        "Min sensitivity",
        "the lowest share of right grades within a true grade",
        "mmae",
        higher_is_better=True,
    ),
    "kendall_tau": Measure(
        kendall_tau, "Kendall's tau", "the rank correlation tau-b", "c_error", higher_is_better=True
    ),
    "spearman": Measure(
        spearman, "Spearman's rho", "the correlation of ranks", "c_error", higher_is_better=True
    ),
    "rps": Measure(rps, "RPS", "the ranked probability score", needs_probabilities=True),
    "log_loss": Measure(
        log_loss,
        "Log loss",
        "minus the mean log probability of the true grade",
        needs_probabilities=True,
    ),
}
# What a study scores unless it is told otherwise: the measures of the two papers.
DEFAULT_MEASURES = ("mze", "mae", "c_error", "mmae")


def user_measure(name: str, function: Callable[[Ints, Ints], Any] | None = None) -> Measure:
    """`function` takes true and predicted positions, and gives an error.

    Without it, the measure can only be described.
    """
    return Measure(partial(_call_user, name, function), name, "an error that the study defines")


def described(name: str) -> Measure:
    """The title and direction of a measure in scores.csv."""
    return MEASURES.get(name) or user_measure(name)


def confusion(true: Ints, predicted: Ints, size: int, weight: Floats | None = None) -> Floats:
    """Rows are true positions, and columns predicted ones."""
    return (
        np.bincount(true * size + predicted, weight, size * size).reshape(size, size).astype(float)
    )


def _call_user(name: str, function: Any, p: Predictions) -> float:
    if p.weight is not None:
        raise InputError(f"The measure {name} cannot weigh rows. Leave out sample_weight.")
    try:
        value = function(p.true.copy(), p.predicted.copy())
    except Exception as error:  # A user's function can raise anything.
        frames = traceback.extract_tb(error.__traceback__)[1:]
        where = f" in {Path(frames[0].filename).name}, line {frames[0].lineno}" if frames else ""
        raise InputError(
            f"The measure {name} raised {error!r}{where}. "
            "It is called with two arrays: the true and the predicted positions, from 0."
        ) from error
    if not isinstance(value, Real) or not isfinite(value):
        shown = "NaN" if isinstance(value, Real) and value != value else f"{value!s:.60}"
        raise InputError(
            f"The measure {name} returned {shown}, and not one finite number, for {len(p.true)} "
            f"items with the true positions {np.unique(p.true).tolist()} and the predicted ones "
            f"{np.unique(p.predicted).tolist()}."
        )
    return float(value)


def _mean_cost(p: Predictions, cost: Any) -> float:
    return _ratio((p.table * cost).sum(), p.table.sum())


def _mean_cost_by_grade(p: Predictions, cost: Any) -> Floats:
    """The mean cost within each true grade that is present."""
    totals = p.table.sum(axis=1)
    return np.asarray((p.table * cost).sum(axis=1)[totals > 0] / totals[totals > 0])


def _unequal_pairs(counts: Floats) -> float:
    return float(counts[1:] @ counts.cumsum()[:-1])


def _correlation(product: float, true_spread: float, predicted_spread: float) -> float:
    """One grade predicted for all scores 0. As NaN, that failure would drop out of every mean."""
    if true_spread > 0 and predicted_spread <= 0:
        return 0.0
    return _ratio(product, np.sqrt(true_spread * predicted_spread))


def _mean(values: Floats, weight: Floats | None) -> float:
    if weight is None:
        return _ratio(values.sum(), len(values))
    return _ratio(float(values @ weight), weight.sum())


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else nan
