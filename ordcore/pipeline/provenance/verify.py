"""Check a results folder against its records, and refit a sample of its folds."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import isclose
from pathlib import Path
from typing import Any

import numpy as np

from ordcore.core import progress
from ordcore.core.code_hashes import users_own
from ordcore.core.errors import InputError
from ordcore.core.files import file_hash
from ordcore.models.registry import METHODS
from ordcore.pipeline.dependencies.recorded import Present
from ordcore.pipeline.layout import PROVENANCE_FILE, record_file
from ordcore.pipeline.methods.environments import PROGRAMS
from ordcore.pipeline.provenance import refits
from ordcore.pipeline.provenance.archive_index import read_index
from ordcore.pipeline.provenance.records import Record, fold_hashes, read_provenance, read_records
from ordcore.pipeline.provenance.user_code import UserCode
from ordcore.pipeline.study import Studies
from ordcore.pipeline.training.fold_result import FoldResult, find_measures, measure_name, read_fold
from ordcore.pipeline.training.scoring import score_fold, scored_folds
from ordcore.pipeline.user_functions import load_functions


@dataclass
class Revised:
    n_changed: int
    n_predictions: int
    has_models: bool


@dataclass
class Checked:
    n_files: int = 0
    # The files that are as recorded.
    intact: set[str] = field(default_factory=set)
    refitted: list[str] = field(default_factory=list)
    # Those of `refitted` that differ, and whose method has been revised since.
    revised: dict[str, Revised] = field(default_factory=dict)
    # Each folder in which a user's code was checked, and whether it came with the results.
    code_folders: dict[str, bool] = field(default_factory=dict)
    # The downloads that an archive gives by URL alone, so that their folds cannot be refitted.
    by_url: list[str] = field(default_factory=list)
    # In an archive, the files of the study's code that are not there, and the jobs that read them.
    withheld: list[str] = field(default_factory=list)
    without_files: set[str] = field(default_factory=set)
    # How many training jobs were not refitted, as that would run code that the folder names.
    n_with_code: int = 0
    # The packages that have another version here than in the run.
    upgrades: list[str] = field(default_factory=list)
    # Each names a file.
    problems: list[str] = field(default_factory=list)


def verify(
    out: Path,
    sample: int,
    seed: int | None,
    studies: Studies,
    code_is_needed: bool = False,
    runs_code: bool = False,
) -> Checked:
    """Unless `code_is_needed`, only a refit minds that a user's code cannot be found.

    The folder may be a stranger's, so unless it `runs_code`, only our own methods are refitted.
    """
    if not (out / "work").is_dir() and not (out / PROVENANCE_FILE).exists():
        raise InputError(f"{out} is not a results folder: it has no {PROVENANCE_FILE}.")
    checked = Checked()
    records = _records(out, checked)
    with progress.stage("Hashing the files"):
        _rehash(out, records, checked)
    _check_user_code(out, records, checked, code_is_needed)
    folds = [
        (job, file)
        for job, record in records.items()
        for file in record["folds"]
        if {file, *record["inputs"]} <= checked.intact and job not in checked.without_files
    ]
    if sample and not runs_code:
        with_code = {job for job, _ in folds if _names_code(records, job)}
        checked.n_with_code = len(with_code)
        folds = [(job, file) for job, file in folds if job not in with_code]
    chosen = sorted(np.random.default_rng(seed).permutation(len(folds))[:sample])
    with progress.steps("Refitting folds", [folds[index] for index in chosen]) as each_fold:
        for job, file in each_fold:
            checked.refitted.append(file)
            try:
                checked.problems += _refit(out, records, job, file, studies, checked)
            except Exception as error:  # A user's code can raise anything.
                cause = str(error).rstrip(".")
                checked.problems.append(
                    f"{file} cannot be refitted (--sample 0 only re-hashes): {cause}"
                )
    return checked


def _names_code(records: Mapping[str, Record], job: str) -> bool:
    """Whether its refit or scoring would call anything but one of our estimators and measures."""
    params = records[job]["params"]
    method, scoring = params["method"], f"measure/{params['study']}"
    ours = [f"ordcore.{each.class_name}" for each in METHODS.values()]
    return bool(
        str(method.get("estimator")).replace(":", ".") not in ours
        or {"command", *PROGRAMS} & method.keys()
        or users_own(records[job]["code"])
        or any(records[each].get("function_folders") for each in (job, scoring) if each in records)
    )


def _records(out: Path, checked: Checked) -> dict[str, Record]:
    """Those of the run's jobs, after checking that provenance.json and work/records agree."""
    published, on_disk = read_provenance(out), read_records(out)
    if published is None:
        checked.problems.append(f"{PROVENANCE_FILE} is missing or damaged, or the run never ended")
        return on_disk
    for job in [*published, "provenance"]:
        if job not in on_disk:
            checked.problems.append(f"{record_file(job)} is missing or damaged")
        elif _claims(published.setdefault(job, on_disk[job])) != _claims(on_disk[job]):
            checked.problems.append(f"{record_file(job)} does not match {PROVENANCE_FILE}")
    return published


