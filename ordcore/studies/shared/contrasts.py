"""The verdict of a study that sets one condition against another on the same folds."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ordcore.core.errors import listing
from ordcore.evaluation.measures import Measure
from ordcore.evaluation.significance import (
    ALPHA,
    Difference,
    FoldDifferences,
    across_folds,
    holm_corrected,
)
from ordcore.pipeline.steps.statistics import StudyResults
from ordcore.pipeline.summary import Table

FOLD_TEST = "Nadeau and Bengio's corrected t-test for overlapping folds"
DIFFERENCE_HEADER = ["Difference", "95% low", "95% high", "Effect size", "p"]
DIFFERENCE_NOTE = (
    "The effect size is the matched-pairs rank-biserial correlation, from -1 to 1. p is two-sided "
    "and corrected by Holm's method, and is in bold below 0.05. The intervals are not corrected."
)
OUTCOMES = (
    "Significantly better",
    "Significantly worse",
    "No significant difference",
    "Not tested",
)


class Contrast(NamedTuple):
    dataset: str
    # Such as "SVORIM+ against SVORIM".
    name: str
    differences: FoldDifferences


def contrast(
    results: StudyResults, name: str, first: Any, second: Any, test_ratio: float | None = None
) -> Contrast:
    """`first` and `second` are rows of one dataset's scores. A trial's rows are averaged."""
    dataset = first["dataset"].iloc[0]
    ratio = results.test_ratios[dataset] if test_ratio is None else test_ratio
    first, second = (rows.groupby("trial")["value"].mean() for rows in (first, second))
    return Contrast(dataset, name, FoldDifferences((first - second).to_numpy(float), ratio))


def judge(contrasts: Iterable[Contrast], measure: Measure) -> tuple[list[str], Table]:
    """The verdict's sentences, and the table of the tests that it rests on."""
    contrasts = list(contrasts)
    found = holm_corrected([across_folds([each.differences]) for each in contrasts])
    title, keys = f"Tests of {measure.title}", ["Dataset", "Comparison"]
    if not found:
        nothing = "The study has no two conditions to test against each other."
        return [nothing], differences_table(title, keys, [], nothing)
    named: dict[str, list[str]] = {each: [] for each in OUTCOMES}
    rows = []
    for (dataset, name, _), difference in zip(contrasts, found, strict=True):
        rows.append([dataset, name, *cells(difference)])
        kind = outcome(difference, measure)
        named[kind].append(f"{name} on {dataset} ({difference.estimate:+z.3f})")
    verdict = [f"{kind}: {listing(names, 4)}." for kind, names in named.items() if names]
    verdict.append(
        f"These are changes in {measure.title}, by {FOLD_TEST}, with Holm's correction at 5%."
    )
    return verdict, differences_table(title, keys, rows, f"By {FOLD_TEST}.")


def differences_table(title: str, keys: list[str], rows: list[list[Any]], note: str) -> Table:
    """Each row has a value for each of `keys`, and then the `cells` of a difference."""
    header = [*keys, *DIFFERENCE_HEADER]
    table = Table(title, header, rows, f"{note} {DIFFERENCE_NOTE}" if rows else note)
    table.short_columns = list(range(len(keys), len(header) - 1))
    return table.mark_significant(range(len(header) - 1, len(header)), ALPHA)


def outcome(difference: Difference, measure: Measure) -> str:
    """One of OUTCOMES, for the first of the two conditions."""
    better, worse, alike, untested = OUTCOMES
    if difference.is_significant:
        return better if measure.sign * (difference.estimate or difference.effect) < 0 else worse
    return untested if isinstance(difference.p, str) and difference.effect != 0 else alike


def cells(difference: Difference) -> list[Any]:
    """Under DIFFERENCE_HEADER."""
    return [difference.estimate, difference.low, difference.high, difference.effect, difference.p]
