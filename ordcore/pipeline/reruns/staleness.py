"""Find the jobs whose recorded code, parameters or files are out of date, by hashes alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ordcore.core.errors import listing
from ordcore.core.files import file_hash
from ordcore.pipeline.dependencies.packages import installed_version
from ordcore.pipeline.dependencies.recorded import Present, Versions
from ordcore.pipeline.layout import is_result, record_file
from ordcore.pipeline.provenance.records import Record, fold_hashes
from ordcore.pipeline.reruns.recipes import Recipe


@dataclass
class Staleness:
    # Why each job must run, in the order of the recipes.
    reasons: dict[str, str] = field(default_factory=dict)
    # For each job, the folds whose files were deleted, which is how a user asks for a new fit.
    deleted_folds: dict[str, list[int]] = field(default_factory=dict)
    # Of jobs that are otherwise current. Snakemake makes such a file again once a job needs it.
    damaged_intermediates: list[str] = field(default_factory=list)


def find_stale(
    out: Path,
    recipes: Mapping[str, Recipe],
    records: Mapping[str, Record],
    present: Present,
    forced: Mapping[str, str] | None = None,
) -> Staleness:
    """Each recipe must come after those of the jobs whose files it reads.

    `forced` are jobs that must run in any case, each with the reason.
    """
    found, in_conda = Staleness(), _versions_in_conda(records)
    # What the jobs that are current have written.
    current: dict[str, str | None] = {}
    for job, recipe in recipes.items():
        if (record := records.get(job)) is None:
            found.reasons[job] = "it has not run yet"
            continue
        folds, outputs = _damage(out, fold_hashes(record)), _damage(out, record["outputs"])
        needing_rerun = folds | {file: state for file, state in outputs.items() if is_result(file)}
        versions = in_conda.get if "job_environment" in recipe.params else installed_version
        changes = _changed_dependencies(recipe, record, present, versions)
        reason = _change(recipe, record, current) or next(changes, None)
        if reason is None and needing_rerun:
            reason = next(f"{file} is {state}" for file, state in needing_rerun.items())
            found.deleted_folds[job] = [
                record["folds"][file]["fold"] for file in folds if folds[file] == "missing"
            ]
        if reason := reason or (forced or {}).get(job):
            found.reasons[job] = reason
            continue
        found.damaged_intermediates += [file for file in outputs if outputs[file] == "damaged"]
        current |= {**record["outputs"], record_file(job): file_hash(out / record_file(job))}
    return found


def _damage(out: Path, hashes: Mapping[str, str]) -> dict[str, str]:
    found = {file: file_hash(out / file) for file in hashes}
    return {
        file: "damaged" if sha256 else "missing"
        for file, sha256 in found.items()
        if sha256 != hashes[file]
    }


def _change(recipe: Recipe, record: Record, current: Mapping[str, str | None]) -> str | None:
    if changed := _differences(record["code"], recipe.code.hashes):
        return f"its code changed: {listing(changed, 3)}"
    if record["recipe"] != recipe.digest:
        changed = _differences(record["params"], recipe.params)
        if "sha256" in changed:
            return "its file changed"
        return f"changed: {listing([key for key in changed if key != 'fit_key'] or changed, 3)}"
    for file, sha256 in record["inputs"].items():
        if file not in current:
            return "an input will be made again"
        if current[file] != sha256:
            return f"its input {file} changed"
    return None


def _changed_dependencies(
    recipe: Recipe, record: Record, present: Present, versions: Versions
) -> Iterator[str]:
    """What the job's method and functions depended on, and is no longer the same."""
    where = recipe.locations
    for name, used in record.get("dependencies", {}).items():
        folder = where.function_folders.get(name, where.estimator_folder)
        yield from present.changes(used, folder, versions)


def _versions_in_conda(records: Mapping[str, Record]) -> dict[str, str]:
    """Under `--sdm conda`, jobs have other packages than we do. The latest job says which."""
    ran_there = (record for record in records.values() if "job_environment" in record["params"])
    return {
        package: version
        for record in sorted(ran_there, key=lambda record: record["finished"])
        for used in record.get("dependencies", {}).values()
        for package, version in used["packages"].items()
    }


def _differences(old: Any, new: Any, path: str = "") -> list[str]:
    """The dotted keys at which two nested mappings differ."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if repr(old) == repr(new) else [path]
    return [
        found
        for key in sorted(old.keys() | new.keys())
        for found in _differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    ]
