"""The methods on offer, each fitted to any subset of a project's labels, tuning included."""

import warnings
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.folds import assign_folds, splits_of
from ordcore.core.randomness import stream
from ordcore.data.votes import Comparisons
from ordcore.grading.project import Project
from ordcore.models.consensus import consensus_positions
from ordcore.models.fusion.fitter import TOL, FusionFitter
from ordcore.models.fusion.labels.stage import GradeFit
from ordcore.models.fusion.predictor import Predictions, Predictor
from ordcore.models.link import median_positions
from ordcore.models.registry import METHODS, POWERS

# With more labels and votes than this, the grid keeps every other value.
LARGE = 50_000
TUNING_FOLDS = 3


class Fitted(NamedTuple):
    # Fusion's `Predictor`, or an estimator; and what it found, such as "thresholds_".
    model: Any
    attributes: Mapping[str, Any]
    # What Fusion's predictor was made from.
    fusion: GradeFit | None = None


class Assessment(NamedTuple):
    position: Ints
    score: Floats
    probabilities: Floats
    # The score's standard error, or NaN if the method has none.
    error: Floats

    @classmethod
    def of(cls, found: Predictions) -> "Assessment":
        return cls(median_positions(found.chances), found.scores, found.chances, found.errors)


class HeldOut(NamedTuple):
    """Predictions by a fit that did not see the items' labels."""

    position: Ints
    probabilities: Floats
    score: Floats

    @classmethod
    def of(cls, found: Assessment) -> "HeldOut":
        return cls(found.position, found.probabilities, found.score)

    def of_rows(self, rows: Any) -> "HeldOut":
        return HeldOut._make(part[rows] for part in self)


def expected_errors(found: Assessment | HeldOut) -> Floats:
    """How many grades each prediction is expected to be off by."""
    steps = np.arange(found.probabilities.shape[1])
    return np.asarray((found.probabilities * np.abs(steps - found.position[:, None])).sum(axis=1))


def assess(model: Any, X: Floats, ids: Any) -> Assessment:
    """`model` is Fusion's `Predictor`, or an estimator that was fitted to positions."""
    if isinstance(model, Predictor):
        return Assessment.of(model(X, ids))
    from ordcore.models.interface import grade_scores  # It imports scikit-learn, which is slow.

    named = [ids] if _takes_ids(model) else []
    score = model.latent(X, ids) if named else grade_scores(model, X)
    no_errors = np.full(len(X), np.nan)
    return Assessment(model.predict(X, *named), score, model.predict_proba(X, *named), no_errors)


def _takes_ids(estimator: Any) -> bool:
    return "ids" in signature(estimator.fit).parameters


