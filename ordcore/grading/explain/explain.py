"""Estimate the columns' effects on the grades, and test them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError
from ordcore.data.names import numbered
from ordcore.grading.explain.agreement import Agreement, join_votes
from ordcore.grading.explain.columns import Terms
from ordcore.grading.explain.identification import (
    flat_directions,
    products,
    refuse_collinear,
    require_effects,
)
from ordcore.grading.explain.reading import MAX_PARAMETERS, Sample
from ordcore.grading.rows import Rows
from ordcore.latent.regression.cumulative import CumulativeModel
from ordcore.latent.regression.estimate import Estimate, Z
from ordcore.latent.regression.links import LINKS
from ordcore.solvers.threads import one_blas_thread

HEADER = ["term", "estimate", "se", "z", "p", "low", "high", "odds_ratio"]
TESTS_HEADER = ["term", "df", "p", "p_proportional"]
LEVEL = 0.05
GRADES_PER_PARAMETER = 10


class Parameter(NamedTuple):
    name: str
    place: int
    # The term whose effect it is, or -1 for a cut.
    term: int


@dataclass
class Explanation:
    sample: Sample
    link: str
    terms: Terms
    estimate: Estimate
    # Of the grades with no votes. It is the same estimate, unless votes are used.
    alone: Estimate
    agreement: Agreement | None

    @cached_property
    def parameters(self) -> list[Parameter]:
        """The effects in the order of their columns, and then the cuts."""
        marks, sample = self.estimate.marks, self.sample
        cuts = [f"{low}|{high}" for low, high in pairwise(sample.scale)]
        found = []
        for term, name in [*enumerate(self.terms.names), (-1, sample.label)]:
            is_by_cut = term < 0 or marks.is_nominal[term]
            names = [f"{name} at {cut}" for cut in cuts] if is_by_cut else [name]
            places = marks.places_of(term).tolist()
            found += [Parameter(*each, term) for each in zip(names, places, strict=True)]
        return found

    @property
    def n_effects(self) -> int:
        """They are the first rows of the table."""
        return len(self.parameters) - self.estimate.marks.n_cuts

    @cached_property
    @one_blas_thread()
    def rows(self) -> Rows:
        return self._rows_of(self.estimate)

    @cached_property
    @one_blas_thread()
    def rows_of_grades_alone(self) -> Rows | None:
        """None if the grades alone cannot show the effects."""
        if self.alone is self.estimate:
            return self.rows
        with suppress(InputError):
            return self._rows_of(_checked(self.sample, self.terms, self.alone))
        return None

    @cached_property
    @one_blas_thread()
    def test_rows(self) -> Rows:
        with progress.steps("Testing the columns", self.terms.columns) as each_column:
            rows = [self._tests_of(at) for at, _ in enumerate(each_column)]
        if self.sample.random:
            gain = self.alone.rough.log_likelihood - self.alone.fixed.log_likelihood
            # An sd cannot be below 0, which halves the chance.
            rows.append([self.sample.random, 1, 0.5 * _p_value(gain, 1), np.nan])
        return Rows.of_columns(TESTS_HEADER, zip(*rows, strict=True))

    @property
    def disproportionate(self) -> list[str]:
        """The columns that should be nominal."""
        return [
            name for name in self._rejecting("p_proportional") if name not in self.sample.nominal
        ]

    @property
    def significant(self) -> list[str]:
        return self._rejecting("p")

    def _rejecting(self, test: str) -> list[str]:
        """The columns whose test rejects, with Bonferroni's correction for their number."""
        columns = self.terms.columns
        found = zip(columns, self.test_rows.column(test), strict=False)
        return [each.name for each, p in found if p is not None and p < LEVEL / len(columns)]

    @cached_property
    def narrowing(self) -> float | None:
        """The median of the effects' errors, as shares of those from the grades alone."""
        if (alone := self.rows_of_grades_alone) is None:
            return None
        shares = np.divide(self.rows.column("se"), alone.column("se"))
        return float(np.median(shares[: self.n_effects]))

    @property
    def has_few_grades(self) -> bool:
        """Where the votes are used, the grades need to set only the cuts and the effects' size."""
        marks, votes = self.estimate.marks, self.estimate.votes
        size = marks.size - (len(votes.measured) - 1 if votes else 0)
        return bool(marks.weight.sum() < GRADES_PER_PARAMETER * size)

    @property
    def n_crossings(self) -> float:
        return self.estimate.marks.count_crossings(self.estimate.best.parameters)

    @cached_property
    def spreads(self) -> Floats:
        """For each term, the standard deviation of its values among the grades; 1 for a level."""
        marks = self.estimate.marks
        variances = [np.cov(each, aweights=marks.weight, ddof=0) for each in marks.values]
        is_number = [self.terms.columns[at].levels is None for at in self.terms.owner]
        return np.where(is_number, np.sqrt(variances) * self.terms.scales, 1.0)

    def _rows_of(self, estimate: Estimate) -> Rows:
        factors = np.array(list(self._in_own_units(estimate)))
        value = factors @ estimate.best.parameters
        error = np.sqrt(((factors @ estimate.covariance) * factors).sum(axis=1))
        with np.errstate(over="ignore"):
            odds = np.exp(value) if self.link == "logit" else np.nan * value
        odds[~np.isfinite(odds) | (np.arange(len(odds)) >= self.n_effects)] = np.nan
        z, names = value / error, [each.name for each in self.parameters]
        numbers = [
            value,
            error,
            z,
            2 * ndtr(-np.abs(z)),
            value - Z * error,
            value + Z * error,
            odds,
        ]
        if self.sample.random:
            sd, error = abs(estimate.best.parameters[-1]), estimate.covariance[-1, -1] ** 0.5
            with progress.stage("Finding the interval of the random effect"):
                last = sd, error, np.nan, np.nan, *estimate.interval_of_sd(), np.nan
            numbers = [np.append(*each) for each in zip(numbers, last, strict=True)]
            names.append(f"{self.sample.random} sd")
        return Rows.of_columns(HEADER, [names, *numbers])

    def _in_own_units(self, estimate: Estimate) -> Iterator[Floats]:
        """For each of `parameters`, its factors on those that were fitted."""
        marks, terms = estimate.marks, self.terms
        cuts = marks.places_of(-1).tolist()
        for _, place, term in self.parameters:
            factors = np.zeros(len(estimate.best.parameters))
            factors[place] = 1.0 if term < 0 else 1 / terms.scales[term]
            for other in range(len(terms.names)) if term < 0 else ():
                own = marks.places_of(other)[cuts.index(place) * marks.is_nominal[other]]
                factors[own] = terms.centres[other] / terms.scales[other]
            yield factors

    def _tests_of(self, column: int) -> list[object]:
        estimate, marks, is_own = self.estimate, self.estimate.marks, self.terms.owner == column
        places = np.concatenate([marks.places_of(at) for at in np.flatnonzero(is_own).tolist()])
        if estimate.votes is None:
            without = replace(estimate, marks=marks.with_terms(~is_own))
            gain = estimate.rough.log_likelihood - without.rough.log_likelihood
        else:  # Wald's test, since a likelihood ratio would take marks and votes as independent.
            own = estimate.best.parameters[places]
            gain = own @ np.linalg.solve(estimate.covariance[np.ix_(places, places)], own) / 2
        name = self.terms.columns[column].name
        return [name, len(places), _p_value(gain, len(places)), self._p_proportional(column)]

    def _p_proportional(self, column: int) -> float:
        """From the grades alone, since votes know nothing of the cuts."""
        alone, marks = self.alone, self.alone.marks
        turned = replace(marks, is_nominal=marks.is_nominal ^ (self.terms.owner == column))
        if marks.n_cuts == 1 or turned.size > MAX_PARAMETERS or not self._grades_suffice:
            return np.nan
        other = replace(alone, marks=turned)
        # Cuts that cross without end give chances above 1, and so a likelihood that means nothing.
        if not other.is_finite and turned.count_crossings(other.fixed.parameters):
            return np.nan
        gain = abs(other.rough.log_likelihood - alone.rough.log_likelihood)
        return _p_value(gain, abs(turned.size - marks.size))

    @cached_property
    def _grades_suffice(self) -> bool:
        return self.alone.is_finite and not flat_directions(products(self.alone.marks.values)).size


