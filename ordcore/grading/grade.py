"""Grade every item of a project, or new items with a saved model."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.errors import InputError
from ordcore.grading.description import describe_blanks
from ordcore.grading.learner import Assessment, HeldOut, Learner, assess
from ordcore.grading.model_file import SavedModel, signatures
from ordcore.grading.project import Project
from ordcore.grading.validation import (
    Estimate,
    cross_validate,
    estimate,
    estimates_by_kind,
    median_guesses,
)
from ordcore.inputs.columns import Options
from ordcore.inputs.ids import read_ids
from ordcore.inputs.labels import read_grades
from ordcore.inputs.sheet import folded, read_sheet
from ordcore.models.known_items import ClassifierWithIds
from ordcore.models.registry import USE_NO_FEATURES

Rows = tuple[list[str], list[list[Any]]]


@dataclass
class Grading:
    project: Project
    method: str
    model: Any
    assessment: Assessment
    # For the labelled items, by cross-validation.
    held_out: HeldOut
    estimates: dict[str, Estimate]

    def rows(self) -> Rows:
        project = self.project
        return _rows(
            project.id_column, project.ids, project.grades, project.position, self.assessment
        )

    def saved(self) -> SavedModel:
        project, known = self.project, {}
        if isinstance(self.model, ClassifierWithIds):
            rows = np.flatnonzero(project.is_compared)
            ids = [project.ids[row] for row in rows]
            known = dict(zip(ids, signatures(project.X[rows]).tolist(), strict=True))
        names = project.grades, project.label_column, project.id_column
        return SavedModel(self.method, self.model, project.encoding, *names, known)


def grade(project: Project, method: str, tell: Callable[[str], None]) -> Grading:
    learner = Learner(project, method, project.votes(), project.privileged)
    tell(f"Fitting {method}")
    model = learner.fit(project.labelled)
    tell("Cross-validating")
    held_out, as_new = cross_validate(learner)
    overall, by_kind = estimates_by_kind(project, held_out.position, as_new.position)
    estimates = {method: overall, **by_kind}
    if learner.votes is not None or learner.privileged is not None:
        aid = "the votes" if learner.votes is not None else "the privileged columns"
        unaided = cross_validate(learner.unaided())[0]
        estimates[f"without {aid}"] = estimate(project, unaided.position)
    estimates["always the median"] = estimate(project, median_guesses(project))
    return Grading(
        project, method, model, assess(model, project.X, project.ids), held_out, estimates
    )


def predict(saved: SavedModel, path: Path) -> tuple[Rows, list[str], list[str]]:
    """The rows to write, what was read, and any warnings."""
    sheet = read_sheet(path, [list(saved.encoding.blocks())])
    encoded = saved.encoding.apply(sheet)
    id_column = saved.id_column and sheet.get(saved.id_column)
    ids, given = read_ids(sheet, id_column), np.full(len(sheet.lines), -1)
    notes = [describe_blanks(encoded.blanks), *sheet.notes]
    if id_column is None:
        notes.append("Id: none, so the items are numbered from 1")
        problem = f"{sheet.name} has no column {saved.id_column!r}"
        if saved.method in USE_NO_FEATURES:
            raise InputError(f"{problem}, and {saved.method} knows an item by its id alone.")
        if saved.signatures:
            encoded.warnings.append(f"{problem}, so all items count as new, without their votes.")
    if label := sheet.get(saved.label_column):
        given = read_grades(sheet, label, saved.grades, Options(order="the model's scale"))[1]
        notes.append(f"Grades: {(given >= 0).sum():,} given in column {label!r}, and kept")
    # A new batch may reuse the ids of the old one, so the features must match too.
    remembered = np.array([saved.signatures.get(id, np.nan) if id_column else np.nan for id in ids])
    same = np.abs(remembered - signatures(encoded.X)) < 1e-6
    same |= saved.method in USE_NO_FEATURES
    if reused := int((~same & ~np.isnan(remembered)).sum()):
        encoded.warnings.append(
            f"{reused:,} items have the id of a compared item but other features. They "
            "count as new."
        )
    assessment = assess(
        saved.estimator, encoded.X, [id if ok else None for id, ok in zip(ids, same, strict=True)]
    )
    lines = [f"{sheet.name}: {len(ids):,} items ({sheet.form})", *(f"  {note}" for note in notes)]
    return _rows(id_column, ids, saved.grades, given, assessment), lines, encoded.warnings


def _rows(
    id_column: str | None, ids: list[str], grades: list[str], given: Ints, found: Assessment
) -> Rows:
    header = ["grade", "source", "score", *(f"p_{grade}" for grade in grades)]
    name = "row" if id_column is None else id_column
    position = np.where(given >= 0, given, found.position)
    numbers = np.column_stack([found.score, found.probabilities]).tolist()
    rows = [
        [
            id,
            grades[at],
            "given" if known else "predicted",
            *(float(f"{value:.10g}") for value in values),
        ]
        for id, at, known, values in zip(ids, position, given >= 0, numbers, strict=True)
    ]
    return ["id" if folded(name) in map(folded, header) else name, *header], rows
