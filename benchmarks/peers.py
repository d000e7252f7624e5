"""Ours beside other solvers, on the same problem and one thread."""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import mord
import numba
import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC
from skordinal import classifiers as skordinal
from statsmodels.miscmodels.ordinal_model import OrderedModel

from benchmarks.data import dataset, study_fold, synthetic
from benchmarks.timing import Row, objectives, timed
from ordcore import DMLNN, LDLOR, POM, SVLOR, SVOREX, SVORIM, SVORIMPlus
from ordcore.datasets.series import grade_cuts, graded, windows
from ordcore.evaluation.grid_search import grid_points
from ordcore.features.scaling import Scaling
from tests import references

POWERS = [10.0**power for power in range(-3, 4)]


def clarabel_seconds(problem: Any, **settings: float) -> float:
    """The solver's own CPU time, without cvxpy's."""
    for step in (0.99, 0.9, 0.7):
        cpu, wall = time.process_time(), time.perf_counter()
        try:
            problem.solve(
                solver="CLARABEL",
                warm_start=False,
                max_threads=1,
                max_step_fraction=step,
                **settings,
            )
            # Clarabel reads the wall clock, which also runs while other processes have the core.
            share = (time.process_time() - cpu) / (time.perf_counter() - wall)
            return float(problem.solver_stats.solve_time) * min(share, 1.0)
        except references.cp.SolverError:
            continue
    return float("nan")


def along(
    model: Any, points: list[dict[str, Any]], X: Any, y: Any, **arguments: Any
) -> list[float]:
    return [fitted.objective_ for fitted in model._fit_path(X, y, points, **arguments)]


def excess(ours: list[float], theirs: list[float]) -> str:
    worst = np.nanmax((np.array(ours) - theirs) / np.abs(theirs))
    return f"ours / theirs - 1 is at most {worst:.0e}"


def linear_models() -> Iterator[Row]:
    X, y, votes, _ = study_fold("CO2-10")
    differences = votes.items[votes.first] - votes.items[votes.second]
    for kind in (SVORIM, SVOREX, POM, LDLOR):
        ours, model = timed(partial(kind().fit, X, y, comparisons=votes))
        problem = references.threshold_problem(model, X, y, differences)[0]
        theirs = statistics.median(clarabel_seconds(problem) for _ in range(3))
        name = f"{kind.__name__}-R"
        yield Row(
            f"{name}, one cold fit",
            "Clarabel",
            ours,
            theirs,
            objectives(model.objective_, problem.value),
        )
        points = grid_points(model, {"lam" if kind is POM else "C": POWERS, "alpha": POWERS})
        ours, values = timed(partial(along, kind(), points, X, y, comparisons=votes))
        sample = [
            references.threshold_problem(kind(**point), X, y, differences)[0]
            for point in points[4::8]
        ]
        theirs = float(np.nanmean([clarabel_seconds(each) for each in sample])) * len(points)
        reached = excess(
            values[4::8], [np.nan if each.value is None else each.value for each in sample]
        )
        yield Row(f"{name}, the 49-point grid", "Clarabel, on 6 points", ours, theirs, reached)


def svlor() -> Iterator[Row]:
    X, y, votes, _ = study_fold("CO2-10")
    high, low = np.nonzero(y[:, None] > y)
    rows = np.vstack([X[high] - X[low], votes.items[votes.first] - votes.items[votes.second]])
    cost = np.append(np.ones(len(high)), np.full(len(votes.first), 1 / len(votes.first)))
    side = 1 - 2 * (np.arange(len(rows)) % 2)
    ours, model = timed(lambda: SVLOR().fit(X, y, comparisons=votes))
    for tol, setting in ((0.1, "loose"), (1e-4, "default")):
        peer = LinearSVC(loss="hinge", fit_intercept=False, tol=tol, max_iter=10**5, random_state=0)
        theirs, _ = timed(partial(peer.fit, rows * side[:, None], side, cost), warm_up=False)
        w = peer.coef_[0]
        value = w @ w / 2 + cost @ np.maximum(1 - rows @ w, 0)
        yield Row(
            "SVLOR-R, one cold fit",
            f"LinearSVC with a {setting} tol",
            ours,
            theirs,
            objectives(model.objective_, value),
        )


def pom() -> Iterator[Row]:
    def by_skordinal(X: Any, y: Any) -> Any:
        return skordinal.POM(alpha=0.0).fit(X, y)

    def by_statsmodels(X: Any, y: Any) -> Any:
        return OrderedModel(y, X, distr="logit").fit(method="lbfgs", disp=False, skip_hessian=True)

    for n in (2000, 200_000):
        X, y, _ = synthetic(n)
        ours, model = timed(partial(POM(lam=0).fit, X, y))
        peers = {
            "skordinal": by_skordinal,
            "mord": mord.LogisticAT(alpha=0).fit,
            "statsmodels": by_statsmodels,
        }
        times = {name: timed(partial(fit, X, y), 0.5, warm_up=False) for name, fit in peers.items()}
        fastest = min(times, key=lambda name: times[name][0])
        theirs, peer = times[fastest]
        chances = peer.predict(X) if fastest == "statsmodels" else peer.predict_proba(X)
        reached = objectives(model.objective_, -np.log(chances[np.arange(n), y]).sum())
        yield Row(f"POM, {n:,} rows", f"{fastest}, the fastest of three", ours, theirs, reached)


