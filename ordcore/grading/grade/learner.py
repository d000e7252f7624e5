"""The methods on offer, each fitted to any subset of a project's labels, tuning included."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.folds import assign_folds, splits_of
from ordcore.core.randomness import stream
from ordcore.data.votes import Comparisons, reweighted
from ordcore.grading.project import Project
from ordcore.models.consensus import Marks
from ordcore.models.fusion import fitter as fitted
from ordcore.models.fusion.fitter import FittedFusion, SubsetFitter
from ordcore.models.link import median_positions
from ordcore.models.registry import METHODS, POWERS

# With more labels and votes than this, the grid keeps every other value.
LARGE = 50_000
TUNING_FOLDS = 3


class Assessment(NamedTuple):
    position: Ints
    score: Floats
    probabilities: Floats
    # The score's standard error, or NaN if the method has none.
    error: Floats


class HeldOut(NamedTuple):
    """Predictions for labelled items, by a fit that did not see their labels."""

    position: Ints
    probabilities: Floats

    @classmethod
    def of_medians(cls, probabilities: Floats) -> "HeldOut":
        return cls(median_positions(probabilities), probabilities)


def assess(model: Any, X: Floats, ids: Any) -> Assessment:
    if isinstance(model, FittedFusion):
        return Assessment(*fitted.assess(model.predictor, X, ids))
    from ordcore.grading.grade import estimators  # Slow to import, and Fusion needs none of it.

    return Assessment(*estimators.assess(model, X, ids))


@dataclass
class Learner:
    project: Project
    method: str
    votes: Comparisons | None
    privileged: Floats | None
    _fusion: SubsetFitter | None = None

    def unaided(self) -> "Learner":
        """The same method without the votes or the privileged features."""
        return Learner(self.project, self.method, None, None)

    def fit(self, rows: Ints) -> Any:
        """The estimator, fitted on positions. No label outside `rows` has any part in it."""
        if self.method == "FUSION":
            return self._fusion_fitter().fit(rows)
        from ordcore.grading.grade import estimators  # Slow to import, and Fusion needs none of it.

        project, rows = self.project, self.project.in_fixed_order(rows)
        arguments: dict[str, Any] = {} if self.votes is None else {"comparisons": self.votes}
        if self.privileged is not None:
            arguments["privileged"] = self.privileged[rows]
        y, grid = self._positions(rows), self._grid()
        tuning = (grid, self._tuning_folds(rows, y)) if grid else None
        return estimators.fit(self.method, project, rows, y, arguments, tuning)

    def predict(self, train: Ints, test: Ints) -> HeldOut:
        """Fit to `train` and predict `test`. Training rows of one grade predict that grade."""
        project = self.project
        if np.ptp(labels := self._positions(train)) == 0:
            position = np.full(len(test), labels[0])
            return HeldOut(position, np.eye(len(project.grades))[position])
        if self.method == "FUSION":
            return self._predict_by_fusion(train, test)[0]
        found = assess(self.fit(train), project.X[test], [project.ids[row] for row in test])
        return HeldOut(found.position, found.probabilities)

    def predict_also_as_new(self, train: Ints, test: Ints) -> tuple[HeldOut, HeldOut]:
        """`predict`; and the same had nobody compared the items of `test`."""
        if self.method == "FUSION" and np.ptp(self._positions(train)):
            return self._predict_by_fusion(train, test)
        found = self.predict(train, test)
        if self.votes is None:
            return found, found
        on_test = np.isin([self.votes.first, self.votes.second], test).any(axis=0)
        others = reweighted(self.votes, self.votes.weight * ~on_test)
        return found, replace(self, votes=others).predict(train, test)

    def _predict_by_fusion(self, train: Ints, test: Ints) -> tuple[HeldOut, HeldOut]:
        as_they_are, as_new = self._fusion_fitter().held_out_chances(train, test)
        return HeldOut.of_medians(as_they_are), HeldOut.of_medians(as_new)

    def _fusion_fitter(self) -> SubsetFitter:
        if self._fusion is None:
            project, rows = self.project, self.project.labelled
            marks = Marks(rows, 0 * rows, project.position[rows].astype(float), np.ones(len(rows)))
            self._fusion = SubsetFitter(
                project.X,
                project.ids,
                project.panel.marks if project.panel else marks,
                len(project.grades),
                self.votes,
                project.feature_blocks,
                has_graders=project.panel is not None,
            )
        return self._fusion

    def _positions(self, rows: Ints) -> Ints:
        """Several graders' consensus must come from the marks of these rows alone."""
        project = self.project
        if project.panel is None:
            return project.position[rows]
        return project.panel.positions(len(project.ids), rows)[rows]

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
