"""The findings and tables of the amount study."""

from collections.abc import Iterator

from ordcore.pipeline.study_results import StudyResults
from ordcore.pipeline.summary import Summary, Table
from ordcore.studies.shared.contrasts import Contrast, contrast, extremes
from ordcore.studies.shared.subset_tables import curves, point_means, with_verdict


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
        "Mean and standard deviation over the folds. The simulated comparisons are nested "
        "subsets; the labels are fixed."
    )
    caption = f"{measure} as comparisons are added. Dashed lines are without comparisons."
    tables = {"amount": Table.of("Error by the number of comparisons", means, note)}
    summary = Summary("The amount of comparisons", findings, tables, {"figure7_amount": caption})
    return with_verdict(summary, "amount", results, list(_contrasts(results)))


def _contrasts(results: StudyResults) -> Iterator[Contrast]:
    for dataset, method, rows in curves(results):
        if rows["share"].nunique() > 1:
            most, least = rows["share"].max(), rows["share"].min()
            name = f"{method} with {most:.0%} of the simulated comparisons against {least:.0%}"
            yield contrast(dataset, name, *extremes(rows, "share"), results.test_ratios[dataset])
