"""The studies, in the order of the report. `Study` says what each folder holds."""

from ordcore.pipeline.study import Study

# The keys are the config's and are stored in results folders, so they never change.
STUDIES = {
    "comparisons": Study("ordcore.studies.comparisons"),
    "privileged": Study("ordcore.studies.privileged"),
    "amount": Study("ordcore.studies.subset_sizes", "amount"),
    "cost": Study("ordcore.studies.subset_sizes", "cost"),
    "entropy": Study("ordcore.studies.subset_sizes", "entropy"),
    "noise": Study("ordcore.studies.noise"),
    "active": Study("ordcore.studies.active"),
    "votes": Study("ordcore.studies.votes"),
}
