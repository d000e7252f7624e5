"""What the study of privileged features trains."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from ordcore.core.errors import InputError
from ordcore.datasets.catalogue import TRIAL_KEYS
from ordcore.datasets.sources import find_for_study
from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.methods.entries import method_entry, tuned_values
from ordcore.pipeline.study import Split, StudyJobs, Training

TABLES = (
    "privileged_scores",
    "privileged_tests",
    "privileged_confusion",
    "privileged_chosen_parameters",
    "privileged_table1_benchmarks",
    "privileged_table2_series",
    "privileged_table3_series",
)
FIGURES = ("privileged_differences",)
DEFAULT_FOLDS, DEFAULT_ROLLING_TRIALS = 10, 5


def jobs(config: Config) -> StudyJobs:
    section = config["privileged"]
    methods = {name: _method(config, name) for name in section["methods"]}
    trainings, designs = [], {}
    for dataset in section["datasets"]:
        source = find_for_study(config, dataset, "privileged", ["comparisons", "graders"])
        design = designs[dataset] = trial_design(source.entry, section)
        params = {"design": design, "inner_folds": section["inner_folds"]}
        module = "ordcore.studies.privileged.split"
        if "window" not in source.entry and not source.entry.get("privileged"):
            module, params["grid"] = "ordcore.studies.privileged.ranking", _baseline_grid(section)
        split = Split("privileged", source, module, params)
        for name, method in methods.items():
            training = Training(
                split,
                name,
                method,
                {},
                design["trials"],
                inner_folds=section["inner_folds"],
                has_probabilities=True,
            )
            trainings.append(training)
    params = {"datasets": section["datasets"], "methods": section["methods"], "designs": designs}
    params["grids"] = {name: tuned_values(method) for name, method in methods.items()}
    published, ignored = "published_privileged_scores.csv", _ignored_keys(methods, designs)
    return StudyJobs(trainings, TABLES, FIGURES, params, published, ignored=ignored)


def trial_design(entry: Mapping[str, Any], section: Mapping[str, Any]) -> dict[str, Any]:
    """How a dataset is divided into trials: the kind of division, and its sizes."""
    # Neighbouring patterns of a series overlap, so folds would test on values seen in training.
    default = "rolling" if "window" in entry else "folds"
    kind = next((key for key in ("partitions", *TRIAL_KEYS) if key in entry), default)
    if kind == "partitions":
        sizes = {"trials": len(entry[kind])}
    elif kind == "folds":
        sizes = {"trials": entry.get("folds", DEFAULT_FOLDS)}
    elif kind == "train_rows":
        sizes = {"train": entry["train_rows"], "trials": section["trials"]}
    else:
        sizes = entry.get(kind, {"trials": DEFAULT_ROLLING_TRIALS})
    return {"kind": kind, "window": entry.get("window"), **sizes}


def _ignored_keys(methods: Mapping[str, Any], designs: Mapping[str, Any]) -> dict[str, str]:
    ignored = {"methods.SVORIM.grid": "the privileged study tunes SVORIM on privileged.grid"}
    if all(design["kind"] != "train_rows" for design in designs.values()):
        ignored["privileged.trials"] = "no dataset has `train_rows`"
    for name, key in product(methods, ("all_labels", "baseline", "paper_tests")):
        ignored[f"methods.{name}.{key}"] = "only the comparisons study uses it"
    return ignored


def _baseline_grid(section: Mapping[str, Any]) -> dict[str, Any]:
    return {name: values for name, values in section["grid"].items() if name in ("C", "sigma")}


def _method(config: Config, name: str) -> dict[str, Any]:
    """The paper's two methods share the study's grid, and here SVORIM has the RBF kernel."""
    section = config["privileged"]
    if name == "SVORIM" and name not in config["methods"]:
        config = config | {"methods": {name: {"estimator": "ordcore.SVORIM"}}}
    method = method_entry(config, name)
    if method.get("comparisons") and method.get("estimator") == "ordcore.Fusion":
        # It learns from whatever a study has besides the labels.
        return {"privileged": True} | method | {"comparisons": False}
    if method.get("comparisons"):
        raise InputError(f"Method {name} needs comparisons, and the privileged study has none.")
    known_as = method.get("variant_of", name), method.get("estimator")
    if known_as == ("SVORIM", "ordcore.SVORIM"):
        method["params"] = {"kernel": "rbf"} | method.get("params", {})
        shared, own = _baseline_grid(section), {}
    elif known_as == ("SVORIM+", "ordcore.SVORIMPlus") and not isinstance(method.get("grid"), list):
        shared, own = section["grid"], method.get("grid", {})
    else:
        return method
    fixed = method.get("params", {}) if "variant_of" in method else {}
    return method | {"grid": {key: shared[key] for key in shared if key not in fixed} | own}
