"""What the active study trains."""

from ordcore.datasets.sources import REFUSALS, find_for_study
from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.study import Split, StudyJobs, Training
from ordcore.studies.shared.jobs import ignored_trial_keys

HELD_OUT = 1 / 3
# The questions come from Fusion, so the study has no other method.
FUSION = {"estimator": "ordcore.Fusion"}


def jobs(config: Config) -> StudyJobs:
    section, trainings = config["active"], []
    settings = {key: section[key] for key in ("start", "batch", "rounds", "label_cost")}
    draws, searches = section["draws"], 2 * (section["rounds"] + 1)
    for dataset in section["datasets"]:
        source = find_for_study(config, dataset, "active", REFUSALS)
        params = {"draws": draws, "held_out": HELD_OUT}
        split = Split("active", source, "ordcore.studies.shared.draws", params)
        trainings.append(Training(split, "FUSION", FUSION, settings, draws, searches))
    tables = ["active_savings", "active", "active_tests"]
    ignored = ignored_trial_keys(section["datasets"])
    ignored |= {f"methods.FUSION.{key}": "it always runs as it is" for key in ("params", "grid")}
    return StudyJobs(trainings, tables, ["active"], settings, ignored=ignored)
