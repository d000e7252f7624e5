"""Tables 1 to 7 of the comparison paper, and ours beside its values."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.datasets.dataset import Dataset
from ordcore.evaluation.measures import MEASURES
from ordcore.evaluation.significance import PLACES, friedman, wilcoxon
from ordcore.pipeline.summary import Table
from ordcore.pipeline.task import read_split
from ordcore.studies.comparisons.means import PAPER_MEASURES, Means

MEASURE_HEADER = [MEASURES[measure].title for measure in PAPER_MEASURES]
TITLES = {
    "mze": "Table 2. Mean zero-one error (MZE)",
    "mae": "Table 3. Mean absolute error (MAE)",
    "c_error": "Table 4. 1 minus the C-index",
}
FEW_DATASETS = 10
NO_PAIRS = "Empty, since no method has another to be compared with."
NOT_PUBLISHED = "Empty, since the paper has none of these methods on these datasets."


def datasets_table(data_files: dict[str, Path], split_files: dict[str, Path]) -> Table:
    rows, notes = [], []
    for name, data_file in data_files.items():
        data, split = Dataset.read(data_file), read_split(split_files[name])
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


def scores_table(means: Means, measure: str) -> Table:
    title = TITLES.get(measure, f"{MEASURES[measure].title}: {MEASURES[measure].meaning}")
    by_dataset = means.tables[measure]
    wins = {
        name: (by_dataset[name] - by_dataset[plain]).round(PLACES) < 0
        for name, plain in means.twins()
    }
    rows: list[list[Any]] = [
        [dataset, *by_dataset.loc[dataset], sum(int(won[dataset]) for won in wins.values())]
        for dataset in by_dataset.index
    ]
    rows.append(["Average", *by_dataset.mean(), None])
    rows.append(
        ["Wins", *(int(wins[name].sum()) if name in wins else None for name in by_dataset), None]
    )
    note = "Means over the folds, the least in bold. A win is a -R method below its plain form."
    if by_dataset.isna().any().any():
        note += " A cell is empty where no test fold had two grades."
    table = Table(title, ["Dataset", *means.methods, "Wins"], rows, note)
    return table.mark_least(range(1, len(means.methods) + 1), range(len(rows) - 1))


def friedman_table(means: Means) -> Table:
    rows = []
    for title, with_comparisons in (("Without comparisons", False), ("With comparisons", True)):
        group = means.group(with_comparisons)
        p_values = [friedman(means.tables[m][group].to_numpy()) for m in PAPER_MEASURES]
        rows.append([title, ", ".join(group), *p_values])
    note = "The p-value for equal performance within each group; below 0.05 in bold."
    table = Table("Friedman tests", ["Group", "Methods", *MEASURE_HEADER], rows, note)
    return table.mark_significant(range(2, 5))


def wilcoxon_table(means: Means, pairs: list[tuple[str, str]], title: str) -> Table:
    by_dataset = [means.tables[measure] for measure in PAPER_MEASURES]
    rows = [
        [name, other, *(wilcoxon(each[name], each[other], "less") for each in by_dataset)]
        for name, other in pairs
    ]
    note = "One-sided p-values for the method's error being the lower; below 0.05 in bold."
    if len(means.datasets) < FEW_DATASETS:
        note += " They use the paper's normal approximation, which is too bold for so few datasets."
    table = Table(title, ["Method", "Against", *MEASURE_HEADER], rows, note if rows else NO_PAIRS)
    return table.mark_significant(range(2, 5))


def rivals(means: Means) -> list[tuple[str, str]]:
    """Every ordered pair among the -R methods and any that have no -R form."""
    plain = {baseline for _, baseline in means.twins()}
    names = [n for n, role in means.roles.items() if role["paper_tests"] and n not in plain]
    return [(name, other) for name in names for other in names if name != other]


def median_differences_table(means: Means) -> Table:
    by_dataset = [means.tables[measure] for measure in PAPER_MEASURES]
    rows = [
        [name, other, *((each[other] - each[name]).median() for each in by_dataset)]
        for name, other in means.pairs(paper_tests_only=True)
    ]
    note = "The median over datasets of how much lower the method's error is."
    header = ["Method", "Against", *MEASURE_HEADER]
    return Table("Table 6. Median differences", header, rows, note if rows else NO_PAIRS)


def beside_published(means: Means, published: pd.DataFrame) -> tuple[Table, Table]:
    """Averages over the datasets that both have, and every cell."""
    paper = published.set_index(["dataset", "method", "measure"])["value"]
    rows = [
        [dataset, method]
        + [
            value
            for measure in PAPER_MEASURES
            for value in (
                means.tables[measure].at[dataset, method],
                paper[dataset, method, measure],
            )
        ]
        for dataset in means.datasets
        for method in means.methods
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
