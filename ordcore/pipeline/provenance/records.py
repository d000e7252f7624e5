"""What each finished job wrote about itself, and provenance.json, which gathers those records."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from ordcore.core.files import check_version, read_json, value_hash
from ordcore.pipeline.dependencies.recorded import Dependencies
from ordcore.pipeline.layout import FORMAT, PROVENANCE_FILE, RECORDS, jobs_under, record_file
from ordcore.storage.earlier.results import upgrade_record

# Of our methods. Raise it with any change that can alter a prediction, even within the solvers'
# tolerance. Earlier runs are then verified by the models that they stored.
REVISION = 3


class FoldRecord(TypedDict):
    sha256: str
    fold: int
    # A record of format 1 has these only in provenance.json.
    chosen: NotRequired[Any]
    environment: NotRequired[dict[str, Any]]
    cpu_seconds: NotRequired[float]
    peak_memory_mb: NotRequired[float]
    # From format 3. The times are those of all the fold's fits, whenever they were made.
    n_fits: NotRequired[int]
    wall_seconds: NotRequired[float]
    # For each folder that `--reuse` took fits from, how many.
    reused: NotRequired[dict[str, int]]
    # The `best_params_` of an estimator that tunes itself, laid out as `chosen` is.
    own_choices: NotRequired[Any]
    # The points of the grid that raised, each with its error.
    passed_over: NotRequired[dict[str, str]]


class EncoderRecord(TypedDict):
    # Its name on Hugging Face and its commit there; or a folder's own name, and "".
    name: str
    revision: str
    # A hash of its files.
    fingerprint: str
    # Where a folder lay: relative to the results folder, and in full.
    folders: NotRequired[list[str]]


class PicturesRecord(TypedDict):
    """Those of one table."""

    # Where their paths started from: relative to the results folder, and in full.
    folders: list[str]
    # The SHA-256 of each, by its cell.
    files: dict[str, str]


class Record(TypedDict):
    """These keys are stored, so they never change. Each file maps to its SHA-256."""

    format: int
    recipe: str
    params: dict[str, Any]
    code: dict[str, str]
    inputs: dict[str, str]
    outputs: dict[str, str]
    folds: dict[str, FoldRecord]
    environment: dict[str, Any]
    finished: str
    seconds: float
    cpu_seconds: float
    peak_memory_mb: float
    # The part of `seconds` that went on compiling the solvers, or on loading them.
    compile_seconds: NotRequired[float]
    # The id of the run that the job was part of.
    run: NotRequired[str]
    # Of each method and function, by the name that the params give it.
    dependencies: NotRequired[dict[str, Dependencies]]
    # For a training job: how many fits it did not find cached, and the files that hold them all.
    n_new_fits: NotRequired[int]
    cache_files: NotRequired[list[str]]
    resources: NotRequired[dict[str, Any]]
    # The packages of a method's conda environment, or the hash of its image.
    contents: NotRequired[list[str]]
    # Of our methods, for a training job.
    revision: NotRequired[int]
    copied_from: NotRequired[str]
    # Where a user's estimator was named from: relative to the results folder, and in full.
    estimator_folders: NotRequired[list[str]]
    # The same for each of a user's functions.
    function_folders: NotRequired[dict[str, list[str]]]
    # The encoder that was fetched; and those that were used, by their keys in the config.
    fetched: NotRequired[EncoderRecord]
    encoders: NotRequired[dict[str, EncoderRecord]]
    pictures: NotRequired[list[PicturesRecord]]


def fold_hashes(record: Record) -> dict[str, str]:
    return {file: fold["sha256"] for file, fold in record["folds"].items()}


def data_and_split(record: Record) -> tuple[str, str]:
    """The files that a training job read them from."""
    data, split = (
        next(file for file in record["inputs"] if file.startswith(folder))
        for folder in ("work/data/", "work/splits/")
    )
    return data, split


def read_record(out: Path, job: str) -> Record | None:
    """In today's format. None if it is absent or damaged."""
    content = read_json(out / record_file(job))
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        return None
    check_version(out / record_file(job), content["format"], FORMAT)
    if not Record.__required_keys__ <= content.keys():
        return None
    return cast(Record, upgrade_record(job, content))


def read_records(out: Path) -> dict[str, Record]:
    """Every whole record in the folder, by job."""
    found = {job: read_record(out, job) for job in jobs_under(out / RECORDS)}
    return {job: record for job, record in found.items() if record}


def as_provenance(records: Mapping[str, Record]) -> dict[str, Any]:
    """Many jobs share an environment or a list of code, so each is given once, under its hash."""
    shared: dict[str, dict[str, Any]] = {"environments": {}, "code": {}}

    def share(kind: str, value: Any) -> str:
        key = value_hash(value)[:16]
        shared[kind][key] = value
        return key

    steps = {
        job: {
            **record,
            "environment": share("environments", record["environment"]),
            "code": share("code", record["code"]),
            "folds": {
                file: {**fold, "environment": share("environments", fold["environment"])}
                for file, fold in record["folds"].items()
            },
        }
        for job, record in records.items()
    }
    return {"steps": steps, **shared}


def read_provenance(out: Path) -> dict[str, Record] | None:
    """The records in provenance.json, in today's format. None if it is absent or damaged."""
    content = read_json(out / PROVENANCE_FILE)
    try:
        check_version(out / PROVENANCE_FILE, content["format"], FORMAT)
        for step in content["steps"].values():
            step["code"] = content["code"][step["code"]]
            for holder in (step, *step["folds"].values()):
                holder["environment"] = content["environments"][holder["environment"]]
            if not Record.__required_keys__ <= step.keys():
                return None
        return {
            job: cast(Record, upgrade_record(job, step, content["config"]))
            for job, step in content["steps"].items()
        }
    except (AttributeError, KeyError, TypeError):
        return None
