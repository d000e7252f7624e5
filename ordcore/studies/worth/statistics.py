"""The statistics step of the amount, cost and entropy studies."""

from typing import Any

import numpy as np
import pandas as pd

from ordcore.errors import listing
from ordcore.studies.manifests import folds_of, score_rows
from ordcore.studies.steps import Step
from ordcore.studies.summary import MEASURE_NAMES, Summary, Table
from ordcore.studies.worth.points import total_cost

VARIED = {
    "amount": ["share"],
    "cost": ["n_labels", "n_comparisons"],
    "entropy": ["entropy", "label_share"],
}
HEADERS = {"dataset": "Dataset", "method": "Method", "share": "Share", "entropy": "Bits"}
HEADERS |= {"label_share": "Label share", "n_labels": "Labels", "n_comparisons": "Comparisons"}


def run(step: Step) -> None:
    folds, params = list(folds_of(step.inputs["fits"])), step.params
    means = _means(pd.DataFrame(score_rows(folds)), VARIED[step.name])
    measure = MEASURE_NAMES[params["measure"]]
    summary = {"amount": _amount, "cost": _cost, "entropy": _entropy}[step.name](
        means, measure, params
    )
    missing = _left_out(folds)
    summary.findings += missing
    summary.tables[step.name].note += " ".join(["", *missing])
    if step.name == "entropy":
        bits = {fold["dataset"]: fold["details"]["label_entropy"] for fold in folds}
        told = ", ".join(f"{value:.2f} bits on {name}" for name, value in bits.items())
        summary.tables["entropy"].note += f" A comparison counts as 1 bit, and a label as {told}."
    summary.plotted = {key: params[key] for key in ("prices", "voting")}
    summary.plotted |= {"measure": measure, "left_out": missing}
    summary.write(step.outputs[0])


def _means(scores: pd.DataFrame, varied: list[str]) -> pd.DataFrame:
    keys = ["dataset", "method", *varied]
    scores = scores.astype({"value": float})
    values = scores.groupby([*keys, "measure"], sort=False)["value"].mean().unstack(sort=False)
    counts = [name for name in ("n_labels", "n_comparisons") if name not in varied]
    sizes = scores.groupby(keys, sort=False)[counts].mean().round().astype(int)
    return (
        sizes.join(values[list(MEASURE_NAMES)])
        .reset_index()
        .rename(columns=HEADERS | MEASURE_NAMES)
    )


def _left_out(folds: list[dict[str, Any]]) -> list[str]:
    asked: dict[str, set[tuple[int, int]]] = {}
    most = {}
    for fold in folds:
        for point in fold["details"]["left_out"]["points"]:
            asked.setdefault(fold["dataset"], set()).add(
                (point["n_labels"], point["n_comparisons"])
            )
            most[fold["dataset"]] = fold["details"]["left_out"]["most"]
    return [
        f"Left out on {name}, where a fold has {most[name][0]} labels and {most[name][1]} "
        f"comparisons: {len(points)} points, with (labels, comparisons) of "
        f"{listing(sorted(points), 3)}."
        for name, points in asked.items()
    ]


def _voting_groups(means: pd.DataFrame, params: dict[str, Any]) -> Any:
    return means[means["Method"].isin(params["voting"])].groupby(["Dataset", "Method"], sort=False)


def _amount(means: pd.DataFrame, measure: str, params: dict[str, Any]) -> Summary:
    findings = []
    voting = means[means["Method"].isin(params["voting"])]
    for dataset, rows in voting.groupby("Dataset", sort=False):
        curve = rows.groupby("Comparisons")[measure].mean()
        gain = curve.iloc[0] - curve
        findings.append(
            f"On {dataset}, going from {curve.index[0]} to {curve.index[-1]} comparisons takes the "
            f"methods' mean {measure} from {curve.iloc[0]:.3f} to {curve.iloc[-1]:.3f}"
            + (
                f"; {(gain >= 0.8 * gain.iloc[-1]).idxmax()} give four fifths of that gain."
                if gain.iloc[-1] > 0
                else "."
            )
        )
    note = (
        "Means over the folds. The simulated comparisons are nested subsets; the labels are fixed."
    )
    caption = f"Figure 7. {measure} as comparisons are added. Dashed lines are without comparisons."
    tables = {"amount": Table.of("Error by the number of comparisons", means, note)}
    return Summary("The amount of comparisons", findings, tables, {"figure7_amount": caption})


def _cost(means: pd.DataFrame, measure: str, params: dict[str, Any]) -> Summary:
    findings, best = [], []
    costs = {
        price: total_cost(means["Labels"], means["Comparisons"], price)
        for price in params["prices"]
    }
    for (dataset, method), rows in _voting_groups(means, params):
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
            "Means over the folds. A label costs 1, and a simulated comparison the price shown.",
        ),
    }
    captions = {
        "figure8_cost": f"Figure 8. {measure} against the total cost, at each price of a "
        "comparison. Hollow circles have no comparisons.",
        "figure9_equal_cost": f"Figure 9. {measure} by labels and comparisons. Each line joins "
        "purchases of the equal cost written on it.",
    }
    return Summary("The cost of labels and comparisons", findings, tables, captions)


def _entropy(means: pd.DataFrame, measure: str, params: dict[str, Any]) -> Summary:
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
    caption = f"Figure 10. {measure} against the total information, by the share that is in labels."
    tables = {"entropy": Table.of("Error by information", means, "Means over the folds.")}
    return Summary("Information in bits", findings, tables, {"figure10_entropy": caption})
