"""The findings and tables of the amount, cost and entropy studies."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.errors import listing
from ordcore.evaluation.measures import MEASURES
from ordcore.pipeline.steps.statistics import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.shared.averages import with_deviations
from ordcore.studies.shared.contrasts import Contrast, contrast, judge

HEADERS = {"dataset": "Dataset", "method": "Method", "share": "Share", "entropy": "Bits"}
HEADERS |= {"label_share": "Label share", "n_labels": "Labels", "n_comparisons": "Comparisons"}
# The columns of the scores that each study varies, and the wording of those that it tests.
VARIED = {"amount": ["share"], "cost": ["n_labels", "n_comparisons"]}
VARIED["entropy"] = ["entropy", "label_share"]
TESTED = {
    "share": "{:.0%} of the simulated comparisons against {:.0%}",
    "n_labels": "{} labels against {}",
    "n_comparisons": "{} simulated comparisons against {}",
    "label_share": "{:.0%} of the bits in labels against {:.0%}",
}


def summarise(results: StudyResults) -> Summary:
    study, measure = results.folds[0]["study"], MEASURES[results.params["measure"]]
    scores, describe = results.scores(), {"amount": _amount, "cost": _cost, "entropy": _entropy}
    summary = describe[study](results, _point_means(scores, VARIED[study]), measure.title)
    missing = _left_out(results.folds)
    summary.verdict, summary.tables[f"{study}_tests"] = judge(_contrasts(results, study), measure)
    summary.findings += missing
    summary.tables[study].note += " ".join(["", *missing])
    summary.plotted = {key: results.params[key] for key in ("prices", "voting")}
    summary.plotted |= {"measure": measure.title, "left_out": missing}
    return summary


def _point_means(scores: pd.DataFrame, varied: list[str]) -> pd.DataFrame:
    """Each point's means over the folds."""
    keys = ["dataset", "method", *varied]
    groups = scores.groupby([*keys, "measure"], sort=False)["value"]
    values = with_deviations(groups.mean().unstack(sort=False), groups.std().unstack(sort=False))
    counts = [name for name in ("n_labels", "n_comparisons") if name not in varied]
    sizes = scores.groupby(keys, sort=False)[counts].mean().round().astype(int)
    return sizes.join(values).reset_index().rename(columns=HEADERS)


def _contrasts(results: StudyResults, study: str) -> Iterator[Contrast]:
    """The greatest value of a column against the least, averaged over the other columns."""
    scores = results.scores(results.params["measure"])
    for (_, method), rows in scores.groupby(["dataset", "method"], sort=False):
        for column in filter(TESTED.get, VARIED[study]):
            high, low = rows[column].max(), rows[column].min()
            most, least = rows[rows[column] == high], rows[rows[column] == low]
            if study == "entropy":  # Only the totals that have both shares count.
                totals = set(most["entropy"]) & set(least["entropy"])
                most, least = (each[each["entropy"].isin(totals)] for each in (most, least))
            if high > low and len(most):
                name = f"{method} with {TESTED[column].format(high, low)}"
                yield contrast(results, name, most, least)


def _left_out(folds: list[dict[str, Any]]) -> list[str]:
    """Name the points that a fold was too small for."""
    asked: dict[str, set[tuple[int, int]]] = {}
    most = {}
    for fold in folds:
        name, left_out = fold["dataset"], fold["details"]["left_out"]
        for point in left_out["points"]:
            asked.setdefault(name, set()).add((point["n_labels"], point["n_comparisons"]))
            most[name] = left_out["most"]
    return [
        f"Left out on {name}, where a fold has {most[name][0]} labels and {most[name][1]} "
        f"comparisons: {len(points)} points, with (labels, comparisons) of "
        f"{listing(sorted(points), 3)}."
        for name, points in asked.items()
    ]


def _amount(results: StudyResults, means: pd.DataFrame, measure: str) -> Summary:
    findings = []
    voting = means[means["Method"].isin(results.params["voting"])]
    for dataset, rows in voting.groupby("Dataset", sort=False):
        curve = rows.groupby("Comparisons")[measure].mean()
        gain = curve.iloc[0] - curve
        enough = f"; {(gain >= 0.8 * gain.iloc[-1]).idxmax()} give four fifths of that gain"
        findings.append(
            f"On {dataset}, going from {curve.index[0]} to {curve.index[-1]} comparisons takes the "
            f"methods' mean {measure} from {curve.iloc[0]:.3f} to {curve.iloc[-1]:.3f}"
            f"{enough if gain.iloc[-1] > 0 else ''}."
        )
    note = (
        "Mean and standard deviation over the folds. The simulated comparisons are nested "
        "subsets; the labels are fixed."
    )
    caption = f"{measure} as comparisons are added. Dashed lines are without comparisons."
    tables = {"amount": Table.of("Error by the number of comparisons", means, note)}
    return Summary("The amount of comparisons", findings, tables, {"figure7_amount": caption})


def total_cost(means: pd.DataFrame, price: float) -> pd.Series:
    """A label costs 1, and a comparison the `price`."""
    return means["Labels"] + price * means["Comparisons"]


def _cost(results: StudyResults, means: pd.DataFrame, measure: str) -> Summary:
    findings, best = [], []
    costs = {price: total_cost(means, price) for price in results.params["prices"]}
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
    hindsight = "Picked in hindsight from the test scores, so these errors are optimistic."
    note = (
        "Mean and standard deviation over the folds. A label costs 1, and a simulated "
        "comparison the price shown."
    )
    tables = {
        "cost_best_splits": Table("The best way to spend a budget", header, best, hindsight),
        "cost": Table.of("Error by labels and comparisons", priced, note),
    }
    captions = {
        "figure8_cost": f"{measure} against the total cost, at each price of a "
        "comparison. Hollow circles have no comparisons.",
        "figure9_equal_cost": f"{measure} by labels and comparisons. Each line joins "
        "purchases of the equal cost written on it.",
    }
    return Summary("The cost of labels and comparisons", findings, tables, captions)


def _entropy(results: StudyResults, means: pd.DataFrame, measure: str) -> Summary:
    findings = []
    for (dataset, method), rows in means.groupby(["Dataset", "Method"], sort=False):
        grid = rows.pivot(index="Bits", columns="Label share", values=measure).dropna()
        if len(grid) and grid.shape[1] > 1:
            curve = grid.mean()
            findings.append(
                f"At equal bits on {dataset}, {method}'s {measure} is {curve.iloc[0]:.3f} with "
                f"{curve.index[0]:.0%} of them in labels, and {curve.iloc[-1]:.3f} with "
                f"{curve.index[-1]:.0%}."
            )
    caption = f"{measure} against the total information, by the share that is in labels."
    bits = {fold["dataset"]: fold["details"]["label_entropy"] for fold in results.folds}
    told = ", ".join(f"{value:.2f} bits on {name}" for name, value in bits.items())
    note = (
        "Mean and standard deviation over the folds. A simulated comparison counts as 1 bit, and a "
        f"label as {told}."
    )
    tables = {"entropy": Table.of("Error by information", means, note)}
    return Summary("Information in bits", findings, tables, {"figure10_entropy": caption})
