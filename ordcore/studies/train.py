"""The train step: fit one method to some folds, keeping one file for each.

A fold's file is named by the hash of all that made it, and Snakemake does not know of it. So it
outlives a killed job, and a rerun fits only the folds that are not there.
"""

import shutil
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from ordcore.solvers.arrays import Floats
from ordcore.storage import (
    DamagedFile,
    file_hash,
    pack,
    unpack,
    value_hash,
    write_bytes,
    write_json,
)
from ordcore.studies.environment import environment, peak_memory_mb
from ordcore.studies.methods import package_version
from ordcore.studies.steps import FORMAT, Step
from ordcore.studies.task import Memo, Task

SLOW_SECONDS = 10


def run(step: Step) -> list[str]:
    protocol, task = import_module(step.params["protocol"]), Task.of(step, Path())
    task.model(0)  # Now all the code is loaded.
    step.require_unchanged_code()
    made_from: dict[str, Any] = {
        "data": file_hash(Path(step.inputs["data"][0])),
        "split": file_hash(Path(step.inputs["split"][0])),
        "code": value_hash(step.code),
        "params": {key: value for key, value in step.params.items() if key != "folds"},
    }
    made_from["params"]["package"] = package_version(task.method)
    folder = Path("work/folds", step.name).parent
    folds: list[dict[str, Any]] = []
    for fold in step.params["folds"]:
        key = value_hash([made_from, fold])
        file = folder / f"{fold}-{key[:16]}.npz"
        scratch = file.with_suffix(".inner")
        others = set(folder.glob(f"{fold}-*")) - {file, scratch}
        _remove(old for old in others if not _was_slow(old))
        meta = _cached(file, key)
        print(f"fold {fold}: {'kept' if meta else 'fitting'} {file}", flush=True)
        if meta is None:
            recalled: list[float] = []
            task.memo = _memo(scratch, recalled)
            meta, arrays = _fit(protocol, task, fold, recalled)
            meta |= {"key": key, "fold": fold, "made_from": made_from}
            meta["environment"] = environment(step.context["git"])
            write_bytes(file, pack("fold", FORMAT, meta, arrays))
        _remove([scratch])
        shown = (
            "fold",
            "scores",
            "details",
            "warnings",
            "seconds",
            "peak_memory_mb",
            "environment",
        )
        folds.append(
            {"file": file.as_posix(), "sha256": file_hash(file)} | {k: meta[k] for k in shown}
        )
    names = {"study": step.context["study"], "dataset": task.name, "method": step.context["method"]}
    manifest = {"format": FORMAT, **names, "made_from": made_from, "folds": folds}
    write_json(Path(step.outputs[0]), manifest)
    return [entry["file"] for entry in folds]


def _fit(protocol: Any, task: Task, fold: int, recalled: list[float]) -> tuple[dict[str, Any], Any]:
    started = time.process_time()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = protocol.fit_fold(task, fold)
    messages = sorted({" ".join(str(warning.message).split()) for warning in caught})
    for message in messages:
        print(f"Warning: {message}", flush=True)
    meta = {"scores": result.scores, "details": result.details, "warnings": messages[:20]}
    seconds = round(time.process_time() - started + sum(recalled), 3)
    return meta | {"seconds": seconds, "peak_memory_mb": peak_memory_mb()}, result.arrays


def _was_slow(file: Path) -> bool:
    """Such a fold is worth keeping for the config that made it, should that come back."""
    try:
        return bool(unpack(file, "fold", FORMAT)[0]["seconds"] > SLOW_SECONDS)
    except (FileNotFoundError, DamagedFile):
        return False


def _cached(file: Path, key: str) -> dict[str, Any] | None:
    try:
        meta = unpack(file, "fold", FORMAT)[0]
    except (FileNotFoundError, DamagedFile):
        return None
    return meta if meta.get("key") == key else None


def _memo(scratch: Path, recalled_seconds: list[float]) -> Memo:
    def memo(name: str, compute: Callable[[], Floats]) -> Floats:
        file = scratch / f"{name}.npz"
        try:
            meta, arrays = unpack(file, "inner fold", FORMAT)
        except (FileNotFoundError, DamagedFile):
            started = time.process_time()
            value = compute()
            if (seconds := time.process_time() - started) > 1.0:
                write_bytes(
                    file, pack("inner fold", FORMAT, {"seconds": seconds}, {"value": value})
                )
            return value
        recalled_seconds.append(meta["seconds"])
        return arrays["value"]

    return memo


def _remove(paths: Any) -> None:
    for path in list(paths):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
