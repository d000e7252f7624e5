"""The report step: one page with every study's findings, figures, tables and provenance."""

import json
from collections import Counter
from typing import Any

from ordcore.core.storage import write_bytes
from ordcore.evaluation.measures import MEASURES
from ordcore.pipeline.job import Job
from ordcore.pipeline.summary import Summary, Table
from ordcore.report.html import render


def run(job: Job) -> None:
    studies = {file.stem: Summary.read(file) for file in job.inputs.summaries}
    pictures = {file.stem: file.read_bytes() for file in job.inputs.figures}
    manifests = [json.loads(file.read_bytes()) for file in job.inputs.fits]
    provenance = [_software(manifests), _origins(manifests)]
    page = render(
        "study.html",
        studies=studies,
        pictures=pictures,
        provenance=provenance,
        measures=MEASURES.values(),
    )
    write_bytes(job.outputs[0], page)


def _software(manifests: list[dict[str, Any]]) -> Table:
    def described(environment: dict[str, Any]) -> tuple[str, ...]:
        git = environment["git"]
        commit = (git["commit"] or "not a checkout")[:14] + (" (dirty)" if git["dirty"] else "")
        packages = ", ".join(
            f"{name} {version}" for name, version in environment["packages"].items()
        )
        return commit, environment["python"], environment["platform"], packages

    counts = Counter(described(fold["environment"]) for m in manifests for fold in m["folds"])
    rows = [[count, *software] for software, count in counts.most_common()]
    return Table("Software", ["Folds", "Git commit", "Python", "Platform", "Packages"], rows)


def _origins(manifests: list[dict[str, Any]]) -> Table:
    rows: dict[tuple[str, ...], list[Any]] = {}
    for manifest in manifests:
        names, origin = (
            tuple(manifest[key] for key in ("study", "dataset", "method")),
            manifest["made_from"],
        )
        hashes = [origin[key][:12] for key in ("data", "split", "code")]
        row = rows.setdefault(names, [*names, origin["params"]["seed"], *hashes, 0])
        row[-1] += len(manifest["folds"])
    header = ["Study", "Dataset", "Method", "Seed", "Data hash", "Split hash", "Code hash", "Folds"]
    return Table("What each result was made from", header, list(rows.values()))
