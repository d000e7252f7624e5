"""Tables 1 to 7 of the comparison paper, and ours beside its values."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.datasets.dataset import Dataset
from ordcore.storage import unpack
from ordcore.studies.comparisons.results import PAPER_MEASURES, Results
from ordcore.studies.significance import PLACES, friedman, wilcoxon
from ordcore.studies.steps import FORMAT
from ordcore.studies.summary import MEASURE_NAMES, Table

MEASURE_HEADER = [MEASURE_NAMES[measure] for measure in PAPER_MEASURES]
FEW_DATASETS = 10
NO_PAIRS = "Empty, since no method has another to be compared with."
NOT_PUBLISHED = "Empty, since the paper has none of these methods on these datasets."


def datasets_table(names: list[str], data_files: list[str], split_files: list[str]) -> Table:
    rows, notes = [], []
    for name, data_file, split_file in zip(names, data_files, split_files, strict=True):
        data, split = Dataset.read(data_file), unpack(Path(split_file), "split", FORMAT)[1]
        counts = ", ".join(map(str, np.bincount(data.grade, minlength=len(data.grades))))
        per_fold = [
            round(np.mean([len(array) for key, array in split.items() if key.endswith(part)]))
            for part in ("/labelled", "/pairs")
        ]
        blanks = int(np.isnan(data.X).sum())
        rows.append([name, *data.X.shape, len(data.grades), counts, blanks, *per_fold])
        notes += [f"{name}: {note}" for note in data.notes]
    header = ["Dataset", "Examples", "Features", "Grades", "Examples per grade", "Blanks filled"]
    note = " ".join(["Labels and simulated comparisons are means over the folds.", *notes])
    return Table("Table 1. Datasets", [*header, "Labels", "Comparisons"], rows, note)


def scores_table(results: Results, measure: str, title: str) -> Table:
    means = results.means[measure]
    wins = {name: (means[name] - means[plain]).round(PLACES) < 0 for name, plain in results.twins()}
    rows: list[list[Any]] = [
        [dataset, *means.loc[dataset], sum(int(won[dataset]) for won in wins.values())]
        for dataset in means.index
    ]
    rows.append(["Average", *means.mean(), None])
    rows.append(
        ["Wins", *(int(wins[name].sum()) if name in wins else None for name in means), None]
    )
    note = "Means over the folds, the least in bold. A win is a -R method below its plain form."
    if means.isna().any().any():
        note += " A cell is empty where no test fold had two grades."
    table = Table(title, ["Dataset", *results.methods, "Wins"], rows, note)
    return table.mark_least(range(1, len(results.methods) + 1), range(len(rows) - 1))


def friedman_table(results: Results) -> Table:
    rows = []
    for title, with_comparisons in (("Without comparisons", False), ("With comparisons", True)):
        group = results.group(with_comparisons)
        p_values = [friedman(results.means[m][group].to_numpy()) for m in PAPER_MEASURES]
        rows.append([title, ", ".join(group), *p_values])
    note = "The p-value for equal performance within each group; below 0.05 in bold."
    table = Table("Friedman tests", ["Group", "Methods", *MEASURE_HEADER], rows, note)
    return table.mark_significant(range(2, 5))


def wilcoxon_table(results: Results, pairs: list[tuple[str, str]], title: str) -> Table:
    means = [results.means[measure] for measure in PAPER_MEASURES]
    rows = [
        [name, other, *(wilcoxon(each[name], each[other], "less") for each in means)]
        for name, other in pairs
    ]
    note = "One-sided p-values for the method's error being the lower; below 0.05 in bold."
    if len(results.datasets) < FEW_DATASETS:
        note += " They use the paper's normal approximation, which is too bold for so few datasets."
    table = Table(title, ["Method", "Against", *MEASURE_HEADER], rows, note if rows else NO_PAIRS)
    return table.mark_significant(range(2, 5))


def rivals(results: Results) -> list[tuple[str, str]]:
    """Every ordered pair among the -R methods and any that have no -R form."""
    plain = {baseline for _, baseline in results.twins()}
    names = [n for n, role in results.roles.items() if role["paper_tests"] and n not in plain]
    return [(name, other) for name in names for other in names if name != other]


def median_differences_table(results: Results) -> Table:
    means = [results.means[measure] for measure in PAPER_MEASURES]
    rows = [
        [name, other, *((each[other] - each[name]).median() for each in means)]
        for name, other in results.pairs(paper_tests_only=True)
    ]
    note = "The median over datasets of how much lower the method's error is."
    header = ["Method", "Against", *MEASURE_HEADER]
    return Table("Table 6. Median differences", header, rows, note if rows else NO_PAIRS)


def beside_published(results: Results, published: pd.DataFrame) -> tuple[Table, Table]:
    """Averages over the datasets that both have, and every cell."""
    paper = published.set_index(["dataset", "method", "measure"])["value"]
    rows = [
        [dataset, method]
        + [
            value
            for measure in PAPER_MEASURES
            for value in (
                results.means[measure].at[dataset, method],
                paper[dataset, method, measure],
            )
        ]
        for dataset in results.datasets
        for method in results.methods
        if (dataset, method, "mae") in paper.index
    ]
    columns = [f"{name}{whose}" for name in MEASURE_HEADER for whose in ("", " (paper)")]
    cells = pd.DataFrame(rows, columns=["Dataset", "Method", *columns])
    averages = cells.groupby("Method", sort=False)[columns].mean().reset_index().to_numpy().tolist()
    note = "Averages over " + ", ".join(cells["Dataset"].unique()) + ", for the paper too."
    return (
        Table(
            "Ours beside the paper's",
            ["Method", *columns],
            averages,
            note if rows else NOT_PUBLISHED,
        ),
        Table(
            "Ours beside the paper's, by dataset",
            list(cells.columns),
            rows,
            "The paper's values are as printed. Its folds and labels are not ours."
            if rows
            else NOT_PUBLISHED,
        ),
    )
