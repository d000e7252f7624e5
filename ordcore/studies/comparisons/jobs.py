"""What the comparison study trains, measures and reports."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError, errors_about, listing, unknown_name
from ordcore.datasets.sources import RawFile
from ordcore.evaluation.measures import DEFAULT_MEASURES, MEASURES
from ordcore.models.registry import METHODS
from ordcore.pipeline.config.loading import Config, default_config
from ordcore.pipeline.layout import scores_file
from ordcore.pipeline.methods.entries import method_entry, tuned_values
from ordcore.pipeline.study import StudyJobs, Training
from ordcore.pipeline.training.fold_result import measure_name
from ordcore.pipeline.user_functions import is_function, short_form
from ordcore.studies.comparisons import FIGURES, SCORE_TABLES, SWEEP, TABLES
from ordcore.studies.comparisons.reported import read_reported
from ordcore.studies.shared.jobs import ignored_keys, on_shared_split

# Mean scores that differ by less are practically equivalent, unless `rope` says otherwise.
DEFAULT_ROPE = 0.01


def jobs(config: Config) -> StudyJobs:
    section = config["comparisons"]
    entries = {name: config["methods"].get(name, {}) for name in section["methods"]}
    files = {name: Path(entry["scores"]) for name, entry in entries.items() if "scores" in entry}
    methods = {name: method_entry(config, name) for name in entries if name not in files}
    if not methods:
        raise InputError("comparisons.methods has only published scores. Add a method to run.")
    config = config | {"comparisons": section | {"methods": list(methods)}}
    measures = _measures(section)
    tune_on = _tune_on(section, measures)
    trainings = [
        _with_tuning(each, section, measures, tune_on)
        for each in on_shared_split(config, "comparisons", {})
    ]
    names = list(map(measure_name, measures))
    first = names[0] if "measures" in section else "mae"
    main = measure_name(tune_on) if tune_on and measure_name(tune_on) in names else first
    roles = {
        name: {
            "comparisons": method.get("comparisons", False),
            "all_labels": method.get("all_labels", False),
            "baseline": _baseline(config, name, methods),
            "paper_tests": method.get("paper_tests", True) and not method.get("all_labels"),
            "grid": tuned_values(method),
        }
        for name, method in methods.items()
    }
    score_tables = {name: SCORE_TABLES.get(name, name) for name in names}
    reported = {}
    for name, file in files.items():
        with errors_about(f"Method {name}"):
            reported[name] = read_reported(file, name, section["datasets"], names)
    params = {
        "datasets": section["datasets"],
        "methods": list(methods),
        "roles": roles,
        "measures": names,
        "main_measure": main,
        "tuned_on": tune_on and measure_name(tune_on),
        "focus": _focus(section, methods),
        "reported": reported,
        "reference": _reference(section, [*methods, *files]),
        "rope": section.get("rope", DEFAULT_ROPE),
        "label_share": section["label_share"],
        "pair_count": section.get("pairs", {}).get("count"),
        "score_tables": score_tables,
        "unlike_paper": _unlike_paper(section, methods),
    }
    sweep = [SWEEP] if isinstance(section["label_share"], list) else []
    return StudyJobs(
        trainings,
        list(dict.fromkeys([*score_tables.values(), *TABLES, "log_loss", *sweep])),
        [*sweep, *FIGURES],
        params,
        "published_comparisons_scores.csv",
        measures,
        main,
        ignored_keys(config, "comparisons", trainings),
        {name: RawFile(scores_file(name), file) for name, file in files.items()},
    )


def _measures(section: Mapping[str, Any]) -> list[str]:
    measures = list(section.get("measures", DEFAULT_MEASURES))
    for at, each in enumerate(measures):
        _check_measure(each, "measures", measures[:at])
    return measures


def _tune_on(section: Mapping[str, Any], measures: Sequence[str]) -> str | None:
    """A function in `measures` may be named without its file."""
    stated = section.get("tune_on")
    for each in measures:
        if stated in (each, measure_name(each)):
            return each
    if stated is not None:
        _check_measure(stated, "tune_on", measures)
    return stated


def _check_measure(reference: str, key: str, others: Sequence[str]) -> None:
    if reference in MEASURES:
        return
    if not is_function(reference):
        valid = [*MEASURES, *map(measure_name, others), "file.py:function"]
        raise unknown_name(f"measure in comparisons.{key}:", reference, valid)
    taken = [*MEASURES, *map(measure_name, others), *SCORE_TABLES.values(), *TABLES, SWEEP]
    if measure_name(reference).casefold() in map(str.casefold, taken):
        raise InputError(
            f"The measure {short_form(reference)} has the name of another measure or of a table. "
            "Rename the function."
        )


def _with_tuning(
    training: Training, section: Mapping[str, Any], measures: Sequence[str], tune_on: str | None
) -> Training:
    """Tell a training only of the measures that can change its predictions."""
    aims = list(DEFAULT_MEASURES)
    if tune_on is not None:
        aims = [tune_on]
    elif training.entry.get("grid"):
        aims += sorted(set(measures) - set(aims), key=measure_name)
    settings = {**training.settings, "aims": list(map(short_form, aims))}
    if training.entry.get("all_labels"):
        settings["inner_folds"] = section["inner_folds"]
    return replace(training, settings=settings, functions=aims)


def _focus(section: Mapping[str, Any], methods: Mapping[str, Mapping[str, Any]]) -> str | None:
    focus: str | None = section.get("focus")
    if focus is not None and focus not in methods:
        raise InputError(
            f"The focus, {focus}, is not in comparisons.methods ({listing(methods, 30)})."
        )
    if focus is not None and methods[focus].get("all_labels"):
        raise InputError(f"The focus, {focus}, has `all_labels: true`, so it is no rival of any.")
    return focus


def _reference(section: Mapping[str, Any], methods: Sequence[str]) -> str:
    reference: str = section.get("reference", methods[0])
    if reference not in methods:
        raise unknown_name("comparisons.reference:", reference, methods)
    return reference


def _unlike_paper(section: Mapping[str, Any], methods: Mapping[str, Any]) -> list[str]:
    """The settings in which this study departs from the default, which follows the paper."""
    default = default_config()
    keys = [
        key
        for key in ("folds", "label_share", "group_size", "pairs", "tune_on")
        if section.get(key) != default["comparisons"].get(key)
    ]
    for name, method in methods.items():
        stated = {key: value for key, value in method.items() if key != "folder"}
        if stated != default["methods"].get(name, stated):
            keys.append(name)
    return keys


def _baseline(config: Config, name: str, methods: Mapping[str, Mapping[str, Any]]) -> str | None:
    """The method that this one's gain is measured against, if any."""
    stated = methods[name].get("baseline")
    if stated is not None and stated not in config["methods"]:
        raise unknown_name(f"baseline of {name}:", stated, config["methods"])
    if stated in methods:
        return str(stated)
    # A built-in method's own baseline is only a preference.
    if stated is not None and not (name in METHODS and METHODS[name].baseline):
        raise InputError(f"The baseline of {name}, {stated}, is not in comparisons.methods.")
    if methods[name].get("variant_of") in methods:
        return str(methods[name]["variant_of"])
    if name.endswith("-R") and name[:-2] in methods:
        return name[:-2]
    rivals = [each for each in methods if not methods[each].get("all_labels")]
    return rivals[0] if name in rivals[1:] and f"{name}-R" not in methods else None
