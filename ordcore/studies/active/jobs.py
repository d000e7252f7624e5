"""What the active study trains."""

from ordcore.datasets.sources import find_table
from ordcore.pipeline.config import Config
from ordcore.pipeline.study import Split, StudyJobs, Training

HELD_OUT = 1 / 3
# The questions come from Fusion, so the study has no other method.
FUSION = {"estimator": "ordcore.Fusion"}


def jobs(config: Config) -> StudyJobs:
    section, trainings = config["active"], []
    settings = {key: section[key] for key in ("start", "batch", "rounds", "label_cost")}
    draws, seconds = section["draws"], 2.0 * section["rounds"]
    for dataset in section["datasets"]:
        source = find_table(config, dataset, "active")
        params = {"draws": draws, "held_out": HELD_OUT}
        split = Split("active", source, "ordcore.studies.draws", params)
        trainings.append(Training(split, "FUSION", FUSION, settings, draws, seconds))
    return StudyJobs(trainings, ["active_savings", "active"], ["active"], settings)
