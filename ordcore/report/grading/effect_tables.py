"""The tables of `ordcore explain` as people read them, in a terminal, on a page or in LaTeX."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ordcore.grading.explain.explain import Explanation


class EffectTable(NamedTuple):
    """Every cell is text. The first column has names, and the others have numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str
    # For each column, the numbers by which a page sorts it.
    orders: Sequence[Sequence[float | None]]

    def filled(self) -> "EffectTable":
        """Without the columns that are empty."""
        kept = [at for at in range(len(self.header)) if any(row[at] for row in self.rows)]
        header, *rows = ([row[at] for at in kept] for row in (self.header, *self.rows))
        return self._replace(header=header, rows=rows, orders=[self.orders[at] for at in kept])


def p_text(p: float | None) -> str:
    return "" if p is None else "<0.0001" if p < 0.0001 else f"{p:.4f}" if p < 0.1 else f"{p:.2f}"


def p_equals(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p_text(p)}"


def rounded(value: float | None, error: float) -> str:
    """To the error's second digit, or to three decimals, since columns come in any units."""
    if value is None:
        return "no limit"
    decimals = max(1 - math.floor(math.log10(error)), 3 if error < 10 else 0)
    return f"{value:z.{decimals}f}" if decimals < 9 and abs(value) < 1e9 else f"{value:.2e}"


def _odds(estimate: float, low: float, high: float) -> str:
    """With three digits, or with more where those would hide the interval's width."""
    digits = 3 + max(0, -1 - math.floor(math.log10(high - low + 1e-12)))

    def text(logit: float) -> str:
        if abs(logit) > math.log(1e6):
            return ">1000000" if logit > 0 else "<0.000001"
        return f"{math.exp(logit):.{max(0, digits - 1 - math.floor(logit / math.log(10)))}f}"

    return f"{text(estimate)} ({text(low)} to {text(high)})"


def references(found: Explanation) -> str:
    """A sentence, if any column has levels."""
    firsts = [f"{each.name}[{each.levels[0]}]" for each in found.terms.columns if each.levels]
    return f"Levels are compared with {', '.join(firsts)}." if firsts else ""


def effects_table(found: Explanation) -> EffectTable:
    rows = []
    for at, (term, estimate, error, _, p, low, high, _) in enumerate(found.rows.rows):
        value, se, *ends = (rounded(each, error) for each in (estimate, error, low, high))
        is_effect, odds = at < found.n_effects, ""
        if is_effect and found.link == "logit":
            odds = _odds(estimate, low, high)
        rows.append([term, value, se, " to ".join(ends), p_text(p) * is_effect, odds])
    note = "A positive effect means higher grades. "
    if any(each.levels is None for each in found.terms.columns):
        note += "That of a number is for one unit of it. "
    header = ["Term", "Estimate", "SE", "95% interval", "p", "Odds ratio"]
    title = f"Effects on {found.sample.label}, with the {found.link} link"
    numbers = map(found.rows.column, ("estimate", "se", "low", "p", "estimate"))
    orders = [[None] * len(rows), *numbers]
    return EffectTable(title, header, rows, f"{note}{references(found)}".strip(), orders).filled()


def tests_table(found: Explanation) -> EffectTable:
    rows = [[term, str(df), *map(p_text, p)] for term, df, *p in found.tests.rows.rows]
    test = "Wald's statistic" if found.estimate.votes else "the likelihood ratio"
    note = f"The test of no effect is for the whole column, and uses {test}."
    if len(found.sample.scale) > 2:
        note += " A small p in the last column means that the effect differs from cut to cut."
        if not all(row[-1] for row in rows[: len(found.terms.columns)]):
            note += " It is blank where the grades are too few to give an effect at each cut."
    same = "p, proportional odds" if found.link == "logit" else "p, one effect at all cuts"
    orders = [[None] * len(rows), *map(found.tests.rows.column, ("df", "p", "p_proportional"))]
    return EffectTable("Tests", ["Column", "df", "p, no effect", same], rows, note, orders).filled()
