"""The report step: one page with every study's findings, figures, tables and provenance."""

import json
from collections import Counter
from typing import Any

from ordcore.core.files import write_bytes
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.provenance.environment import OURS, YOURS, commits
from ordcore.pipeline.summary import Summary, Table
from ordcore.report.html import render


def run(job: Job) -> None:
    studies = {file.stem: Summary.read(file) for file in job.inputs.summaries}
    pictures = {file.stem: file.read_bytes() for file in job.inputs.figures}
    manifests = [json.loads(file.read_bytes()) for file in job.inputs.fits]
    provenance = [_software(manifests), _origins(manifests)]
    if (reused := _reused(manifests)).rows:
        provenance.append(reused)
    if encoders := [json.loads(file.read_bytes()) for file in job.inputs.encoders]:
        provenance.append(_encoders(encoders))
    page = render("study.html", studies=studies, pictures=pictures, provenance=provenance)
    write_bytes(job.outputs[0], page)


def _software(manifests: list[dict[str, Any]]) -> Table:
    def described(environment: dict[str, Any]) -> tuple[str, ...]:
        found = {YOURS: "none", OURS: "not a checkout"} | commits(environment)
        packages = ", ".join(map(" ".join, environment["packages"].items()))
        return *found.values(), environment["python"], environment["platform"], packages

    counts = Counter(described(fold["environment"]) for m in manifests for fold in m["folds"])
    rows = [[count, *software] for software, count in counts.most_common()]
    header = ["Folds", "Your commit", "ordcore's commit", "Python", "Platform", "Packages"]
    note = "Your commit is that of the repository that holds your config, when the fold was fitted."
    return Table("Software", header, rows, note)


def _reused(manifests: list[dict[str, Any]]) -> Table:
    counts: Counter[tuple[str, str]] = Counter()
    for manifest in manifests:
        for fold in manifest["folds"]:
            counts.update({(manifest["method"], at): n for at, n in fold["reused"].items()})
    rows = [[method, folder, count] for (method, folder), count in counts.items()]
    return Table("Fits that were taken from other runs", ["Method", "Folder", "Fits"], rows)


def _encoders(encoders: list[dict[str, str]]) -> Table:
    rows = [[e["name"], e["revision"] or "a folder", e["fingerprint"][:12]] for e in encoders]
    return Table("Encoders", ["Model", "Revision", "Hash of its files"], rows)


def _origins(manifests: list[dict[str, Any]]) -> Table:
    rows: dict[tuple[str, ...], list[Any]] = {}
    for manifest in manifests:
        names = tuple(manifest[key] for key in ("study", "dataset", "method"))
        origin = manifest["made_from"]
        hashes = [origin[key][:12] for key in ("data", "split", "code")]
        row = rows.setdefault(names, [*names, origin["params"]["seed"], *hashes, 0])
        row[-1] += len(manifest["folds"])
    header = ["Study", "Dataset", "Method", "Seed", "Data hash", "Split hash", "Code hash", "Folds"]
    return Table("What each result was made from", header, list(rows.values()))
