"""What the noise study trains."""

from ordcore.pipeline.config import Config
from ordcore.pipeline.study import StudyJobs
from ordcore.studies.ignored_keys import ignored_keys
from ordcore.studies.shared_split import on_shared_split


def jobs(config: Config) -> StudyJobs:
    flipped = sorted(config["noise"]["flipped"])
    trainings = on_shared_split(config, "noise", {"flipped": flipped}, len(flipped))
    ignored = ignored_keys(config, "noise", trainings)
    return StudyJobs(trainings, ["noise", "noise_tests"], ["noise"], ignored=ignored)
