"""The software and resources that a result was made with."""

import os
import platform
import resource
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ordcore.core.code_hashes import PACKAGE


def environment(git: Mapping[str, Any]) -> dict[str, Any]:
    """Python, the platform, the commits, and the version of each package that is loaded."""
    versions = {
        "scikit-learn" if name == "sklearn" else name: vars(module).get("__version__")
        for name, module in list(sys.modules.items())
        if name.isidentifier() and name[0] != "_" and name not in sys.stdlib_module_names and module
    }
    return {
        "python": platform.python_version(),
        "executable": sys.executable,
        "platform": f"{platform.system()} {platform.machine()}",
        "packages": {name: v for name, v in sorted(versions.items()) if isinstance(v, str)},
        "git": git,
        "slurm_job": os.environ.get("SLURM_JOB_ID"),
    }


def peak_memory_mb() -> float:
    """The most memory that this process has held so far."""
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage also counts the process that started this one.
        return round(int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10, 1)
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 1)


def git_state(config_folder: Path | None) -> dict[str, Any]:
    """The commit of ordcore, if it is a checkout, and that of the user's config."""
    checkout = PACKAGE.parent if (PACKAGE.parent / ".git").exists() else None
    return _commit(checkout) | {"config": _commit(config_folder)}


def _commit(folder: Path | None) -> dict[str, Any]:
    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout

    try:
        if folder is not None:
            changes = git("status", "--porcelain")
            return {"commit": git("rev-parse", "HEAD").strip(), "dirty": bool(changes)}
    except (OSError, subprocess.CalledProcessError):
        pass
    return {"commit": None, "dirty": None}
