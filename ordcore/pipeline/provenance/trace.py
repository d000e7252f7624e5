"""Walk from a result back to the raw files."""

import os
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError, unknown_name
from ordcore.core.files import file_hash
from ordcore.pipeline.layout import PROVENANCE_FILE, RECORDS, is_result
from ordcore.pipeline.provenance.archive_index import read_index
from ordcore.pipeline.provenance.records import fold_hashes, read_provenance, read_records


def results_folder(file: Path) -> Path:
    for folder in file.parents:
        if (folder / RECORDS).is_dir() or (folder / PROVENANCE_FILE).is_file():
            return folder
    raise InputError(f"{file} is not inside a results folder: none above it has {PROVENANCE_FILE}.")


def trace(path: Path) -> dict[str, Any]:
    """The steps that led to a file, the nearest first, each with its whole record."""
    path = Path(os.path.abspath(path))
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it, such as scores.csv.")
    out = results_folder(path)
    # A finished run's provenance travels without work/. An unfinished run has only its records.
    records, file = read_provenance(out) or read_records(out), path.relative_to(out).as_posix()
    if not records:
        raise InputError(f"{out} has no readable {PROVENANCE_FILE}, and no records.")
    made = {
        name: (job, sha256)
        for job, record in records.items()
        for name, sha256 in (record["outputs"] | fold_hashes(record)).items()
    }
    if index := read_index(out):
        made |= {
            name: (made[name][0], sha) for name, sha in index["replaced"].items() if name in made
        }
    if file not in made:
        raise unknown_name("result", file, [name for name in made if is_result(name)])
    jobs = [made[file][0]]
    for job in jobs:
        for source in filter(made.__contains__, records[job]["inputs"]):
            jobs += [] if made[source][0] in jobs else [made[source][0]]
    steps: list[dict[str, Any]] = [{"step": job, **records[job]} for job in jobs]
    if file in steps[0]["folds"]:
        steps[0]["folds"] = {file: steps[0]["folds"][file]}
    found = file_hash(path)
    state = "intact" if found == made[file][1] else "changed" if found else "missing"
    return {"file": file, "sha256": made[file][1], "state": state, "steps": steps}
