"""The measure step: score the stored predictions of a study's folds. It fits nothing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError, errors_about
from ordcore.core.files import write_json
from ordcore.evaluation.measures import MEASURES, Measure, Predictions
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.training.fold_result import WHOLE, FoldResult, find_measures
from ordcore.pipeline.training.scoring import folds_of, score_fold


def run(job: Job) -> None:
    measures, main = find_measures(job.params["measures"], job.functions()), job.params["main"]
    folds: list[dict[str, Any]] = []
    for fold in folds_of(job.inputs.fits):
        result, n_grades = FoldResult.read(Path(fold["file"])), fold["n_grades"]
        with errors_about("Dataset {dataset}, method {method}, fold {fold}".format(**fold)):
            fold["scores"] = score_fold(result, measures, n_grades)
        if WHOLE in result.points:
            aim = result.aim_for(WHOLE, main, measures[main])
            fold["confusion"] = result.predictions(WHOLE, aim, n_grades).table.astype(int).tolist()
            fold["chosen"] = result.chosen_at(WHOLE)[aim]
        if not any(each["dataset"] == fold["dataset"] for each in folds):
            _require_errors(result, measures, n_grades)
        del fold["environment"]
        folds.append(fold)
    write_json(job.outputs[0], {"format": FORMAT, "folds": folds})


def _require_errors(result: FoldResult, measures: Mapping[str, Measure], n_grades: int) -> None:
    """A user's measure of which more is better, such as accuracy, would crown the worst method."""
    for name in sorted(measures.keys() - MEASURES.keys()):
        true = result.arrays["true"]
        try:
            right = measures[name].value(Predictions(true, true, n_grades))
            wrong = measures[name].value(Predictions(true, (true + 1) % n_grades, n_grades))
        except InputError:  # It need not be defined for predictions that no method made.
            continue
        if right > wrong:
            raise InputError(
                f"The measure {name} gives {right:g} for perfect predictions and {wrong:g} for "
                "wrong ones, but it must be an error, so that less is better. Return its negative."
            )
