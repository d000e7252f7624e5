"""Fit a method to some rows, and ask it for predictions. The cache may spare both.

A fit's key hashes this file and the estimator's code, with all that they import. So no edit to a
study or a measure fits anything again, unless it changes the rows.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.core.files import Arrays
from ordcore.data.votes import Comparisons
from ordcore.evaluation import predicting
from ordcore.evaluation.predicting import Outputs, Point
from ordcore.models import interface


class Fitter:
    """Calls a method, and keeps nothing. A training job has a `FitCache` in its place."""

    def __init__(self, calling: Callable[[], AbstractContextManager[Any]]) -> None:
        # The context in which the method's own code runs.
        self.calling = calling

    def answer(self, key: str, n_fits: int, work: Callable[[], Arrays]) -> Arrays:
        """`key` hashes all that decides the result of `work`, beside the method and its seed."""
        with self.calling():
            return work()


@dataclass(frozen=True)
class TrainingRows:
    X: Floats
    # Positions on the scale.
    y: Ints
    n_grades: int
    # The other arguments of `fit`.
    arguments: Mapping[str, Any] = field(default_factory=dict)
    # Rows with no label, and their values of any arguments that have one for each row.
    unlabelled: tuple[Floats, Mapping[str, Any]] | None = None

    @cached_property
    def digest(self) -> str:
        return data_hash([self.X, self.y, self.n_grades, self.arguments, self.unlabelled])

    def given_to(self, model: Any) -> tuple[Floats, Any, dict[str, Any]]:
        """X, y and the other arguments."""
        X, y, arguments = self.X, self.y, dict(self.arguments)
        is_ours = interface.is_ours(model)
        if self.unlabelled is not None and interface.takes(model, "fit", "unlabelled"):
            arguments["unlabelled"] = self.unlabelled[0]
        elif self.unlabelled is not None and len(self.unlabelled[0]):
            rows, more = self.unlabelled
            # -1 marks a row with no label in scikit-learn's semi-supervised estimators.
            X, y = np.vstack([X, rows]), np.append(y, np.full(len(rows), np.nan if is_ours else -1))
            arguments |= {name: np.append(arguments[name], each) for name, each in more.items()}
        if is_ours:
            return X, y, arguments
        # Or an estimator that changes its input would change the fits after its own.
        return X.copy(), y.copy(), {name: _copied(each) for name, each in arguments.items()}


class Fit:
    """A method at one point, on one set of rows. It is fitted only for an answer that is new."""

    def __init__(self, fitter: Fitter, model: Any, point: Point, rows: TrainingRows) -> None:
        self._fitter, self._unfitted, self._point, self._rows = fitter, model, point, rows
        # Such rows fit no model, and their grade is the prediction.
        self.has_one_grade = np.ptp(rows.y) == 0
        self._model: Any = None
        self._answers: dict[str, Arrays] = {}

    @property
    def model(self) -> Any:
        """The fitted estimator. None if the rows have one grade."""
        with self._fitter.calling():
            return None if self.has_one_grade else self._fitted()

    def has(self, function: str) -> bool:
        return not self.has_one_grade and hasattr(self._unfitted, function)

    def predictions(self, X: Floats, arguments: Mapping[str, Any], decisions: set[str]) -> Arrays:
        """`predicted/DECISION`, `model/NAME` for one of ours, and any `best_params` as JSON."""
        if self.has_one_grade:
            return {f"predicted/{each}": np.full(len(X), self._rows.y[0]) for each in decisions}
        # Most estimators predict alike whatever the measure, and are asked only once.
        is_asked_each = interface.takes(self._unfitted, "predict", "measure")
        asked = sorted(decisions) if is_asked_each else [""]

        def answer(model: Any) -> Arrays:
            arrays = {f"model/{name}": a for name, a in interface.fitted_arrays(model).items()}
            for decision in asked:
                given = {"measure": decision} if decision else {}
                arrays[f"predicted/{decision}"] = predicting.predict_positions(
                    model, X.copy(), self._rows.n_grades, **given, **arguments
                )
            if chosen := _own_choice(model):
                arrays["best_params"] = np.array(json.dumps(chosen, default=_plain))
            return arrays

        found = self._ask(["predict", X, arguments, asked], answer)
        alike = {f"predicted/{each}": found["predicted/"] for each in decisions - set(asked)}
        return found | alike

    def probabilities(self, X: Floats, arguments: Mapping[str, Any]) -> Floats:
        size = self._rows.n_grades
        if self.has_one_grade:
            return np.eye(size)[np.full(len(X), self._rows.y[0])]
        return self._ask(
            ["probabilities", X, arguments],
            lambda model: {
                "": predicting.predict_probabilities(model, X.copy(), size, **arguments)
            },
        )[""]

    def call(self, function: str, X: Floats, **arguments: Any) -> Any:
        """The array that another of the estimator's functions gives."""
        return self._ask(
            [function, X, arguments],
            lambda model: {"": np.asarray(getattr(model, function)(X.copy(), **arguments), float)},
        )[""]

    def _ask(self, question: Sequence[Any], answer: Callable[[Any], Arrays]) -> Arrays:
        content = [_settings(self._unfitted), self._point, self._rows.digest, *question]
        if (key := data_hash(content)) not in self._answers:
            n_fits = int(self._model is None)
            self._answers[key] = self._fitter.answer(key, n_fits, lambda: answer(self._fitted()))
        return self._answers[key]

    def _fitted(self) -> Any:
        if self._model is None:
            model = predicting.on_positions(self._unfitted, self._rows.n_grades)
            model = model.set_params(**self._point)
            X, y, arguments = self._rows.given_to(model)
            model.fit(X, y, **arguments)
            if y.min() < 0 and -1 in getattr(model, "classes_", ()):
                raise InputError(
                    "With `unlabelled: true`, a row with no label has the grade -1, but the "
                    "estimator took that for a grade. Give its fit an argument `unlabelled`."
                )
            self._model = model
        return self._model


