"""Write a run as one RO-Crate: its results, config, code, data and package versions.

The results lie at the top of the crate, so that every command takes it unpacked as it is.
"""

import hashlib
import io
import json
import os
import re
import warnings
import zipfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from ordcore.core.errors import InputError, listing
from ordcore.core.files import file_hash
from ordcore.datasets import catalogue
from ordcore.pipeline.layout import PROVENANCE_FILE, record_file, rule_of
from ordcore.pipeline.provenance.archive_code import archived_code
from ordcore.pipeline.provenance.archive_data import (
    CutData,
    CutTable,
    cut_down,
    without_named_raters,
)
from ordcore.pipeline.provenance.archive_index import ARCHIVE_FORMAT, INDEX_FILE, PROJECT, Index
from ordcore.pipeline.provenance.archive_project import archived_pictures, project_files
from ordcore.pipeline.provenance.environment import OURS, commits
from ordcore.pipeline.provenance.finished import FinishedRun
from ordcore.pipeline.provenance.verify import verify
from ordcore.pipeline.study import Studies

CRATE_FILE = "ro-crate-metadata.json"
README = f"""# Results of an ordcore study

Open `report.html`. `scores.csv`, `tables/` and `figures/` hold the results, and `{PROVENANCE_FILE}`
says how each was made. `{PROJECT}/` has the config, and the study's own code and data.

Install `requirements.txt` and the ordcore that it names, and then, in this folder:

    ordcore verify . --run-code
    ordcore run --config {PROJECT}/config.yaml --out ../again

Both run the code in `{PROJECT}/`, so read it first. `ordcore verify .` alone runs none of it.
`{CRATE_FILE}` gives the source of each download, and any licence and credit.
It also names any encoder. Its weights are not here: the config says where to fetch or put them.
"""


class Contents(NamedTuple):
    """What went into an archive."""

    n_files: int
    code: list[str]
    # The files that the code read and that stay out, each with the reason.
    withheld: dict[str, str]
    # By dataset, those of the user's tables that were cut down.
    tables: dict[str, list[CutTable | None]]
    # The downloads that are given by URL and hash alone.
    by_url: list[str]


