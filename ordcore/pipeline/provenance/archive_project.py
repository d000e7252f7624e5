"""An archive's project folder: the run's config, and the data and pictures that it names."""

import io
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ordcore.core.errors import InputError
from ordcore.core.files import file_hash
from ordcore.inputs.pictures import stored_path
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


def _data_folder(run: FinishedRun, dataset: str) -> str:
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
        folder, entry = _data_folder(run, name), config["datasets"].get(_owner(run, name), {})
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


def archived_pictures(run: FinishedRun) -> tuple[dict[str, tuple[Path, str]], list[str]]:
    """Each file and its hash, by its name in the archive; and the paths that can have no place.

    Those lead out of their table's folder, or are another partition's path for another picture.
    """
    placed: dict[str, tuple[Path, str]] = {}
    unplaced = []
    for job, record in run.records.items():
        for table in record.get("pictures", []):
            place = f"{PROJECT}/{_data_folder(run, job.partition('/')[2])}"
            for cell, sha256 in table["files"].items():
                path = posixpath.normpath(cell.replace("\\", "/"))
                name = f"{place}/{path}"
                if path.startswith(("/", "../")) or (name in placed and placed[name][1] != sha256):
                    unplaced.append(cell)
                elif name not in placed:
                    files = [stored_path(run.out / folder, cell) for folder in table["folders"]]
                    placed[name] = _unchanged(files, sha256), sha256
    return placed, list(dict.fromkeys(unplaced))


def _unchanged(files: list[Path], sha256: str) -> Path:
    for file in files:
        if file_hash(file) == sha256:
            return file.resolve()
    raise InputError(
        f"The picture {files[0].resolve()} is missing, or has changed since the run. Put it back, "
        "or run the study again."
    )
