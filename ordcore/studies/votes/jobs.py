"""What the study of real votes trains."""

from pathlib import Path

from ordcore.core.errors import InputError
from ordcore.datasets import catalogue
from ordcore.datasets.sources import Source, local_file
from ordcore.pipeline.config import Config, method_entry
from ordcore.pipeline.study import Split, StudyJobs, Training


def jobs(config: Config) -> StudyJobs:
    section, trainings = config["votes"], []
    if "folder" not in section:
        raise InputError(
            "The votes study reads NAME_items.csv and NAME_pairs.csv from a folder. Name it in "
            "your config, as in: votes: {folder: path/to/data}"
        )
    params = {key: section[key] for key in ("draws", "held_out")}
    settings = {"labels": section["labels"]}
    for dataset in section["datasets"]:
        split = Split("votes", _source(config, dataset), "ordcore.studies.draws", params)
        for name in section["methods"]:
            method = method_entry(config, name)
            if method.get("all_labels"):
                raise InputError(
                    f"{name} has `all_labels: true`, so it is not for the votes study."
                )
            trainings.append(Training(split, name, method, settings, section["draws"]))
    return StudyJobs(trainings, tables=["votes", "votes_tests"], figures=["votes"])


def _source(config: Config, dataset: str) -> Source:
    section, names = config["votes"], [f"{dataset}_{part}.csv" for part in ("items", "pairs")]
    files = [local_file(f"votes/{name}", Path(section["folder"], name), dataset) for name in names]
    if dataset in catalogue.datasets() or dataset in config["datasets"]:
        raise InputError(f"{dataset} in votes.datasets is another dataset's name. Rename it.")
    entry = {"id": "item", "target": "target"} | section["columns"].get(dataset, {})
    return Source(dataset, "votes", entry, files)
