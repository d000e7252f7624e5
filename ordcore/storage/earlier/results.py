"""The records, splits and folds of results folders of formats 1 and 2, and archives of format 1."""

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ordcore.core.arrays import Ints
from ordcore.core.files import Arrays
from ordcore.datasets.dataset import Dataset
from ordcore.datasets.sources import LOADERS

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
    if record["format"] == 1:
        record = _from_format_1(job, record, config)
    if record["format"] < 3 and "settings" in record["params"]:
        record = record | {"params": _training_params(record["params"])}
    return {"revision": 1} | record if record["folds"] else record


def upgrade_split(arrays: Arrays) -> Arrays:
    added = {}
    # Format 1 gave only each row's fold, in the studies of simulated comparisons.
    for fold in [] if "0/train" in arrays else np.unique(arrays["fold"]):
        added[f"{fold}/train"] = np.flatnonzero(arrays["fold"] != fold)
        added[f"{fold}/test"] = np.flatnonzero(arrays["fold"] == fold)
    # Format 2 numbered the components of texts and those of embeddings apart.
    n_texts = sum(key.startswith("0/text/") for key in arrays)
    for key, array in arrays.items():
        if found := re.fullmatch(r"(\d+)/(text|embedding)/(\d+)", key):
            added[f"{found[1]}/components/{int(found[3]) + n_texts * (found[2] != 'text')}"] = array
    return arrays | added


def upgrade_fold(meta: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """A fold of format 1 held its scores, and what was varied at a point stood beside those."""
    if meta["format"] > 1:
        return meta, arrays
    varied = [
        {key: value for key, value in row.items() if key not in ("measure", "value")}
        for row in meta["scores"]
        if row["measure"] == "mae"
    ]
    names = meta["details"]["chosen"] if varied[0] else [""]
    renamed = {
        "probabilities/mae" if key == "probabilities" else key: a for key, a in arrays.items()
    }
    return meta | {"points": dict(zip(names, varied, strict=True))}, renamed


def upgrade_index(index: dict[str, Any]) -> dict[str, Any]:
    """An archive of format 1 had its data whole, and none of the files that a method read."""
    added = ("projects", "replaced", "entries", "withheld") if index["format"] == 1 else ()
    return index | {key: {} for key in added}


def raw_file_name(job: str, record: Mapping[str, Any]) -> str:
    """That of a download job. Format 1 kept a user's files under `own`, and not under `user`."""
    name = job.removeprefix("download/")
    return re.sub("^own/", "user/", name) if record["format"] == 1 else name


def format_1_test_rows(dataset: Dataset, split: Arrays, fold: int, n_labels: int | None) -> Ints:
    """Its folds did not store them. `n_labels` is given for the votes study's compared items."""
    if n_labels is None or dataset.votes is None:
        return split[f"{fold}/test"]
    train = split[f"{fold}/train"]
    return np.intersect1d(train[n_labels:], train[dataset.votes.among(train).compared()])


def format_1_item_names(params: Mapping[str, Any], files: Sequence[Path]) -> list[str]:
    """Its dataset files did not store them, so a user's table is read again."""
    load = import_module(LOADERS[params["loader"]]).load
    entry = params["entry"] | {
        "is_for_votes_study": params["loader"] == "votes",
        "allows_copies": True,
    }
    return list(load(entry, files).items.written_ids)


def _training_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """A fit then got no groups and no unlabelled rows, and the papers' models were elsewhere."""
    estimator = re.sub(r"^ordcore\.models\.[\w.]+[.:]", "ordcore.", params["method"]["estimator"])
    return {
        **params,
        "method": params["method"] | {"estimator": estimator},
        "settings": params["settings"] | {"withheld": ["groups", "unlabelled"]},
    }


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
