"""Tune a method on one training set, refit each measure's winner, and predict the test rows."""

import json
import traceback
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.files import under
from ordcore.evaluation import grid_search
from ordcore.evaluation.measures import DEFAULT_MEASURES, MEASURES, Measure
from ordcore.evaluation.predicting import MisleadingScoresWarning, Outputs, Point
from ordcore.pipeline.fits.fit import Fit, Fitter, TrainingRows, fitted_together, tuning_outputs
from ordcore.pipeline.methods.errors import cause_of, stops_the_job
from ordcore.pipeline.training.fold_result import WHOLE, FoldResult

# The measures to aim for, by name. Each gets its own predictions.
Aims = Mapping[str, Measure]
DEFAULT_AIMS: Aims = {name: MEASURES[name] for name in DEFAULT_MEASURES}


@dataclass
class Trial:
    """Labelled rows with the other arguments of `fit`, their inner folds, and the test rows."""

    X: Floats
    # Positions on the scale.
    y: Ints
    n_grades: int
    inner: Sequence[tuple[Ints, Ints]]
    X_test: Floats
    y_test: Ints
    # The test rows' places in the dataset.
    rows_test: Ints
    arguments: dict[str, Any] = field(default_factory=dict)
    # For each inner fold, the arguments that it takes in place of those.
    inner_arguments: Sequence[dict[str, Any]] | None = None
    # The other arguments of `predict`.
    test_arguments: dict[str, Any] = field(default_factory=dict)
    # Training rows with no label, which the last fit also gets; and their values of the arguments.
    unlabelled: tuple[Floats, dict[str, Any]] | None = None
    # Whether the inner fits get those too.
    tunes_with_unlabelled: bool = False

    def rows(self) -> TrainingRows:
        return TrainingRows(self.X, self.y, self.n_grades, self.arguments, self.unlabelled)

    def inner_rows(self, at: int) -> TrainingRows:
        """The training rows of one inner fold."""
        train = self.inner[at][0]
        arguments = self.inner_arguments[at] if self.inner_arguments else self.arguments
        arguments = grid_search.take_rows(arguments, train, len(self.y))
        unlabelled = self.unlabelled if self.tunes_with_unlabelled else None
        return TrainingRows(self.X[train], self.y[train], self.n_grades, arguments, unlabelled)


