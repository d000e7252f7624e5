"""Check a results folder against its records, and refit a sample of its folds."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ordcore.errors import InputError
from ordcore.storage import file_hash, read_json, unpack
from ordcore.studies.steps import FORMAT, PLAN_FILE, PROVENANCE_FILE, Plan, Step, read_record
from ordcore.studies.task import Task


@dataclass
class Verdict:
    n_files: int = 0
    refitted: list[str] = field(default_factory=list)
    # Each names a file.
    problems: list[str] = field(default_factory=list)


def verify(out: Path, sample: int, seed: int | None) -> Verdict:
    plan = Plan.read(out)
    if plan is None:
        if (out / "work").is_dir() or (out / PROVENANCE_FILE).exists():
            return Verdict(problems=[f"{PLAN_FILE} is missing or damaged"])
        raise InputError(f"{out} is not a results folder: it has no {PLAN_FILE}.")
    verdict = Verdict()
    sound = _rehash(plan, out, verdict)
    folds = [
        (step, fold, file)
        for step in plan.steps.values()
        if step.rule == "train" and (record := read_record(out, step))
        for fold, file in zip(step.params["folds"], record["folds"], strict=False)
        if {file, *step.input_files} <= sound
    ]
    for step, _, _ in folds:
        _follow_config(step, out)
    for index in sorted(np.random.default_rng(seed).permutation(len(folds))[:sample]):
        verdict.refitted.append(folds[index][2])
        verdict.problems += _refit(out, *folds[index])
    return verdict


def _follow_config(step: Step, out: Path) -> None:
    """A user's estimator may have moved along with the results."""
    if not Path(step.context["config_folder"]).is_dir():
        step.context["config_folder"] = str(out.resolve().parent)


def _rehash(plan: Plan, out: Path, verdict: Verdict) -> set[str]:
    """Return the files that are as recorded."""
    published = read_json(out / PROVENANCE_FILE)
    published = published.get("steps") if isinstance(published, dict) else None
    made: dict[str, str] = {}
    sound = set()
    for id, step in plan.steps.items():
        record = read_record(out, step)
        if record is None:
            verdict.problems.append(f"{step.record} is missing or damaged, or {id} never finished")
            continue
        told = (published or {}).get(id, {})
        if (record["recipe"], record["params"], record["code"]) != (
            step.recipe,
            step.params,
            step.code,
        ):
            verdict.problems.append(f"{step.record} does not match {PLAN_FILE}")
        elif told and any(told.get(part) != record[part] for part in ("inputs", "outputs")):
            verdict.problems.append(f"{step.record} does not match {PROVENANCE_FILE}")
        for file, sha256 in record["inputs"].items():
            if made.get(file, sha256) != sha256:
                verdict.problems.append(f"{step.outputs[0]} was made from another {file}")
        made |= record["outputs"]
        for file, sha256 in (record["outputs"] | record["folds"]).items():
            verdict.n_files += 1
            if (found := file_hash(out / file)) == sha256:
                sound.add(file)
            else:
                verdict.problems.append(f"{file} {'has changed' if found else 'is missing'}")
    return sound


def _refit(out: Path, step: Step, fold: int, file: str) -> Iterator[str]:
    meta, arrays = unpack(out / file, "fold", FORMAT)
    try:
        with warnings.catch_warnings(), threadpool_limits(1):
            warnings.simplefilter("ignore")
            task = Task.of(step, out)
            result = import_module(step.params["protocol"]).fit_fold(task, fold)
    except Exception as error:  # A user's estimator can raise anything.
        yield f"{file} cannot be refitted (--sample 0 only re-hashes): {str(error).rstrip('.')}"
        return
    # Models may differ in their last bits between processors. Predictions and scores may not.
    differing = [
        name
        for name, array in arrays.items()
        if name.startswith("predicted/") and not np.array_equal(array, result.arrays.get(name, []))
    ]
    if differing or _rounded(result.scores) != _rounded(meta["scores"]):
        yield f"{file} differs from a refit, in its {(differing or ['scores'])[0]}"


def _rounded(scores: object) -> object:
    return json.loads(json.dumps(scores), parse_float=lambda text: round(float(text), 9))
