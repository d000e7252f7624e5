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


def status_command(preferred: str | None) -> str:
    """`preferred` is the user's choice, if they made one."""
    if find_spec("snakemake_executor_plugin_slurm") is None:
        raise InputError("Submitting to SLURM needs the extra ordcore[slurm]. Install it.")
    if which("sbatch") is None:
        raise InputError("Submitting to SLURM needs sbatch, and this machine has none on its PATH.")
    found = re.search(r"^MinJobAge\s*=\s*(\d+)", _output("scontrol", "show", "config") or "", re.M)
    # 0 means never to SLURM, but the plugin takes it for too short, and turns to sacct.
    squeue_will_do = found is None or int(found[1]) >= LEAST_JOB_AGE
    if preferred == "squeue" and squeue_will_do:
        return "squeue"
    if _output("sacct", "-X", "--noheader", "--starttime", "now") is not None:
        return "sacct"
    if found is None or squeue_will_do:
        return "squeue"
    raise InputError(
        f"This cluster's sacct does not answer, and its MinJobAge is {found[1]} seconds, so "
        "Snakemake could miss the end of a job and wait for ever. Ask for accounting or a "
        "MinJobAge of 300, or run inside one allocation, without the profile."
    )


def _output(*command: str) -> str | None:
    """None if the command is absent or fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout
