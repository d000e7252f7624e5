"""The steps of the study of privileged features."""

from math import prod
from typing import Any

from ordcore.errors import InputError
from ordcore.studies.planner import TRIAL_KEYS, Planner

TABLES = ("privileged_table1_benchmarks", "privileged_table2_series", "privileged_table3_series")
FIGURES = ("privileged_differences",)
DEFAULT_FOLDS = 10


def plan(planner: Planner) -> None:
    section = planner.config["privileged"]
    methods = {name: _method(planner, name) for name in section["methods"]}
    fits, splits, designs = [], [], {}
    for dataset in section["datasets"]:
        entry = planner.entry(dataset)
        design = designs[dataset] = _design(entry, section)
        params = {"design": design, "inner_folds": section["inner_folds"]}
        action = "ordcore.studies.privileged.split"
        if "window" not in entry and not entry.get("privileged"):
            action, params["grid"] = "ordcore.studies.privileged.ranking", _baseline_grid(section)
        splits.append(
            planner.split(f"privileged/{dataset}", action, planner.dataset(dataset), params)
        )
        fit_seconds = 0.004 + (planner.size(dataset)[0] / 1000) ** 3
        for name, method in methods.items():
            n_fits = section["inner_folds"] * prod(map(len, method.get("grid", {}).values()))
            fits += planner.train(
                "privileged",
                name,
                method,
                splits[-1],
                "ordcore.studies.privileged.protocol",
                {},
                design["trials"],
                n_fits * fit_seconds,
            )
    inputs = {"fits": fits, "splits": splits}
    inputs["published"] = [planner.bundled("published_privileged_scores.csv")]
    params = {"datasets": section["datasets"], "methods": section["methods"], "designs": designs}
    tabulator = "ordcore.studies.privileged.statistics"
    planner.summarise("privileged", tabulator, inputs, params, TABLES, FIGURES)


def _baseline_grid(section: dict[str, Any]) -> dict[str, Any]:
    return {name: values for name, values in section["grid"].items() if name in ("C", "sigma")}


def _method(planner: Planner, name: str) -> dict[str, Any]:
    """The paper's two methods share the study's grid, and here SVORIM has the RBF kernel."""
    section = planner.config["privileged"]
    if name == "SVORIM":
        grid = _baseline_grid(section)
        own = planner.config["methods"].get(name, {"estimator": "ordcore.SVORIM"})
        return own | {"params": {"kernel": "rbf"} | own.get("params", {}), "grid": grid}
    method = planner.method(name)
    if method.get("comparisons"):
        raise InputError(f"Method {name} needs comparisons, and the privileged study has none.")
    return (
        method | {"grid": section["grid"] | method.get("grid", {})} if name == "SVORIM+" else method
    )


def _design(entry: dict[str, Any], section: dict[str, Any]) -> dict[str, Any]:
    kind = next((key for key in TRIAL_KEYS if key in entry), "folds")
    if kind == "folds":
        sizes = {"trials": entry.get("folds", DEFAULT_FOLDS)}
    elif kind == "train_rows":
        sizes = {"train": entry["train_rows"], "trials": section["trials"]}
    else:
        sizes = entry[kind]
    return {"kind": kind, "window": entry.get("window"), **sizes}
