"""Fit a recorded fold again; or where its method has changed since, take the models it stored."""

import sys
import warnings
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ordcore.evaluation.grid_search import on_positions, predict_positions
from ordcore.evaluation.measures import described
from ordcore.models import interface
from ordcore.pipeline.provenance.records import REVISION, Record
from ordcore.pipeline.provenance.user_code import UserCode, UserModule
from ordcore.pipeline.study import Studies
from ordcore.pipeline.training.fold_result import FoldResult
from ordcore.pipeline.training.task import Task
from ordcore.pipeline.user_functions import load_functions
from ordcore.storage import estimators as stored

# The hash that each of the users' files had when a refit last imported it.
_imported: dict[Path, str] = {}


def recorded_task(out: Path, job: str, record: Record) -> Task:
    """What the training job was given."""
    data, split = (out / name for name in sorted(record["inputs"]))  # work/data, work/splits
    code = UserCode(out)
    for module in code.modules(job, record):
        _prefer(module)
    task = Task.of(record["params"], data, split, ".")
    task.method = code.method(job, record)
    task.functions = load_functions(code.function_folders(job, record))
    return task


def refit(task: Task, record: Record, fold: int, studies: Studies) -> FoldResult:
    protocol = import_module(f"{studies[record['params']['study']].package}.protocol")
    # On one thread, as more could change the last bits of a sum. The job logged any warnings.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        result: FoldResult = protocol.fit_fold(task, fold)
    return result


def _prefer(module: UserModule) -> None:
    """Have Python import this copy of a user's code, in place of another run's or an older one."""
    folder = str(module.folder)
    sys.path[:] = [folder, *(each for each in sys.path if each != folder)]
    files = {name: module.folder / name for name in module.hashes}
    names = {".".join(Path(n).with_suffix("").parts).removesuffix(".__init__"): n for n in files}
    is_stale = False
    for name, file in names.items():
        loaded = getattr(sys.modules.get(name), "__file__", None) or files[file]
        is_edited = _imported.get(files[file], module.hashes[file]) != module.hashes[file]
        is_stale = is_stale or is_edited or Path(loaded).resolve() != files[file]
        _imported[files[file]] = module.hashes[file]
    if is_stale:
        for name in names:
            sys.modules.pop(name, None)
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
