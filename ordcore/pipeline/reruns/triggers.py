"""Write the recipes where the rules take them as inputs, which is how Snakemake learns what to run.

Snakemake runs a job when an input is newer than an output. So a job that must run gets a new recipe
file, and the inputs of any other job are backdated to be no newer than its outputs.
"""

import json
import os
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ordcore.core.files import read_json, value_hash, write_bytes, write_json
from ordcore.pipeline.jobs.locks import file_lock
from ordcore.pipeline.layout import RECIPES, STALE_LIST, jobs_under, recipe_file, record_file
from ordcore.pipeline.provenance.records import Record
from ordcore.pipeline.reruns.recipes import Code, Locations, Recipe

# The coarsest clock of any file system in use.
TICK_NS = 2 * 10**9


def write_recipes(
    out: Path, recipes: Mapping[str, Recipe], records: Mapping[str, Record], stale: Collection[str]
) -> None:
    for job in set(jobs_under(out / RECIPES)) - recipes.keys():
        (out / recipe_file(job)).unlink()
    # Last job first, as backdating an input affects the job that made it.
    for job, recipe in reversed(list(recipes.items())):
        file, content = out / recipe_file(job), _as_json(recipe)
        if job in stale:
            # Snakemake overlooks a newer input whose checksum it knows, as it would after --touch.
            _write(file, {"recipe": content, "requested": time.time_ns()})
            _backdate(out / record_file(job), file.stat().st_mtime_ns - TICK_NS)
            continue
        written, wanted = read_json(file), value_hash(content)
        if not isinstance(written, dict) or value_hash(written.get("recipe")) != wanted:
            _write(file, {"recipe": content})
        outputs = [out / name for name in (record_file(job), *records[job]["outputs"])]
        oldest = min(output.stat().st_mtime_ns for output in outputs if output.exists())
        for name in (recipe_file(job), *records[job]["inputs"]):
            _backdate(out / name, oldest)


def _write(file: Path, content: Mapping[str, Any]) -> None:
    # There can be thousands, and the next run replaces any that a power cut has damaged.
    write_bytes(file, json.dumps(content).encode(), sync=False)


def _as_json(recipe: Recipe) -> dict[str, Any]:
    return {"params": recipe.params, "code": vars(recipe.code), "locations": vars(recipe.locations)}


def read_recipe(out: Path, job: str) -> Recipe:
    content = read_json(out / recipe_file(job))["recipe"]
    return Recipe(content["params"], Code(**content["code"]), Locations(**content["locations"]))


def _backdate(file: Path, latest_ns: int) -> None:
    # The file may be absent, or a colleague's. At worst a job then runs and finds its folds cached.
    with suppress(OSError):
        if file.stat().st_mtime_ns > latest_ns:
            os.utime(file, ns=(latest_ns, latest_ns))


def list_for_deletion(out: Path, files: Iterable[str]) -> None:
    """Stale files are listed when a run is planned, and deleted when its first job starts.

    So a job that fails leaves no stale result behind, while a dry run or --touch loses nothing.
    """
    half_written = [*out.glob(".*.partial")]
    for folder in ("work", "tables", "figures"):
        half_written += (out / folder).rglob(".*.partial")
    names = {*files, *(file.relative_to(out).as_posix() for file in half_written)}
    write_json(out / STALE_LIST, sorted(names))


def delete_listed(out: Path) -> None:
    # Under a lock, or a slow job could delete what a quick one has just made again.
    with file_lock(out / f"{STALE_LIST}.lock"):
        for name in read_json(out / STALE_LIST) or []:
            if (out / name).parent.resolve().is_relative_to(out.resolve()):
                (out / name).unlink(missing_ok=True)
        (out / STALE_LIST).unlink(missing_ok=True)
