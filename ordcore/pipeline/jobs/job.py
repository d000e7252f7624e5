"""What a step is given: its recipe, and the files that its rule names."""

from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from ordcore.core.code_hashes import users_own
from ordcore.core.errors import InputError
from ordcore.pipeline.dependencies.watch import Watch
from ordcore.pipeline.reruns.recipes import Recipe
from ordcore.pipeline.user_functions import Functions, load_functions


@dataclass(frozen=True)
class Inputs:
    """Each field is an option of the rules' commands, such as --data."""

    raw: list[Path]
    encoders: list[Path]
    environments: list[Path]
    data: list[Path]
    splits: list[Path]
    fits: list[Path]
    scores: list[Path]
    published: list[Path]
    summaries: list[Path]
    figures: list[Path]
    records: list[Path]


@dataclass(frozen=True)
class Job:
    """Paths are relative to the results folder, in which the job runs."""

    # The rule's wildcards, as in "comparisons/BS/POM/0".
    name: str
    recipe: Recipe
    inputs: Inputs
    outputs: list[Path]
    # The merged config, and the git commits of ordcore and of the config.
    config: dict[str, Any]
    git: dict[str, Any]
    # The step adds here what only it can tell the job's record, under the record's keys.
    findings: dict[str, Any] = field(default_factory=dict)
    # For each method and function that the job has called, by the name that its params give it.
    watches: dict[str, Watch] = field(default_factory=dict)

    @property
    def params(self) -> dict[str, Any]:
        return self.recipe.params

    def functions(self) -> Functions:
        """The user's functions that this job calls."""
        folders, hashes = self.recipe.locations.function_folders, self.params.get("functions", {})
        for reference, folder in folders.items():
            own = [Path(folder, name) for name in users_own(hashes[reference])]
            self.watches[reference] = Watch(folder, own)
        return load_functions(folders, hashes, lambda name: self.watches[name].watching())

    def require_unedited(self, has_ended: bool = True) -> None:
        """Stop a job whose results would mix two versions of a file."""
        for name, watch in self.watches.items():
            for file in watch.edited(has_ended):
                advice = "Run it again."
                if name not in self.recipe.locations.function_folders:
                    advice += " Or, if the method itself writes it, name it in its `scratch`."
                raise InputError(f"{file} was edited after the run began. {advice}")

    def module(self) -> ModuleType:
        """The dataset's loader, or the part of a study, that does this job's work."""
        module = import_module(self.recipe.locations.module)
        self.recipe.code.require_unchanged()
        return module
