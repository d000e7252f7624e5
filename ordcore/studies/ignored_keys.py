"""The config keys that do nothing for a study of simulated comparisons, each with the reason."""

from collections.abc import Sequence

from ordcore.datasets.catalogue import TRIAL_KEYS
from ordcore.pipeline.config import Config
from ordcore.pipeline.study import Training

# Keys of the `comparisons` section that are not about the split.
MAIN_STUDY_KEYS = ("datasets", "methods", "measures", "tune_on", "focus", "folds_per_job")


def ignored_keys(config: Config, study: str, trainings: Sequence[Training]) -> dict[str, str]:
    protocol = config["comparisons"]
    sources = {each.split.source.name: each.split.source.entry for each in trainings}
    ignored = ignored_trial_keys(list(sources))
    if study != "comparisons":
        reason = "only the comparisons study uses it"
        ignored |= {f"comparisons.{key}": reason for key in MAIN_STUDY_KEYS}
    if all("train" in entry for entry in sources.values()):
        ignored["comparisons.folds"] = "the folds are the given partitions"
    if not any(each.entry.get("grid") for each in trainings):
        ignored["comparisons.inner_folds"] = "no method has a grid to tune"
    pairs, simulating = protocol.get("pairs", {}), ("comparisons.pairs", "comparisons.group_size")
    if pairs.get("sampler", "groups") != "groups" and "count" in pairs:
        ignored["comparisons.group_size"] = "the sampler is not `groups`"
    if protocol["label_share"] in (1, [1]):
        ignored |= dict.fromkeys(simulating, "at a label share of 1 no pair is simulated")
    if all("comparisons" in entry for entry in sources.values()):
        ignored |= dict.fromkeys(simulating, "the votes are real, and none is simulated")
    if not any(each.entry.get("comparisons") for each in trainings):
        voting = [*simulating, *(f"datasets.{name}.comparisons" for name in sources)]
        ignored |= dict.fromkeys(voting, "no method has `comparisons: true`")
    return ignored


def ignored_trial_keys(datasets: Sequence[str]) -> dict[str, str]:
    reason = "only the privileged study divides a dataset by that"
    return {f"datasets.{name}.{key}": reason for name in datasets for key in TRIAL_KEYS}