def write_archive(out: Path, target: Path, studies: Studies, raw_data: bool = False) -> Contents:
    """With `raw_data`, the user's data files go in whole."""
    run = FinishedRun(out)
    if target.suffix != ".zip" or target.is_dir():
        raise InputError(f"The archive {target} must be a file whose name ends in .zip.")
    if target.exists() and target.stat().st_size and not _is_archive(target):
        raise InputError(
            f"{target} is not an archive of ordcore, or has been added to, so it is not replaced. "
            "Choose another name, or remove it."
        )
    if run.index:
        raise InputError(f"{out} is already an unpacked archive.")
    if problems := verify(out, 0, None, studies, code_is_needed=True).problems:
        raise InputError(f"{out} cannot be archived: {listing(problems, 3)}. Run the study again.")
    downloads = _downloads(run)
    left_out = _unlicensed_files(run, downloads)
    pictures, unplaced = archived_pictures(run)
    cut = CutData() if raw_data else cut_down(run)
    records = [PROVENANCE_FILE, *map(record_file, (*run.records, "provenance"))]
    replaced = {name: content for name, content in cut.files.items() if name not in left_out}
    for name in [] if raw_data else records:
        whole = (out / name).read_bytes()
        if (content := without_named_raters(whole, cut.headers)) != whole:
            replaced[name] = content
    code, by_url = (
        archived_code(run, _hashes_of_whole_files(run, cut)),
        sorted(set(left_out.values())),
    )
    _warn_of_unused_columns(code.files.values(), cut)
    added = project_files(run, code, cut)
    added |= {"requirements.txt": _requirements(run), "README.md": README.encode()}
    sources = (Path(each.get("copied_from", "")) for each in run.records.values())
    if any(source.parent.name == "bundled" for source in sources):
        notices = catalogue.BUNDLED.glob("LICENSE-*")
        added |= {f"licences/{file.name}": file.read_bytes() for file in notices}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in added.items()}
    if unplaced:
        warnings.warn(
            f"Only the hashes and features of {listing(unplaced, 3)} are archived. A picture goes "
            "in if its path stays within its table's folder, and names no other picture.",
            stacklevel=1,
        )
    on_disk = pictures | {name: (file, str(file_hash(file))) for name, file in code.files.items()}
    for name in _cached_fits(run):
        on_disk[name] = out / name, str(file_hash(out / name))
    index = Index(
        format=ARCHIVE_FORMAT,
        files=hashes | {name: sha256 for name, (_, sha256) in on_disk.items()},
        code=code.folders,
        projects=code.projects,
        replaced={name: hashlib.sha256(content).hexdigest() for name, content in replaced.items()},
        entries=cut.entries,
        withheld=code.withheld,
        left_out=left_out,
    )
    added[INDEX_FILE] = json.dumps(index, indent=1).encode()

    crate = ROCrate()
    crate.name = f"ordcore results: {', '.join(run.config['studies'])}"
    crate.description = "The results of an ordcore run, with the config, code and data behind them."
    crate.license = "Not stated. Ask the author."
    for name in (name for name in dict.fromkeys([*records, *run.hashes]) if name not in replaced):
        facts = downloads.get(name, {}) | {"sha256": run.hashes.get(name)}
        facts = {key: value for key, value in facts.items() if value}
        if name not in left_out:
            crate.add_file(out / name, name, properties=facts)
        elif name in downloads:
            crate.add_file(facts.pop("url"), properties=facts | {"name": Path(name).name})
    for name, content in (added | replaced).items():
        facts = {"sha256": hashlib.sha256(content).hexdigest()}
        crate.add_file(io.BytesIO(content), name, properties=facts)
    for name, (file, sha256) in on_disk.items():
        crate.add_file(file, name, properties={"sha256": sha256})
    _describe_run(crate, run)
    _describe_encoders(crate, run)
    _write(crate, target)
    return Contents(
        len(crate.data_entities) - len(by_url), list(code.files), code.withheld, cut.tables, by_url
    )


def _is_archive(file: Path) -> bool:
    """Whether it is one of ours, and holds nothing that its crate does not list."""
    try:
        with zipfile.ZipFile(file) as archive:
            names = {name for name in archive.namelist() if not name.endswith("/")}
            listed = {each["@id"] for each in json.loads(archive.read(CRATE_FILE))["@graph"]}
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
        return False
    return {INDEX_FILE, PROVENANCE_FILE} <= names <= listed | set(map(unquote, listed))


def _downloads(run: FinishedRun) -> dict[str, dict[str, Any]]:
    """For each raw file that came from a URL, its properties in the crate."""
    found = {}
    for job, record in run.records.items():
        if rule_of(job) == "download" and record["params"].get("url"):
            name = job.removeprefix("download/")
            entry = catalogue.download_of(name) or run.config["datasets"].get(Path(name).name, {})
            found[f"work/raw/{name}"] = {
                "url": record["params"]["url"],
                "license": entry.get("licence"),
                "creditText": entry.get("credit"),
            }
    return found


def _unlicensed_files(run: FinishedRun, downloads: dict[str, dict[str, Any]]) -> dict[str, str]:
    """With its URL, each download of unknown licence, and each file that holds its rows again."""
    left_out = {file: facts["url"] for file, facts in downloads.items() if not facts["license"]}
    for rule in ("encode", "standardize", "split"):
        for record in (each for job, each in run.records.items() if rule_of(job) == rule):
            for source in record["inputs"].keys() & left_out.keys():
                left_out |= dict.fromkeys(record["outputs"], left_out[source])
    return left_out


