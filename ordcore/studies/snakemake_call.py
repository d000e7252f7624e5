"""Hand a prepared session to Snakemake."""

import os
import sys
from collections.abc import Sequence
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path
from shutil import which

from ordcore.errors import InputError, unknown_name
from ordcore.studies.layout import PROFILES, SNAKEFILE
from ordcore.studies.session import Session

OURS = {"--config": "--config FILE", "-C": "--config FILE", "--configfile": "--config FILE"}
OURS |= {"--configfiles": "--config FILE", "--directory": "--out DIR", "-d": "--out DIR"}
# Their values are paths, which a user means from where they stand.
PATH_OPTIONS = ("--report", "--conda-prefix")


def arguments(profile: str, cores: int | None, extra: Sequence[str]) -> list[str]:
    known = {folder.name: folder for folder in PROFILES.iterdir()}
    folder = known.get(profile, Path(profile).resolve())
    if not folder.is_dir():
        raise unknown_name("profile", profile, known)
    if profile == "slurm" and find_spec("snakemake_executor_plugin_slurm") is None:
        raise InputError("--profile slurm needs the extra ordcore[slurm]. Install it.")
    if profile == "slurm" and which("sbatch") is None:
        raise InputError("--profile slurm needs sbatch, and this machine has none on its PATH.")
    passed = list(extra)
    for at, argument in enumerate(extra):
        if (option := argument.partition("=")[0]) in OURS:
            raise InputError(f"In place of Snakemake's {option}, give ordcore run {OURS[option]}.")
        if at and extra[at - 1] in PATH_OPTIONS and not argument.startswith("-"):
            passed[at] = os.path.abspath(argument)
        elif argument == "--report" and "".join(extra[at + 1 : at + 2])[:1] in "-":
            passed[at] = "--report=snakemake_report.html"  # Its default name is our own report's.
    limit = [] if cores is None else ["--jobs" if profile == "slurm" else "--cores", str(cores)]
    return [*passed, "--snakefile", str(SNAKEFILE), "--profile", str(folder), *limit]


def call(session: Session, arguments: list[str]) -> int:
    """Snakemake's exit status. It runs in this process, so it cannot outlive our lock."""
    from snakemake.cli import main

    from ordcore.studies import wiring

    wiring.prepared = session
    # Snakemake starts its own helpers by name.
    os.environ["PATH"] = os.pathsep.join(
        [os.environ.get("PATH", ""), str(Path(sys.executable).parent)]
    )
    with chdir(session.out):
        try:
            main(arguments)
        except SystemExit as stop:
            return 1 if stop.code else 0
    return 0
