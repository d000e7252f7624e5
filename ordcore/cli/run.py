"""`ordcore run`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ordcore.errors import InputError


def run(
    snakemake_args: Annotated[
        list[str] | None, typer.Argument(metavar="[-- SNAKEMAKE ARGS]", help="Passed to Snakemake.")
    ] = None,
    preset: Annotated[str | None, typer.Option(help="`paper` runs both papers in full.")] = None,
    study: Annotated[
        list[str] | None, typer.Option(help="Run this study only. Repeatable.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="Overrides the default, key by key.")] = None,
    out: Annotated[Path | None, typer.Option(help="The results folder. [default: results]")] = None,
    mirror: Annotated[Path | None, typer.Option(help="A folder of the raw downloads.")] = None,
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
    from ordcore.cli import run_report
    from ordcore.studies import snakemake_call
    from ordcore.studies.config import load_config
    from ordcore.studies.session import Session

    extra = snakemake_args or []
    if extra and "--" not in sys.argv:
        raise InputError(f"Unexpected argument {extra[0]!r}. A config is given as --config FILE.")
    arguments = snakemake_call.arguments(profile, cores, extra)
    paths = {key: str(path) for key, path in (("out", out), ("mirror", mirror)) if path}
    settings = load_config(preset, [config] if config else [], paths)
    session = Session(settings, study or [], config.resolve().parent if config else None)
    session.check_methods()
    if dry_run:
        run_report.show_plan(session)
        return
    if not session.lock(wait=False):
        print(f"Another run, or a job of one, is using {session.out}. Waiting.", flush=True)
        session.lock(wait=True)
    session.refresh()
    if extra:  # Snakemake may be asked for anything, so it speaks for itself.
        status = snakemake_call.call(session, arguments)
        raise typer.Exit(status if not status else run_report.show_failures(session))
    if session.stale:
        with run_report.progress(session):
            status = snakemake_call.call(session, arguments)
        if status:
            raise typer.Exit(run_report.show_failures(session))
    run_report.show_summary(session)
