"""The findings and tables of the amount study."""

from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.subset_tables import point_means, with_omissions


def summarise(results: StudyResults) -> Summary:
    means, measure = point_means(results, ["share"])
    findings = []
    voting = means[means["Method"].isin(results.params["voting"])]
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
    summary = Summary("The amount of comparisons", findings, tables, {"figure7_amount": caption})
    return with_omissions(summary, "amount", results)