def fitted_together(model: Any, points: Sequence[Point]) -> Iterator[list[int]]:
    """The places of the points that can only be fitted in one go.

    One of ours starts each fit from the last, for as long as its costly parameters stay the same.
    Where the optimum is flat, the start can change a prediction. So they are cached as one.
    """
    if not interface.is_ours(model):
        return ([at] for at in range(len(points)))
    costly = interface.costly_parameters(model)
    runs = groupby(range(len(points)), lambda at: [points[at].get(name) for name in costly])
    return (list(run) for _, run in runs)


def tuning_outputs(
    fitter: Fitter,
    model: Any,
    points: Sequence[Point],
    rows: TrainingRows,
    X_test: Floats,
    wants_chances: bool,
) -> list[Outputs]:
    """What the fit at each of the points predicts."""
    if np.ptp(rows.y) == 0:
        constant = predicting.always(rows.y[0], len(X_test), rows.n_grades, wants_chances)
        return [constant] * len(points)

    def work() -> Arrays:
        X, y, arguments = rows.given_to(model)
        asked = X_test.copy(), rows.n_grades, wants_chances
        outputs = list(predicting.outputs_at(model, points, X, y, arguments, *asked))
        skipped = np.full(len(X_test), -1)
        arrays = {
            "predicted": np.array([skipped if p is None else p for p, _ in outputs], np.int16)
        }
        return arrays | ({"chances": np.array([c for _, c in outputs])} if wants_chances else {})

    content = [_settings(model), points, rows.digest, "tuning", X_test, wants_chances]
    found = fitter.answer(data_hash(content), len(points), work)
    chances = found.get("chances", [None] * len(points))
    return [
        (None if predicted[0] < 0 else predicted, each)
        for predicted, each in zip(found["predicted"].astype(np.int64), chances, strict=True)
    ]


def data_hash(value: Any) -> str:
    """Of arrays, votes and plain values, within any lists and mappings."""

    def described(part: Any) -> Any:
        if isinstance(part, Comparisons):
            return vars(part) | {"file": None}  # A file of votes may be renamed.
        if not isinstance(part, np.ndarray):
            return _plain(part)
        if part.dtype == object:
            return part.tolist()
        return [part.dtype.str, part.shape, hashlib.sha256(part.tobytes()).hexdigest()]

    text = json.dumps(value, sort_keys=True, default=described)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _settings(model: Any) -> Any:
    """A study sets these itself, so the method's entry does not show them."""
    return getattr(model, "blocks", None) if interface.is_ours(model) else None


def _own_choice(model: Any) -> Mapping[str, Any] | None:
    """Of an estimator that tunes itself, perhaps as the last step of a pipeline."""
    steps = getattr(model, "steps", None)
    chosen = getattr(steps[-1][1] if isinstance(steps, list) else model, "best_params_", None)
    return {str(k): v for k, v in chosen.items()} if isinstance(chosen, Mapping) else None


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


def _copied(argument: Any) -> Any:
    if isinstance(argument, Comparisons):
        arrays = {name: a for name, a in vars(argument).items() if isinstance(a, np.ndarray)}
        return argument.changed(**{name: a.copy() for name, a in arrays.items()})
    return argument.copy() if isinstance(argument, np.ndarray) else argument