def svorim() -> Iterator[Row]:
    X, y, _ = synthetic(2000)
    sign, sigma = np.where(y > np.arange(4)[:, None], 1, -1), np.sqrt(X.shape[1])
    for kernel, settings in (
        ("linear", {"C": X.shape[1]}),
        ("rbf", {"gamma": 0.5 / sigma**2}),
    ):
        ours, model = timed(partial(SVORIM(kernel=kernel, sigma=sigma, max_rank=2000).fit, X, y))
        theirs, peer = timed(
            partial(skordinal.SVOR(kernel=kernel, **settings).fit, X, y), warm_up=False
        )
        scores = peer.predict_projection(X)
        if kernel == "linear":
            size = np.sum(np.linalg.lstsq(X, scores)[0] ** 2)
        else:
            size = scores @ np.linalg.solve(rbf_kernel(X, gamma=0.5 / sigma**2), scores)
        value = (
            size / 2
            + np.maximum(1 - sign * (scores - np.ravel(peer.thresholds_)[:, None]), 0).sum()
        )
        yield Row(
            f"SVORIM, {kernel}, 2,000 rows",
            "skordinal",
            ours,
            theirs,
            objectives(model.objective_, value),
        )


def svorim_plus() -> Iterator[Row]:
    table, rows = dataset("machine_cpu"), np.random.default_rng(0).permutation(209)[:120]
    X = table.features.table()[rows]
    past, now, future = (part[:400] for part in windows(dataset("laser").series.values, 10))
    problems = {
        "machine_cpu": (X[:, [0, 4, 5]], table.grades.position[rows], X[:, 1:4], 16),
        "laser": (past, graded(now, grade_cuts(now)), future, 6),
    }
    points = grid_points(
        SVORIMPlus(), dict.fromkeys(("C", "gamma", "sigma", "sigma_star"), POWERS[1:-1])
    )
    for name, (X, y, privileged, n_sampled) in problems.items():
        X, privileged = Scaling.fit(X).apply(X), Scaling.fit(privileged).apply(privileged)
        SVORIMPlus().fit(X, y, privileged=privileged)
        ours, values = timed(
            partial(along, SVORIMPlus(), points, X, y, privileged=privileged), warm_up=False
        )
        sampled = np.random.default_rng(0).permutation(len(points))[:n_sampled]
        sample = [
            references.privileged_problem(SVORIMPlus(**points[at]), X, y, privileged)[0]
            for at in sampled
        ]
        times = [clarabel_seconds(each, tol_gap_rel=1e-6, tol_gap_abs=1e-9) for each in sample]
        reached = excess(
            [values[at] for at in sampled],
            [np.nan if each.value is None else each.value for each in sample],
        )
        work = f"SVORIM+, the 625-point grid, {len(X)} rows of {name}"
        yield Row(
            work,
            f"Clarabel, on {n_sampled} points",
            ours,
            float(np.nanmean(times)) * len(points),
            reached,
        )


@numba.njit(fastmath={"contract"})
def _exhaustive(
    points: Any,
    left: Any,
    right: Any,
    columns: Any,
    first: Any,
    second: Any,
    skip_self: bool,
    found: Any,
) -> None:
    """Each query's distances to all items, and then a look at every couple."""
    distance, keys = np.empty((2, columns.shape[1])), np.empty(found.shape[1])
    for query in range(len(left)):
        for side, point in ((0, left[query]), (1, right[query])):
            row = distance[side]
            row[:] = 0.0
            for j in range(len(columns)):
                value, column = points[point, j], columns[j]
                for i in range(len(row)):
                    row[i] += (column[i] - value) * (column[i] - value)
            np.sqrt(row, row)
        keys[:], bound = np.inf, np.inf
        for couple in range(len(first)):
            total = distance[0, first[couple]] + distance[1, second[couple]]
            if total < bound and not (skip_self and couple == query):
                key, at = np.rint(total * 1e9), len(keys) - 1
                if key < keys[at]:
                    while at > 0 and key < keys[at - 1]:
                        keys[at], found[query, at] = keys[at - 1], found[query, at - 1]
                        at -= 1
                    keys[at], found[query, at] = key, couple
                    bound = keys[-1] * 1e-9


def exhaustive_couples(
    points: Any,
    left: Any,
    right: Any,
    items: Any,
    above: Any,
    below: Any,
    k: int,
    skip_self: bool = False,
) -> Any:
    found = np.empty((len(left), k), np.int64)
    first, second = np.r_[above, below].astype(np.uint32), np.r_[below, above].astype(np.uint32)
    _exhaustive(points, left, right, items.T.copy(), first, second, skip_self, found)
    return found


def dmlnn() -> Iterator[Row]:
    def fit_and_predict(name: str) -> tuple[float, Any]:
        X, y, votes, X_test = study_fold(name)
        model = DMLNN().fit(X, y, comparisons=votes)
        return model.objective_, model.predict(X_test)

    ours, (value, predicted) = timed(partial(fit_and_predict, "CO2-10"))
    with patch("ordcore.models.papers.dmlnn.nearest_couples", exhaustive_couples):
        fit_and_predict("BS")
        theirs, (other_value, other) = timed(partial(fit_and_predict, "CO2-10"), warm_up=False)
    reached = (
        f"{objectives(value, other_value)}; {np.mean(predicted == other):.0%} of predictions equal"
    )
    yield Row(
        "DMLNN-R, fit and predict",
        "the same with exhaustive couple search",
        ours,
        theirs,
        reached,
    )
