"""The software and resources that a result was made with."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from ordcore.core.code_hashes import PACKAGE

YOURS, OURS = "your commit", "ordcore's commit"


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


def installed_packages() -> dict[str, str]:
    """For each package of the environment, the line of a requirements file that installs it."""
    return dict(
        sorted((each.name, _requirement(each)) for each in metadata.distributions() if each.name)
    )


def _requirement(package: metadata.Distribution) -> str:
    pinned = f"{package.name}=={package.version}"
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"{package.name} @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    # conda's packages name the folder in which they were built.
    if origin and (package.read_text("INSTALLER") or "").strip() != "conda":
        return f"# {pinned} came from a file or folder, so an index may have another of that name."
    return pinned


def git_state(config_folder: Path | None, out: Path | None = None) -> dict[str, Any]:
    """The commit of ordcore, if it is a checkout, and that of the user's config.

    The results in `out` do not make a tree dirty, and nor does what Python and Snakemake leave.
    """
    checkout = PACKAGE.parent if (PACKAGE.parent / ".git").exists() else None
    return _commit(checkout, out) | {"config": _commit(config_folder, out)}


def commits(environment: Mapping[str, Any]) -> dict[str, str]:
    """The commits of `git_state` as people read them. One outside a repository is left out."""
    states = {YOURS: environment["git"].get("config"), OURS: environment["git"]}
    return {
        name: f"{git['commit'][:12]}{' (dirty)' if git['dirty'] else ''}"
        for name, git in states.items()
        if git and git["commit"]
    }


def _commit(folder: Path | None, out: Path | None) -> dict[str, Any]:
    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout.strip()

    try:
        if folder is not None:
            top = Path(git("rev-parse", "--show-toplevel"))
            caches = "__pycache__", ".snakemake"
            left_out = [f":(top,exclude,glob)**/{name}/**" for name in caches]
            if out is not None and top in out.resolve().parents:
                left_out.append(f":(top,exclude,literal){out.resolve().relative_to(top)}")
            changes = git("status", "--porcelain", "--untracked-files=all", "--", ":/", *left_out)
            return {"commit": git("rev-parse", "HEAD"), "dirty": bool(changes)}
    except (OSError, subprocess.CalledProcessError):
        pass
    return {"commit": None, "dirty": None}
