"""Estimate the columns' effects on the grades, and test them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.errors import InputError, unknown_name
from ordcore.core.normal import Z
from ordcore.data.names import numbered
from ordcore.grading.explain.agreement import Agreement, join_votes
from ordcore.grading.explain.column_tests import ColumnTests
from ordcore.grading.explain.columns import Terms
from ordcore.grading.explain.identification import (
    refuse_collinear,
    require_effects,
)
from ordcore.grading.explain.sample import Sample
from ordcore.grading.rows import Rows
from ordcore.latent.regression.cumulative import CumulativeModel
from ordcore.latent.regression.estimate import Estimate
from ordcore.latent.regression.links import LINKS
from ordcore.solvers.threads import one_blas_thread

HEADER = ["term", "estimate", "se", "z", "p", "low", "high", "odds_ratio"]
GRADES_PER_PARAMETER = 10
MAX_POINTS = 100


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
            return self._rows_of(_checked(self.sample, self.terms, self.alone, may_refine=False))
        return None

    @cached_property
    def tests(self) -> ColumnTests:
        return ColumnTests(self.sample, self.terms, self.estimate, self.alone)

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
        return self.estimate.marks.count_crossings(self.estimate.full.parameters)

    @cached_property
    def spreads(self) -> Floats:
        """For each term, the standard deviation of its values; 1 for a level.

        It is taken among the grades, or among all the items if the graded ones have one value.
        """
        marks = self.estimate.marks
        among_grades = [np.cov(each, aweights=marks.weight, ddof=0) for each in marks.values]
        variances = np.where(np.ptp(marks.values, axis=1) > 0, among_grades, 1.0)
        is_number = [self.terms.columns[at].levels is None for at in self.terms.owner]
        return np.where(is_number, np.sqrt(variances) * self.terms.scales, 1.0)

    def _rows_of(self, estimate: Estimate) -> Rows:
        factors = np.array(list(self._in_own_units(estimate)))
        value = factors @ estimate.full.parameters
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
            sd, error = abs(estimate.full.parameters[-1]), estimate.covariance[-1, -1] ** 0.5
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
            factors = np.zeros(len(estimate.full.parameters))
            factors[place] = 1.0 if term < 0 else 1 / terms.scales[term]
            for other in range(len(terms.names)) if term < 0 else ():
                own = marks.places_of(other)[cuts.index(place) if marks.is_nominal[other] else 0]
                factors[own] = terms.centres[other] / terms.scales[other]
            yield factors


@one_blas_thread()
def explain(sample: Sample, link: str, points: int | None) -> Explanation:
    """`points` are those of the quadrature. By default they are chosen."""
    if link not in LINKS:
        raise unknown_name("link", link, LINKS)
    if points is not None and not (sample.random and points in range(1, MAX_POINTS + 1)):
        raise InputError(f"--points needs --random, and a whole number from 1 to {MAX_POINTS}.")
    terms, values = Terms.standardised(sample.columns, sample.rows)
    refuse_collinear(terms, values)
    n_graded, group = len(sample.graded), _groups(sample)
    is_nominal = np.array([terms.columns[at].name in sample.nominal for at in terms.owner])
    graded, n_cuts = values[:, :n_graded], len(sample.scale) - 1
    marks = CumulativeModel(LINKS[link], graded, is_nominal, sample.position, sample.weight, n_cuts)
    alone = Estimate(marks, None if group is None else group[:n_graded], int(points or 1))
    if sample.votes is None:
        estimate = _checked(sample, terms, alone, points is None)
        return Explanation(sample, link, terms, estimate, estimate, None)
    estimate, agreement = join_votes(sample, terms, values, alone, group)
    try:
        estimate = _checked(sample, terms, estimate, points is None)
    except InputError as error:
        if agreement.are_votes_used:
            raise
        raise InputError(
            f"{error} The votes are too few, or too unlike the grades, to help."
        ) from None
    if estimate.votes is None:
        alone = estimate
    elif estimate.n_points != alone.n_points:  # A copy would have to be fitted again.
        alone = replace(alone, n_points=estimate.n_points)
    return Explanation(sample, link, terms, estimate, alone, agreement)


def _checked(sample: Sample, terms: Terms, estimate: Estimate, may_refine: bool) -> Estimate:
    if estimate.votes is None and len(sample.others):
        refuse_collinear(terms, estimate.marks.values, " among the graded items")
    require_effects(sample, terms, estimate)
    if may_refine and (finer := estimate.with_enough_points()) is not estimate:
        return _checked(sample, terms, finer, may_refine=False)
    return estimate


def _groups(sample: Sample) -> Ints | None:
    """For each of the sample's rows. A group that has no grade is -1."""
    if sample.groups is None:
        return None
    place = {name: at for at, name in enumerate(numbered(sample.groups[sample.graded])[0])}
    return np.array([place.get(name, -1) for name in sample.groups[sample.rows].tolist()])
