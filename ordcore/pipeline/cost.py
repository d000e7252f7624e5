"""How many fits a training takes, and about how long."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from ordcore.pipeline.dependencies.recorded import Present
from ordcore.pipeline.layout import rule_of
from ordcore.pipeline.methods.entries import Method, is_built_in, points_of, reference_of
from ordcore.pipeline.plan import Estimate
from ordcore.pipeline.provenance.records import Record
from ordcore.pipeline.reruns.recipes import Recipe
from ordcore.pipeline.study import Training

# To start a training job, to prepare one fold's rows, and to compile the solvers.
JOB_SECONDS, FOLD_SECONDS, COMPILE_SECONDS = 0.25, 0.005, 40
# How much longer than a linear model's a fit takes. Ours were measured on the default studies,
# and BradleyTerry also on the `votes` preset. That of any other method is a guess.
SLOWNESS = {"ordcore.DMLNN": 18, "ordcore.Fusion": 750, "ordcore.BradleyTerry": 27}
UNKNOWN_SLOWNESS = 360
# These have probabilities of their own. Our others calibrate theirs with so many more fits.
UNCALIBRATED = ("ordcore.Fusion", "ordcore.BradleyTerry", "ordcore.POM")
CALIBRATION_FITS = 5
# Keys of a split that add folds, and leave the earlier ones as they are.
COUNTS, SHARES = ("repeats", "draws"), "label_share"


def estimate_training(training: Training, n_folds: int, memory_mb: int) -> Estimate:
    """For a job of so many folds, of which none is cached."""
    method, source = training.entry, training.split.source
    n_points = len(list(points_of(method)))
    per_search = 1 + (training.inner_folds * n_points if n_points > 1 else 0)
    rows, features = source.size
    rows //= len(source.entry.get("partitions", [0]))
    seconds = 0.55e-3 * (0.7 + rows / 1000 + features**2 / 500)
    if not is_built_in(method):
        seconds, n_timed = seconds * UNKNOWN_SLOWNESS, per_search
    else:
        seconds *= SLOWNESS.get(method["estimator"], 1)
        is_calibrated = training.has_probabilities and method["estimator"] not in UNCALIBRATED
        n_timed = per_search + CALIBRATION_FITS * is_calibrated
        if method.get("privileged") or method.get("params", {}).get("kernel") == "rbf":
            seconds += (rows / 1000) ** 3 / 10
    per_fold = FOLD_SECONDS + training.searches * n_timed * seconds
    n_fits = n_folds * training.searches * per_search
    return Estimate(memory_mb, JOB_SECONDS + n_folds * per_fold, n_fits, not is_built_in(method))


class EarlierWork:
    """Corrects the estimates of training jobs by what the folder's records show."""

    def __init__(
        self,
        recipes: Mapping[str, Recipe],
        records: Mapping[str, Record],
        stale: Mapping[str, str],
        present: Present,
    ) -> None:
        self._recipes, self._records, self._stale, self._present = recipes, records, stale, present
        self._by_fits: dict[tuple[str, ...], list[Record]] = defaultdict(list)
        # The seconds and the fits of each method: on each dataset, and under "" on all of them.
        self._times: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0, 0.0])
        for job, record in records.items():
            if rule_of(job) == "train" and "fit_key" in (params := record["params"]):
                self._by_fits[_fits_of(params)].append(record)
                for dataset, fold in product((params["dataset"], ""), record["folds"].values()):
                    total = self._times[reference_of(params["method"]), dataset]
                    total[:] = total[0] + fold["wall_seconds"], total[1] + fold["n_fits"]

    def still_needed(self, job: str, whole: Estimate) -> Estimate:
        if rule_of(job) != "train":
            return whole
        recipe = self._recipes[job]
        params, reference = recipe.params, reference_of(recipe.params["method"])
        for dataset in (params["dataset"], "") if whole.is_guess else ():
            seconds, n_fits = self._times[reference, dataset]
            if n_fits:
                seconds = JOB_SECONDS + whole.n_fits * seconds / n_fits
                whole = replace(whole, seconds=seconds, is_guess=False)
                break
        earlier = self._by_fits[_fits_of(params)]
        new = 1 - max((self._cached_share(recipe, each) for each in earlier), default=0)
        seconds = JOB_SECONDS + new * (whole.seconds - JOB_SECONDS)
        return replace(whole, seconds=seconds, n_fits=round(new * whole.n_fits))

    def _cached_share(self, recipe: Recipe, record: Record) -> float:
        """Of a job's fits, those that an earlier job made."""
        params = recipe.params
        split_job = f"split/{params['split']}/{params['dataset']}"
        old_split, new_split = self._records.get(split_job), self._recipes[split_job].params
        used = record.get("dependencies", {}).get(reference_of(record["params"]["method"]))
        if (
            old_split is None
            or not old_split["outputs"].items() <= record["inputs"].items()
            or f"standardize/{params['dataset']}" in self._stale
            or _without_draws(old_split["params"]) != _without_draws(new_split)
            or (used and any(self._present.changes(used, recipe.locations.estimator_folder)))
        ):
            return 0
        old, new = _draws(old_split["params"]), _draws(new_split)
        old_points, points = _points(record["params"]["method"]), _points(params["method"])
        common = len(old_points & points) / len(points) if len(old_points) > 1 else 0
        if is_built_in(params["method"]):  # Their fits start from one another.
            common = 0
        refitted = len(recipe.locations.deleted_folds) / len(params["folds"])
        return len(old & new) / len(new) * (1 if old_points == points else common) * (1 - refitted)


def _fits_of(params: Mapping[str, Any]) -> tuple[str, ...]:
    """Jobs that agree in this differ only in their folds and their grids."""
    shown = {key: value for key, value in params["method"].items() if isinstance(value, bool)}
    settings = {key: value for key, value in params["settings"].items() if key != "aims"}
    others = json.dumps([shown, settings], sort_keys=True)
    return params["study"], params["dataset"], params["fit_key"], others


def _without_draws(split: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in split.items() if key not in (*COUNTS, SHARES)}


def _draws(split: Mapping[str, Any]) -> set[tuple[Any, int]]:
    count = max(split.get(key, 1) for key in COUNTS)
    shares = split.get(SHARES, 1)
    return set(product(shares if isinstance(shares, list) else [shares], range(count)))


def _points(method: Method) -> set[str]:
    return {json.dumps(point, sort_keys=True) for point in points_of(method)}
