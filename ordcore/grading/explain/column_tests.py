"""For each column, test that it has no effect, and that its effect is the same at every cut."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from ordcore.core import progress
from ordcore.grading.explain.columns import Terms
from ordcore.grading.explain.identification import flat_directions, products
from ordcore.grading.explain.sample import MAX_PARAMETERS, Sample
from ordcore.grading.rows import Rows
from ordcore.latent.regression.estimate import Estimate
from ordcore.solvers.threads import one_blas_thread

HEADER = ["term", "df", "p", "p_proportional"]
LEVEL = 0.05


@dataclass
class ColumnTests:
    sample: Sample
    terms: Terms
    estimate: Estimate
    # Of the grades with no votes.
    alone: Estimate

    @cached_property
    @one_blas_thread()
    def rows(self) -> Rows:
        with progress.steps("Testing the columns", self.terms.columns) as each_column:
            rows = [
                [column.name, *self._no_effect(at), self._proportional(at)]
                for at, column in enumerate(each_column)
            ]
        if self.sample.random:
            # An sd cannot be below 0, which halves the chance.
            p = 0.5 * _likelihood_ratio(self.alone, replace(self.alone, group=None), 1)
            rows.append([self.sample.random, 1, p, np.nan])
        return Rows.of_columns(HEADER, zip(*rows, strict=True))

    @property
    def significant(self) -> list[str]:
        return self._rejecting("p")

    @property
    def non_proportional(self) -> list[str]:
        """The columns that should be nominal, and are not."""
        rejecting = self._rejecting("p_proportional")
        return [name for name in rejecting if name not in self.sample.nominal]

    def _rejecting(self, test: str) -> list[str]:
        """The columns whose test rejects, with Bonferroni's correction for their number."""
        columns = self.terms.columns
        found = zip(columns, self.rows.column(test), strict=False)
        return [each.name for each, p in found if p is not None and p < LEVEL / len(columns)]

    def _no_effect(self, column: int) -> tuple[int, float]:
        """The degrees of freedom, and the p-value."""
        estimate, marks, is_own = self.estimate, self.estimate.marks, self.terms.owner == column
        places = np.concatenate([marks.places_of(at) for at in np.flatnonzero(is_own).tolist()])
        if estimate.votes is None:
            without = replace(estimate, marks=marks.with_terms(~is_own))
            return len(places), _likelihood_ratio(estimate, without, len(places))
        # Wald's test, since a likelihood ratio would take marks and votes as independent.
        own = estimate.full.parameters[places]
        statistic = own @ np.linalg.solve(estimate.covariance[np.ix_(places, places)], own)
        return len(places), float(chdtrc(len(places), statistic))

    def _proportional(self, column: int) -> float:
        """This uses the grades alone, since votes know nothing of the cuts."""
        marks = self.alone.marks
        turned = replace(marks, is_nominal=marks.is_nominal ^ (self.terms.owner == column))
        if marks.n_cuts == 1 or turned.size > MAX_PARAMETERS or not self._grades_suffice:
            return np.nan
        other = replace(self.alone, marks=turned)
        # Cuts that cross without end give probabilities above 1, and a meaningless likelihood.
        if other.is_separated and turned.count_crossings(other.fixed.parameters):
            other = other.with_ordered_cuts()
            if other.is_separated and other.marks.count_crossings(other.fixed.parameters):
                return np.nan
        larger, smaller = (other, self.alone) if turned.size > marks.size else (self.alone, other)
        return _likelihood_ratio(larger, smaller, abs(turned.size - marks.size))

    @cached_property
    def _grades_suffice(self) -> bool:
        is_collinear = flat_directions(products(self.alone.marks.values)).size > 0
        return not (is_collinear or self.alone.is_separated)


def _likelihood_ratio(larger: Estimate, smaller: Estimate, df: int) -> float:
    """The p-value of that test, or NaN if either fit failed."""
    if not (larger.quick.has_converged and smaller.quick.has_converged):
        return np.nan
    gain = larger.quick.log_likelihood - smaller.quick.log_likelihood
    return float(chdtrc(df, max(2 * gain, 0.0)))