@one_blas_thread()
def explain(sample: Sample, link: str) -> Explanation:
    terms, values = Terms.standardised(sample.columns, sample.rows)
    refuse_collinear(terms, values)
    n_graded, group = len(sample.graded), _groups(sample)
    is_nominal = np.array([terms.columns[at].name in sample.nominal for at in terms.owner])
    graded, n_cuts = values[:, :n_graded], len(sample.scale) - 1
    marks = CumulativeModel(LINKS[link], graded, is_nominal, sample.position, sample.weight, n_cuts)
    alone = Estimate(marks, None if group is None else group[:n_graded])
    if sample.votes is None:
        estimate = _checked(sample, terms, alone)
        return Explanation(sample, link, terms, estimate, estimate, None)
    estimate, agreement = join_votes(sample, terms, values, alone, group)
    try:
        estimate = _checked(sample, terms, estimate)
    except InputError as error:
        if agreement.are_votes_used:
            raise
        raise InputError(
            f"{error} The votes cannot help, as they do not match the grades."
        ) from None
    alone = replace(alone, n_points=estimate.n_points) if estimate.votes else estimate
    return Explanation(sample, link, terms, estimate, alone, agreement)


def _checked(sample: Sample, terms: Terms, estimate: Estimate) -> Estimate:
    if estimate.votes is None and len(sample.others):
        refuse_collinear(terms, estimate.marks.values, " among the graded items")
    require_effects(terms, estimate, sample.random)
    if (finer := estimate.with_enough_points()) is not estimate:
        require_effects(terms, finer, sample.random)
    return finer


def _groups(sample: Sample) -> Ints | None:
    """For each of the sample's rows. A group that has no grade is -1."""
    if sample.groups is None:
        return None
    place = {name: at for at, name in enumerate(numbered(sample.groups[sample.graded])[0])}
    return np.array([place.get(name, -1) for name in sample.groups[sample.rows].tolist()])


def _p_value(gain: float, df: int) -> float:
    """Of the likelihood ratio test, from the gain in log likelihood."""
    return float(chdtrc(df, max(2 * gain, 0.0)))
