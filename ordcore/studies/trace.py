"""Walk from a result back to the raw files."""

import os
from pathlib import Path
from typing import Any

from ordcore.errors import InputError, unknown_name
from ordcore.storage import check_version, file_hash, read_json
from ordcore.studies.provenance import gather
from ordcore.studies.steps import FORMAT, PLAN_FILE, PROVENANCE_FILE, Plan


def results_folder(file: Path) -> Path:
    for folder in file.parents:
        if (folder / PLAN_FILE).is_file() or (folder / PROVENANCE_FILE).is_file():
            return folder
    raise InputError(f"{file} is not inside a results folder: none above it has {PROVENANCE_FILE}.")


def read_provenance(out: Path) -> dict[str, Any]:
    """From the finished run's file, which travels without work/; else from the steps done."""
    provenance = read_json(out / PROVENANCE_FILE)
    if isinstance(provenance, dict) and {"format", "steps", "code"} <= provenance.keys():
        check_version(out / PROVENANCE_FILE, provenance["format"], FORMAT)
        return provenance
    if (plan := Plan.read(out)) is None:
        raise InputError(f"{out} has no readable {PROVENANCE_FILE} or {PLAN_FILE}.")
    return gather(plan, out)


def trace(path: Path) -> dict[str, Any]:
    """The steps that led to a file, the nearest first, each with its whole record."""
    path = Path(os.path.abspath(path))
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it, such as scores.csv.")
    out = results_folder(path)
    provenance, file = read_provenance(out), path.relative_to(out).as_posix()
    records = provenance["steps"]
    hashes = {
        made: (id, sha256)
        for id, record in records.items()
        for made, sha256 in (
            record["outputs"] | {name: fold["sha256"] for name, fold in record["folds"].items()}
        ).items()
    }
    if file not in hashes:
        raise unknown_name(
            "result", file, (made for made in hashes if not made.startswith("work/"))
        )
    needed = {hashes[file][0]}
    steps = []
    for id, record in reversed(records.items()):
        if id in needed:
            needed |= {hashes[source][0] for source in record["inputs"] if source in hashes}
            folds = {file: record["folds"][file]} if file in record["folds"] else record["folds"]
            spelt_out = {
                "code": provenance["code"][record["code"]],
                "environment": provenance["environments"][record["environment"]],
                "folds": {
                    name: fold
                    | {"environment": provenance["environments"].get(fold.get("environment"))}
                    for name, fold in folds.items()
                },
            }
            steps.append({"step": id} | record | spelt_out)
    found = file_hash(path)
    state = "intact" if found == hashes[file][1] else "changed" if found else "missing"
    return {"file": file, "sha256": hashes[file][1], "state": state, "steps": steps}
