"""Check a results folder against its records, and refit a sample of its folds."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from os.path import isabs
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ordcore.core.errors import InputError
from ordcore.core.storage import file_hash
from ordcore.pipeline.estimators import locate
from ordcore.pipeline.fold_cache import read_fold
from ordcore.pipeline.layout import PROVENANCE_FILE, record_file
from ordcore.pipeline.provenance.records import Record, fold_hashes, read_provenance, read_records
from ordcore.pipeline.reruns.recipes import Code
from ordcore.pipeline.study import Studies
from ordcore.pipeline.task import Task


@dataclass
class Verdict:
    n_files: int = 0
    refitted: list[str] = field(default_factory=list)
    # Each folder in which a user's code was checked, and whether it came with the results.
    code_folders: dict[str, bool] = field(default_factory=dict)
    # Each names a file.
    problems: list[str] = field(default_factory=list)


def verify(out: Path, sample: int, seed: int | None, studies: Studies) -> Verdict:
    if not (out / "work").is_dir() and not (out / PROVENANCE_FILE).exists():
        raise InputError(f"{out} is not a results folder: it has no {PROVENANCE_FILE}.")
    verdict = Verdict()
    records = _records(out, verdict)
    intact = _rehash(out, records, verdict)
    trained = [record for record in records.values() if record["folds"]]
    _check_user_code(out, trained, verdict)
    folds = [
        (record, file)
        for record in trained
        for file in record["folds"]
        if {file, *record["inputs"]} <= intact
    ]
    for index in sorted(np.random.default_rng(seed).permutation(len(folds))[:sample]):
        record, file = folds[index]
        verdict.refitted.append(file)
        verdict.problems += _refit(out, record, file, studies)
    return verdict


def _records(out: Path, verdict: Verdict) -> dict[str, Record]:
    """Those of the run's jobs, after checking that provenance.json and work/records agree."""
    published, on_disk = read_provenance(out), read_records(out)
    if published is None:
        verdict.problems.append(f"{PROVENANCE_FILE} is missing or damaged, or the run never ended")
        return on_disk
    for job in [*published, "provenance"]:
        if job not in on_disk:
            verdict.problems.append(f"{record_file(job)} is missing or damaged")
        elif _claims(published.setdefault(job, on_disk[job])) != _claims(on_disk[job]):
            verdict.problems.append(f"{record_file(job)} does not match {PROVENANCE_FILE}")
    return published


def _claims(record: Record) -> str:
    parts = record["params"], record["code"], record["inputs"], record["outputs"]
    return json.dumps([*parts, fold_hashes(record)], sort_keys=True)


def _rehash(out: Path, records: Mapping[str, Record], verdict: Verdict) -> set[str]:
    """Returns the files that are as recorded."""
    made = {file: sha for record in records.values() for file, sha in record["outputs"].items()}
    intact = set()
    for record in records.values():
        for file, sha256 in record["inputs"].items():
            if made.get(file, sha256) != sha256:
                output = next(iter(record["outputs"]))
                verdict.problems.append(f"{output} was made from another {file}")
        for file, sha256 in (record["outputs"] | fold_hashes(record)).items():
            verdict.n_files += 1
            if (found := file_hash(out / file)) == sha256:
                intact.add(file)
            else:
                verdict.problems.append(f"{file} {'has changed' if found else 'is missing'}")
    return intact


def _estimator_folder(out: Path, record: Record) -> str:
    """Where a user's estimator is. A copy that came with the results goes before the original."""
    folders = [str((out / each).resolve()) for each in record.get("estimator_folders", ["."])]
    for folder in folders:
        with suppress(InputError):
            locate(record["params"]["method"] | {"folder": folder})
            return folder
    return folders[0]


def _check_user_code(out: Path, trained: list[Record], verdict: Verdict) -> None:
    """ordcore's own code changes with each release, so only the refits judge that."""
    changed = set()
    for record in trained:
        method = record["params"]["method"] | {"folder": _estimator_folder(out, record)}
        try:
            module, _, folder = locate(method)
        except InputError:  # A refit reports it, and --sample 0 does without.
            continue
        if folder is None:
            continue
        relative = [each for each in record.get("estimator_folders", []) if not isabs(each)]
        nearby = {str((out / each).resolve()) for each in relative}
        verdict.code_folders[str(folder)] = method["folder"] in nearby
        try:
            now = Code.of([module], folder).hashes
        except InputError as error:
            changed.add(str(error).rstrip("."))
            continue
        for file, recorded in record["code"].items():
            if not file.startswith("ordcore/") and now.get(file) != recorded:
                changed.add(f"{folder / file} is not the code that made the results")
    verdict.problems += sorted(changed)


def _refit(out: Path, record: Record, file: str, studies: Studies) -> Iterator[str]:
    meta, arrays = read_fold(out / file)
    data, split = (out / name for name in sorted(record["inputs"]))  # work/data, work/splits
    try:
        with warnings.catch_warnings(), threadpool_limits(1):
            warnings.simplefilter("ignore")
            task = Task.of(record["params"], data, split, _estimator_folder(out, record))
            protocol = import_module(studies[record["params"]["study"]].protocol)
            result = protocol.fit_fold(task, meta["fold"])
    except Exception as error:  # A user's estimator can raise anything.
        yield f"{file} cannot be refitted (--sample 0 only re-hashes): {str(error).rstrip('.')}"
        return
    # Models may differ in their last bits between processors. Predictions and scores may not.
    differing = [
        name
        for name, array in arrays.items()
        if name.startswith("predicted/") and not np.array_equal(array, result.arrays.get(name, []))
    ]
    # A later release may have more measures than the folder.
    measures = {row["measure"] for row in meta["scores"]}
    scores = [row for row in result.scores if row["measure"] in measures]
    if differing or _rounded(scores) != _rounded(meta["scores"]):
        yield f"{file} differs from a refit, in its {(differing or ['scores'])[0]}"


def _rounded(scores: object) -> object:
    return json.loads(json.dumps(scores), parse_float=lambda text: round(float(text), 9))
