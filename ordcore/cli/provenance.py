"""`ordcore trace`, `verify`, `diff` and `archive`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ordcore.core import progress
from ordcore.core.terminal import show


def trace(
    file: Annotated[Path, typer.Argument(help="A table, figure or other file of a run.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every record in full.")] = False,
) -> None:
    """Walk from a result back to the raw downloads."""
    from ordcore.pipeline.provenance import trace as tracing
    from ordcore.report.studies.provenance import describe_trace

    found = tracing.trace(file)
    show(*(json.dumps(found, indent=1).splitlines() if as_json else describe_trace(found)))


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    sample: Annotated[int, typer.Option(min=0, help="How many folds to refit.")] = 5,
    seed: Annotated[int | None, typer.Option(min=0, help="Fixes the sample.")] = None,
    run_code: Annotated[
        bool,
        typer.Option("--run-code", help="Also refit with the study's own code, if you trust it."),
    ] = False,
) -> None:
    """Re-hash every file of a run, and refit a sample of its folds."""
    from ordcore.pipeline.provenance import verify as verifying
    from ordcore.report.studies.provenance import describe_checks, describe_problems
    from ordcore.studies.registry import STUDIES

    checked = verifying.verify(folder, sample, seed, STUDIES, runs_code=run_code)
    show(*describe_checks(checked))
    for line in describe_problems(checked):
        show(line, stderr=True)
    if checked.problems:
        raise typer.Exit(1)


def diff(
    first: Annotated[Path, typer.Argument(metavar="DIR", help="The earlier results folder.")],
    second: Annotated[Path, typer.Argument(metavar="DIR", help="The later one.")],
    show_all: Annotated[bool, typer.Option("--all", help="Do not shorten long lists.")] = False,
) -> None:
    """Say what changed between two runs, in config, data, code and scores."""
    from ordcore.pipeline.provenance.diff import Changes
    from ordcore.report.studies.changes import describe_changes

    with progress.stage("Comparing the runs"):
        changes = Changes(first, second)
    show(*describe_changes(changes, show_all))


def archive(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="The archive to write.")],
    raw_data: Annotated[
        bool,
        typer.Option(
            "--raw-data", help="Keep your data files whole, with unused columns and names."
        ),
    ] = False,
) -> None:
    """Pack a run with its config, code, data and package versions, as an RO-Crate."""
    from ordcore.pipeline.provenance.archive import write_archive
    from ordcore.report.studies.provenance import describe_archive
    from ordcore.studies.registry import STUDIES

    with progress.stage("Packing the archive"):
        contents = write_archive(folder, out, STUDIES, raw_data)
    show(*describe_archive(out, contents))
