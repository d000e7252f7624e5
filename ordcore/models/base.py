"""What every estimator shares: checking input, fitting along a grid, and calibrating."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import as_weights, require_finite, require_positive
from ordcore.core.errors import InputError
from ordcore.core.folds import grouped_folds, splits_of
from ordcore.data.grades import BLANK
from ordcore.data.names import as_names, numbered
from ordcore.models import targets
from ordcore.models.link import Link, on_full_scale
from ordcore.models.ordered import OrderedClassifierMixin, by_class
from ordcore.models.training_set import TrainingSet, read_comparisons, strict_votes
from ordcore.solvers.link.cumulative_link import solve_link
from ordcore.solvers.link.likelihood import Labels, base_rate_cuts
from ordcore.solvers.solution import Solution

FOLDS = 5
# The calibration's ridge, on scores of unit spread. It keeps the slope finite on separable labels.
RIDGE = 0.05


class OrdinalClassifier(OrderedClassifierMixin, BaseEstimator):
    """A subclass states its objective through `_prepare` and `_solve`, and predicts positions."""

    order: Any
    tol: float
    # The parameters that `_prepare` reads. A search repeats it only when one of them changes.
    _prepared_by: ClassVar[tuple[str, ...]] = ()
    # Whether a sample_weight counts labels against a penalty, so that its scale matters.
    _weights_are_counts: ClassVar[bool] = True
    # Whether the fitted model holds on to its training rows, which must then be its own copy.
    _keeps_rows: ClassVar[bool] = True
    # False after a fit whose objective is too flat to fix the predictions.
    _determined = True
    # With scikit-learn's metadata routing, `fit` gets the groups that a splitter gets.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, comparisons: Any = None, groups: Any = None
    ) -> Self:
        """Fit to the rows whose grade is not blank, and to the comparisons.

        `comparisons` is a `Comparisons`, or a tuple (A, B) with row i of A above row i of B.
        Rows with the same value in `groups` are held out together to calibrate the probabilities.
        """
        return self._fit(self._read(X, y, sample_weight, comparisons, groups))

    def predict(self, X: Any) -> NDArray[Any]:
        """The grade of each row."""
        check_is_fitted(self, "objective_")
        return self.order_[self._positions(self._read_rows(X))]

    def predict_proba(self, X: Any) -> Floats:
        """One column for each of `classes_`. The first call calibrates on held-out scores."""
        check_is_fitted(self, "objective_")
        scores = self._scores(self._read_rows(X))
        return by_class(self._calibration.link().probabilities(scores), self.order_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled rows."""
        return targets.accuracy(y, self.predict(X), sample_weight)

    def _check_parameters(self) -> None:
        require_positive(self, "tol")

    def _prepare(self, data: TrainingSet) -> Any:
        return data

    def _solve(self, prepared: Any, start: Any) -> Solution:
        """Minimise, from the variables of an earlier solution if given, and keep the model."""
        raise NotImplementedError

    def _positions(self, X: Floats) -> Ints:
        raise NotImplementedError

    def _scores(self, X: Floats) -> Floats:
        """Numbers that rise with the grade, from which probabilities are made."""
        raise NotImplementedError

    def _arrays(self) -> dict[str, NDArray[Any]]:
        """All that `_positions` and `_scores` need, for storing the model."""
        raise NotImplementedError

    def _restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        raise NotImplementedError

    def _read(
        self, X: Any, y: Any, sample_weight: Any = None, comparisons: Any = None, groups: Any = None
    ) -> TrainingSet:
        self._check_parameters()
        self.__dict__.pop("objective_", None)  # If this fit fails, the model is not half new.
        table = self._read_rows(X, reset=True)
        self.order_, position = targets.encode(y, self.order)
        self._declared = targets.declared_order(y, self.order) is not None
        if len(position) != len(table):
            raise InputError(f"X has {len(table)} rows, but y has {len(position)}.")
        weight = as_weights(sample_weight, len(table), "sample_weight", "rows")
        if not weight.any():
            raise InputError("Every sample_weight is zero.")
        rows = np.flatnonzero((position != BLANK) & (weight > 0))
        if len(rows) < len(table):
            labelled, position, weight = table[rows], position[rows], weight[rows]
        else:
            labelled = table.copy() if self._keeps_rows else table
        targets.require_two(self.order_[np.flatnonzero(np.bincount(position))])
        if self._weights_are_counts and not 0.1 <= weight.mean() <= 1e9:
            warnings.warn(
                f"sample_weight averages {weight.mean():.2g}, and {type(self).__name__} "
                "counts a weight of 1 as one label against its penalty. Scale the weights to "
                "average 1.",
                stacklevel=3,
            )
        votes = read_comparisons(comparisons, table, getattr(self, "feature_names_in_", None))
        if comparisons is not None:
            votes = strict_votes(votes)
        if groups is not None:
            groups = numbered(as_names(groups, len(table), "groups", "rows"))[1][rows]
        return TrainingSet(labelled, position, weight, rows, votes, group=groups)

    def _read_rows(self, X: Any, reset: bool = False) -> Floats:
        # Converting an array that needs no conversion takes as long as a step of a small fit.
        ready = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
        table = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=ready,
            dtype=np.float64,
            order="C",
            ensure_all_finite=False,
        )
        require_finite(table, "X")
        return np.require(table, requirements=["C", "W"])

    def _fit(self, data: TrainingSet) -> Self:
        self._record(self._solve(self._prepare(data), None))
        self._calibration = Calibration(self, data)
        return self

    def _fit_path(
        self, X: Any, y: Any, points: Sequence[Mapping[str, Any]], **arguments: Any
    ) -> Iterator[Self]:
        """Fit this same object at each point in turn, each fit starting from the last."""
        defaults = self.get_params()
        data = self.set_params(**points[0])._read(X, y, **arguments)
        prepared = start = settings = None
        for point in points:
            self.__dict__.update(defaults | dict(point))
            self._check_parameters()
            wanted = [getattr(self, name) for name in self._prepared_by]
            if wanted != settings:
                prepared, start, settings = self._prepare(data), None, wanted
            solution = self._solve(prepared, start)
            if start is not None and not solution.gap <= self.tol:
                solution = self._solve(prepared, None)
            self._record(solution)
            start = solution.variables
            yield self

    def _record(self, solution: Solution) -> None:
        self.objective_, self.gap_ = float(solution.objective), float(solution.gap)
        self.n_iter_ = max(int(solution.n_iter), 1)
        if not self.gap_ <= self.tol:
            warnings.warn(
                f"{self!r} stopped at a relative gap of {self.gap_:.2g}, above tol={self.tol:g}. "
                "Features on very different scales are the usual cause: standardise them.",
                ConvergenceWarning,
                stacklevel=4,
            )


