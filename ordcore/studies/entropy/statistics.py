"""The findings and tables of the entropy study."""

from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.subset_tables import point_means, with_omissions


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
    caption = f"Figure 10. {measure} against the total information, by the share that is in labels."
    bits = {fold["dataset"]: fold["details"]["label_entropy"] for fold in results.folds}
    told = ", ".join(f"{value:.2f} bits on {name}" for name, value in bits.items())
    note = f"Means over the folds. A comparison counts as 1 bit, and a label as {told}."
    tables = {"entropy": Table.of("Error by information", means, note)}
    summary = Summary("Information in bits", findings, tables, {"figure10_entropy": caption})
    return with_omissions(summary, "entropy", results)
