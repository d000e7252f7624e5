"""Which steps must run, and why. Records and hashes decide this; file times never do."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ordcore.errors import listing
from ordcore.storage import file_hash
from ordcore.studies.steps import PROVENANCE_FILE, Plan, Step, read_record


def stale_steps(plan: Plan, out: Path) -> dict[str, str]:
    """The reason for each step that must run, in the plan's order."""
    producers = plan.producers()
    records = {id: read_record(out, step) for id, step in plan.steps.items()}
    reasons: dict[str, str] = {}
    damage: dict[str, str] = {}
    for id, step in plan.steps.items():
        record = records[id]
        if record is None:
            reasons[id] = "it has not run yet"
        elif reason := (
            _outdated(step, record, producers, records, reasons)
            or first_damage(out, record["folds"])
        ):
            reasons[id] = reason
        elif reason := first_damage(out, record["outputs"]):
            # An intermediate waits until something needs it.
            (damage if step.outputs[0].startswith("work/") else reasons)[id] = reason
    for step in reversed(plan.steps.values()):
        if step.id in reasons:
            needed = {producers[file].id for file in step.input_files}
            reasons |= {id: damage[id] for id in needed & damage.keys()}
    if reasons and PROVENANCE_FILE in producers:
        reasons.setdefault(producers[PROVENANCE_FILE].id, "other steps will run")
    return {id: reasons[id] for id in plan.steps if id in reasons}


def first_damage(out: Path, hashes: Mapping[str, str]) -> str | None:
    for file, expected in hashes.items():
        if (found := file_hash(out / file)) != expected:
            return f"{file} is {'damaged' if found else 'missing'}"
    return None


def _outdated(
    step: Step,
    record: Mapping[str, Any],
    producers: Mapping[str, Step],
    records: Mapping[str, Any],
    reasons: Mapping[str, str],
) -> str | None:
    if changed := _differences(record["code"], step.code):
        return f"its code changed: {listing(changed, 3)}"
    if changed := _differences(record["params"], step.params):
        return "its file changed" if changed == ["sha256"] else f"changed: {listing(changed, 3)}"
    for file in step.input_files:
        producer = producers[file].id
        if producer in reasons:
            return "an input will be made again"
        if record["inputs"].get(file) != records[producer]["outputs"].get(file):
            return f"its input {file} changed"
    return None if record["recipe"] == step.recipe else "its inputs changed"


def _differences(old: Any, new: Any, path: str = "") -> list[str]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if old == new else [path]
    return [
        found
        for key in sorted(old.keys() | new.keys())
        for found in _differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    ]