class Calibration:
    """Probabilities for a model that has none, from a cumulative link on held-out scores.

    It holds the training set until they are wanted, as they cost five more fits.
    """

    def __init__(self, model: Any, data: TrainingSet | None, link: Link | None = None) -> None:
        self._model, self._data, self._link = copy(model), data, link
        if model is not None:
            vars(self._model).pop("_calibration", None)

    def link(self) -> Link:
        data, model = self._data, self._model
        if self._link is None:
            assert data is not None
            self._link = _calibrate(model, data)
            self._data = self._model = None
        return self._link


def _calibrate(model: Any, data: TrainingSet) -> Link:
    data = data.subset(np.lexsort([*data.X.T, data.position]))  # Row order must not matter.
    held_out = np.zeros(len(data.X))
    group = data.group if data.group is not None and np.ptp(data.group) else None
    folds = grouped_folds(data.position, group, FOLDS, np.random.default_rng(0))
    for train, test in splits_of(folds):
        part = data.subset(train)
        if len(part.present) > 1:
            refit = copy(model)
            refit._solve(refit._prepare(part), None)
            scores = refit._scores(data.X)
            centre, spread = _standard(scores, data.weight)
            held_out[test] = (scores[test] - centre) / spread
    labels = Labels(data.grade, data.weight, len(data.present))
    link = solve_link(held_out[:, None], labels, RIDGE, 1e-10).variables
    if link[0] < 0:  # Held-out scores that run backwards are chance: give the base rates.
        link = np.append(0.0, base_rate_cuts(labels))
    centre, spread = _standard(model._scores(data.X), data.weight)
    slope = float(link[0] / spread)
    return Link(slope, on_full_scale(link[1:] + slope * centre, data.present, len(model.order_)))


def _standard(scores: Floats, weight: Floats) -> tuple[float, float]:
    centre = float(np.average(scores, weights=weight))
    spread = float(np.sqrt(np.average((scores - centre) ** 2, weights=weight)))
    return centre, spread if spread > 1e-12 * max(abs(centre), 1e-3) else np.inf
