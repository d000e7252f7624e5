"""What the noise study trains."""

from ordcore.pipeline.config import Config
from ordcore.pipeline.study import StudyJobs
from ordcore.studies.comparisons.jobs import on_shared_split


def jobs(config: Config) -> StudyJobs:
    flipped = sorted(config["noise"]["flipped"])
    trainings = on_shared_split(config, "noise", {"flipped": flipped}, len(flipped))
    return StudyJobs(trainings, tables=["noise"], figures=["noise"])