def _hashes_of_whole_files(run: FinishedRun, cut: CutData) -> set[str]:
    """Of the user's data files that are cut down."""
    hashes = set()
    for job, record in run.records.items():
        if rule_of(job) == "download" and not cut.files.keys().isdisjoint(record["outputs"]):
            hashes |= {record["params"]["sha256"], *record["params"].get("members", {}).values()}
    return hashes


def _warn_of_unused_columns(files: Iterable[Path], cut: CutData) -> None:
    """A method is given the votes' other columns too, and we cannot see whether it reads them."""
    for file in (each for each in files if each.suffix == ".py" and cut.tables):
        if re.search(rb"\.extra\b", file.read_bytes()):
            warnings.warn(
                f"{file.name} may read `comparisons.extra`, whose columns are not archived. If it "
                "does, add --raw-data.",
                stacklevel=1,
            )


def _cached_fits(run: FinishedRun) -> list[str]:
    """The files of the cache that hold this run's fits, so that `--reuse` can take an archive."""
    names = {name for record in run.records.values() for name in record.get("cache_files", [])}
    return sorted(name for name in names if (run.out / name).exists())


def _requirements(run: FinishedRun) -> bytes:
    environments = list(run.environments())
    distributions = {**metadata.packages_distributions(), "scikit-learn": ["scikit-learn"]}
    # The versions that the jobs loaded. Those of older folds may differ from those at the end.
    loaded = {
        (distributions[name][0], version)
        for each in environments
        for name, version in each["packages"].items()
        if name in distributions
    }
    loaded |= run.packages_used()
    pins = run.installed or {name: f"{name}=={version}" for name, version in sorted(loaded)}
    pins = {name: line for name, line in pins.items() if name != "ordcore"}
    made_with = {
        f"# Made with Python {each['python']} on {each['platform']}, and ordcore "
        f"{each['packages'].get('ordcore', '')} at commit {commits(each).get(OURS, 'unknown')}."
        for each in environments
    }
    differing = [
        f"# Some steps ran with {name} {version}."
        for name, version in sorted(loaded)
        if pins.get(name, "").startswith(f"{name}==")
        and not pins[name].startswith(f"{name}=={version}")
    ]
    lines = [*sorted(made_with), *differing, *pins.values()]
    return ("\n".join(lines) + "\n").encode()


def _software(name: str, version: str, url: str) -> dict[str, str]:
    """RO-Crate requires all three of any software."""
    return {"@type": "SoftwareApplication", "name": name, "version": version, "url": url}


def _describe_run(crate: ROCrate, run: FinishedRun) -> None:
    last = max(run.records.values(), key=lambda record: record["finished"])
    version = last["environment"]["packages"].get("ordcore", "unknown")
    # ordcore has no public address. This file of the crate gives its commit and what it needs.
    software = _software("ordcore", version, "requirements.txt")
    action = {
        "@type": "CreateAction",
        "name": "ordcore run",
        "endTime": last["finished"],
        "instrument": crate.add(ContextEntity(crate, "#ordcore", software)),
        "object": crate.get(f"{PROJECT}/config.yaml"),
        "result": [crate.get(name) for name in ("scores.csv", "report.html")],
    }
    crate.root_dataset["mentions"] = crate.add(ContextEntity(crate, "#run", action))


def _describe_encoders(crate: ROCrate, run: FinishedRun) -> None:
    for job, record in run.records.items():
        if encoder := record.get("fetched"):
            name, revision = encoder["name"], encoder["revision"]
            # One from a folder has no address either. The config says where it belongs.
            url = f"https://huggingface.co/{name}" if revision else f"{PROJECT}/config.yaml"
            facts = _software(name, revision or encoder["fingerprint"], url)
            facts["identifier"] = encoder["fingerprint"]
            entity = crate.add(ContextEntity(crate, f"#{job.partition('/')[2]}", facts))
            crate.get("#run").append_to("instrument", entity)


def _write(crate: ROCrate, target: Path) -> None:
    """By rename, so that a failure leaves any earlier archive as it was."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        crate.write_zip(partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
