"""The findings and tables of the votes study."""

import numpy as np

from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.averages import fold_means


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
    note = "Means over the draws. New items were held out with their votes; compared ones were not."
    caption = "MAE with and without people's real votes, with one standard error."
    return Summary(
        "Real votes",
        findings,
        {"votes": Table.of("Error with real votes", means, note)},
        {"votes": caption},
    )
