"""One run: its plan and recipes, what is stale, and making the results folder ready for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError, unknown_name
from ordcore.core.storage import check_version, read_json
from ordcore.pipeline.config import Config
from ordcore.pipeline.environment import git_state
from ordcore.pipeline.layout import FORMAT, PROVENANCE_FILE, RECORDS, RUN_LOCK, is_result, rule_of
from ordcore.pipeline.locks import lock_folder
from ordcore.pipeline.migrations import FORMAT_1_PLAN
from ordcore.pipeline.planning import Planner
from ordcore.pipeline.recipe_files import write_recipes
from ordcore.pipeline.records import read_records
from ordcore.pipeline.stale_files import list_for_deletion
from ordcore.pipeline.staleness import find_stale
from ordcore.pipeline.study import Studies


@dataclass(frozen=True)
class Request:
    out: Path
    config: Config
    studies: Studies
    # Studies to run in place of the config's. Others that are already trained in `out` stay in.
    chosen: Sequence[str] = ()
    # The folder of the user's config file, whose git commit is recorded.
    config_folder: Path | None = None


class Run:
    """Making one checks the request and reads the folder. It writes nothing."""

    def __init__(self, request: Request) -> None:
        self.request, self.out = request, request.out
        _check_request(request)
        self._records = read_records(self.out)
        planner = Planner(request.config, git_state(request.config_folder))
        for name, study in request.studies.items():
            wanted = name in (request.chosen or request.config["studies"])
            if wanted or (request.chosen and self._is_trained(name)):
                planner.add_study(name, study)
        planner.add_summaries()
        self.plan, self.recipes = planner.plan, planner.recipes
        self._refuse_to_overwrite()
        self.stale = find_stale(self.out, self.recipes, self._records)
        if training := [job for job in self.stale.reasons if rule_of(job) == "train"]:
            from ordcore.pipeline.preflight import check_methods  # Slow to import.

            check_methods({job: self.recipes[job] for job in training})

    def prepare(self) -> None:
        """Write what the rules and jobs read. The folder must be locked. No result is changed."""
        for file in self.stale.damaged_intermediates:
            (self.out / file).replace(self.out / f"{file}.damaged")
        self.plan.write(self.out)
        write_recipes(self.out, self.recipes, self._records, self.stale.reasons)
        stale_results = [
            file
            for job, record in self._records.items()
            if job in self.stale.reasons or job not in self.recipes
            for file in filter(is_result, record["outputs"])
        ]
        list_for_deletion(self.out, [*stale_results, *self.stale.damaged_folds, FORMAT_1_PLAN])

    def _is_trained(self, study: str) -> bool:
        if f"statistics/{study}" not in self._records:
            return False
        planner = Planner(self.request.config, {})
        try:
            planner.add_study(study, self.request.studies[study])
        except InputError:
            return False
        stale = find_stale(self.out, planner.recipes, self._records)
        return "train" not in map(rule_of, stale.reasons)

    def _refuse_to_overwrite(self) -> None:
        raw = [job.replace("download", "work/raw", 1) for job in self.recipes if "download/" in job]
        files = [self.out / file for file in (*self.plan.results(), *raw)]
        for file in [] if _is_results_folder(self.out) else files:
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
    if not _is_results_folder(request.out):
        Run(request)  # So that a mistake leaves no new folder behind.
    if not lock_folder(request.out, wait=False):
        when_busy()
        lock_folder(request.out, wait=True)
    run = Run(request)
    run.prepare()
    return run


def _is_results_folder(out: Path) -> bool:
    return any((out / mark).exists() for mark in (RUN_LOCK, RECORDS, PROVENANCE_FILE))


def _check_request(request: Request) -> None:
    out, mirror = request.out, request.config.get("mirror")
    for study in request.chosen:
        if study not in request.studies:
            raise unknown_name("study", study, request.studies)
    if mirror is not None and not Path(mirror).is_dir():
        raise InputError(f"The mirror {mirror} is not a folder.")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, so it cannot hold the results.")
    for file in (out / FORMAT_1_PLAN, out / PROVENANCE_FILE):
        content: Any = read_json(file)
        if isinstance(content, dict) and isinstance(content.get("format"), int):
            check_version(file, content["format"], FORMAT)
