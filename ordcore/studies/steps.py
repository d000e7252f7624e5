"""A step of the workflow, and the plan that lists them all. Paths are relative to the results."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ordcore.errors import InputError
from ordcore.fingerprint import bytes_hash, closure_hashes
from ordcore.storage import check_version, read_json, write_json

# The version of the layout of a results folder, its plan, records and manifests.
FORMAT = 1
PLAN_FILE = "work/plan.json"
PROVENANCE_FILE = "provenance.json"


@dataclass
class Step:
    rule: str
    name: str
    # The module whose `run(step)` does the work.
    action: str
    inputs: dict[str, list[str]]
    outputs: list[str]
    params: dict[str, Any]
    # The hash of each source file that can change the outputs.
    code: dict[str, str] = field(default_factory=dict)
    # The hash of the params, the code and the recipes of the inputs.
    recipe: str = ""
    # What the step needs but cannot change its outputs, such as where a file lies.
    context: dict[str, Any] = field(default_factory=dict)
    memory_mb: int = 600
    seconds: float = 5.0

    @property
    def id(self) -> str:
        return f"{self.rule}/{self.name}" if self.name else self.rule

    @property
    def log(self) -> str:
        return f"work/logs/{self.id}.log"

    @property
    def record(self) -> str:
        return f"work/records/{self.id}.json"

    @property
    def input_files(self) -> list[str]:
        return [file for files in self.inputs.values() for file in files]

    def current_code(self) -> dict[str, str]:
        folder = self.context.get("folder")
        return closure_hashes(map(Path, self.context["sources"]), Path(folder) if folder else None)

    def require_unchanged_code(self) -> None:
        """Or the result would be filed under the hash of code that did not make it."""
        folder = self.context.get("folder")
        if bytes_hash(self.code, Path(folder) if folder else None) == self.context.get("bytes"):
            return
        now = self.current_code()
        if changed := [file for file in now | self.code if now.get(file) != self.code.get(file)]:
            raise InputError(f"{changed[0]} was edited after the run began. Run it again.")


@dataclass
class Plan:
    """The steps, each after those that it needs."""

    steps: dict[str, Step]
    config: dict[str, Any]
    git: dict[str, Any]

    def producers(self) -> dict[str, Step]:
        return {file: step for step in self.steps.values() for file in step.outputs}

    def results(self) -> list[str]:
        """The files that people read."""
        return [file for file in self.producers() if not file.startswith("work/")]

    def write(self, out: Path) -> None:
        steps = [vars(step) for step in self.steps.values()]
        content = {"format": FORMAT, "config": self.config, "git": self.git, "steps": steps}
        write_json(out / PLAN_FILE, content)

    @classmethod
    def read(cls, out: Path) -> Self | None:
        content = read_json(out / PLAN_FILE)
        try:
            check_version(out / PLAN_FILE, content["format"], FORMAT)
            steps = [Step(**step) for step in content["steps"]]
            return cls({step.id: step for step in steps}, content["config"], content["git"])
        except (KeyError, TypeError):
            return None


def read_record(out: Path, step: Step) -> dict[str, Any] | None:
    """What the last job of this step wrote about itself, if that is whole."""
    record = read_json(out / step.record)
    needed = {"recipe", "params", "code", "inputs", "outputs", "folds", "environment"}
    return record if isinstance(record, dict) and needed <= record.keys() else None
