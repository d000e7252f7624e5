"""The findings and tables of the active study."""

import numpy as np

from ordcore.core.arrays import Floats
from ordcore.evaluation.measures import MEASURES
from ordcore.pipeline.steps.statistics import StudyResults
from ordcore.pipeline.summary import LineChart, Summary, Table
from ordcore.studies.shared.averages import STANDARD_ERROR, fold_means
from ordcore.studies.shared.contrasts import contrast, judge


def summarise(results: StudyResults) -> Summary:
    means, rows = fold_means(results.scores(), ["arm", "cost"], with_average=True), []
    for dataset, group in means.groupby("Dataset", sort=False):
        curves = group.pivot(index="Cost", columns="Arm", values="MAE")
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
        f"A label costs {results.params['label_cost']:g} comparisons, and both arms buy the "
        f"same mix. The whole cost is {costs[-1]:g}. The average row is read from the averaged "
        "curves."
    )
    spread = "Mean and standard deviation over the draws."
    errors, contrasts = results.scores("mae"), []
    for _, group in errors[errors["cost"] == errors["cost"].max()].groupby("dataset", sort=False):
        arms = (group[group["arm"] == arm] for arm in ("suggested", "random"))
        contrasts.append(contrast(results, "suggested questions against random ones", *arms))
    verdict, tests = judge(contrasts, MEASURES["mae"])
    tables = {
        "active_tests": tests,
        "active_savings": Table("What suggested questions save", header, rows, note),
        "active": Table.of("Error by the cost of the questions", means, spread),
    }
    caption = "MAE on held-out items against the cost in comparisons, with one standard error."
    chart = LineChart("active", "Cost", "MAE", line="Arm", panel="Dataset", band=STANDARD_ERROR)
    title = "Choosing the questions"
    return Summary(
        title, [finding], tables, {"active": caption}, {"active": chart}, verdict=verdict
    )


def cost_to_reach(costs: Floats, errors: Floats, target: float) -> float | None:
    """The cost from which the curve, drawn with straight lines, stays at or below `target`."""
    above = np.flatnonzero(errors > target)
    if not len(above):
        return float(costs[0])
    if (last := above[-1]) == len(errors) - 1:
        return None
    return float(np.interp(target, errors[[last + 1, last]], costs[[last + 1, last]]))
