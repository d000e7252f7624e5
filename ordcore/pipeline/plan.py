"""What the rules need to know of a config: the values of their wildcards, and each job's size."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from ordcore.core.errors import InputError
from ordcore.core.files import read_json, write_json
from ordcore.pipeline.layout import PLAN_FILE, PROVENANCE_FILE, locate_recipe


@dataclass
class Estimate:
    """What a job is expected to need."""

    memory_mb: int
    seconds: float
    n_fits: int = 0
    # True for a user's method that has not been timed yet.
    is_guess: bool = False


@dataclass
class StudyPlan:
    # For each dataset, the study whose split it uses.
    split_owners: dict[str, str]
    # Each training job, as "study/dataset/method/part".
    fits: list[str]
    # The raw files of a paper's results.
    published: list[str]
    tables: list[str]
    figures: list[str]

    def table_files(self) -> list[str]:
        return [f"tables/{name}.{kind}" for name in self.tables for kind in ("csv", "md", "tex")]

    def figure_files(self) -> list[str]:
        return [f"figures/{name}.{kind}" for name in self.figures for kind in ("png", "pdf", "tex")]


@dataclass
class Plan:
    config: dict[str, Any]
    git: dict[str, Any]
    # An id, which the records of this run's jobs repeat.
    run: str = ""
    studies: dict[str, StudyPlan] = field(default_factory=dict)
    # For each dataset, its files under work/raw.
    raw_files: dict[str, list[str]] = field(default_factory=dict)
    # For each of those that is a copy of a user's own files, their paths.
    user_files: dict[str, list[str]] = field(default_factory=dict)
    # For each dataset that has an `encode` job, its encoders' files under work/encoders.
    encoders: dict[str, list[str]] = field(default_factory=dict)
    # For each method that has them: its file under work/environments, and its own `resources`.
    environments: dict[str, str] = field(default_factory=dict)
    resources: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Every job comes after those whose files it reads.
    jobs: dict[str, Estimate] = field(default_factory=dict)
    # The jobs that must run, with what they need beyond the fits that are cached.
    to_do: dict[str, Estimate] = field(default_factory=dict)

    def estimate(self, recipe: str) -> Estimate:
        """Of the job that has this recipe file."""
        return self.jobs[locate_recipe(recipe)[1]]

    def all_encoders(self) -> list[str]:
        return sorted({name for names in self.encoders.values() for name in names})

    def results(self) -> list[str]:
        """The files that people read."""
        files = ["scores.csv", "report.html", PROVENANCE_FILE]
        for study in self.studies.values():
            files += [*study.table_files(), *study.figure_files()]
        return files

    def write(self, out: Path) -> None:
        """For the jobs and the compute nodes, which a later edit to the config must not reach."""
        write_json(out / PLAN_FILE, asdict(self), indent=None)

    @classmethod
    def read(cls, out: Path) -> Self:
        content = read_json(out / PLAN_FILE)
        if not isinstance(content, dict) or content.keys() != {each.name for each in fields(cls)}:
            raise InputError(f"{out / PLAN_FILE} is missing or damaged. Run it again.")
        content["studies"] = {name: StudyPlan(**each) for name, each in content["studies"].items()}
        for key in ("jobs", "to_do"):
            content[key] = {job: Estimate(**estimate) for job, estimate in content[key].items()}
        return cls(**content)
