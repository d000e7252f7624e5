"""The comparison paper's own tests, and our scores beside its values. No verdict rests on them."""

from itertools import product

import numpy as np
import pandas as pd

from ordcore.evaluation.measures import MEASURES
from ordcore.evaluation.significance import ENOUGH_DATASETS, friedman, wilcoxon
from ordcore.pipeline.summary import Table
from ordcore.studies.comparisons import PAPER_TABLES
from ordcore.studies.comparisons.pairwise import Means

NO_PAIRS = "Empty, since no method has another to be compared with."
NOT_PUBLISHED = "Empty, since the paper has none of these methods, datasets and measures."


def tables(means: Means, published: pd.DataFrame, unlike: list[str]) -> dict[str, Table]:
    """`unlike` names the settings in which the study departs from the paper."""
    averages, cells = beside_published(means, published)
    for table in (averages, cells) if unlike and averages.rows else ():
        table.note += f" Not like for like, since the config changes {', '.join(unlike)}."
    gains = means.pairs(paper_tests_only=True)
    tests = [
        friedman_table(means),
        wilcoxon_table(means, rivals(means), "The paper's Wilcoxon tests between methods"),
        median_differences_table(means),
        wilcoxon_table(
            means, gains, "The paper's Wilcoxon tests of each method against its baseline"
        ),
    ]
    for table in [] if means.paper_measures else tests:
        table.rows, table.note = [], "Empty, since the study has none of the paper's measures."
    return dict(zip(PAPER_TABLES, [*tests, averages, cells], strict=True))


def finding(averages: Table) -> list[str]:
    if not averages.rows or "MAE" not in averages.header:
        return []
    rows = averages.records()
    ours, theirs = (np.mean([row[key] for row in rows]) for key in ("MAE", "MAE (paper)"))
    return [
        f"On the paper's own methods and datasets, MAE averages {ours:.3f} here "
        f"and {theirs:.3f} there."
    ]


def friedman_table(means: Means) -> Table:
    rows, tested = [], {name: role for name, role in means.roles.items() if role["paper_tests"]}
    for title, with_comparisons in (("Without comparisons", False), ("With comparisons", True)):
        group = [name for name, role in tested.items() if role["comparisons"] == with_comparisons]
        p_values = [friedman(means.tables[m][group].to_numpy()) for m in means.paper_measures]
        rows.append([title, ", ".join(group), *p_values])
    note = "The p-value for equal performance within each group."
    note += _too_few(means, "Friedman's test")
    return Table("The paper's Friedman tests", ["Group", "Methods", *_titles(means)], rows, note)


def wilcoxon_table(means: Means, pairs: list[tuple[str, str]], title: str) -> Table:
    by_dataset = [means.tables[measure] for measure in means.paper_measures]
    rows = [
        [name, other, *(wilcoxon(each[name], each[other], "less") for each in by_dataset)]
        for name, other in pairs
    ]
    note = (
        "One-sided p-values for the method's error being the lower. They are not corrected for "
        "the number of tests." + _too_few(means, "the paper's normal approximation")
    )
    return Table(title, ["Method", "Against", *_titles(means)], rows, note if rows else NO_PAIRS)


def rivals(means: Means) -> list[tuple[str, str]]:
    """Every ordered pair among the -R methods and any that have no -R form."""
    plain = {baseline for _, baseline in means.twins()}
    names = [n for n, role in means.roles.items() if role["paper_tests"] and n not in plain]
    return [(name, other) for name in names for other in names if name != other]


def median_differences_table(means: Means) -> Table:
    by_dataset = [means.tables[measure] for measure in means.paper_measures]
    rows = [
        [name, other, *((each[other] - each[name]).median() for each in by_dataset)]
        for name, other in means.pairs(paper_tests_only=True)
    ]
    note = "The median over datasets of how much lower the method's error is."
    header = ["Method", "Against", *_titles(means)]
    return Table("Median differences", header, rows, note if rows else NO_PAIRS)


def beside_published(means: Means, published: pd.DataFrame) -> tuple[Table, Table]:
    """Averages over the datasets that both have, and every cell."""
    paper = published.set_index(["dataset", "method", "measure"])["value"]
    rows = []
    for dataset, method in product(means.datasets, means.methods):
        if means.paper_measures and (dataset, method, "mae") in paper.index:
            row = [dataset, method]
            for measure in means.paper_measures:
                row += [means.tables[measure].at[dataset, method], paper[dataset, method, measure]]
            rows.append(row)
    columns = [f"{name}{whose}" for name in _titles(means) for whose in ("", " (paper)")]
    cells = pd.DataFrame(rows, columns=["Dataset", "Method", *columns])
    averages = cells.groupby("Method", sort=False)[columns].mean().reset_index()
    notes = (
        f"Averages over {', '.join(cells['Dataset'].unique())}, for the paper too.",
        "The paper's values are as printed. Its folds and labels are not ours.",
    )
    overall, by_dataset = notes if rows else (NOT_PUBLISHED, NOT_PUBLISHED)
    return (
        Table.of("Ours beside the paper's", averages, overall),
        Table.of("Ours beside the paper's, by dataset", cells, by_dataset),
    )


def _titles(means: Means) -> list[str]:
    return [MEASURES[measure].title for measure in means.paper_measures]


def _too_few(means: Means, test: str) -> str:
    if (count := len(means.datasets)) >= ENOUGH_DATASETS:
        return ""
    return (
        f" There are too few datasets for {test}: {count}, where it needs about "
        f"{ENOUGH_DATASETS}. Do not rely on these values."
    )