class Search:
    """The points of a grid, on one trial. One that raises is passed over, unless all do."""

    def __init__(self, model: Any, grid: Any, trial: Trial, fitter: Fitter) -> None:
        self._model, self._trial, self._fitter = model, trial, fitter
        self.points = grid_search.grid_points(model, grid)
        # By the place of its point.
        self.failures: dict[int, Exception] = {}

    def tuning_errors(self, measures: Sequence[Measure]) -> Floats:
        """The errors on the inner folds, of shape (inner folds, points, measures)."""
        trial, chances = self._trial, grid_search.wants_chances(self._model, measures)
        table = np.full((len(trial.inner), len(self.points), len(measures)), np.inf)
        for fold, (_, test) in enumerate(trial.inner):
            rows, X_test, true = trial.inner_rows(fold), trial.X[test], trial.y[test]
            # Neighbouring points often predict alike, and scoring takes as long as a small fit.
            scored: dict[bytes, list[float]] = {}
            for places in fitted_together(self._model, self.points):
                for at, outputs in self._outputs(places, rows, X_test, chances).items():
                    key = b"".join(each.tobytes() for each in outputs if each is not None)
                    if outputs[0] is not None and key not in scored:
                        scored[key] = grid_search.errors_of(outputs, true, trial.n_grades, measures)
                    table[fold, at] = np.inf if outputs[0] is None else scored[key]
        return table

    def best(self, errors: Floats | None) -> tuple[int, float]:
        """The winner's place and its mean, from errors of shape (inner folds, points)."""
        if errors is None:
            return 0, 0.0
        left = [at for at in range(len(self.points)) if at not in self.failures]
        points = [self.points[at] for at in left]
        best, error = grid_search.best_point(self._model, points, errors[:, left])
        return left[best], error

    @contextmanager
    def passing_over(self, at: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A user's estimator can raise anything.
            self.failures[at] = error
            if stops_the_job(error) or len(self.failures) == len(self.points):
                raise
            print(f"At {json.dumps(self.points[at], default=repr)}:", traceback.format_exc())

    def _outputs(
        self, places: list[int], rows: TrainingRows, X_test: Floats, chances: bool
    ) -> dict[int, Outputs]:
        def fitted(some: list[int]) -> dict[int, Outputs]:
            points = [self.points[at] for at in some]
            outputs = tuning_outputs(self._fitter, self._model, points, rows, X_test, chances)
            return dict(zip(some, outputs, strict=True))

        found: dict[int, Outputs] = {}
        if len(places := [at for at in places if at not in self.failures]) > 1:
            with suppress(ArithmeticError, ValueError):  # Then find the points that raise.
                return fitted(places)
        for at in places:
            with self.passing_over(at):
                found |= fitted([at])
        return found


def tune_and_predict(
    model: Any,
    grid: Any,
    trial: Trial,
    fitter: Fitter,
    aims: Aims = DEFAULT_AIMS,
    tuned_on: str | None = None,
) -> FoldResult:
    """Each of the `aims` picks its own winner, unless the one named `tuned_on` picks for all."""
    search, rows = Search(model, grid, trial, fitter), trial.rows()
    table = search.tuning_errors(list(aims.values())) if len(search.points) > 1 else None
    fits: dict[int, Fit] = {}
    winners: dict[str, int] = {}
    for name, measure in aims.items():
        errors = None if table is None else table[:, :, list(aims).index(tuned_on or name)]
        at, error = search.best(errors)
        while at not in fits:  # A winner may fail on all the rows, where it did not on a part.
            with search.passing_over(at):
                fit = Fit(fitter, model, search.points[at], rows)
                fit.predictions(trial.X_test, trial.test_arguments, _decisions(aims))
                fits[at] = fit
            at, error = search.best(errors)
        winners[name] = at
        if np.isnan(error) and (hasattr(model, "predict_proba") or not measure.needs_probabilities):
            warnings.warn(
                f"In some folds {measure.title} was undefined in every tuning fold, for want of "
                "two grades, so nothing was tuned for it.",
                MisleadingScoresWarning,
                stacklevel=1,
            )
    result = predict_each({name: fits[at] for name, at in winners.items()}, trial, aims)
    if table is not None:
        points = np.array(list(map(repr, search.points)))
        result.arrays |= {"tuning_errors": table, "tuning_points": points}
    result.details["chosen"] = {name: search.points[at] for name, at in winners.items()}
    if search.failures:
        result.details["passed_over"] = {
            _described(search.points[at]): cause_of(error) for at, error in search.failures.items()
        }
    for names, fit in _distinct(result.fits[WHOLE]).items():
        found = fit.predictions(trial.X_test, trial.test_arguments, _decisions(aims))
        result.arrays |= {f"model/{names}/{key}": a for key, a in under("model", found).items()}
        for name in names.split("+") if "best_params" in found else []:
            result.details.setdefault("own_choices", {})[name] = json.loads(
                str(found["best_params"])
            )
    return result


def predict_each(fits: Mapping[str, Fit], trial: Trial, aims: Aims = DEFAULT_AIMS) -> FoldResult:
    """Predict the test rows. `fits` has one for each of the `aims`."""
    arrays = {"rows": trial.rows_test, "true": trial.y_test}
    for name, measure in aims.items():
        found = fits[name].predictions(trial.X_test, trial.test_arguments, _decisions(aims))
        arrays[f"predicted/{name}"] = found[f"predicted/{measure.decision}"]
    asked = trial.X_test, trial.test_arguments
    return FoldResult({WHOLE: {}}, {}, arrays, {WHOLE: fits}, {WHOLE: asked})


def add_probabilities(
    result: FoldResult, trial: Trial, method: Mapping[str, Any], model: Any
) -> None:
    """Store each winner's probabilities, if `model` has any, so that no later use needs a refit."""
    if not hasattr(model, "predict_proba") or method.get("probabilities") is False:
        return
    for names, fit in _distinct(result.fits[WHOLE]).items():
        try:
            chances = fit.probabilities(trial.X_test, trial.test_arguments)
        except Exception as error:  # A user's estimator can raise anything.
            if stops_the_job(error) or method.get("probabilities"):
                raise
            message = f"In some folds it gave no probabilities: {error!r}."
            warnings.warn(message, MisleadingScoresWarning, stacklevel=1)
            return
        result.arrays[f"probabilities/{names}"] = chances


def _decisions(aims: Aims) -> set[str]:
    return {measure.decision for measure in aims.values()}


def _described(point: Point) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in point.items())


def _distinct(fits: Mapping[str, Fit]) -> dict[str, Fit]:
    """Each once, under the joined names of the measures that it won."""
    return {"+".join(name for name in fits if fits[name] is fit): fit for fit in fits.values()}