@dataclass
class Learner:
    project: Project
    method: str
    votes: Comparisons | None
    privileged: Floats | None
    # What a label of each grade counts for, if not 1.
    grade_weights: Floats | None = None

    def unaided(self) -> "Learner":
        """The same method without the votes or the privileged features."""
        return replace(self, votes=None, privileged=None)

    def weighted(self, grade_weights: Floats) -> "Learner":
        """It keeps what was learned from the votes."""
        learner = copy(self)
        learner.grade_weights = grade_weights
        return learner

    @cached_property
    def fusion(self) -> FusionFitter:
        project, blocks = self.project, self.project.encoding.block_numbers()
        ids = np.array(project.ids, str)
        marks, n_grades = project.marks, project.grades.size
        return FusionFitter(project.X, ids, marks, n_grades, self.votes, blocks, self.privileged)

    def fit(self) -> Fitted:
        """The model of all the labels."""
        if self.method != "FUSION":
            estimator = self._fit_estimator(self.project.labelled)
            return Fitted(estimator, vars(estimator))
        predictor, attributes, solution, grade_fit = self.fusion.fit(
            grade_weights=self.grade_weights, has_folds=True
        )
        if not solution.gap <= TOL:
            warnings.warn(
                f"The fit to the labels stopped at a relative gap of {solution.gap:.2g}, so its "
                "probabilities may be a little off.",
                stacklevel=1,
            )
        return Fitted(predictor, attributes, grade_fit)

    def predict(self, train: Ints, test: Ints) -> HeldOut:
        """Fit to `train` and predict `test`. Training rows of one grade predict that grade."""
        return self._predict(train, test, [self.project.ids[row] for row in test])

    def predict_also_as_new(self, train: Ints, test: Ints, more: Ints) -> tuple[HeldOut, HeldOut]:
        """`predict` for `test` and then `more`; and the same had nobody compared those items."""
        rows = np.append(test, more)
        if self.method == "FUSION" and np.ptp(self._positions(train)):
            return self._predict_by_fusion(train, rows)
        found = self.predict(train, rows)
        if self.votes is None:
            return found, found
        on_test = np.isin([self.votes.first, self.votes.second], test).any(axis=0)
        others = self.votes.changed(weight=self.votes.weight * ~on_test)
        return found, replace(self, votes=others)._predict(train, rows, [""] * len(rows))

    def _predict(self, train: Ints, test: Ints, ids: list[str]) -> HeldOut:
        if np.ptp(labels := self._positions(train)) == 0:
            position = np.full(len(test), labels[0])
            return HeldOut(position, np.eye(self.project.grades.size)[position], 0.0 * position)
        if self.method == "FUSION":
            return self._predict_by_fusion(train, test)[0]
        return HeldOut.of(assess(self._fit_estimator(train), self.project.X[test], ids))

    def _predict_by_fusion(self, train: Ints, test: Ints) -> tuple[HeldOut, HeldOut]:
        as_they_are, as_new = self.fusion.held_out(train, test, self.grade_weights)
        return HeldOut.of(Assessment.of(as_they_are)), HeldOut.of(Assessment.of(as_new))

    def _fit_estimator(self, rows: Ints) -> Any:
        """Tuned and fitted to positions. No label outside `rows` has any part in it."""
        from ordcore.evaluation.tuned import Tuned  # It imports scikit-learn, which is slow.

        project, rows = self.project, self.project.in_fixed_order(rows)
        model = METHODS[self.method].estimator_class()(order=range(project.grades.size))
        arguments: dict[str, Any] = {} if self.votes is None else {"comparisons": self.votes}
        if self.privileged is not None:
            arguments["privileged"] = self.privileged[rows]
        if _takes_ids(model):
            arguments["ids"] = [project.ids[row] for row in rows]
        elif len(np.unique(project.group[rows])) >= TUNING_FOLDS:
            arguments["groups"] = project.group[rows]
        X, y = project.X[rows], self._positions(rows)
        if self.grade_weights is not None:
            arguments["sample_weight"] = self.grade_weights[y]
        if not (grid := self._grid()):
            return model.fit(X, y, **arguments)
        search = Tuned(model, grid, cv=self._tuning_folds(rows, y))
        return search.fit(X, y, **arguments).best_estimator_

    def _positions(self, rows: Ints) -> Ints:
        """Several graders' consensus must come from the marks of these rows alone."""
        return consensus_positions(self.project.marks.on(rows), len(self.project.items))[rows]

    def _tuning_folds(self, rows: Ints, position: Ints) -> Any:
        groups, leaders, group = np.unique(
            self.project.group[rows], return_index=True, return_inverse=True
        )
        if len(groups) < TUNING_FOLDS:
            return TUNING_FOLDS
        return splits_of(assign_folds(position[leaders], TUNING_FOLDS, stream("tuning"))[group])

    def _grid(self) -> Any:
        if self.method == "SVORIM+":
            # Standardised rows are about the root of twice their length apart.
            grid: dict[str, list[Any]] = {"C": POWERS[2:5]}
            if self.privileged is not None:
                grid |= {"gamma": POWERS[2:5], "sigma_star": [2 * self.privileged.shape[1] ** 0.5]}
            width = self.project.X.shape[1] ** 0.5
            return [grid | {"kernel": ["linear"]}, grid | {"sigma": [width]}]
        n_votes = len(self.votes.first) if self.votes else 0
        step = 2 if len(self.project.labelled) + n_votes > LARGE else 1
        # alpha weighs the votes, so without them there is nothing to tune in it.
        grid = METHODS[self.method].grid
        return {name: values[::step] for name, values in grid.items() if n_votes or name != "alpha"}
