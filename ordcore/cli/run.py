"""`ordcore run` and `status`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ordcore.core.errors import InputError
from ordcore.core.terminal import show


def run(
    snakemake_args: Annotated[
        list[str] | None, typer.Argument(metavar="[-- SNAKEMAKE ARGS]", help="Passed to Snakemake.")
    ] = None,
    preset: Annotated[
        list[str] | None,
        typer.Option(help="`paper` runs both papers in full; `baselines` adds rivals. Repeatable."),
    ] = None,
    study: Annotated[
        list[str] | None, typer.Option(help="Run this study only. Repeatable.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="Overrides the default, key by key.")] = None,
    out: Annotated[Path | None, typer.Option(help="The results folder. [default: results]")] = None,
    mirror: Annotated[Path | None, typer.Option(help="A folder of the raw downloads.")] = None,
    reuse: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR", help="Take any equal fits from this results folder. Repeatable."
        ),
    ] = None,
    cores: Annotated[
        int | None, typer.Option(min=1, help="Jobs at once. [default: all cores]")
    ] = None,
    profile: Annotated[
        str, typer.Option(help="`local`, `slurm`, or a profile's folder.")
    ] = "local",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would run, and why.")
    ] = False,
) -> None:
    """Run the studies, recomputing only what has changed."""
    from ordcore.pipeline.config.loading import load_config
    from ordcore.pipeline.engine.call import SnakemakeCall
    from ordcore.pipeline.layout import SNAKEMAKE_LOG
    from ordcore.pipeline.progress import Progress
    from ordcore.pipeline.run import Request, Run, start
    from ordcore.report.studies import terminal
    from ordcore.studies.registry import STUDIES

    extra = snakemake_args or []
    if extra and "--" not in sys.argv:
        raise InputError(f"Unexpected argument {extra[0]!r}. A config is given as --config FILE.")
    call = SnakemakeCall(profile, cores, extra)
    paths = {
        key: path for key, path in (("out", out), ("mirror", mirror), ("reuse", reuse)) if path
    }
    settings = load_config(STUDIES, preset, [config] if config else [], paths)
    folder = Path(settings.get("out", "results")).resolve()
    config_folder = config.resolve().parent if config else None
    request = Request(folder, settings, STUDIES, study or [], config_folder, call.uses_conda)
    if dry_run:
        planned = Run(request)
        terminal.show_notes(planned)
        terminal.show_plan(planned)
        return
    started = start(request, when_busy=lambda: terminal.show_waiting(folder))
    terminal.show_notes(started)
    progress = Progress(folder, started.plan)
    if extra:  # Snakemake may be asked for anything, so it speaks for itself.
        if not call.execute(started, progress):
            raise typer.Exit(terminal.show_failures(started, progress, None))
    elif not started.stale.reasons:
        terminal.show_plan(started)
    else:
        with terminal.showing_progress(started, progress):
            succeeded = call.execute_all(started, progress)
        if not succeeded:
            raise typer.Exit(terminal.show_failures(started, progress, folder / SNAKEMAKE_LOG))
        terminal.show_summary(started)


def status(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")] = Path(
        "results"
    ),
) -> None:
    """Say what a run has done, what is running or has failed, and the time that is left."""
    from ordcore.report.studies.status import describe_status

    show(*describe_status(folder))
