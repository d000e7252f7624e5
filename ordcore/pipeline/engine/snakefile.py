"""What the Snakefile calls before it states the rules.

Only this file looks at Snakemake's `workflow` object, and it reads only public attributes.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from ordcore.core.code_hashes import PACKAGE
from ordcore.core.errors import InputError, listing
from ordcore.core.terminal import show
from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.engine.config_reader import config_from_snakemake
from ordcore.pipeline.jobs.locks import PREPARED_VARIABLE, join_run
from ordcore.pipeline.plan import Plan
from ordcore.pipeline.study import Studies
from ordcore.pipeline.workflow_files import ROOT

# For each results folder: the workflow and the config that it was prepared for, and its plan.
_prepared: dict[Path, tuple[Any, Config, Plan]] = {}


def read_config(given: Mapping[str, Any], workflow: Any, studies: Studies) -> Config:
    """Snakemake's `config`, over our defaults."""
    with _as_workflow_error():
        files, settings = _config_files(workflow), workflow.config_settings.config_args
        return config_from_snakemake(given, files, studies, _inside_another(workflow), settings)


def results_path(given: Mapping[str, Any], config: Config) -> str:
    """`out` as the rules should spell it, so that a user's targets match: relative if theirs is."""
    relative = os.path.relpath(config["out"])
    path = config["out"] if os.path.isabs(str(given.get("out"))) or relative == "." else relative
    _refuse_pattern(path)
    return str(path)


def load_plan(config: Config, workflow: Any, studies: Studies) -> Plan:
    """The plan for the results folder. A module is read once for each `use rule`."""
    path = workflow.pathvars.apply("<results>")
    _refuse_pattern(path)
    out = Path(path).absolute()
    if out.resolve() not in _prepared or _prepared[out.resolve()][0] is not workflow:
        _prepared[out.resolve()] = workflow, config, _prepare(out, config, workflow, studies)
    _, prepared_for, plan = _prepared[out.resolve()]
    if prepared_for != config:
        raise WorkflowError(f"Two modules with different configs use {out}. Give each its own out.")
    return plan


def _prepare(out: Path, config: Config, workflow: Any, studies: Studies) -> Plan:
    """Lock the folder and write the recipes, unless the process that started this one has."""

    def refuse() -> None:
        raise InputError(f"Another run is using {out}. Try again when it ends.")

    with _as_workflow_error():
        if os.environ.pop(PREPARED_VARIABLE, None) or not workflow.is_main_process:
            join_run(out)
            return Plan.read(out)
        from ordcore.pipeline.run import Request, start  # A compute node starts quicker without.

        files = _config_files(workflow)
        folder = files[-1].resolve().parent if files else None
        run = start(Request(out, config, studies, (), folder, _uses_conda(workflow)), refuse)
    for note in run.notes:
        show(f"Warning: {note}", stderr=True)
    if orphans := [file for file in run.orphans() if (out / file).exists()]:
        # No rule makes them now, so Snakemake would take them for a user's source files.
        print(
            f"Warning: {listing(orphans, 5)} in {out} are left from a study that is not in the "
            "config. They may be stale, and the next of ordcore's jobs to run deletes them.",
            file=sys.stderr,
        )
    return run.plan


def user_file_inputs(plan: Plan, workflow: Any) -> dict[str, list[str]]:
    """For each raw file, the user's originals, which a rule of theirs may make.

    Outside a user's workflow no rule can, so the file's hash in the recipe is enough.
    """
    files = plan.user_files if _inside_another(workflow) else {}
    return {name: list(map(os.path.relpath, paths)) for name, paths in files.items()}


def job_command(workflow: Any) -> str:
    """The start of every rule's command, to which it adds a module and its files.

    The paths go through the environment, as Snakemake reruns a job whose command changes.
    """
    os.environ["ORDCORE_PYTHON"] = "python" if _uses_conda(workflow) else sys.executable
    os.environ["ORDCORE_LAUNCH"] = str(PACKAGE / "pipeline" / "jobs" / "launch.py")
    return '"$ORDCORE_PYTHON" -P "$ORDCORE_LAUNCH"'


def _uses_conda(workflow: Any) -> bool:
    return DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def _inside_another(workflow: Any) -> bool:
    return Path(workflow.basedir).resolve() != ROOT


def _refuse_pattern(path: str) -> None:
    if set(path) & set("{}<>"):
        raise WorkflowError(f"Snakemake would read {path} as a pattern. Choose another folder.")


def _config_files(workflow: Any) -> list[Path]:
    """Those of the command line come last, as they override those of `configfile:`."""
    stated = list(workflow.overwrite_configfiles or [])
    files = [
        Path(file) for file in (*(f for f in workflow.configfiles if f not in stated), *stated)
    ]
    # A `workdir:` may have come after the `configfile:`.
    return [file if file.exists() else workflow.workdir_init / file for file in files]


@contextmanager
def _as_workflow_error() -> Iterator[None]:
    """Snakemake leads with the message of its own kind of error, and the Snakefile's line."""
    try:
        yield
    except InputError as error:
        raise WorkflowError(str(error)) from None
