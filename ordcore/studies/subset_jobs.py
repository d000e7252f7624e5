"""What the amount, cost and entropy studies train: each fits to subsets of a fold's data."""

from collections.abc import Sequence
from math import prod

from ordcore.pipeline.config import Config
from ordcore.pipeline.study import StudyJobs
from ordcore.studies.ignored_keys import ignored_keys
from ordcore.studies.shared_split import on_shared_split


def subset_jobs(
    config: Config, study: str, keys: Sequence[str], tables: Sequence[str], figures: Sequence[str]
) -> StudyJobs:
    """`keys` are those of the study's section that set the sizes of its subsets."""
    section = config[study]
    settings = {key: section[key] for key in keys if section.get(key) is not None}
    n_points = prod(len(values) for values in settings.values() if isinstance(values, list))
    settings["inner_folds"] = config["comparisons"]["inner_folds"]
    trainings = on_shared_split(config, study, settings, n_points / 3)
    params = {key: section.get(key) for key in ("measure", "prices")}
    params["voting"] = [
        name for name in section["methods"] if config["methods"][name].get("comparisons")
    ]
    ignored = ignored_keys(config, study, trainings)
    return StudyJobs(trainings, [*tables, f"{study}_tests"], figures, params, ignored=ignored)
