"""What the amount, cost and entropy studies train."""

from math import prod

from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.methods.entries import method_entry
from ordcore.pipeline.study import StudyJobs
from ordcore.studies.shared.jobs import ignored_keys, on_shared_split

# The keys of the three sections that set the sizes of the subsets.
SIZE_KEYS = ("shares", "labels", "comparisons", "totals", "label_shares", "label_entropy")
# Each study's tables and figures.
OUTPUTS = {
    "amount": (["amount"], ["figure7_amount"]),
    "cost": (["cost", "cost_best_splits"], ["figure8_cost", "figure9_equal_cost"]),
    "entropy": (["entropy"], ["figure10_entropy"]),
}


def jobs(config: Config, study: str) -> StudyJobs:
    section, (tables, figures) = config[study], OUTPUTS[study]
    settings = {key: section[key] for key in SIZE_KEYS if section.get(key) is not None}
    n_points = prod(len(values) for values in settings.values() if isinstance(values, list))
    n_plain = len(settings.get("labels", settings.get("totals", [0])))
    settings["inner_folds"] = config["comparisons"]["inner_folds"]
    trainings = on_shared_split(config, study, settings, n_points, n_plain)
    params = {key: section.get(key) for key in ("measure", "prices")}
    params["voting"] = [
        name for name in section["methods"] if method_entry(config, name).get("comparisons")
    ]
    ignored = ignored_keys(config, study, trainings)
    return StudyJobs(trainings, [*tables, f"{study}_tests"], figures, params, ignored=ignored)
