"""Read the files of earlier formats as today's. The files on disk are left as they are."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ordcore.core.files import Arrays

# Format 1 kept the plan of its run here.
FORMAT_1_PLAN = "work/plan.json"
_FORMAT_1_LOADERS = {
    "ordcore.datasets.built_in": "catalogue",
    "ordcore.datasets.own": "table",
    "ordcore.datasets.voted": "votes",
}


def upgrade_record(
    job: str, record: dict[str, Any], config: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """`config` is that of the run, where it is known."""
    return _from_format_1(job, record, config) if record["format"] == 1 else record


def upgrade_split(arrays: Arrays) -> Arrays:
    """Format 1 gave only each row's fold, in the studies of simulated comparisons."""
    if "0/train" in arrays:
        return arrays
    added = {}
    for fold in np.unique(arrays["fold"]):
        added[f"{fold}/train"] = np.flatnonzero(arrays["fold"] != fold)
        added[f"{fold}/test"] = np.flatnonzero(arrays["fold"] == fold)
    return arrays | added


def points_of_fold(meta: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """A fold of format 1 held its scores, and what was varied at a point stood beside those."""
    if "points" in meta:
        return dict(meta["points"])
    varied = [
        {key: value for key, value in row.items() if key not in ("measure", "value")}
        for row in meta["scores"]
        if row["measure"] == "mae"
    ]
    names = meta["details"]["chosen"] if varied[0] else [""]
    return dict(zip(names, varied, strict=True))


def _from_format_1(
    job: str, record: dict[str, Any], config: Mapping[str, Any] | None
) -> dict[str, Any]:
    """It named a dataset's loader and a study's protocol by their modules."""
    params, added = dict(record["params"]), {}
    if "loader" in params:
        params["loader"] = _FORMAT_1_LOADERS.get(params["loader"])
    if params.pop("protocol", None):
        _, params["study"], _, method, _ = job.split("/")
        folder = config and config["methods"].get(method, {}).get("folder")
        # It did not say where that folder lay from the results, so try the usual places.
        near = ["..", "../..", "../../..", f"../{Path(folder or '').name}"]
        added["estimator_folders"] = [*near, folder] if folder else near
    folds = {
        file: fold if isinstance(fold, dict) else {"sha256": fold, "fold": number}
        for (file, fold), number in zip(
            record["folds"].items(), params["folds"] if record["folds"] else [], strict=False
        )
    }
    return record | added | {"params": params, "folds": folds}
