"""Write a run as one RO-Crate: its results, config, code, data and package versions.

The results lie at the top of the crate, so that every command takes it unpacked as it is.
"""

import hashlib
import io
import json
import os
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from ordcore.core.errors import InputError, listing
from ordcore.datasets import catalogue
from ordcore.pipeline.layout import PROVENANCE_FILE, record_file, rule_of
from ordcore.pipeline.provenance.archive_project import PROJECT, archived_pictures, portable_config
from ordcore.pipeline.provenance.environment import OURS, commits
from ordcore.pipeline.provenance.finished import (
    ARCHIVE_FORMAT,
    INDEX_FILE,
    FinishedRun,
    Index,
    read_index,
)
from ordcore.pipeline.provenance.user_code import UserCode
from ordcore.pipeline.provenance.verify import verify
from ordcore.pipeline.study import Studies

README = f"""# Results of an ordcore study

Open `report.html`. `scores.csv`, `tables/` and `figures/` hold the results, and `{PROVENANCE_FILE}`
says how each was made. `{PROJECT}/` has the config, and the study's own code and data.

Install `requirements.txt` and the ordcore that it names, and then, in this folder:

    ordcore verify .
    ordcore run --config {PROJECT}/config.yaml --out ../again

Both run the code in `{PROJECT}/`, so read it first. `ordcore verify . --sample 0` runs none of it.
`ro-crate-metadata.json` gives the source of each download, and any licence and credit.
It also names any encoder. Its weights are not here: the config says where to fetch or put them.
"""


class Contents(NamedTuple):
    """What went into an archive."""

    n_files: int
    code: list[str]
    # The downloads that are given by URL and hash alone.
    by_url: list[str]


def write_archive(out: Path, target: Path, studies: Studies) -> Contents:
    run = FinishedRun(out)
    if target.suffix != ".zip" or target.is_dir():
        raise InputError(f"The archive {target} must be a file whose name ends in .zip.")
    if read_index(out):
        raise InputError(f"{out} is already an unpacked archive.")
    if problems := verify(out, 0, None, studies, code_is_needed=True).problems:
        raise InputError(f"{out} cannot be archived: {listing(problems, 3)}. Run the study again.")
    downloads = _downloads(run)
    left_out = _unlicensed_files(run, downloads)
    added, code = _user_code(run)
    code_files, by_url = list(added), sorted(set(left_out.values()))
    added[f"{PROJECT}/config.yaml"], copies = portable_config(run, code)
    added |= {copy: (out / file).read_bytes() for copy, file in copies.items()}
    added |= {"requirements.txt": _requirements(run), "README.md": README.encode()}
    sources = (Path(each.get("copied_from", "")) for each in run.records.values())
    if any(source.parent.name == "bundled" for source in sources):
        notices = catalogue.BUNDLED.glob("LICENSE-*")
        added |= {f"licences/{file.name}": file.read_bytes() for file in notices}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in added.items()}
    pictures, unplaced = archived_pictures(run)
    if unplaced:
        warnings.warn(
            f"Only the hashes and features of {listing(unplaced, 3)} are archived. A picture goes "
            "in if its path stays within its table's folder, and names no other picture.",
            stacklevel=1,
        )
    hashes |= {name: sha256 for name, (_, sha256) in pictures.items()}
    index = Index(format=ARCHIVE_FORMAT, files=hashes, code=code, left_out=left_out)
    added[INDEX_FILE] = json.dumps(index, indent=1).encode()

    crate = ROCrate()
    crate.name = f"ordcore results: {', '.join(run.config['studies'])}"
    crate.description = "The results of an ordcore run, with the config, code and data behind them."
    crate.license = "Not stated. Ask the author."
    records = [record_file(job) for job in (*run.records, "provenance")]
    for name in dict.fromkeys([PROVENANCE_FILE, *run.hashes, *records]):
        facts = downloads.get(name, {}) | {"sha256": run.hashes.get(name)}
        facts = {key: value for key, value in facts.items() if value}
        if name not in left_out:
            crate.add_file(out / name, name, properties=facts)
        elif name in downloads:
            crate.add_file(facts.pop("url"), properties=facts | {"name": Path(name).name})
    for name, content in added.items():
        facts = {"sha256": hashlib.sha256(content).hexdigest()}
        crate.add_file(io.BytesIO(content), name, properties=facts)
    for name, (file, sha256) in pictures.items():
        crate.add_file(file, name, properties={"sha256": sha256})
    _describe_run(crate, run)
    _describe_encoders(crate, run)
    _write(crate, target)
    return Contents(len(crate.data_entities) - len(by_url), code_files, by_url)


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


def _user_code(run: FinishedRun) -> tuple[dict[str, bytes], dict[str, dict[str, str]]]:
    """The files by their names in the archive, and the index's `code`."""
    files: dict[str, bytes] = {}
    code: dict[str, dict[str, str]] = {}
    places: dict[Path, str] = {}
    user_code = UserCode(run.out)
    for job, record in run.records.items():
        for module in user_code.modules(job, record):
            new_place = f"{PROJECT}/code{len(places) + 1}" if places else f"{PROJECT}/code"
            place = places.setdefault(module.folder, new_place)
            code.setdefault(job, {})[module.reference] = place
            files |= {f"{place}/{n}": (module.folder / n).read_bytes() for n in module.hashes}
    return files, code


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


def _describe_run(crate: ROCrate, run: FinishedRun) -> None:
    last = max(run.records.values(), key=lambda record: record["finished"])
    software = {"@type": "SoftwareApplication", "name": "ordcore"}
    software["version"] = last["environment"]["packages"].get("ordcore", "unknown")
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
            facts = {"@type": "SoftwareApplication", "name": encoder["name"]}
            facts["identifier"] = encoder["fingerprint"]
            if encoder["revision"]:
                facts["version"] = encoder["revision"]
                facts["url"] = f"https://huggingface.co/{encoder['name']}"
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
