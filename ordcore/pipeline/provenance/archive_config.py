"""The config that an archive holds: the run's own, naming the files that lie in the archive."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ordcore.pipeline.config.loading import Config, default_config, function_places, plain_copy
from ordcore.pipeline.layout import rule_of
from ordcore.pipeline.provenance.finished import FinishedRun
from ordcore.pipeline.user_functions import parts, short_form

# In the archive, the folder of the config, the user's code and the user's data.
PROJECT = "project"
# Within a dataset's folder there, so that its files may share a name.
SUBFOLDERS = {"path": "", "comparisons": "votes/", "grades": "marks/"}


def portable_config(
    run: FinishedRun, code: Mapping[str, Mapping[str, str]]
) -> tuple[bytes, dict[str, str]]:
    """The config, and for each data file that it names, the raw file of which that is a copy.

    `code` gives, for each job, the folder in the archive of each estimator and function.
    """
    config, default = plain_copy(run.config), default_config()
    trained = [job.split("/") for job in run.records if rule_of(job) == "train"]
    datasets, methods = ({each[at] for each in trained} for at in (2, 3))
    datasets |= {
        e["like"] for name, e in config["datasets"].items() if name in datasets and "like" in e
    }
    config["datasets"] = {name: e for name, e in config["datasets"].items() if name in datasets}
    config["methods"] = {
        name: entry
        for name, entry in config["methods"].items()
        if name in methods or "folder" not in entry or name in default["methods"]
    }
    folders = {
        (job.split("/")[3] if rule_of(job) == "train" else "", reference): Path(folder).name
        for job, places in code.items()
        for reference, folder in places.items()
    }
    for name, entry in config["methods"].items():
        entry.pop("folder", None)
        if folder := folders.get((name, entry["estimator"])):
            entry |= {"estimator": short_form(entry["estimator"]), "folder": folder}
    function_folders = {reference: folder for (_, reference), folder in folders.items()}
    for holder, place in function_places(config):
        file, name = parts(holder[place])
        holder[place] = f"{function_folders.get(short_form(holder[place]), '.')}/{file.name}:{name}"
    copies = _point_at_data(run, config)
    _pin_encoders(run, config)
    yaml, text = YAML(typ="safe"), io.StringIO()
    yaml.dump(_with_removals(config, default), text)
    return text.getvalue().encode(), copies


def data_folder(run: FinishedRun, dataset: str) -> str:
    """Under PROJECT, the folder of the dataset's tables."""
    is_voted = run.records[f"standardize/{dataset}"]["params"]["loader"] == "votes"
    return "data/votes" if is_voted else f"data/{_owner(run, dataset)}"


def _owner(run: FinishedRun, dataset: str) -> str:
    """The dataset whose entry names this one's files."""
    return str(run.config["datasets"].get(dataset, {}).get("like", dataset))


def _pin_encoders(run: FinishedRun, config: Config) -> None:
    """Weights are not archived. A name gets its revision, and a folder a place to be put in."""
    for job, record in run.records.items():
        dataset = job.partition("/")[2]
        for key, used in record.get("encoders", {}).items():
            is_voted = record["params"]["loader"] == "votes"
            entry = (config["votes"]["columns"] if is_voted else config["datasets"])[dataset]
            folder = f"./encoders/{used['name']}-{used['fingerprint'][:8]}"
            entry[key] = f"{used['name']}@{used['revision']}" if used["revision"] else folder


def _point_at_data(run: FinishedRun, config: Config) -> dict[str, str]:
    copies: dict[str, str] = {}
    for job, record in run.records.items():
        if rule_of(job) != "standardize":
            continue
        name = job.partition("/")[2]
        raw = [file for file in record["inputs"] if file.startswith("work/raw/")]
        folder, entry = data_folder(run, name), config["datasets"].get(_owner(run, name), {})
        if record["params"]["loader"] == "votes":
            config["votes"]["folder"] = folder
            copies |= {f"{folder}/{Path(file).name}": file for file in raw}
        elif "train" in entry:
            suffixes = {side: Path(entry[side]).suffix for side in ("train", "test")}
            for side, suffix in suffixes.items():
                entry[side] = f"{folder}/{side}_{{fold}}{'' if '{' in suffix else suffix}"
            for file in raw:
                side, _, number = Path(file).name.partition(".")
                copies[entry[side].replace("{fold}", number)] = file
        else:
            # The first raw file is the table, even if that is a download.
            keys = ["path", *(key for key in ("comparisons", "grades") if key in entry)]
            for key, file in zip(keys, raw, strict=False):
                if key in entry:
                    entry[key] = f"{folder}/{SUBFOLDERS[key]}{Path(entry[key]).name}"
                    copies[entry[key]] = file
    return {f"{PROJECT}/{copy}": file for copy, file in copies.items()}


def _with_removals(config: Any, default: Any) -> Any:
    """A config is merged into the default, so a key that the user removed needs its null again."""
    if not (isinstance(config, dict) and isinstance(default, dict)):
        return config
    kept = {key: _with_removals(value, default.get(key)) for key, value in config.items()}
    return dict.fromkeys(default.keys() - config.keys()) | kept
