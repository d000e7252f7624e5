"""What the comparison study trains. The other studies of simulated comparisons share its split."""

from collections.abc import Mapping
from math import prod
from typing import Any

from ordcore.core.errors import InputError, unknown_name
from ordcore.datasets.sources import Source, find_table
from ordcore.evaluation.measures import MEASURES
from ordcore.models.registry import METHODS
from ordcore.pipeline.config import Config, default_config, method_entry
from ordcore.pipeline.study import Split, StudyJobs, Training

# The table of each measure that the paper has. Any other measure's is named after it.
PAPER_TABLES = {"mze": "table2_mze", "mae": "table3_mae", "c_error": "table4_c_error"}
OTHER_TABLES = (
    "table1_datasets",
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


def jobs(config: Config) -> StudyJobs:
    section = config["comparisons"]
    methods = {name: method_entry(config, name) for name in section["methods"]}
    trainings = on_shared_split(config, "comparisons", {})
    roles = {
        name: {
            "comparisons": method.get("comparisons", False),
            "baseline": _baseline(config, name, methods),
            "paper_tests": method.get("paper_tests", True),
        }
        for name, method in methods.items()
    }
    score_tables = {measure: PAPER_TABLES.get(measure, measure) for measure in MEASURES}
    params = {
        "datasets": section["datasets"],
        "methods": list(methods),
        "roles": roles,
        "score_tables": score_tables,
        "unlike_paper": _unlike_paper(section, methods),
    }
    tables = [*score_tables.values(), *OTHER_TABLES]
    return StudyJobs(trainings, tables, FIGURES, params, "published_comparisons_scores.csv")


def on_shared_split(
    config: Config, study: str, settings: Mapping[str, Any], searches: float = 1
) -> list[Training]:
    """Each method of a study on each of its datasets, with this study's folds, labels and pairs.

    `searches` is about how many whole grid searches a fold takes.
    """
    protocol, trainings = config["comparisons"], []
    params = {key: protocol[key] for key in ("folds", "inner_folds", "label_share", "group_size")}
    settings = {**settings, "scaling": protocol["scaling"]}
    for dataset in config[study]["datasets"]:
        source = find_table(config, dataset, study)
        split = Split("comparisons", source, "ordcore.studies.comparisons.split", params)
        for name in config[study]["methods"]:
            method = method_entry(config, name)
            if method.get("privileged"):
                raise InputError(
                    f"{method['estimator']} with `privileged: true` is for the privileged study."
                )
            seconds = searches * _search_seconds(source, method)
            trainings.append(Training(split, name, method, settings, protocol["folds"], seconds))
    return trainings


def _search_seconds(source: Source, method: Mapping[str, Any]) -> float:
    rows, features = source.size()
    n_points = prod(len(values) for values in method.get("grid", {}).values())
    if method["estimator"].startswith("ordcore.") and n_points > 1:
        return 3 * n_points * (1e-3 + 1e-6 * rows + 2e-6 * features**2)
    return (3 * n_points if n_points > 1 else 1) * (0.5 + 5e-4 * rows + 1e-3 * features**2)


def _unlike_paper(section: Mapping[str, Any], methods: Mapping[str, Any]) -> list[str]:
    """The settings in which this study departs from the default, which follows the paper."""
    default = default_config()
    keys = [
        key
        for key in ("folds", "label_share", "group_size")
        if section[key] != default["comparisons"][key]
    ]
    return keys + [
        name for name, method in methods.items() if method != default["methods"].get(name, method)
    ]


def _baseline(config: Config, name: str, methods: Mapping[str, Mapping[str, Any]]) -> str | None:
    """The method that this one's gain is measured against, if any."""
    stated = methods[name].get("baseline")
    if stated is not None and stated not in config["methods"]:
        raise unknown_name(f"baseline of {name}:", stated, config["methods"])
    if stated in methods:
        return str(stated)
    # A built-in method's own baseline is only a preference.
    if stated is not None and not (name in METHODS and METHODS[name].baseline):
        raise InputError(f"The baseline of {name}, {stated}, is not in comparisons.methods.")
    if name.endswith("-R") and name[:-2] in methods:
        return name[:-2]
    first = next(iter(methods))
    return None if f"{name}-R" in methods or name == first else first
