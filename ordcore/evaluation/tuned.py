"""An estimator that picks its own parameters."""

from inspect import signature
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ordcore.core.arrays import Floats, Ints
from ordcore.core.checks import require_choice
from ordcore.core.errors import InputError
from ordcore.core.folds import splits_of
from ordcore.core.randomness import as_generator
from ordcore.data.grades import BLANK
from ordcore.data.names import as_names, numbered
from ordcore.data.votes import Comparisons
from ordcore.evaluation import grid_search, predicting
from ordcore.evaluation.measures import MEASURES, Measure, user_measure
from ordcore.evaluation.splits import inner_folds
from ordcore.models import interface, targets
from ordcore.models.ordered import OrderedClassifierMixin, by_class


class Tuned(OrderedClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Grid search by cross-validation of the labelled rows, warm-started along the grid.

    All comparisons stay in every inner fit. Ties go to the largest `alpha`, then to the values
    nearest 1, then to the smaller ones. The winner is refitted on all rows.

    Parameters
    ----------
    model : an estimator of ours, a pipeline, or any scikit-learn classifier or regressor
    grid : dict of lists, or a list of such dicts
    measure : the name of one in `ordcore.metrics`, or a function that takes true and predicted
        positions and gives an error
    cv : int or splitter
    random_state : seeds the folds, if `cv` is a number
    order : the grades from low to high; by default the model's own

    Attributes
    ----------
    best_params_, best_estimator_, order_, classes_
    best_error_ : the winner's mean error. It is optimistic, since it was the least of many. A
        measure of which more is better is negated, and "c_index" gives 1 - C.

    Examples
    --------
    >>> from ordcore import POM
    >>> X, y = [[x] for x in range(12)], [0] * 4 + [1] * 4 + [2] * 4
    >>> Tuned(POM(), {"lam": [0.1, 1000]}).fit(X, y).best_params_
    {'lam': 0.1}
    """

    def __init__(
        self,
        model: Any,
        grid: Any,
        measure: Any = "mae",
        cv: Any = 3,
        random_state: Any = 0,
        order: Any = None,
    ) -> None:
        self.model = model
        self.grid = grid
        self.measure = measure
        self.cv = cv
        self.random_state = random_state
        self.order = order

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        comparisons: Any = None,
        privileged: Any = None,
        groups: Any = None,
        **arguments: Any,
    ) -> Self:
        """`groups` stay whole in the folds. The model's `fit` gets them too, if it takes them."""
        measure = self._chosen_measure()
        if isinstance(comparisons, Comparisons):  # Before the folds cut X.
            comparisons = comparisons.on_rows_of(X, arguments.get("ids"))
        named = {"sample_weight": sample_weight, "comparisons": comparisons}
        named["privileged"] = privileged
        named["groups"] = groups if interface.takes(self.model, "fit", "groups") else None
        arguments |= {name: value for name, value in named.items() if value is not None}
        points = grid_search.grid_points(self.model, self.grid)
        order_names = predicting.order_parameters(self.model)
        order = self.order
        if order is None and order_names:
            order = self.model.get_params()[order_names[-1]]
        X = X if hasattr(X, "shape") else np.asarray(X)
        validate_data(self, X, skip_check_array=True)
        self.order_, grade = targets.encode(y, order)
        self._declared = targets.declared_order(y, order) is not None
        if X.shape[:1] != grade.shape:
            raise InputError(f"X has shape {X.shape}, but y has {len(grade)} rows.")
        labelled = np.flatnonzero(grade != BLANK)
        targets.require_two(self.order_[np.unique(grade[labelled])])

        size = len(self.order_)
        _check_once(self.model, points[0], X, grade, size, arguments)
        errors = [
            grid_search.split_errors(self.model, points, X, grade, size, each, arguments, [measure])
            for each in self._splits(X, grade, groups)
        ]
        if not errors:
            raise InputError("No fold of cv has labelled rows for both training and testing.")
        winner, self.best_error_ = grid_search.best_point(
            self.model, points, np.array(errors)[..., 0]
        )
        self.best_params_ = points[winner]
        final = clone(self.model).set_params(**self.best_params_)
        final.set_params(**dict.fromkeys(order_names, self.order_.tolist()))
        self._on_positions = not order_names
        if interface.is_ours(final):  # It may learn from the unlabelled rows too.
            final.fit(X, y, **arguments)
        else:
            target = grade[labelled] if self._on_positions else self.order_[grade[labelled]]
            rows = grid_search.take_rows(arguments, labelled, len(grade))
            final.fit(_safe_indexing(X, labelled), target, **rows)
        self.best_estimator_ = final
        return self

    def predict(self, X: Any, **arguments: Any) -> NDArray[Any]:
        check_is_fitted(self, "best_estimator_")
        if not self._on_positions:
            return np.asarray(self.best_estimator_.predict(X, **arguments))
        size = len(self.order_)
        return self.order_[predicting.predict_positions(self.best_estimator_, X, size, **arguments)]

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: Any, **arguments: Any) -> Floats:
        """One column for each of `classes_`."""
        check_is_fitted(self, "best_estimator_")
        chances = np.asarray(self.best_estimator_.predict_proba(X, **arguments))
        if not self._on_positions:
            return chances
        table = np.zeros((len(chances), len(self.order_)))
        table[:, self.best_estimator_.classes_] = chances
        return by_class(table, self.order_)

    @available_if(lambda self: hasattr(self.model, "latent"))
    def latent(self, X: Any, **arguments: Any) -> Floats:
        check_is_fitted(self, "best_estimator_")
        return np.asarray(self.best_estimator_.latent(X, **arguments))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled rows."""
        return targets.accuracy(y, self.predict(X), sample_weight)

    def _chosen_measure(self) -> Measure:
        if callable(self.measure):
            return user_measure(getattr(self.measure, "__name__", "given"), self.measure)
        require_choice(self, "measure", [*MEASURES, "c_index"])
        measure = MEASURES["c_error" if self.measure == "c_index" else self.measure]
        if measure.needs_probabilities and not hasattr(self.model, "predict_proba"):
            raise InputError(f"{self.measure} needs a model that has predict_proba.")
        return measure

    def _splits(self, X: Any, grade: Ints, groups: Any) -> list[tuple[Ints, Ints]]:
        labelled = np.flatnonzero(grade != BLANK)
        if isinstance(self.cv, Integral):
            if int(self.cv) < 2:
                raise InputError(f"cv must be at least 2, not {self.cv}.")
            rng = as_generator(self.random_state)
            group = None
            if groups is not None:
                group = numbered(as_names(groups, len(grade), "groups", "rows"))[1]
            splits = splits_of(inner_folds(labelled, grade, group, int(self.cv), rng))
            return [(labelled[train], labelled[test]) for train, test in splits]
        rows = np.arange(len(grade))
        splits = [
            (np.intersect1d(rows[train], labelled), np.intersect1d(rows[test], labelled))
            for train, test in check_cv(self.cv).split(X, grade, groups)
        ]
        return [(train, test) for train, test in splits if len(train) and len(test)]


def declared_order_of(model: Any) -> NDArray[Any] | None:
    """The order of the grades that a fitted model, perhaps in a pipeline or a search, was told."""
    if isinstance(model, OrderedClassifierMixin):
        return model.order_ if getattr(model, "_declared", True) else None
    inner = (
        model.steps[-1][1] if hasattr(model, "steps") else getattr(model, "best_estimator_", None)
    )
    return None if inner is None else declared_order_of(inner)


def _check_once(model: Any, point: Any, X: Any, grade: Ints, size: int, arguments: Any) -> None:
    """Check the whole input first, so that an error names the user's row and not a fold's."""
    if interface.is_ours(model):
        for name in arguments.keys() - signature(model.fit).parameters.keys():
            raise InputError(f"{type(model).__name__}.fit takes no {name}.")
        blanked = np.where(grade == BLANK, np.nan, grade)
        first = predicting.on_positions(model, size).set_params(**point)
        interface.check_input(first, X, blanked, **arguments)
