"""Plan trainings on the comparison study's folds, labels and pairs, which other studies share."""

from collections.abc import Mapping, Sequence
from typing import Any

from ordcore.core.errors import InputError
from ordcore.datasets.catalogue import TRIAL_KEYS
from ordcore.datasets.sources import Source, find_for_study
from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.methods.entries import method_entry, reference_of
from ordcore.pipeline.study import Split, Training
from ordcore.pipeline.user_functions import short_form

SPLIT_KEYS = ("folds", "inner_folds", "label_share", "group_size", "repeats", "pairs")


def on_shared_split(
    config: Config,
    study: str,
    settings: Mapping[str, Any],
    searches: int = 1,
    plain_searches: int = 1,
) -> list[Training]:
    """Each method of a study on each of its datasets.

    `searches` is how many grid searches a fold takes, and `plain_searches` how many it takes for a
    method with no comparisons.
    """
    protocol, is_main, trainings = config["comparisons"], study == "comparisons", []
    settings = {**settings, "scaling": protocol["scaling"]}
    shares = protocol["label_share"]
    n_shares = len(shares) if is_main and isinstance(shares, list) else 1
    methods = {name: _method(config, name, is_main) for name in config[study]["methods"]}
    for dataset in config[study]["datasets"]:
        refused = ["window"] if is_main else ["window", "comparisons", "graders"]
        source = find_for_study(config, dataset, study, refused)
        split, partitions = _split(protocol, source), source.entry.get("partitions")
        n_folds = len(partitions) if partitions else protocol["folds"]
        n_folds *= protocol.get("repeats", 1) * n_shares
        for name, method in methods.items():
            training = Training(
                split,
                name,
                method,
                settings,
                n_folds,
                searches=searches if method.get("comparisons") else plain_searches,
                inner_folds=protocol["inner_folds"],
                has_probabilities=is_main,
            )
            trainings.append(training)
    return trainings


def _split(protocol: Mapping[str, Any], source: Source) -> Split:
    params = {key: protocol[key] for key in SPLIT_KEYS if key in protocol}
    samplers = [params["pairs"]["sampler"]] if "sampler" in params.get("pairs", {}) else []
    for sampler in samplers:
        params["pairs"] = params["pairs"] | {"sampler": short_form(sampler)}
    return Split("comparisons", source, "ordcore.studies.comparisons.split", params, samplers)


def _method(config: Config, name: str, may_have_all_labels: bool) -> dict[str, Any]:
    method = method_entry(config, name)
    if method.get("privileged"):
        raise InputError(
            f"{reference_of(method)} with `privileged: true` is for the privileged study."
        )
    if method.get("all_labels") and (method.get("comparisons") or not may_have_all_labels):
        raise InputError(
            f"Method {name} has `all_labels: true`, which is for the comparisons study, and for a "
            "method that takes no comparisons."
        )
    return method


# Keys of the `comparisons` section that are not about the split.
MAIN_STUDY_KEYS = (
    "datasets",
    "methods",
    "measures",
    "tune_on",
    "focus",
    "folds_per_job",
    "rope",
    "reference",
)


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
