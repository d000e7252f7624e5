"""What the summaries of the amount, cost and entropy studies share."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ordcore.core.errors import listing
from ordcore.evaluation.measures import MEASURES
from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary
from ordcore.studies.shared.averages import with_deviations
from ordcore.studies.shared.contrasts import Contrast, judge

HEADERS = {"dataset": "Dataset", "method": "Method", "share": "Share", "entropy": "Bits"}
HEADERS |= {"label_share": "Label share", "n_labels": "Labels", "n_comparisons": "Comparisons"}


def point_means(results: StudyResults, varied: list[str]) -> tuple[pd.DataFrame, str]:
    """Each point's means over the folds, and the column of the measure that the figures show."""
    keys, scores = ["dataset", "method", *varied], results.scores()
    groups = scores.groupby([*keys, "measure"], sort=False)["value"]
    values = with_deviations(groups.mean().unstack(sort=False), groups.std().unstack(sort=False))
    counts = [name for name in ("n_labels", "n_comparisons") if name not in varied]
    sizes = scores.groupby(keys, sort=False)[counts].mean().round().astype(int)
    means = sizes.join(values).reset_index().rename(columns=HEADERS)
    return means, MEASURES[results.params["measure"]].title


def curves(results: StudyResults) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each dataset and method, with its scores by the study's measure."""
    scores = results.scores()
    scores = scores[scores["measure"] == results.params["measure"]]
    for (dataset, method), rows in scores.groupby(["dataset", "method"], sort=False):
        yield dataset, method, rows


def with_verdict(
    summary: Summary, study: str, results: StudyResults, contrasts: list[Contrast]
) -> Summary:
    """Add the verdict, and name the points that a fold was too small for."""
    measure, missing = MEASURES[results.params["measure"]], _left_out(results.folds)
    summary.verdict, summary.tables[f"{study}_tests"] = judge(contrasts, measure)
    summary.findings += missing
    summary.tables[study].note += " ".join(["", *missing])
    summary.plotted = {key: results.params[key] for key in ("prices", "voting")}
    summary.plotted |= {"measure": measure.title, "left_out": missing}
    return summary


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
