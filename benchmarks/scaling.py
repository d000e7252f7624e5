"""How time and memory grow, what a second thread gives, and what starting up costs."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.data import study_fold, synthetic
from benchmarks.peers import POWERS, along
from benchmarks.timing import Row, objectives, timed
from ordcore import LDLOR, POM, SVLOR, SVOREX, SVORIM
from ordcore.evaluation.grid_search import grid_points
from ordcore.pipeline.provenance.records import read_records
from ordcore.pipeline.task import Task
from ordcore.solvers.threshold.hinges import smoothed_pass
from ordcore.solvers.threshold.problem import add_gradient, node_scores

BASE = {"n_labels": 1000, "n_items": 10_000, "n_votes": 100_000}
GROWN = {
    "labels": ({"n_labels": 10_000}, "n_labels"),
    "items": ({}, "n_items"),
    "comparisons": ({}, "n_votes"),
}


def peak_mib(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def growth() -> Iterator[Row]:
    """For each size, the model that grows most."""
    for what, (changes, key) in GROWN.items():
        small = BASE | changes
        problems = [synthetic(**sizes) for sizes in (small | {key: 10 * small[key]}, small)]
        times, memories = [], []
        for kind in (POM, SVLOR, SVOREX, SVORIM, LDLOR):
            fits = [partial(kind().fit, X, y, comparisons=votes) for X, y, votes in problems]
            work, beside = f"{10 * small[key]:,} {what}", f"{small[key]:,}"
            note = f"{kind.__name__}-R grows most of the five"
            large, little = (timed(fit, 0.5)[0] for fit in fits)
            times.append(Row(f"Time, {work}", beside, large, little, 12, note, is_limit=True))
            memories.append(
                Row(
                    f"Memory, {work}",
                    beside,
                    peak_mib(fits[0]),
                    peak_mib(fits[1]),
                    12,
                    note,
                    True,
                    "MiB",
                )
            )
        yield from (max(rows, key=lambda row: row.ratio) for rows in (times, memories))


def threads() -> Iterator[Row]:
    X, y, votes = synthetic(1000, 100_000, 1_000_000)
    results = []
    for count in "21":
        with patch.dict(os.environ, ORDCORE_NUM_THREADS=count):
            results.append(timed(partial(SVORIM(alpha=1000).fit, X, y, comparisons=votes), 3))
    (two, first), (one, second) = results
    yield Row(
        "SVORIM-R, a million comparisons, two threads",
        "one thread",
        two,
        one,
        1.5,
        objectives(first.objective_, second.objective_),
    )


def passes() -> Iterator[str]:
    X, y, votes, _ = study_fold("CO2-10")
    model = SVORIM().fit(X, y, comparisons=votes)
    design = model._prepare(model._read(X, y, None, votes))

    def one_pass() -> None:
        forces = smoothed_pass(design.unit_votes, node_scores(design.items, model.coef_), 0.01)[1]
        add_gradient(design.items, forces, np.zeros(X.shape[1]))

    floor, costs = timed(one_pass, 0.3)[0], []
    for kind in (POM, LDLOR, SVORIM, SVOREX, SVLOR):
        points = grid_points(kind(), {"lam" if kind is POM else "C": POWERS, "alpha": POWERS})
        seconds = timed(partial(along, kind(), points, X, y, comparisons=votes))[0] / len(points)
        costs.append(f"{seconds / floor:.0f} for {kind.__name__}-R")
    yield (
        f"One pass over the fold's {len(votes.first):,} comparisons, for the loss and its "
        "gradient, "
        f"takes {floor * 1e3:.2f} ms. In such passes, a warm fit costs {', '.join(costs)}."
    )


def usage(*arguments: object, **options: Any) -> tuple[float, float]:
    """The CPU seconds and peak MiB of a Python process."""
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **options,
    )
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def compilation() -> Iterator[str]:
    data = "import numpy as np, ordcore; X = np.random.default_rng(0).normal(size=(2000, 3)); "
    data += "y = np.digitize(X[:200, 0], [0, 1]); "
    costs = []
    with tempfile.TemporaryDirectory() as cache:
        for name in ("POM", "DMLNN", "SVORIMPlus", "Fusion"):
            votes = "" if name == "SVORIMPlus" else "comparisons=(X + [1, 0, 0], X[::-1])"
            code = f"{data}ordcore.{name}().fit(X[:200], y, {votes})"
            first, second = (
                usage("-c", code, env=os.environ | {"NUMBA_CACHE_DIR": cache})[0] for _ in "12"
            )
            costs.append(f"{first - second:.0f} s for {name}")
    yield f"Compilation, from an empty cache and in this order, takes {', '.join(costs)}."


def job_overhead() -> Iterator[Row]:
    """A job's CPU time, Snakemake's share included, less that of its fits in a warm process."""
    from ordcore.studies.comparisons.protocol import fit_fold

    with tempfile.TemporaryDirectory() as folder:
        methods = [
            name + end
            for name in ("DMLNN", "POM", "SVLOR", "SVOREX", "SVORIM", "LDLOR")
            for end in ("", "-R")
        ]
        study = {
            "studies": ["comparisons"],
            "comparisons": {"methods": methods, "datasets": ["BS", "SW", "HO5"], "folds": 2},
        }
        Path(folder, "study.yaml").write_text(json.dumps(study))
        bare = [usage("-c", "import sklearn, numba")[0] for _ in range(3)]
        whole = usage(
            "-m",
            "ordcore",
            "run",
            "--config",
            f"{folder}/study.yaml",
            "--out",
            folder,
            "--cores",
            1,
        )[0]
        bare += [usage("-c", "import sklearn, numba")[0] for _ in range(3)]
        records = read_records(Path(folder)).values()
        tasks = [
            Task.of(record["params"], *(Path(folder, file) for file in record["inputs"]), ".")
            for record in records
            if record["folds"]
        ]
        fits = timed(lambda: [fit_fold(task, fold) for task in tasks for fold in (0, 1)], 0.1)[0]
    whole -= sum(record["cpu_seconds"] for record in records if not record["folds"])
    note = f"{len(tasks)} training jobs on the bundled sets, Snakemake's time included"
    yield Row(
        "Overhead of a job",
        "importing scikit-learn and Numba",
        (whole - fits) / len(tasks),
        statistics.median(bare),
        1.2,
        note,
        is_limit=True,
    )


def grading() -> Iterator[Row]:
    X, y, votes = synthetic(1000, 99_000, 1_000_000, width=50)
    items = pd.DataFrame(np.vstack([votes.items, X]).round(4)).add_prefix("x")
    items["grade"] = [""] * len(votes.items) + y.tolist()
    winner, loser = np.where(
        votes.outcome > 0, [votes.first, votes.second], [votes.second, votes.first]
    )
    results = []
    with tempfile.TemporaryDirectory() as folder:
        items.to_csv(f"{folder}/items.csv", index_label="id")
        for count in (1_000_000, 100_000):
            pd.DataFrame({"winner": winner, "loser": loser})[:count].to_csv(
                f"{folder}/votes.csv", index=False
            )
            files = (
                f"{folder}/items.csv",
                "--comparisons",
                f"{folder}/votes.csv",
                "--out",
                f"{folder}/out.csv",
            )
            results.append(
                usage("-m", "ordcore", "grade", *files, "--label", "grade", "--method", "POM-R")
            )
    work = "`grade` by POM-R: 100,000 items, 50 features, a million votes"
    yield Row(work, "100,000 votes", results[0][0], results[1][0], 12, is_limit=True)
    yield Row("The same, peak memory", "2 GiB", results[0][1], 2048, 1, is_limit=True, unit="MiB")
