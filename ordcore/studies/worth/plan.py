"""The steps of the amount, cost and entropy studies, which share the comparison study's splits."""

from math import prod

from ordcore.studies.comparisons.plan import fold_seconds, shared_split
from ordcore.studies.planner import Planner

# For each study: the config keys that set its points, its tables, and its figures.
STUDIES = {
    "amount": (("shares",), ("amount",), ("figure7_amount",)),
    "cost": (
        ("labels", "comparisons"),
        ("cost", "cost_best_splits"),
        ("figure8_cost", "figure9_equal_cost"),
    ),
    "entropy": (("totals", "label_shares", "label_entropy"), ("entropy",), ("figure10_entropy",)),
}


def plan(planner: Planner, study: str) -> None:
    section, protocol = planner.config[study], planner.config["comparisons"]
    keys, tables, figures = STUDIES[study]
    settings = {key: section[key] for key in keys if section.get(key) is not None}
    n_points = prod(len(values) for values in settings.values() if isinstance(values, list))
    settings |= {"study": study} | {key: protocol[key] for key in ("scaling", "inner_folds")}
    fits = []
    for dataset in section["datasets"]:
        split = shared_split(planner, dataset, study)
        for name in section["methods"]:
            method = planner.method(name)
            fits += planner.train(
                study,
                name,
                method,
                split,
                "ordcore.studies.worth.protocol",
                settings,
                protocol["folds"],
                n_points * fold_seconds(planner, dataset, method) / 3,
            )
    params = {key: section.get(key) for key in ("datasets", "methods", "measure", "prices")}
    params["voting"] = [
        name for name in section["methods"] if planner.method(name).get("comparisons")
    ]
    tabulator = "ordcore.studies.worth.statistics"
    planner.summarise(study, tabulator, {"fits": fits}, params, tables, figures)
