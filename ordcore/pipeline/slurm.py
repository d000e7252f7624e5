"""Check that SLURM is there, and choose how Snakemake learns that a job has ended.

Its plugin waits for ever on a job that the status command does not list. sacct remembers every
job, but needs an accounting database; squeue forgets a job MinJobAge seconds after its end.
"""

import re
import subprocess
from importlib.util import find_spec
from shutil import which

from ordcore.core.errors import InputError

# The plugin can let 180 seconds pass between two looks.
LEAST_JOB_AGE = 200


def arguments(status_command: str | None) -> list[str]:
    """More arguments for Snakemake. `status_command` is the user's choice, if they made one."""
    if find_spec("snakemake_executor_plugin_slurm") is None:
        raise InputError("Submitting to SLURM needs the extra ordcore[slurm]. Install it.")
    if which("sbatch") is None:
        raise InputError("Submitting to SLURM needs sbatch, and this machine has none on its PATH.")
    return [] if status_command else ["--slurm-status-command", choose_status_command()]


def choose_status_command() -> str:
    if _output("sacct", "-X", "--noheader", "--starttime", "now") is not None:
        return "sacct"
    found = re.search(r"^MinJobAge\s*=\s*(\d+)", _output("scontrol", "show", "config") or "", re.M)
    if found and int(found[1]) < LEAST_JOB_AGE:
        raise InputError(
            f"This cluster's sacct does not answer, and its MinJobAge is {found[1]} seconds, so "
            "Snakemake could miss the end of a job and wait for ever. Ask for accounting or a "
            "MinJobAge of 300, or run inside one allocation, without the profile."
        )
    return "squeue"


def _output(*command: str) -> str | None:
    """None if the command is absent or fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout
