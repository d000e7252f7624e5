"""Run one rule's step on the files that the rule names, and record how it went."""

import os
import sys
import time
import traceback
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import fields
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import cast

from ordcore.core.errors import InputError
from ordcore.core.files import file_hash, write_json
from ordcore.core.progress_display import showing_stages
from ordcore.pipeline.fits import usage
from ordcore.pipeline.jobs.job import Inputs, Job
from ordcore.pipeline.jobs.locks import join_run
from ordcore.pipeline.layout import FAILED, FINISHED, FORMAT, MISTAKE, locate_recipe
from ordcore.pipeline.methods.errors import MethodFailed, cause_of
from ordcore.pipeline.plan import Plan
from ordcore.pipeline.provenance.environment import environment
from ordcore.pipeline.provenance.records import REVISION, FoldRecord, Record
from ordcore.pipeline.reruns.triggers import delete_listed, read_recipe


def main(arguments: Sequence[str]) -> int:
    """The exit status."""
    parser = ArgumentParser()
    parser.add_argument("module", help="It has `run(job)`.")
    parser.add_argument("--recipe", required=True)
    parser.add_argument("--record", required=True)
    parser.add_argument("--out", nargs="*", required=True)
    for role in fields(Inputs):
        parser.add_argument(f"--{role.name}", nargs="*", default=[])
    given = vars(parser.parse_args(arguments))
    out, job_id = locate_recipe(given["recipe"])

    def inside(option: str) -> list[Path]:
        return [Path(file).relative_to(out) for file in given[option]]

    inputs = Inputs(**{role.name: inside(role.name) for role in fields(Inputs)})
    outputs, record_file = inside("out"), Path(given["record"]).relative_to(out)
    os.chdir(out)
    try:
        join_run(Path())
        plan, recipe = Plan.read(Path()), read_recipe(Path(), job_id)
        delete_listed(Path())
        job = Job(job_id.partition("/")[2], recipe, inputs, outputs, plan.config, plan.git)
        with showing_stages(partial(print, flush=True)):
            write_json(record_file, _run(given["module"], job) | {"run": plan.run})
    except InputError as error:
        return _failed(MISTAKE + cause_of(error), 2)
    except (Exception, SystemExit) as error:  # A user's code can raise anything.
        if not isinstance(error, MethodFailed):
            traceback.print_exc()
        return _failed(FAILED + cause_of(error), 1)
    print(f"\n{FINISHED}", flush=True)
    return 0


def _failed(line: str, status: int) -> int:
    sys.stdout.flush()
    print(f"\n{line}", file=sys.stderr)
    return status


def _run(module: str, job: Job) -> Record:
    started, recipe = time.perf_counter(), job.recipe
    assert module in recipe.code.modules, f"the recipe does not hash {module}"
    inputs = _hashes([file for files in vars(job.inputs).values() for file in files])
    if any(file.startswith("ordcore/solvers/") for file in recipe.code.hashes):
        usage.time_compiling()
    step = import_module(module)
    recipe.code.require_unchanged()
    folds: dict[str, FoldRecord] = step.run(job) or {}
    job.require_unedited()
    record = Record(
        format=FORMAT,
        recipe=recipe.digest,
        params=recipe.params,
        code=recipe.code.hashes,
        inputs=inputs,
        outputs=_hashes(job.outputs),
        folds=folds,
        environment=environment(job.git),
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(time.perf_counter() - started, 3),
        cpu_seconds=round(usage.cpu_seconds(), 3),
        peak_memory_mb=usage.peak_memory_mb(),
    )
    if compiling := round(usage.compile_seconds(), 3):
        record["compile_seconds"] = compiling
    if folds:
        record["revision"] = REVISION
    if recipe.locations.source_file:
        record["copied_from"] = recipe.locations.source_file
    if recipe.locations.resources:
        record["resources"] = recipe.locations.resources
    if job.watches:
        record["dependencies"] = {name: each.with_adopted() for name, each in job.watches.items()}
    if (folder := recipe.locations.estimator_folder) != ".":
        record["estimator_folders"] = [os.path.relpath(folder), folder]
    if folders := recipe.locations.function_folders:
        record["function_folders"] = {
            function: [os.path.relpath(folder), folder] for function, folder in folders.items()
        }
    return cast(Record, record | job.findings)


def _hashes(files: Sequence[Path]) -> dict[str, str]:
    hashes = {}
    for file in files:
        if (sha256 := file_hash(file)) is None:
            raise FileNotFoundError(file)
        hashes[file.as_posix()] = sha256
    return hashes
