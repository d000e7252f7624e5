"""The findings and tables of the entropy study."""

from collections.abc import Iterator

from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.shared.contrasts import Contrast, contrast, extremes
from ordcore.studies.shared.subset_tables import curves, point_means, with_verdict


def summarise(results: StudyResults) -> Summary:
    means, measure = point_means(results, ["entropy", "label_share"])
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
    summary = Summary("Information in bits", findings, tables, {"figure10_entropy": caption})
    return with_verdict(summary, "entropy", results, list(_contrasts(results)))


def _contrasts(results: StudyResults) -> Iterator[Contrast]:
    """The largest share in labels against the smallest, over the totals that have both."""
    for dataset, method, rows in curves(results):
        most, least = extremes(rows, "label_share")
        totals = set(most["entropy"]) & set(least["entropy"])
        if totals and rows["label_share"].nunique() > 1:
            high, low = rows["label_share"].max(), rows["label_share"].min()
            name = f"{method} with {high:.0%} of the bits in labels against {low:.0%}"
            most, least = (each[each["entropy"].isin(totals)] for each in (most, least))
            yield contrast(dataset, name, most, least, results.test_ratios[dataset])
