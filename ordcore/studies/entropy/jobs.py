"""What the entropy study trains."""

from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.study import StudyJobs
from ordcore.studies.shared.jobs import subset_jobs


def jobs(config: Config) -> StudyJobs:
    return subset_jobs(
        config,
        "entropy",
        keys=["totals", "label_shares", "label_entropy"],
        tables=["entropy"],
        figures=["figure10_entropy"],
    )
