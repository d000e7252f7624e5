"""What the study of real votes trains."""

from pathlib import Path

from ordcore.core.errors import InputError, listing, unknown_name
from ordcore.datasets import catalogue
from ordcore.datasets.sources import ENCODER_KEYS, Source, catalogue_file, local_file
from ordcore.pipeline.config.loading import Config
from ordcore.pipeline.methods.entries import method_entry
from ordcore.pipeline.study import Split, StudyJobs, Training
from ordcore.studies.votes import BASELINE


def jobs(config: Config) -> StudyJobs:
    section, trainings = config["votes"], []
    params = {key: section[key] for key in ("draws", "held_out")}
    known = [*section["datasets"], *section["columns"]]
    if unknown := sorted(section.get("labels_for", {}).keys() - set(known)):
        raise unknown_name("dataset in votes.labels_for", unknown[0], known)
    thin = {"thin": section["thin"]} if section.get("thin") else {}
    for dataset in section["datasets"]:
        settings = {"labels": section.get("labels_for", {}).get(dataset, section["labels"]), **thin}
        split = Split("votes", _source(config, dataset), "ordcore.studies.shared.draws", params)
        for name in section["methods"]:
            method = method_entry(config, name)
            if method.get("all_labels"):
                raise InputError(
                    f"{name} has `all_labels: true`, so it is not for the votes study."
                )
            searches = 2 + len(section.get("thin", [])) if method.get("comparisons") else 1
            trainings.append(Training(split, name, method, settings, section["draws"], searches))
    tables = ["votes", "votes_tests", "votes_ranges"]
    tables += ["votes_baseline"] if BASELINE in section["methods"] else []
    return StudyJobs(trainings, tables=tables, figures=["votes"])


def _source(config: Config, dataset: str) -> Source:
    """The user's own files, or else the catalogue's."""
    section, names = config["votes"], [f"{dataset}_{part}.csv" for part in ("items", "pairs")]
    if dataset in config["datasets"]:
        raise InputError(f"{dataset} in votes.datasets is another dataset's name. Rename it.")
    paths = [Path(section["folder"], name) for name in names] if "folder" in section else []
    if (built_in := catalogue.voted().get(dataset)) and not any(map(Path.exists, paths)):
        if ENCODER_KEYS.keys() & section["columns"].get(dataset, {}).keys():
            raise InputError(f"Dataset {dataset} has no texts or pictures for an encoder to read.")
        return Source(dataset, "real_votes", built_in, list(map(catalogue_file, built_in["files"])))
    if not paths:
        raise InputError(
            f"The votes study reads {' and '.join(names)} from a folder. Name it in your config, "
            "as in: votes: {folder: path/to/data}. Or set votes.datasets to those that are "
            f"downloaded: {listing(catalogue.voted())}."
        )
    files = [local_file(f"votes/{path.name}", path, dataset) for path in paths]
    entry = {"id": "item", "target": "target"} | section["columns"].get(dataset, {})
    # With none held out, it grades these very items, where `grade` would meet the copies too.
    entry |= {"is_for_votes_study": True, "allows_copies": not section["held_out"]}
    return Source(dataset, "votes", entry, files)
