"""The provenance step: every step's record and every fold's origin, in one file."""

from pathlib import Path
from typing import Any

from ordcore.storage import read_json, value_hash, write_json
from ordcore.studies.steps import FORMAT, Plan, Step, read_record


def run(step: Step) -> None:
    plan = Plan.read(Path())
    assert plan is not None
    write_json(Path(step.outputs[0]), gather(plan, Path()))


def gather(plan: Plan, out: Path) -> dict[str, Any]:
    """Environments and lists of code are shared by many steps, so each is given once, by hash."""
    shared: dict[str, dict[str, Any]] = {"environments": {}, "code": {}}

    def share(kind: str, value: Any) -> str:
        key = value_hash(value)[:16]
        shared[kind][key] = value
        return key

    steps = {}
    for id, step in plan.steps.items():
        record = read_record(out, step)
        if record is None or step.rule == "provenance":
            continue
        record["environment"] = share("environments", record["environment"])
        record["code"] = share("code", record["code"])
        if "path" in step.context:
            record["copied_from"] = step.context["path"]
        manifest = read_json(out / step.outputs[0]) if record["folds"] else None
        record["folds"] = {file: {"sha256": sha256} for file, sha256 in record["folds"].items()}
        for entry in manifest["folds"] if manifest else []:
            record["folds"].get(entry["file"], {}).update(
                fold=entry["fold"],
                chosen=entry["details"].get("chosen"),
                environment=share("environments", entry["environment"]),
                cpu_seconds=entry["seconds"],
                peak_memory_mb=entry["peak_memory_mb"],
            )
        steps[id] = record
    return {"format": FORMAT, "config": plan.config, "git": plan.git, "steps": steps, **shared}
