"""The train step: fit one method to some folds, and list them in a manifest.

One job loops over its folds, because starting a job costs more than most folds do.
"""

import warnings
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ordcore.core import progress
from ordcore.core.errors import errors_about
from ordcore.core.files import file_hash, pack, value_hash, write_bytes, write_json
from ordcore.evaluation.predicting import MisleadingScoresWarning
from ordcore.pipeline.dependencies.recorded import Present
from ordcore.pipeline.dependencies.watch import Watch
from ordcore.pipeline.fits import usage
from ordcore.pipeline.fits.cache import FitCache, Tally
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.layout import FOLD_LINE, FORMAT, fold_file
from ordcore.pipeline.methods.entries import Method, is_built_in, reference_of, words_in
from ordcore.pipeline.methods.environments import Environment
from ordcore.pipeline.methods.errors import MethodFailed
from ordcore.pipeline.methods.estimators import has_own_environment
from ordcore.pipeline.methods.preflight import check_estimator
from ordcore.pipeline.provenance.environment import environment
from ordcore.pipeline.training.splits import place_of
from ordcore.pipeline.training.task import Task

if TYPE_CHECKING:
    from ordcore.pipeline.provenance.records import FoldRecord


def run(job: Job) -> "dict[str, FoldRecord]":
    """Returns the folds' files, for the job's record."""
    data, split, protocol = job.inputs.data[0], job.inputs.splits[0], job.module()
    where, (study, dataset, method, _) = job.recipe.locations, job.name.split("/")
    task = Task.of(job.params, data, split, where.estimator_folder)
    task.method = {**task.method, "resources": where.resources}
    watch = job.watches[reference_of(task.method)] = _watch(job, task.method)
    key = value_hash([job.params["fit_key"], *map(file_hash, job.inputs.environments)])[:16]
    present = Present(job.config.get("ignore_versions", []))
    task.cache = cache = FitCache(key, task.method, watch, present, where.reuse, job.git)
    try:
        model = task.model(0)  # Now all the code is loaded.
        if has_own_environment(task.method):  # That did not exist when the others were checked.
            with errors_about(f"Method {method}"):
                check_estimator(model, task.method, task.settings)
        task.functions = job.functions()
        for other in job.watches.values():
            watch.add_code_of(other)
        job.recipe.code.require_unchanged()
        folds = _fit_folds(job, protocol, task, cache)
    except MethodFailed as error:
        raise MethodFailed(f"Method {method}, dataset {dataset}: {error}") from None
    finally:
        if watch.edited():  # Some fits may be filed under a content that did not make them.
            cache.discard_new()
    job.findings["cache_files"] = sorted(
        file.relative_to(Path.cwd()).as_posix() for file in cache.used
    )
    made_from = {
        "data": file_hash(data),
        "split": file_hash(split),
        "code": value_hash(job.recipe.code.hashes),
        "params": {key: value for key, value in job.params.items() if key != "folds"},
        "files": (used := watch.with_adopted())["files"],
        "packages": used["packages"],
    }
    names = {"study": study, "dataset": dataset, "method": method}
    write_json(job.outputs[0], {"format": FORMAT, **names, "made_from": made_from, "folds": folds})
    return {entry["file"]: _for_record(entry) for entry in folds}


def _watch(job: Job, method: Method) -> Watch:
    if is_built_in(method):  # Ours read no files, and all are compiled with Numba.
        return Watch(job.recipe.locations.estimator_folder, modules=["numba"])
    environment = Environment.of(method)
    return Watch(
        method["folder"],
        job.recipe.code.users_files(),
        [*method.get("inputs", []), *(environment.files if environment else [])],
        words_in(method),
        method.get("scratch", []),
        None if "command" in method or has_own_environment(method) else [],
    )


def _fit_folds(job: Job, protocol: ModuleType, task: Task, cache: FitCache) -> list[dict[str, Any]]:
    """Their entries in the manifest."""
    folds, started, entries = job.params["folds"], usage.wall_seconds(), []
    job.findings["n_new_fits"] = 0
    for at, fold in enumerate(folds, 1):
        file = Path(fold_file(job.name, fold))
        tally = cache.start_fold(task.model_seed(fold), fold in job.recipe.locations.deleted_folds)
        meta = _fit(protocol, task, fold, file, tally, job.git)
        job.require_unedited(has_ended=at == len(folds))
        job.findings["n_new_fits"] += tally.n_new
        print(f"{file} has {tally.n_fits} fits, of which {tally.n_new} are new.")
        print(FOLD_LINE.format(at, len(folds), usage.wall_seconds() - started), flush=True)
        entry = {"file": file.as_posix(), "sha256": file_hash(file), **meta}
        entries.append(
            entry | {"place": place_of(task.split, fold), "n_grades": task.dataset.grades.size}
        )
    return entries


def _fit(
    protocol: ModuleType, task: Task, fold: int, file: Path, tally: Tally, git: dict[str, Any]
) -> dict[str, Any]:
    """Write the fold's file. All that it holds comes from the cache, so a rerun writes the same."""
    with progress.stage(f"fold {fold}"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = protocol.fit_fold(task, fold)
    messages = _messages(caught, Warning)
    for message in messages:
        print(f"Warning: {message}", flush=True)
    meta = {
        "fold": fold,
        "details": result.details,
        "warnings": messages[:20],
        "cautions": _messages(caught, MisleadingScoresWarning)[:3],
        "n_fits": tally.n_fits,
        "seconds": round(tally.cpu_seconds, 4),
        "wall_seconds": round(tally.wall_seconds, 4),
        "peak_memory_mb": tally.peak_memory_mb,
        "environment": tally.environment or environment(git),
        "reused": dict(tally.reused),
    }
    write_bytes(file, pack("fold", FORMAT, meta | {"points": result.points}, result.arrays))
    return meta


def _messages(caught: list[warnings.WarningMessage], kind: type[Warning]) -> list[str]:
    return sorted(
        {" ".join(str(w.message).split()) for w in caught if issubclass(w.category, kind)}
    )


def _for_record(entry: dict[str, Any]) -> "FoldRecord":
    record: FoldRecord = {
        "sha256": entry["sha256"],
        "fold": entry["fold"],
        "chosen": entry["details"].get("chosen"),
        "environment": entry["environment"],
        "n_fits": entry["n_fits"],
        "cpu_seconds": entry["seconds"],
        "wall_seconds": entry["wall_seconds"],
        "peak_memory_mb": entry["peak_memory_mb"],
    }
    if entry["reused"]:
        record["reused"] = entry["reused"]
    if "own_choices" in entry["details"]:
        record["own_choices"] = entry["details"]["own_choices"]
    if "passed_over" in entry["details"]:
        record["passed_over"] = entry["details"]["passed_over"]
    return record
