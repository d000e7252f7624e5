"""What the pipeline itself costs, and how well it foresees the cost of a run."""

import compileall
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.processes import ROOT, command, in_turns, source_at
from benchmarks.timing import Row
from ordcore.pipeline.progress import JobProgress, Progress
from ordcore.pipeline.provenance.records import read_records

# The last release that had a job for each file of a partition, and cached whole folds.
BEFORE = "41beb1b"
N_PARTITIONS = 30
RUN = "run", "--cores", 1, "--config"


def _partitioned(folder: Path, name: str, n_partitions: int) -> dict[str, str]:
    """The entry of a simulated dataset in ORCA's format, with 150 training and 50 test rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5))
    table = np.column_stack([X, np.digitize(X[:, 0] + rng.normal(size=200) / 2, [-0.5, 0.5])])
    (folder / name).mkdir()
    for number in range(n_partitions):
        rows = rng.permutation(table)
        np.savetxt(folder / name / f"train.{number}", rows[:150], "%.5g")
        np.savetxt(folder / name / f"test.{number}", rows[150:], "%.5g")
    return {"train": f"{name}/train.{{fold}}", "test": f"{name}/test.{{fold}}", "format": "orca"}


def _write_study(
    file: Path,
    datasets: dict[str, Any],
    names: list[str],
    methods: dict[str, Any],
    repeats: int = 1,
) -> None:
    section = {"datasets": list(datasets), "methods": names, "label_share": 1, "repeats": repeats}
    config = {"studies": ["comparisons"], "comparisons": section}
    file.write_text(json.dumps(config | {"datasets": datasets, "methods": methods}))


def partitions() -> Iterator[Row]:
    with source_at(BEFORE) as before, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for study, n_files, repeats in (("many", N_PARTITIONS, 1), ("one", 1, N_PARTITIONS)):
            datasets = {"d": _partitioned(folder, study, n_files)}
            _write_study(folder / f"{study}.yaml", datasets, ["POM"], {}, repeats)
        for code, whose in ((ROOT, ""), (before, f", at {BEFORE}")):
            seconds = []
            for study in ["one"] + ["many", "one"] * 3:  # The first run compiles.
                seconds.append(command(code, folder, (*RUN, f"{study}.yaml")).seconds)
                shutil.rmtree(folder / "results")
            yield Row(
                f"`run` on {N_PARTITIONS} given partitions{whose}",
                f"one partition, repeated {N_PARTITIONS} times",
                float(np.median(seconds[1::2])),
                float(np.median(seconds[2::2])),
                "The ratio is ours over theirs",
                is_cost=True,
            )


def planning() -> Iterator[Row]:
    with source_at(BEFORE) as before, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        datasets = {f"d{at}": _partitioned(folder, f"d{at}", N_PARTITIONS) for at in range(46)}
        methods = {
            f"m{at}": {"estimator": "sklearn.linear_model.Ridge", "params": {"alpha": at}}
            for at in range(20)
        }
        _write_study(folder / "study.yaml", datasets, list(methods), methods)
        for work, options in (
            (
                "Planning 46 datasets by 30 partitions by 20 methods, with Snakemake's graph",
                ["--", "-n"],
            ),
            ("The same without that graph: `--dry-run`", ["--dry-run"]),
        ):
            forget = partial(shutil.rmtree, folder / "results", ignore_errors=True)
            times = in_turns((ROOT, before), folder, (*RUN, "study.yaml", *options), 3, 0, forget)
            yield Row(work, BEFORE, *times)


def default_run() -> Iterator[Row]:
    """From an empty cache of compiled code. Also how near the estimates of time came."""
    with source_at(BEFORE) as before, tempfile.TemporaryDirectory() as name:
        folder, seconds = Path(name), {}
        for code in (before, ROOT):
            compileall.compile_dir(code / "ordcore", quiet=1)  # As an installation does.
            shutil.rmtree(folder / "results", ignore_errors=True)
            with patch.dict(os.environ, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)):
                seconds[code] = command(code, folder, ("run", "--cores", 1)).seconds
        work = "`run`: the default studies, with compilation"
        yield Row(work, BEFORE, seconds[ROOT], seconds[before])
        yield from _estimates(folder / "results")


def _estimates(out: Path) -> Iterator[Row]:
    """The run is played again from its records, in the order in which its jobs ended."""
    progress, records = Progress.of(out), read_records(out)
    order = sorted(records, key=lambda job: (out / f"work/records/{job}.json").stat().st_mtime_ns)
    # The estimates leave the compilation out.
    taken = {job: each["seconds"] - each.get("compile_seconds", 0) for job, each in records.items()}
    whole = sum(taken.values())
    for share, when in ((0, "before the run"), (0.1, "after a tenth of it")):
        jobs, spent = dict.fromkeys(order, JobProgress("waiting")), 0.0
        for job, done in sorted(progress.jobs().items(), key=lambda each: order.index(each[0])):
            if spent < share * whole:
                jobs[job], spent = done, spent + taken[job]
        left = sum(progress.seconds_left(jobs).values())
        work = f"Their estimated time left, {when}"
        yield Row(
            work, "the time then taken", left, whole - spent, "The ratio is ours over theirs", True
        )
