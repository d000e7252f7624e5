"""One run: its plan and recipes, what is stale, and making the results folder ready for it."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ordcore.core import progress
from ordcore.core.errors import InputError, unknown_name
from ordcore.core.files import check_version, read_json
from ordcore.features.encoders.source import require_extra
from ordcore.inputs.options import listed
from ordcore.models.registry import METHODS
from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.config.notes import unseen_code_notes, unused_key_notes
from ordcore.pipeline.cost import EarlierWork
from ordcore.pipeline.dependencies.recorded import Present
from ordcore.pipeline.jobs.locks import lock_folder
from ordcore.pipeline.layout import (
    FIT_CACHE,
    FORMAT,
    PROVENANCE_FILE,
    RECORDS,
    fold_file,
    is_result,
    is_results_folder,
    method_of,
    rule_of,
)
from ordcore.pipeline.methods.environments import Environment
from ordcore.pipeline.provenance.encoders import is_at_hand
from ordcore.pipeline.provenance.environment import git_state
from ordcore.pipeline.provenance.records import read_records
from ordcore.pipeline.reruns.recipe_builder import RecipeBuilder
from ordcore.pipeline.reruns.staleness import find_stale
from ordcore.pipeline.reruns.triggers import list_for_deletion, write_recipes
from ordcore.pipeline.study import Studies
from ordcore.pipeline.user_functions import load_functions
from ordcore.storage.earlier.results import FORMAT_1_PLAN


@dataclass(frozen=True)
class Request:
    out: Path
    config: Config
    studies: Studies
    # Studies to run in place of the config's. Others that are already trained in `out` stay in.
    chosen: Sequence[str] = ()
    # The folder of the user's config file, whose git commit is recorded.
    config_folder: Path | None = None
    # Whether Snakemake is to run every job in our own conda environment.
    uses_conda: bool = False
    id: str = field(default_factory=lambda: os.urandom(8).hex())


class Run:
    """A checked request, with its plan and its stale jobs. Constructing it writes nothing."""

    @progress.stage("Planning the run")
    def __init__(self, request: Request) -> None:
        self.request, self.out = request, request.out
        _check_request(request)
        self._records = read_records(self.out)
        self._present = Present(request.config.get("ignore_versions", []))
        builder = self._built()
        self.plan, self.recipes = builder.plan, builder.recipes
        self.notes = unused_key_notes(request.config, builder.study_jobs)
        self.notes += unseen_code_notes(builder.study_jobs)
        self._refuse_shared_names()
        self._refuse_to_overwrite()
        self._find_what_to_do()
        self._check_users_code()

    def prepare(self) -> None:
        """Write what the rules and jobs read. The folder must be locked. No result is changed."""
        for file in self.stale.damaged_intermediates:
            (self.out / file).replace(self.out / f"{file}.damaged")
        self.plan.write(self.out)
        write_recipes(self.out, self.recipes, self._records, self.stale.reasons)
        stale = [job for job in self._records if job in self.stale.reasons]
        # A job writes its folds again, so only those that it no longer has would be left over.
        kept = {
            fold_file(job.partition("/")[2], fold)
            for job, recipe in self.recipes.items()
            for fold in (recipe.params["folds"] if rule_of(job) == "train" else [])
        }
        folds = {file for job in stale for file in self._records[job]["folds"]} - kept
        list_for_deletion(
            self.out, [*self._results_of(stale), *self.orphans(), *folds, FORMAT_1_PLAN]
        )

    def orphans(self) -> list[str]:
        """The results of an earlier run that no job of this one makes."""
        return sorted(set(self._results_of(self._records)) - set(self.plan.results()))

    def _built(self) -> RecipeBuilder:
        request = self.request
        git = git_state(request.config_folder, self.out)
        builder = RecipeBuilder(request.config, git, request.uses_conda)
        for name, study in request.studies.items():
            wanted = name in (request.chosen or request.config["studies"])
            if wanted or (request.chosen and self._is_trained(name)):
                builder.add_study(name, study)
        builder.add_summaries()
        return builder

    def _find_what_to_do(self) -> None:
        self.stale = find_stale(self.out, self.recipes, self._records, self._present)
        if lost := self._encoders_to_fetch_again() | self._environments_to_make_again():
            self.stale = find_stale(self.out, self.recipes, self._records, self._present, lost)
        for job, folds in self.stale.deleted_folds.items():
            self.recipes[job].locations.deleted_folds.extend(folds)
        earlier = EarlierWork(self.recipes, self._records, self.stale.reasons, self._present)
        self.plan.run = self.request.id
        self.plan.to_do = {
            job: earlier.still_needed(job, self.plan.jobs[job]) for job in self.stale.reasons
        }

    def _check_users_code(self) -> None:
        """Of the jobs that must run, so that a mistake shows before any of them starts."""
        for job in self.stale.reasons:
            load_functions(self.recipes[job].locations.function_folders)
        if training := [job for job in self.stale.reasons if self._has_users_entry(job)]:
            from ordcore.pipeline.methods.preflight import check_methods  # Slow to import.

            check_methods({job: self.recipes[job] for job in training})

    def _has_users_entry(self, job: str) -> bool:
        """Whether it trains a method that the config adds or changes. Only that needs a check."""
        if rule_of(job) != "train":
            return False
        ours = METHODS[method_of(job)].config_entry() if method_of(job) in METHODS else {}
        return not self.recipes[job].params["method"].items() <= ours.items()

    def _results_of(self, jobs: Iterable[str]) -> list[str]:
        return [file for job in jobs for file in self._records[job]["outputs"] if is_result(file)]

    def _encoders_to_fetch_again(self) -> dict[str, str]:
        """Those that a job will need, and that have left Hugging Face's cache since their fetch."""
        needed = [
            f"fetch_encoder/{name}"
            for dataset, names in self.plan.encoders.items()
            if f"encode/{dataset}" in self.stale.reasons
            for name in names
        ]
        if needed:
            require_extra()
        return {
            job: "its model is no longer in the cache"
            for job in needed
            if job not in self.stale.reasons and not is_at_hand(self._records[job]["fetched"])
        }

    def _environments_to_make_again(self) -> dict[str, str]:
        """Those that were changed by hand, or that are gone and that a job will need."""
        needed = {self.plan.environments.get(method_of(job)) for job in self.stale.reasons}
        lost = {}
        for name in set(self.plan.environments.values()):
            recipe = self.recipes[job := f"environment/{name}"]
            environment = Environment(recipe.params["kind"], recipe.locations.environment)
            if name in needed:
                environment.program()
            if job not in self.stale.reasons:
                contents = environment.contents()
                if contents != self._records[job]["contents"] and (contents or name in needed):
                    lost[job] = f"{environment.place} {'has changed' if contents else 'is gone'}"
        return lost

    def _is_trained(self, study: str) -> bool:
        if f"statistics/{study}" not in self._records:
            return False
        builder = RecipeBuilder(self.request.config, {}, self.request.uses_conda)
        try:
            builder.add_study(study, self.request.studies[study])
        except InputError:
            return False
        stale = find_stale(self.out, builder.recipes, self._records, self._present)
        return "train" not in map(rule_of, stale.reasons)

    def _refuse_shared_names(self) -> None:
        """A user's measure names its table."""
        for file, count in Counter(map(str.casefold, self.plan.results())).items():
            if count > 1:
                raise InputError(f"Two studies would write {file}. Rename your measure.")

    def _refuse_to_overwrite(self) -> None:
        raw = [f"work/raw/{file}" for files in self.plan.raw_files.values() for file in files]
        data = [f"work/data/{dataset}.npz" for dataset in self.plan.raw_files]
        files = [self.out / file for file in (*self.plan.results(), *raw, *data)]
        for file in [] if is_results_folder(self.out) else files:
            if file.exists():
                raise InputError(
                    f"{file} was not made by ordcore, and would be overwritten. "
                    "Choose another folder with --out."
                )
        sources = {recipe.locations.source_file for recipe in self.recipes.values()}
        for source in sources.intersection(str(file.resolve()) for file in files):
            raise InputError(f"{source} is both an input and a result. Move it.")


