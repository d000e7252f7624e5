"""What `ordcore explain` read and found, in words."""

from collections.abc import Iterator

import numpy as np
from tabulate import tabulate

from ordcore.core.errors import listing
from ordcore.core.terminal import printable
from ordcore.grading.explain.explain import Explanation
from ordcore.grading.explain.sample import Sample
from ordcore.report.grading.effect_tables import EffectTable, effects_table, p_equals, tests_table
from ordcore.report.grading.inputs import describe_votes


def describe_sample(sample: Sample) -> list[str]:
    """Lines of text. Those about a file are indented under it."""
    read, counts = sample.read, np.bincount(sample.position, sample.weight)
    scale = " < ".join(f"{g} ({n:,.0f})" for g, n in zip(sample.scale, counts, strict=True))
    lines = [f"Grades: {counts.sum():,.0f} used, {scale}"]
    if read.marks.grader is not None:
        lines.append(f"Each is the consensus of its graders: {listing(read.marks.graders()[0])}")
    kinds = {
        "Numbers": [each.name for each in sample.columns if not each.levels],
        "Categories": [
            f"{each.name} ({len(each.levels)})" for each in sample.columns if each.levels
        ],
    }
    lines += [f"{kind}: {listing(names, 20)}" for kind, names in kinds.items() if names]
    if sample.groups is not None:
        lines.append(f"Random effect: {sample.random} ({len(set(sample.groups[sample.graded])):,})")
    heading = f"{read.sheet.name}: {read.sheet.n_rows:,} rows ({read.sheet.form})"
    details = [f"  {line}" for line in lines + read.sheet.notes]
    return [heading, *details, *describe_votes(read.vote_files, None)]


def describe_explanation(found: Explanation) -> list[str]:
    return [
        *_in_text(effects_table(found)),
        "",
        *_in_text(tests_table(found)),
        "",
        *findings(found),
    ]


def _in_text(table: EffectTable) -> list[str]:
    rows = [list(map(printable, row)) for row in table.rows]
    sides = ["left"] + ["right"] * (len(table.header) - 1)
    text = tabulate(rows, table.header, "plain", disable_numparse=True, colalign=sides)
    return [f"{table.title}:", *(f"  {line}" for line in text.split("\n")), table.note]


def findings(found: Explanation) -> list[str]:
    clear = listing(map(repr, found.tests.significant), 20) or "none"
    first = f"Columns with a clear effect, allowing for the number of tests: {clear}."
    return [first, *_of_votes(found), *_of_model(found)]


def _of_model(found: Explanation) -> Iterator[str]:
    sample, estimate = found.sample, found.estimate
    yield f"The log likelihood of the grades is {estimate.log_likelihood:.2f}."
    if estimate.n_points > 1:
        yield (
            f"The random effect is integrated by adaptive quadrature with {estimate.n_points} "
            "points. --points 1 gives Laplace's approximation, which is biased for small groups."
        )
    for name in found.tests.non_proportional:
        yield (
            f"The effect of {name!r} differs from cut to cut, so its estimate is an average. To "
            "get one for each cut, name it in --nominal."
        )
    if count := found.n_crossings:
        yield (
            f"For {count:,.0f} of the grades, the nominal effects put the cuts out of order, so "
            f"the model does not hold at the extremes of {listing(map(repr, sample.nominal))}."
        )
    if found.has_few_grades:
        yield (
            f"With {sample.weight.sum():,.0f} grades for {estimate.marks.size} parameters, the "
            "intervals and tests are rough."
        )


def _of_votes(found: Explanation) -> Iterator[str]:
    if (test := found.agreement) is None:
        return
    if test.left_out:
        yield (
            f"The votes of {listing(map(repr, test.left_out))} are left out, as those of a proxy "
            "or of a rater whom the others overrule."
        )
    alone = "So the effects are from the grades alone."
    if found.estimate.marks.is_nominal.all():
        yield f"Votes say nothing of nominal effects. {alone}"
    elif np.isnan(test.ratio):
        yield f"The votes are too few or too mixed to show an effect. {alone}"
    elif test.is_different:
        yield (
            f"The votes and the grades do not tell the same story ({p_equals(test.p)}). They "
            f"differ most in {test.column!r}. {alone}"
        )
    elif test.is_reversed:
        yield (
            "The votes favour the items that the columns give lower grades. Check the order of the "
            f"grades, and which side a vote names. {alone}"
        )
    elif not test.are_votes_used:
        yield (
            "The grades follow the votes' effects too loosely to say how large those are. That "
            f"takes more grades. {alone}"
        )
    elif not test.df:
        yield (
            "The votes and the grades point the same way. Votes show only how effects compare with "
            "each other, and here they leave nothing to test."
        )
    else:
        yield (
            f"The test finds no disagreement between the votes and the grades "
            f"({p_equals(test.p)}). The estimates assume that raters and graders look for the "
            "same things."
        )
    if test.are_votes_used and found.narrowing is None:
        yield "The grades alone could not show all these effects."
    elif test.are_votes_used:
        yield (
            f"With the votes, the median interval is {found.narrowing:.2f} times as wide as from "
            "the grades alone."
        )
