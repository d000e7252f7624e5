"""The bookkeeping files of a results folder. The rules name every other file.

A job's id is its rule and its wildcards, as in "train/comparisons/BS/POM/0".
"""

import os
from pathlib import Path

# The version of a results folder: its records, manifests, splits, folds and provenance.
FORMAT = 3
PROVENANCE_FILE = "provenance.json"
TOP_LEVEL_NAMES = {PROVENANCE_FILE, "report.html", "scores.csv", "figures", "tables", "work"}
RECIPES = "work/recipes"
RECORDS = "work/records"
FIT_CACHE = "work/cache"
RUN_LOCK = "work/run.lock"
# These describe the run in hand, and are written afresh by the next.
PLAN_FILE = "work/run/plan.json"
STALE_LIST = "work/run/stale.json"
SNAKEMAKE_CONFIG = "work/run/snakemake.json"
SNAKEMAKE_LOG = "work/logs/snakemake.log"
# It sets the lines that give a job's state apart from whatever a method prints to the same log.
MARK = "[ordcore] "
# How such a line begins if the job finished, failed through a user's mistake, or else failed.
FINISHED, MISTAKE, FAILED = f"{MARK}Finished.", f"{MARK}Mistake: ", f"{MARK}Failed: "
# The line that a training job logs after each fold.
FOLD_LINE = MARK + "Fold {} of {} is done, after {:.1f} s."


def recipe_file(job: str) -> str:
    return f"{RECIPES}/{job}.json"


def record_file(job: str) -> str:
    return f"{RECORDS}/{job}.json"


def log_file(job: str) -> str:
    return f"work/logs/{job}.log"


def fold_file(training: str, fold: int) -> str:
    """`training` is a training job's wildcards."""
    return f"work/folds/{training.rpartition('/')[0]}/{fold}.npz"


def scores_file(method: str) -> str:
    """Under work/raw, the copy of a user's table of a method's published scores."""
    return f"user-scores/{method}"


def locate_recipe(file: str) -> tuple[Path, str]:
    """The results folder and the job's id, from the path of its recipe."""
    folder, _, job = file.rpartition(f"{RECIPES}/")
    return Path(folder), job.removesuffix(".json")


def jobs_under(folder: Path) -> list[str]:
    """The ids of the recipes, or the records, in a folder."""
    files = sorted(folder.rglob("*.json"))
    return [file.relative_to(folder).with_suffix("").as_posix() for file in files]


def rule_of(job: str) -> str:
    return job.partition("/")[0]


def method_of(job: str) -> str:
    """Empty for a job that trains none."""
    return job.split("/")[3] if rule_of(job) == "train" else ""


def is_results_folder(folder: Path) -> bool:
    return any(os.path.exists(folder / mark) for mark in (RUN_LOCK, RECORDS, PROVENANCE_FILE))


def is_result(file: str) -> bool:
    """Whether people read it. The other files are intermediates."""
    return not file.startswith("work/")
