"""The report step: one page with every study's findings, figures, tables and provenance."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from ordcore.report.html import render
from ordcore.storage import write_bytes
from ordcore.studies.steps import Step
from ordcore.studies.summary import Summary, Table


def run(step: Step) -> None:
    studies = {Path(file).stem: Summary.read(file) for file in step.inputs["summary"]}
    pictures = {Path(file).stem: Path(file).read_bytes() for file in step.inputs["figures"]}
    manifests = [json.loads(Path(file).read_bytes()) for file in step.inputs["fits"]]
    provenance = [_software(manifests), _origins(manifests)]
    page = render("study.html", studies=studies, pictures=pictures, provenance=provenance)
    write_bytes(Path(step.outputs[0]), page)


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
