"""The methods on offer, each fitted to any subset of a project's labels, tuning included."""

from copy import copy
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ordcore.comparisons import Comparisons
from ordcore.errors import InputError, unknown_name
from ordcore.grading.project import Project
from ordcore.solvers.arrays import Floats, Ints
from ordcore.tuning import Tuned

# Each paper method, and the parameter that weighs its labels.
TUNED = {"POM": "lam", "SVLOR": "C", "SVOREX": "C", "SVORIM": "C", "LDLOR": "C", "DMLNN": None}
ESTIMATORS = {"FUSION": "Fusion", "SVORIM+": "SVORIMPlus"} | {
    name + suffix: name for name in TUNED for suffix in ("", "-R")
}
POWERS = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
# With more labels and votes than this, the grid has every other power of ten.
LARGE = 50_000


class Assessment(NamedTuple):
    position: Ints
    score: Floats
    probabilities: Floats


def choose_method(stated: str | None, has_votes: bool, has_privileged: bool) -> str:
    name = (stated or ("SVORIM+" if has_privileged else "FUSION")).strip().upper()
    if name not in ESTIMATORS:
        raise unknown_name("method", stated, ESTIMATORS)
    if has_privileged != (name == "SVORIM+"):
        raise InputError("--privileged and the method SVORIM+ go together: each needs the other.")
    if has_votes and has_privileged:
        raise InputError("SVORIM+ takes no votes. Give --privileged or --comparisons, not both.")
    if has_votes and name in TUNED:
        raise InputError(
            f"{name} would ignore the votes. Use {name}-R, or leave out --comparisons."
        )
    return name


def estimator_class(method: str) -> Any:
    return getattr(import_module("ordcore"), ESTIMATORS[method])


def assess(model: Any, X: Floats, ids: Any) -> Assessment:
    if hasattr(model, "_predictor"):
        return Assessment(model.predict(X, ids), model.latent(X, ids), model.predict_proba(X, ids))
    return Assessment(model.predict(X), model._scores(X), model.predict_proba(X))


@dataclass
class Learner:
    project: Project
    method: str
    votes: Comparisons | None
    privileged: Floats | None
    _fusion: Any = None

    def unaided(self) -> "Learner":
        """The same method without the votes or the privileged features."""
        return Learner(self.project, self.method, None, None)

    def fit(self, rows: Ints) -> Any:
        """The estimator, fitted on positions. No label outside `rows` has any part in it."""
        project = self.project
        model = estimator_class(self.method)(order=range(len(project.grades)))
        if self.method == "FUSION":
            return self._fit_fusion(model, rows)
        arguments: dict[str, Any] = {} if self.votes is None else {"comparisons": self.votes}
        rows = project.in_fixed_order(rows)
        if self.privileged is not None:
            arguments["privileged"] = self.privileged[rows]
        X, y = project.X[rows], project.position[rows]
        if grid := self._grid():
            return Tuned(model, grid).fit(X, y, **arguments).best_estimator_
        return model.fit(X, y, **arguments)

    def predict(self, train: Ints, test: Ints) -> Assessment:
        """Training rows of one grade predict that grade."""
        project = self.project
        if np.ptp(project.position[train]) == 0:
            position = np.full(len(test), project.position[train[0]])
            return Assessment(position, 0.0 * position, np.eye(len(project.grades))[position])
        return assess(self.fit(train), project.X[test], [project.ids[row] for row in test])

    def _fit_fusion(self, model: Any, rows: Ints) -> Any:
        """What it learns from the votes involves no label, so that is done once."""
        if self._fusion is None:
            project = self.project
            y = np.where(project.position >= 0, project.position, np.nan)
            self._fusion = (
                model,
                model._prepare(model._read(project.X, y, None, self.votes, project.ids)),
            )
        model, material = copy(self._fusion[0]), self._fusion[1]
        model._record(model._solve(material.with_labels(rows), None))
        return model

    def _grid(self) -> Any:
        if self.method == "SVORIM+":
            # Standardised rows are about the root of twice their length apart.
            grid: dict[str, list[Any]] = {"C": POWERS[2:5]}
            if self.privileged is not None:
                grid |= {"gamma": POWERS[2:5], "sigma_star": [2 * self.privileged.shape[1] ** 0.5]}
            width = self.project.X.shape[1] ** 0.5
            return [grid | {"kernel": ["linear"]}, grid | {"sigma": [width]}]
        weight, n_votes = TUNED[ESTIMATORS[self.method]], len(self.votes.first) if self.votes else 0
        powers = POWERS[:: 2 if len(self.project.labelled) + n_votes > LARGE else 1]
        return {} if weight is None else {weight: powers} | ({"alpha": powers} if n_votes else {})
