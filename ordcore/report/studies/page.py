"""The report step: one page with every study's findings, figures, tables and provenance."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from ordcore.core.files import write_bytes
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.provenance.environment import OURS, YOURS, commits
from ordcore.pipeline.summary import Summary, Table
from ordcore.report.figures.canvas import is_explanation
from ordcore.report.pages.page import Drawing, Part, Section, Text, report_page
from ordcore.report.pages.tables import PageTable

PAPERS_OWN = (
    "These repeat the paper's analysis and its field's customs, so that you can set the results "
    "side by side. They can disagree with the verdict above, which does not rest on them."
)
TRACING = (
    "provenance.json holds the config and every hash in full. `ordcore trace FILE` walks from any "
    "table or figure to the raw data, and `ordcore verify` checks the folder."
)


def run(job: Job) -> None:
    pictures = {file.stem: file.read_bytes() for file in job.inputs.figures}
    pictures = {name: png for name, png in pictures.items() if not is_explanation(png)}
    manifests = [json.loads(file.read_bytes()) for file in job.inputs.fits]
    encoders = [json.loads(file.read_bytes()) for file in job.inputs.encoders]
    sections = []
    for file in job.inputs.summaries:
        datasets = [each["dataset"] for each in manifests if each["study"] == file.stem]
        titles = {name: title for name, title in job.params["titles"].items() if name in datasets}
        sections.append(_study(file.stem, Summary.read(file), pictures, titles))
    tables = _software(manifests), _origins(manifests), _reused(manifests), _encoders(encoders)
    sections.append(Section("Provenance", [Text("plain", [TRACING]), *map(PageTable.of, tables)]))
    write_bytes(job.outputs[0], report_page("ordcore results", [], sections))


def _study(
    name: str, summary: Summary, pictures: dict[str, bytes], titles: dict[str, str]
) -> Section:
    """`titles` spell out the short names of its datasets."""

    def parts(are_papers: bool) -> tuple[list[Part], list[Part]]:
        figures: list[Part] = [
            Drawing(pictures[key], caption)
            for key, caption in summary.captions.items()
            if key in pictures and (key in summary.from_paper) == are_papers
        ]
        tables: list[Part] = [
            PageTable.of(_with_titles(table, titles), is_folded=True)
            for key, table in summary.tables.items()
            if (key in summary.from_paper) == are_papers
        ]
        return figures, tables

    (figures, tables), (papers_figures, papers_tables) = parts(False), parts(True)
    names = "; ".join(f"{short} is {title}" for short, title in titles.items())
    papers = Section("The paper's own tests", [*papers_tables, *papers_figures], note=PAPERS_OWN)
    return Section(
        summary.title,
        [
            Text("warning", [f"Warning. {each}" for each in summary.warnings]),
            Text("findings", summary.verdict),
            *figures[:1],
            Text("plain", [" ".join(summary.findings)]),
            Text("note", [" ".join(summary.measures), names and f"Datasets: {names}."]),
            *tables,
            *figures[1:],
            papers,
        ],
        name,
    )


def _with_titles(table: Table, titles: dict[str, str]) -> Table:
    rows = [
        [
            f"{cell} ({titles[cell]})" if name == "Dataset" and cell in titles else cell
            for name, cell in zip(table.header, row, strict=True)
        ]
        for row in table.rows
    ]
    return replace(table, rows=rows)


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