def _claims(record: Record) -> str:
    parts = record["params"], record["code"], record["inputs"], record["outputs"]
    found = record.get("fetched"), record.get("encoders"), record.get("pictures")
    return json.dumps(
        [*parts, *found, record.get("dependencies"), fold_hashes(record)], sort_keys=True
    )


def _rehash(out: Path, records: Mapping[str, Record], checked: Checked) -> None:
    made = {file: sha for record in records.values() for file, sha in record["outputs"].items()}
    expected: dict[str, str] = {}
    for record in records.values():
        expected |= record["outputs"] | fold_hashes(record)
        for file, sha256 in record["inputs"].items():
            if made.get(file, sha256) != sha256:
                output = next(iter(record["outputs"]))
                checked.problems.append(f"{output} was made from another {file}")
    if index := read_index(out):
        absent = {file: url for file, url in index["left_out"].items() if not (out / file).exists()}
        checked.by_url = sorted(set(absent.values()))
        expected = {file: sha for file, sha in expected.items() if file not in absent}
        expected |= index["files"] | index["replaced"]
        checked.withheld = sorted(index["withheld"])
    checked.n_files = len(expected)
    for file, sha256 in expected.items():
        if (found := file_hash(out / file)) == sha256:
            checked.intact.add(file)
        else:
            checked.problems.append(f"{file} {'has changed' if found else 'is missing'}")


def _check_user_code(
    out: Path, records: Mapping[str, Record], checked: Checked, is_needed: bool
) -> None:
    """ordcore's own code changes with each release, so only the refits judge that."""
    user_code, present = UserCode(out), Present()
    withheld = {f"{(out / name).resolve()} is missing" for name in checked.withheld}
    problems: set[str] = set()
    upgrades: set[str] = set()
    # Many jobs ran the same part.
    found: dict[str, list[str]] = {}
    for job, record in records.items():
        for used in record.get("dependencies", {}).values():
            upgrades.update(present.upgrades(used))
        for part in user_code.parts(job, record):
            if exists := part.exists():
                checked.code_folders[str(part.folder)] = part.came_along
            if (exists or is_needed or withheld) and repr(part) not in found:
                found[repr(part)] = part.problems()
            problems.update(own := found.get(repr(part), []))
            if withheld.intersection(own):
                checked.without_files.add(job)
    checked.problems += sorted(problems - withheld)
    checked.upgrades = sorted(upgrades)


def _refit(
    out: Path, records: dict[str, Record], job: str, file: str, studies: Studies, checked: Checked
) -> Iterator[str]:
    meta, arrays = read_fold(out / file)
    task = refits.recorded_task(out, job, records[job])
    result = refits.refit(task, records[job], meta["fold"], studies)
    # Models may differ in their last bits between processors. Predictions and scores may not.
    differing = [
        name
        for name, array in arrays.items()
        if name.startswith("predicted/") and not np.array_equal(array, result.arrays.get(name, []))
    ]
    if differing:
        if not refits.was_revised_since(records[job], task, meta["fold"]):
            yield f"{file} differs from a refit, in its {differing[0]}"
            return
        result, again = FoldResult.read(out / file), result
        models = refits.earlier_models(task, meta["fold"], result, again)
        keys = [name for name in arrays if name.startswith("predicted/")]
        changed = np.concatenate([arrays[name] != again.arrays.get(name, -1) for name in keys])
        checked.revised[file] = Revised(int(changed.sum()), len(changed), bool(models))
        for (point, aim), model in models.items():
            if not refits.repeats_predictions(result, again, point, aim, model):
                yield f"{file} differs from its stored model, in its predicted/{aim}"
                return
    scoring = f"measure/{records[job]['params']['study']}"
    # A fold of format 1 holds its own scores.
    recorded, functions = meta.get("scores"), {}
    if recorded is None and scoring in records and checked.intact >= {*records[scoring]["outputs"]}:
        folds = scored_folds(out / name for name in records[scoring]["outputs"])
        recorded = next(fold["scores"] for fold in folds if fold["file"] == file)
        functions = UserCode(out).function_folders(scoring, records[scoring])
    if recorded and _differs(result, recorded, functions, task.dataset.grades.size):
        yield f"{file} differs from a refit, in its scores"


def _differs(
    result: FoldResult, recorded: list[dict[str, Any]], functions: Mapping[str, str], n_grades: int
) -> bool:
    by_name = {measure_name(reference): reference for reference in functions}
    references = dict.fromkeys(by_name.get(row["measure"], row["measure"]) for row in recorded)
    scores = score_fold(result, find_measures(references, load_functions(functions)), n_grades)
    return any(
        (ours["value"] is None) != (theirs["value"] is None)
        or ours | {"value": 0} != theirs | {"value": 0}
        or not isclose(ours["value"] or 0, theirs["value"] or 0, rel_tol=1e-6, abs_tol=1e-9)
        for ours, theirs in zip(scores, recorded, strict=True)
    )
