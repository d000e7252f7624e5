"""The train step: fit one method to some folds, and list them in a manifest.

One job loops over its folds, because starting a job costs more than most folds do.
"""

import time
import warnings
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ordcore.core import progress
from ordcore.core.files import file_hash, value_hash, write_json
from ordcore.evaluation.grid_search import MisleadingScoresWarning
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.provenance.environment import environment, peak_memory_mb
from ordcore.pipeline.training.estimators import package_version
from ordcore.pipeline.training.fold_result import CachedFold
from ordcore.pipeline.training.splits import place_of
from ordcore.pipeline.training.task import Task

if TYPE_CHECKING:
    from ordcore.pipeline.provenance.records import FoldRecord

IN_MANIFEST = (
    "fold",
    "details",
    "warnings",
    "cautions",
    "seconds",
    "peak_memory_mb",
    "environment",
)


def run(job: Job) -> "dict[str, FoldRecord]":
    """Returns the folds' files, for the job's record."""
    data, split, protocol = job.inputs.data[0], job.inputs.splits[0], job.module()
    task = Task.of(job.params, data, split, job.recipe.locations.estimator_folder)
    task.functions = job.functions()
    task.model(0)  # Now all the code is loaded.
    job.recipe.code.require_unchanged()
    params = {key: value for key, value in job.params.items() if key != "folds"}
    made_from = {
        "data": file_hash(data),
        "split": file_hash(split),
        "code": value_hash(job.recipe.code.hashes),
        "params": params | {"package": package_version(task.method)},
    }
    study, dataset, method, _ = job.name.split("/")
    folds: list[dict[str, Any]] = []
    for fold in job.params["folds"]:
        cached = CachedFold(Path("work/folds", study, dataset, method), fold, made_from)
        cached.remove_superseded()
        meta = cached.read()
        print(f"fold {fold}: {'kept' if meta else 'fitting'} {cached.file}", flush=True)
        meta = meta or _fit(protocol, task, fold, cached, job.git)
        entry: dict[str, Any] = {"file": cached.file.as_posix(), "sha256": file_hash(cached.file)}
        entry |= {"place": place_of(task.split, fold), "n_grades": task.dataset.grades.size}
        folds.append(entry | {key: meta[key] for key in IN_MANIFEST})
    names = {"study": study, "dataset": dataset, "method": method}
    write_json(job.outputs[0], {"format": FORMAT, **names, "made_from": made_from, "folds": folds})
    return {entry["file"]: _for_record(entry) for entry in folds}


def _fit(
    protocol: ModuleType, task: Task, fold: int, cached: CachedFold, git: dict[str, Any]
) -> dict[str, Any]:
    started, task.memo = time.process_time(), cached.memo
    with progress.stage(f"fold {fold}"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = protocol.fit_fold(task, fold)
    messages = _messages(caught, Warning)
    for message in messages:
        print(f"Warning: {message}", flush=True)
    meta = {
        "points": result.points,
        "details": result.details,
        "warnings": messages[:20],
        "cautions": _messages(caught, MisleadingScoresWarning)[:3],
        "seconds": round(time.process_time() - started + cached.recalled_seconds, 3),
        "peak_memory_mb": peak_memory_mb(),
        "environment": environment(git),
    }
    return cached.write(meta, result.arrays)


def _messages(caught: list[warnings.WarningMessage], kind: type[Warning]) -> list[str]:
    return sorted(
        {" ".join(str(w.message).split()) for w in caught if issubclass(w.category, kind)}
    )


def _for_record(entry: dict[str, Any]) -> "FoldRecord":
    return {
        "sha256": entry["sha256"],
        "fold": entry["fold"],
        "chosen": entry["details"].get("chosen"),
        "environment": entry["environment"],
        "cpu_seconds": entry["seconds"],
        "peak_memory_mb": entry["peak_memory_mb"],
    }
