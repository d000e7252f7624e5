"""Run one step of the saved plan, and record how it went."""

import sys
import time
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from ordcore.errors import InputError
from ordcore.storage import file_hash, write_json
from ordcore.studies.environment import environment, peak_memory_mb
from ordcore.studies.locks import lock_job
from ordcore.studies.steps import FORMAT, Plan, Step, read_record

# Opens the last line of the log of a job that failed through a user's mistake.
MISTAKE = "Mistake: "
HERE = Path()


def run_job(step_id: str) -> int:
    with lock_job(HERE):
        plan = Plan.read(HERE)
        assert plan is not None, "work/plan.json is missing or damaged"
        try:
            _run(plan, plan.steps[step_id])
        except InputError as error:
            print(MISTAKE + " ".join(str(error).split()), file=sys.stderr)
            return 2
    return 0


def _run(plan: Plan, step: Step) -> None:
    started = time.perf_counter()
    step.context["git"] = plan.git
    inputs = _checked_inputs(plan, step)
    action = import_module(step.action)
    step.require_unchanged_code()
    folds = action.run(step) or []
    record: dict[str, Any] = {
        "format": FORMAT,
        "recipe": step.recipe,
        "params": step.params,
        "code": step.code,
        "inputs": inputs,
        "outputs": {file: file_hash(Path(file)) for file in step.outputs},
        "folds": {file: file_hash(Path(file)) for file in folds},
        "environment": environment(plan.git),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 3),
        "cpu_seconds": round(time.process_time(), 3),
        "peak_memory_mb": peak_memory_mb(),
    }
    assert all(record["outputs"].values()), f"{step.id} left out one of {step.outputs}"
    write_json(Path(step.record), record)


def _checked_inputs(plan: Plan, step: Step) -> dict[str, str | None]:
    producers = plan.producers()
    hashes = {file: file_hash(Path(file)) for file in step.input_files}
    for file, found in hashes.items():
        record = read_record(HERE, producers[file])
        if record and (record["recipe"], record["outputs"].get(file)) != (
            producers[file].recipe,
            found,
        ):
            raise InputError(f"{file} changed during the run. Run it again.")
    return hashes
