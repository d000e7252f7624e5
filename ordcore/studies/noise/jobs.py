"""What the noise study trains."""

from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.study import StudyJobs
from ordcore.studies.shared.jobs import ignored_keys, on_shared_split


def jobs(config: Config) -> StudyJobs:
    flipped = sorted(config["noise"]["flipped"])
    trainings = on_shared_split(config, "noise", {"flipped": flipped}, 1 + len(flipped))
    ignored = ignored_keys(config, "noise", trainings)
    return StudyJobs(trainings, ["noise", "noise_tests"], ["noise"], ignored=ignored)
