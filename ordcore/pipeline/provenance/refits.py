"""Fit a recorded fold again; or where its method has changed since, take the models it stored."""

import sys
import warnings
from contextlib import redirect_stdout
from importlib import import_module, invalidate_caches
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ordcore.evaluation.measures import described
from ordcore.evaluation.predicting import on_positions, predict_positions
from ordcore.models import interface
from ordcore.pipeline.dependencies.recorded import content_hash
from ordcore.pipeline.methods.environments import Environment
from ordcore.pipeline.methods.remote import worker_for
from ordcore.pipeline.provenance.records import REVISION, Record, data_and_split
from ordcore.pipeline.provenance.user_code import UserCode, UserPart
from ordcore.pipeline.study import Studies
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.pipeline.user_functions import load_functions
from ordcore.storage import estimators as stored

# The hash that each of the users' files had when a refit last imported it.
_imported: dict[Path, str | None] = {}


def recorded_task(out: Path, job: str, record: Record) -> Task:
    """What the training job was given."""
    data, split = (out / name for name in data_and_split(record))
    code = UserCode(out)
    for part in code.parts(job, record):
        _prefer(part)
    task = Task.of(record["params"], data, split, ".")
    task.method = code.method(job, record)
    if environment := Environment.of(task.method):
        environment.make()
    task.functions = load_functions(code.function_folders(job, record))
    return task


def refit(task: Task, record: Record, fold: int, studies: Studies) -> FoldResult:
    protocol = import_module(f"{studies[record['params']['study']].package}.protocol")
    # On one thread, as more could change the last bits of a sum. The job logged what it says.
    with (
        warnings.catch_warnings(action="ignore"),
        threadpool_limits(1),
        redirect_stdout(StringIO()),
    ):
        result: FoldResult = protocol.fit_fold(task, fold)
    return result


def _prefer(part: UserPart) -> None:
    """Have Python import this copy of a user's code, in place of another run's or an older one."""
    if part.module:
        sys.path[:] = [str(part.folder), *(each for each in sys.path if each != str(part.folder))]
    files = {part.folder / name for name in part.hashes} | set(part.files().values())
    # The names under which each source file may have been imported.
    names = {
        ".".join(file.with_suffix("").parts[-depth:]).removesuffix(".__init__"): file
        for file in files
        for depth in range(1, len(file.parts))
        if file.suffix == ".py"
    }
    loaded = {
        name: Path(place).resolve()
        for name in names
        if (place := getattr(sys.modules.get(name), "__file__", None))
        and not place.startswith((sys.prefix, sys.base_prefix))
    }
    now = {file: content_hash(str(file)) for file in files}
    is_edited = any(_imported.get(file, sha256) != sha256 for file, sha256 in now.items())
    _imported.update(now)
    if is_edited or not files.issuperset(loaded.values()):
        for name in loaded:
            del sys.modules[name]
    if is_edited:
        worker_for.cache_clear()
    invalidate_caches()


def was_revised_since(record: Record, task: Task, fold: int) -> bool:
    return record["revision"] < REVISION and interface.is_ours(task.model(fold))


def earlier_models(
    task: Task, fold: int, result: FoldResult, refit: FoldResult
) -> dict[tuple[str, str], Any]:
    """For each point and measure that kept its model. The method must be one of ours."""
    models: dict[tuple[str, str], Any] = {}
    n_grades = task.dataset.grades.size
    for point in result.points:
        by_aims: dict[str, dict[str, Any]] = {}
        for key, array in result.arrays_at(point).items():
            if key.startswith("model/"):
                _, aims, name = key.split("/", 2)
                by_aims.setdefault(aims, {})[name] = array
        for aims, arrays in by_aims.items():
            new = on_positions(task.model(fold), n_grades)
            model = stored.restored(new, n_grades, refit.asked[point][0].shape[1], arrays)
            models |= {(point, aim): model for aim in aims.split("+")}
    return models


def repeats_predictions(
    result: FoldResult, refit: FoldResult, point: str, aim: str, model: Any
) -> bool:
    """Whether the model gives the predictions of `result`. The `refit` knows what was asked."""
    X, arguments = refit.asked[point]
    decision = interface.decision_for(model, described(aim).decision)
    predicted = predict_positions(model, X, len(model.classes_), **decision, **arguments)
    return np.array_equal(predicted, result.arrays_at(point)[f"predicted/{aim}"])
