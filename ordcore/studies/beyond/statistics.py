"""The statistics step of the noise, active and votes studies."""

from typing import Any

import numpy as np
import pandas as pd

from ordcore.solvers.arrays import Floats
from ordcore.studies.manifests import folds_of, score_rows
from ordcore.studies.steps import Step
from ordcore.studies.summary import MEASURE_NAMES, Summary, Table

ALL = "Average"


def run(step: Step) -> None:
    scores = pd.DataFrame(score_rows(folds_of(step.inputs["fits"]))).astype({"value": float})
    {"noise": _noise, "active": _active, "votes": _votes}[step.name](scores, step.params).write(
        step.outputs[0]
    )


def _means(scores: pd.DataFrame, keys: list[str], averaged: bool) -> pd.DataFrame:
    """Each measure's mean over the folds, and the standard error of the MAE."""
    by_fold = scores.pivot_table("value", ["dataset", *keys, "fold"], "measure", sort=False)
    by_fold = by_fold.reindex(columns=list(MEASURE_NAMES))
    if averaged and scores["dataset"].nunique() > 1:
        overall = by_fold.groupby([*keys, "fold"], sort=False).mean()
        by_fold = pd.concat([by_fold, pd.concat({ALL: overall}, names=["dataset"])])
    groups = by_fold.groupby(["dataset", *keys], sort=False)
    means = groups.mean().assign(se=groups["mae"].sem()).reset_index()
    names = MEASURE_NAMES | {"se": "Standard error of MAE"}
    return means.rename(columns=lambda name: names.get(name) or name.capitalize())


def _noise(scores: pd.DataFrame, params: dict[str, Any]) -> Summary:
    scores["flipped"] = scores.reindex(columns=["flipped"])["flipped"].fillna(-1.0)
    means, findings = _means(scores, ["method", "flipped"], averaged=True), []
    for method, rows in means[means["Dataset"] == means["Dataset"].iloc[-1]].groupby(
        "Method", sort=False
    ):
        errors = rows.set_index("Flipped")["MAE"]
        others = ", ".join(
            f"{value:.3f} at {share:.0%}" for share, value in errors.drop(-1.0).items()
        )
        flips = f"; with simulated votes flipped, {others}" if others else ""
        findings.append(f"{method}'s MAE is {errors[-1.0]:.3f} without votes{flips}.")
    means["Flipped"] = means["Flipped"].astype(object).where(means["Flipped"] >= 0, "no votes")
    table = Table.of("Error by the share of flipped votes", means, "At 0.5 the votes are random.")
    caption = "MAE as simulated votes are flipped. Dashed lines are the same methods without votes."
    return Summary("Noisy votes", findings, {"noise": table}, {"noise": caption})


def cost_to_reach(costs: Floats, errors: Floats, target: float) -> float | None:
    """The cost from which the curve, drawn with straight lines, stays at or below `target`."""
    above = np.flatnonzero(errors > target)
    if not len(above):
        return float(costs[0])
    if (last := above[-1]) == len(errors) - 1:
        return None
    return float(np.interp(target, errors[[last + 1, last]], costs[[last + 1, last]]))


def _active(scores: pd.DataFrame, params: dict[str, Any]) -> Summary:
    means, rows = _means(scores, ["arm", "cost"], averaged=True), []
    for dataset, own in means.groupby("Dataset", sort=False):
        curves = own.pivot(index="Cost", columns="Arm", values="MAE")
        costs, final = curves.index.to_numpy(float), curves.iloc[-1]
        reached = cost_to_reach(costs, curves["suggested"].to_numpy(), final["random"])
        saving = "not reached" if reached is None else 1 - reached / costs[-1]
        rows.append(
            [dataset, final["random"], final["suggested"], reached and round(reached), saving]
        )
    _, random, suggested, _, saving = rows[-1]
    how = (
        "never reach that" if isinstance(saving, str) else f"reach that at {saving:.0%} lower cost"
    )
    finding = (
        f"Random questions, with simulated answers, end at an MAE of {random:.3f}. Suggested ones "
        f"{how}, and end at {suggested:.3f}."
    )
    header = [
        "Dataset",
        "Final MAE, random",
        "Final MAE, suggested",
        "Cost to match random",
        "Saving",
    ]
    note = (
        f"A label costs {params['label_cost']:g} comparisons, and both arms buy the same mix. The "
        f"whole cost is {costs[-1]:g}. The average row is read from the averaged curves."
    )
    tables = {
        "active_savings": Table("What suggested questions save", header, rows, note),
        "active": Table.of("Error by the cost of the questions", means, "Means over the draws."),
    }
    caption = "MAE on held-out items against what was spent, with one standard error."
    return Summary("Choosing the questions", [finding], tables, {"active": caption})


def _votes(scores: pd.DataFrame, params: dict[str, Any]) -> Summary:
    scores["votes"] = np.where(scores["n_comparisons"] > 0, "with votes", "labels alone")
    means, findings = _means(scores, ["items", "method", "votes"], averaged=False), []
    first = means["Method"].iloc[0]
    for dataset, rows in means[means["Method"] == first].groupby("Dataset", sort=False):
        parts = [
            f"on {items} items "
            + " and ".join(f"{row.MAE:.3f} ({row.Votes})" for row in own.itertuples())
            for items, own in rows.groupby("Items", sort=False)
        ]
        findings.append(f"On {dataset}, {first}'s MAE is {'; '.join(parts)}.")
    note = "Means over the draws. New items were held out with their votes; compared ones were not."
    caption = "MAE with and without people's real votes, with one standard error."
    return Summary(
        "Real votes",
        findings,
        {"votes": Table.of("Error with real votes", means, note)},
        {"votes": caption},
    )
