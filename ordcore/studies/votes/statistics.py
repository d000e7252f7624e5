"""The findings and tables of the votes study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ordcore.evaluation.measures import MEASURES
from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.averages import fold_means
from ordcore.studies.contrasts import Contrast, contrast, judge


def summarise(results: StudyResults) -> Summary:
    scores = results.scores()
    scores["votes"] = np.where(scores["n_comparisons"] > 0, "with votes", "labels alone")
    means, findings = fold_means(scores, ["items", "method", "votes"], with_average=False), []
    first = means["Method"].iloc[0]
    for dataset, rows in means[means["Method"] == first].groupby("Dataset", sort=False):
        parts = [
            f"on {items} items "
            + " and ".join(f"{row.MAE:.3f} ({row.Votes})" for row in group.itertuples())
            for items, group in rows.groupby("Items", sort=False)
        ]
        findings.append(f"On {dataset}, {first}'s MAE is {'; '.join(parts)}.")
    note = (
        "Mean and standard deviation over the draws. New items were held out with their votes; "
        "compared ones were not."
    )
    caption = "MAE with and without people's real votes, with one standard error."
    verdict, tests = judge(list(_contrasts(results, scores)), MEASURES["mae"])
    tables = {"votes": Table.of("Error with real votes", means, note), "votes_tests": tests}
    return Summary("Real votes", findings, tables, {"votes": caption}, verdict=verdict)


def _contrasts(results: StudyResults, scores: pd.DataFrame) -> Iterator[Contrast]:
    compared = {fold["dataset"]: fold["details"]["compared_share"] for fold in results.folds}
    groups = scores[scores["measure"] == "mae"].groupby(["dataset", "items", "method"], sort=False)
    for (dataset, items, method), rows in groups:
        if rows["votes"].nunique() > 1:
            # Most items are compared in every draw, so those scores overlap far more.
            share = compared[dataset]
            ratio = results.test_ratios[dataset] if items == "new" else share / (1 - share)
            name = f"{method} with votes against labels alone, for {items} items"
            voted = rows["n_comparisons"] > 0
            yield contrast(dataset, name, rows[voted], rows[~voted], ratio)
