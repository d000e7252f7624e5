"""The steps of the comparison study."""

from collections.abc import Mapping
from math import prod
from typing import Any

from ordcore.errors import InputError, unknown_name
from ordcore.studies.config import load_config
from ordcore.studies.planner import Planner

TABLES = (
    "table1_datasets",
    "table2_mze",
    "table3_mae",
    "table4_c_error",
    "mmae",
    "friedman",
    "table5_wilcoxon_methods",
    "table6_median_differences",
    "table7_wilcoxon_gain",
    "published_averages",
    "published_datasets",
    "mean_ranks",
    "holm",
    "training_time",
    "log_loss",
)
FIGURES = (
    "figure5_differences",
    "figure6_relative_differences",
    "critical_difference",
    "time_against_error",
    "reliability",
)


def plan(planner: Planner) -> None:
    section = planner.config["comparisons"]
    methods = {name: planner.method(name) for name in section["methods"]}
    fits, splits = [], []
    for dataset in section["datasets"]:
        splits.append(shared_split(planner, dataset, "comparisons"))
        for name, method in methods.items():
            fits += planner.train(
                "comparisons",
                name,
                method,
                splits[-1],
                "ordcore.studies.comparisons.protocol",
                {"scaling": section["scaling"]},
                section["folds"],
                fold_seconds(planner, dataset, method),
            )
    inputs = {
        "fits": fits,
        "splits": splits,
        "data": [planner.dataset(dataset) for dataset in section["datasets"]],
        "published": [planner.bundled("published_comparisons_scores.csv")],
    }
    roles = {
        name: {
            "comparisons": method.get("comparisons", False),
            "baseline": _baseline(planner, name, methods),
            "paper_tests": method.get("paper_tests", True),
        }
        for name, method in methods.items()
    }
    params = {"datasets": section["datasets"], "methods": list(methods), "roles": roles}
    params["unlike_paper"] = _unlike_paper(section, methods)
    planner.summarise(
        "comparisons", "ordcore.studies.comparisons.statistics", inputs, params, TABLES, FIGURES
    )


def _unlike_paper(section: Mapping[str, Any], methods: Mapping[str, Any]) -> list[str]:
    """The settings in which this study departs from the default, which follows the paper."""
    default = load_config()
    keys = [
        key
        for key in ("folds", "label_share", "group_size")
        if section[key] != default["comparisons"][key]
    ]
    return keys + [
        name for name, method in methods.items() if method != default["methods"].get(name, method)
    ]


def shared_split(planner: Planner, dataset: str, study: str) -> str:
    """The folds, labels and pairs, which every study of simulated comparisons uses."""
    planner.table_entry(dataset, study)
    section = planner.config["comparisons"]
    params = {key: section[key] for key in ("folds", "inner_folds", "label_share", "group_size")}
    action = "ordcore.studies.comparisons.split"
    return planner.split(f"comparisons/{dataset}", action, planner.dataset(dataset), params)


def fold_seconds(planner: Planner, dataset: str, method: Mapping[str, Any]) -> float:
    """A rough guess, for the time limit on a cluster."""
    if method.get("privileged"):
        raise InputError(
            f"{method['estimator']} with `privileged: true` is for the privileged study."
        )
    rows, features = planner.size(dataset)
    n_points = prod(len(values) for values in method.get("grid", {}).values())
    if method["estimator"].startswith("ordcore.") and n_points > 1:
        return 3 * n_points * (1e-3 + 1e-6 * rows + 2e-6 * features**2)
    return (3 * n_points if n_points > 1 else 1) * (0.5 + 5e-4 * rows + 1e-3 * features**2)


def _baseline(planner: Planner, name: str, methods: Mapping[str, Mapping[str, Any]]) -> str | None:
    """The method that this one's gain is measured against, if any."""
    stated = methods[name].get("baseline")
    if stated is not None and stated not in planner.config["methods"]:
        raise unknown_name(f"baseline of {name}:", stated, planner.config["methods"])
    if stated in methods:
        return str(stated)
    if stated is not None and name != "FUSION":
        raise InputError(f"The baseline of {name}, {stated}, is not in comparisons.methods.")
    if name.endswith("-R") and name[:-2] in methods:
        return name[:-2]
    first = next(iter(methods))
    return None if f"{name}-R" in methods or name == first else first
