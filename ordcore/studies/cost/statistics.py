"""The findings and tables of the cost study."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.shared.contrasts import Contrast, contrast, extremes
from ordcore.studies.shared.subset_tables import curves, point_means, with_verdict


def summarise(results: StudyResults) -> Summary:
    means, measure = point_means(results, ["n_labels", "n_comparisons"])
    findings, best = [], []
    costs = {
        price: total_cost(means["Labels"], means["Comparisons"], price)
        for price in results.params["prices"]
    }
    voting = means[means["Method"].isin(results.params["voting"])]
    for (dataset, method), rows in voting.groupby(["Dataset", "Method"], sort=False):
        effects = []
        for name in ("Labels", "Comparisons"):
            curve = rows.groupby(name)[measure].mean()
            change = curve.iloc[-1] - curve.iloc[0]
            effects.append(
                f"{change:+.3f} from {curve.index[0]} to {curve.index[-1]} {name.lower()}"
            )
        findings.append(
            f"On {dataset}, {method}'s {measure} changes by {', and by '.join(effects)}."
        )
        for price, cost in costs.items():
            for budget in np.unique(np.quantile(rows["Labels"], [0.25, 0.5, 1], method="higher")):
                within = rows[cost[rows.index] <= budget + 1e-9].dropna(subset=measure)
                if len(within):
                    row = within.loc[within[measure].idxmin()]
                    chosen = row[["Labels", "Comparisons", measure]]
                    best.append([dataset, method, price, budget, *chosen])
    priced = means.assign(**{f"Cost at {price:g}": cost * 1.0 for price, cost in costs.items()})
    header = ["Dataset", "Method", "Price", "Budget", "Labels", "Comparisons", measure]
    tables = {
        "cost_best_splits": Table(
            "The best way to spend a budget",
            header,
            best,
            "Picked in hindsight from the test scores, so these errors are optimistic.",
        ),
        "cost": Table.of(
            "Error by labels and comparisons",
            priced,
            "Mean and standard deviation over the folds. A label costs 1, and a simulated "
            "comparison the price shown.",
        ),
    }
    captions = {
        "figure8_cost": f"{measure} against the total cost, at each price of a "
        "comparison. Hollow circles have no comparisons.",
        "figure9_equal_cost": f"{measure} by labels and comparisons. Each line joins "
        "purchases of the equal cost written on it.",
    }
    summary = Summary("The cost of labels and comparisons", findings, tables, captions)
    return with_verdict(summary, "cost", results, list(_contrasts(results)))


def total_cost(n_labels: Any, n_comparisons: Any, price: float) -> Any:
    """A label costs 1, and a comparison `price`."""
    return n_labels + price * n_comparisons


def _contrasts(results: StudyResults) -> Iterator[Contrast]:
    """The most of one kind against the least, averaged over the amounts of the other."""
    for dataset, method, rows in curves(results):
        for column, kind in (("n_labels", "labels"), ("n_comparisons", "simulated comparisons")):
            if rows[column].nunique() > 1:
                name = f"{method} with {rows[column].max()} {kind} against {rows[column].min()}"
                yield contrast(dataset, name, *extremes(rows, column), results.test_ratios[dataset])