def start(request: Request, when_busy: Callable[[], None]) -> Run:
    """Lock the folder, and only then decide what is stale. `when_busy` raises, or lets us wait."""
    # Planned first, so that a mistake leaves no new folder behind.
    run = None if is_results_folder(request.out) else Run(request)
    if not lock_folder(request.out, wait=False):
        when_busy()
        with progress.stage("Waiting for the other run"):
            lock_folder(request.out, wait=True)
    if run is None or (request.out / RECORDS).exists():
        run = Run(request)
    run.prepare()
    return run


def _check_request(request: Request) -> None:
    out, mirror = request.out, request.config.get("mirror")
    for study in request.chosen:
        if study not in request.studies:
            raise unknown_name("study", study, request.studies)
    if mirror is not None and not Path(mirror).is_dir():
        raise InputError(f"The mirror {mirror} is not a folder.")
    for other in listed(request.config.get("reuse")):
        if not Path(other, FIT_CACHE).is_dir():
            raise InputError(
                f"{other} has no fits to reuse, as it has no {FIT_CACHE}. Name a results folder or "
                "an unpacked archive that this version of ordcore made."
            )
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, so it cannot hold the results.")
    for file in (out / FORMAT_1_PLAN, out / PROVENANCE_FILE):
        content: Any = read_json(file)
        if isinstance(content, dict) and isinstance(content.get("format"), int):
            check_version(file, content["format"], FORMAT)
