"""An archive's project folder: the run's config, and the data and pictures that it names."""

import io
import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ordcore.core.errors import InputError
from ordcore.core.files import file_hash
from ordcore.datasets.partition_files import unbundled
from ordcore.inputs.pictures import stored_path
from ordcore.pipeline.config.loading import Config, default_config, function_places, plain_copy
from ordcore.pipeline.layout import method_of, rule_of, scores_file
from ordcore.pipeline.methods.entries import reference_of
from ordcore.pipeline.provenance.archive_code import ArchivedCode
from ordcore.pipeline.provenance.archive_data import CutData, CutTable, changed_entry
from ordcore.pipeline.provenance.archive_index import PROJECT
from ordcore.pipeline.provenance.finished import FinishedRun
from ordcore.pipeline.user_functions import short_form

# Within a dataset's folder there, so that its files may share a name.
SUBFOLDERS = {"path": "", "comparisons": "votes/", "grades": "marks/"}


def project_files(run: FinishedRun, code: ArchivedCode, cut: CutData) -> dict[str, bytes]:
    """The config and the data files that it names, by their names in the archive."""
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
    _point_at_code(config, code)
    files = _point_at_scores(run, config, cut)
    for job in (job for job in run.records if rule_of(job) == "standardize"):
        files |= _point_at_data(run, config, cut, job.partition("/")[2])
    _pin_encoders(run, config)
    yaml, text = YAML(typ="safe"), io.StringIO()
    yaml.dump(_with_removals(config, default), text)
    files["config.yaml"] = text.getvalue().encode()
    return {f"{PROJECT}/{name}": content for name, content in files.items()}


def _point_at_code(config: Config, code: ArchivedCode) -> None:
    jobs = {(method_of(job), each): job for job, places in code.folders.items() for each in places}
    for name, entry in config["methods"].items():
        entry.pop("folder", None)
        if "scores" not in entry and (job := jobs.get((name, reference := reference_of(entry)))):
            folder, project = code.folders[job][reference], code.projects[job][reference]
            entry["folder"] = posixpath.relpath(project, PROJECT)
            if ".py:" in entry.get("estimator", ""):
                entry["estimator"] = posixpath.relpath(f"{folder}/{short_form(reference)}", project)
    function_folders = {each: code.folders[job][each] for (_, each), job in jobs.items()}
    for holder, place in function_places(config):
        reference = short_form(holder[place])
        folder = posixpath.relpath(function_folders.get(reference, PROJECT), PROJECT)
        holder[place] = f"{folder}/{reference}"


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


def _point_at_data(
    run: FinishedRun, config: Config, cut: CutData, dataset: str
) -> dict[str, bytes]:
    """The dataset's files, by their names under PROJECT."""
    record, folder = run.records[f"standardize/{dataset}"], _data_folder(run, dataset)
    is_voted = record["params"]["loader"] == "votes"
    entries = config["votes"]["columns"] if is_voted else config["datasets"]
    owner = dataset if is_voted else _owner(run, dataset)
    if owner in entries:
        entries[owner] = changed_entry(entries[owner], cut.entries.get(dataset, {}))
    entry = entries.get(owner, {})
    raw = [run.out / file for file in record["inputs"] if file.startswith("work/raw/")]
    with unbundled(record["params"]["entry"], raw) as files:
        tables = cut.tables.get(dataset) or [None] * len(files)
        if is_voted:
            config["votes"]["folder"] = folder
            names = [f"{folder}/{file.name}" for file in files]
        elif "train" in entry:
            names = _point_at_partitions(entry, folder, tables, files)
        else:
            names = _point_at_tables(entry, folder, tables)
        return {
            name: table.content if table else file.read_bytes()
            for name, file, table in zip(names, files, tables, strict=False)
            if name
        }


def _point_at_partitions(
    entry: dict[str, Any], folder: str, tables: Sequence[CutTable | None], files: Sequence[Path]
) -> list[str]:
    """The new name of each file."""
    for side, table in zip(("train", "test"), tables, strict=False):
        suffix = table.suffix if table else Path(entry[side]).suffix
        entry[side] = f"{folder}/{side}_{{fold}}{'' if '{' in suffix else suffix}"
    sides = (file.name.partition(".") for file in files)
    return [entry[side].replace("{fold}", number) for side, _, number in sides]


def _point_at_tables(
    entry: dict[str, Any], folder: str, tables: Sequence[CutTable | None]
) -> list[str]:
    """The new name of each file. The first is the items' table, which has none if downloaded."""
    keys = ["path", *(key for key in ("comparisons", "grades") if key in entry)]
    for key, table in zip(keys, tables, strict=False):
        if key in entry:
            file = Path(entry[key]).with_suffix(table.suffix) if table else Path(entry[key])
            entry[key] = f"{folder}/{SUBFOLDERS[key]}{file.name}"
    return [entry.get(key, "") for key in keys]


def _point_at_scores(run: FinishedRun, config: Config, cut: CutData) -> dict[str, bytes]:
    """The tables of published scores, by their names under PROJECT."""
    copies = {}
    for name, entry in config["methods"].items():
        if "scores" in entry and (scores := f"work/raw/{scores_file(name)}") in run.hashes:
            suffix = ".csv" if scores in cut.files else Path(entry["scores"]).suffix
            entry["scores"] = f"data/scores/{name}{suffix}"
            copies[entry["scores"]] = cut.files.get(scores) or (run.out / scores).read_bytes()
    return copies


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
