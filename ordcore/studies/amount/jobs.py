"""What the amount study trains."""

from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.study import StudyJobs
from ordcore.studies.shared.jobs import subset_jobs


def jobs(config: Config) -> StudyJobs:
    return subset_jobs(
        config, "amount", keys=["shares"], tables=["amount"], figures=["figure7_amount"]
    )
