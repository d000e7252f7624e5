"""What the cost study trains."""

from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.study import StudyJobs
from ordcore.studies.shared.jobs import subset_jobs


def jobs(config: Config) -> StudyJobs:
    return subset_jobs(
        config,
        "cost",
        keys=["labels", "comparisons"],
        tables=["cost", "cost_best_splits"],
        figures=["figure8_cost", "figure9_equal_cost"],
    )
