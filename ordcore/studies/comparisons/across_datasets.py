"""Two further views across the datasets: a Bayesian test, and ratios to a reference method."""

from typing import Any

from ordcore.evaluation.measures import described
from ordcore.evaluation.significance import MIN_PAIRS, bayesian_signed_rank, geometric_mean
from ordcore.pipeline.summary import Table
from ordcore.studies.comparisons.pairwise import Means, PairwiseTests
from ordcore.studies.comparisons.paper_tables import NO_PAIRS


def bayesian_table(pairwise: PairwiseTests, rope: float) -> Table:
    """`rope` is half the width of the region of practical equivalence."""
    measure, by_dataset = described(pairwise.main), pairwise.means.tables[pairwise.main]
    rows: list[list[Any]] = []
    for rival in pairwise.rivals:
        worse_by = (measure.sign * (by_dataset[pairwise.leader] - by_dataset[rival])).dropna()
        if len(worse_by) >= MIN_PAIRS:
            chances = bayesian_signed_rank(worse_by.to_numpy(), rope)
            rows.append([pairwise.leader, rival, len(worse_by), *chances])
    note = (
        f"The Bayesian signed-rank test on the datasets' mean {measure.title}: the probability "
        f"that the method is better than the rival by more than {rope:g}, that the two are "
        "practically equivalent, and that it is worse. The verdict does not rest on this test."
    )
    if not pairwise.has_focus:
        note += " The method was picked for its scores, which flatters it."
    if not rows:
        note = f"Empty, since it needs {MIN_PAIRS} datasets." if pairwise.rivals else NO_PAIRS
    header = ["Method", "Rival", "Datasets", "Better", "Equivalent", "Worse"]
    return Table("Bayesian signed-rank tests", header, rows, note, short_columns=[3, 4, 5])


def ratios_table(means: Means, reference: str) -> Table:
    rows = []
    for name in means.tables:
        scores = means.with_reported(name)
        for method in scores.columns.drop(reference):
            pairs = scores[[method, reference]]
            pairs = pairs[(pairs > 0).all(axis=1)]
            if len(pairs):
                ratios = (pairs[method] / pairs[reference]).to_numpy()
                rows.append([described(name).title, method, len(pairs), *geometric_mean(ratios)])
    note = (
        f"The geometric mean over the datasets of each method's mean score divided by that of "
        f"{reference}, with a t-interval on the logarithms. For an error, less than 1 is better. A "
        "dataset is left out where either score is not above 0."
    )
    if not rows:
        note = f"Empty, since no other method has a score above 0 where {reference} has one."
    header = ["Measure", "Method", "Datasets", "Ratio", "95% low", "95% high"]
    return Table(f"Ratios to {reference}", header, rows, note, short_columns=[3, 4, 5])
