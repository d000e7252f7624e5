"""What the Snakefile calls before it states the rules."""

import math
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from ordcore.core.errors import InputError
from ordcore.pipeline.config import Config
from ordcore.pipeline.layout import locate_recipe
from ordcore.pipeline.locks import join_run, locked_by_our_run
from ordcore.pipeline.plan import Plan
from ordcore.pipeline.snakemake_config import config_from_snakemake
from ordcore.pipeline.study import Studies


def read_config(given: Mapping[str, Any], files: Sequence[Any], studies: Studies) -> Config:
    """Snakemake's `config`, over our defaults. `files` are the config files that it read."""
    with _as_workflow_error():
        return config_from_snakemake(given, [Path(file) for file in files], studies)


def results_path(given: Mapping[str, Any], config: Config) -> str:
    """`out` as the rules should spell it, so that a user's targets match: relative if theirs is."""
    relative = os.path.relpath(config["out"])
    path = config["out"] if os.path.isabs(str(given.get("out"))) or relative == "." else relative
    if set(path) & set("{}<>"):
        raise WorkflowError(f"Snakemake would read {path} as a pattern. Choose another folder.")
    return str(path)


def load_plan(results: str, config: Config, files: Sequence[Any], studies: Studies) -> Plan:
    """Lock the folder and write the recipes; or follow the run that has, as a compute node does."""
    out = Path(results).absolute()

    def refuse() -> None:
        raise InputError(f"Another run is using {out}. Try again when it ends.")

    with _as_workflow_error():
        if locked_by_our_run(out):
            join_run(out)
            return Plan.read(out)
        from ordcore.pipeline.run import Request, start  # A compute node starts quicker without.

        folder = Path(files[-1]).resolve().parent if files else None
        return start(Request(out, config, studies, (), folder), refuse).plan


def job_command(uses_conda: bool) -> str:
    """The start of every rule's command, to which it adds a module and its files.

    The paths go through the environment, as Snakemake reruns a job whose params change.
    """
    os.environ["ORDCORE_PYTHON"] = "python" if uses_conda else sys.executable
    os.environ["ORDCORE_LAUNCH"] = str(Path(__file__).with_name("launch.py"))
    return '"$ORDCORE_PYTHON" -P "$ORDCORE_LAUNCH"'


def memory_mb(plan: Plan, recipe: str, attempt: int) -> int:
    """The guess, doubled on each retry."""
    return plan.memory_mb[locate_recipe(recipe)[1]] << attempt - 1


def minutes(plan: Plan, recipe: str, attempt: int) -> int:
    """Four times the guess, with time to compile; doubled on each retry."""
    return (5 + math.ceil(plan.seconds[locate_recipe(recipe)[1]] / 15)) << attempt - 1


@contextmanager
def _as_workflow_error() -> Iterator[None]:
    """Snakemake shows its own kind of error without a traceback."""
    try:
        yield
    except InputError as error:
        raise WorkflowError(str(error)) from None
