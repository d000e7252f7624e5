"""How time and memory grow, what a second thread gives, and what starting up costs."""

import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.data import study_fold, synthetic
from benchmarks.job_files import OPTIONS, write_job
from benchmarks.peers import POWERS, along
from benchmarks.processes import ROOT, command, usage
from benchmarks.timing import Row, objectives, timed
from ordcore import DMLNN, LDLOR, POM, SVLOR, SVOREX, SVORIM, BradleyTerry, Fusion, SVORIMPlus
from ordcore.evaluation.grid_search import grid_points
from ordcore.solvers.threshold.hinges import smoothed_pass
from ordcore.solvers.threshold.problem import add_gradient, node_scores

# For each kind of data: the smaller sizes for `synthetic`, and which of them grow tenfold.
GROWTH = {
    "labels": ({"n_labels": 10_000, "n_items": 10_000, "n_votes": 100_000}, ["n_labels"]),
    "items": ({"n_labels": 1000, "n_items": 10_000, "n_votes": 100_000}, ["n_items"]),
    "comparisons": ({"n_labels": 1000, "n_items": 10_000, "n_votes": 100_000}, ["n_votes"]),
    "all three": (
        {"n_labels": 1000, "n_items": 10_000, "n_votes": 100_000},
        ["n_labels", "n_items", "n_votes"],
    ),
}


def peak_mib(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def growth() -> Iterator[str]:
    """A table of its own: for each model, how time and memory grow with ten times the data."""
    lines = [f"| Ten times the | {' | '.join(GROWTH)} |", "|---" * (1 + len(GROWTH)) + "|"]
    for kind in (POM, SVLOR, SVOREX, SVORIM, LDLOR, DMLNN, BradleyTerry, Fusion):
        cells = []
        for sizes, grown in GROWTH.values():
            # DMLNN searches all pairs for neighbours, and would refuse the larger sizes.
            small = {key: size // (10 if kind is DMLNN else 1) for key, size in sizes.items()}
            large = small | {key: 10 * small[key] for key in grown}
            problems = synthetic(**large), synthetic(**small)
            cells.append(
                _ratios([partial(kind().fit, X, y, comparisons=v) for X, y, v in problems])
            )
        lines.append(
            f"| {kind.__name__}{', from a tenth' * (kind is DMLNN)} | {' | '.join(cells)} |"
        )
    problems = synthetic(2000), synthetic(200)
    fits = [partial(SVORIMPlus().fit, X[:, :10], y, privileged=X[:, 10:]) for X, y, _ in problems]
    yield "\n".join([*lines, f"| SVORIMPlus, from 200 labels | {_ratios(fits)} | | | |"])


def _ratios(fits: Sequence[Callable[[], Any]]) -> str:
    """Of the first fit's time and memory to the second's."""
    fits[1]()
    (large, small), memories = (
        (timed(fit, 0.5, False)[0] for fit in fits),
        list(map(peak_mib, fits)),
    )
    return f"{large / small:.1f}, {memories[0] / memories[1]:.1f}"


def threads() -> Iterator[Row]:
    X, y, votes = synthetic(1000, 100_000, 1_000_000)
    results = []
    for count in "21":
        with patch.dict(os.environ, ORDCORE_NUM_THREADS=count):
            results.append(
                timed(
                    partial(SVORIM(alpha=1000).fit, X, y, comparisons=votes),
                    3,
                    clock=time.perf_counter,
                )
            )
    (two, first), (one, second) = results
    yield Row(
        "SVORIM-R, a million comparisons, two threads, by the wall clock",
        "one thread",
        two,
        one,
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


def largest_job() -> Iterator[Row]:
    """The whole command, by the default method."""
    with tempfile.TemporaryDirectory() as name:
        used = []
        for n_items in (1000, 100_000, 1_000_000):  # The first only compiles.
            write_job(Path(name), n_items, min(n_items // 20, 1000), 10 * n_items)
            used.append(command(ROOT, Path(name), ("grade", *OPTIONS, "--out", "grades.csv")))
    _, small, large = used
    work, beside = "`grade`: a million items, ten million votes", "a tenth of each"
    yield Row(f"Time, {work}", beside, large.seconds, small.seconds, is_cost=True)
    yield Row(f"Memory, {work}", beside, large.peak_mib, small.peak_mib, is_cost=True, unit="MiB")
