"""Join the votes to the grades, if the two tell the same story."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from ordcore.core.arrays import Floats, Ints
from ordcore.grading.explain.columns import Terms
from ordcore.grading.explain.identification import flat_directions, products
from ordcore.grading.explain.sample import Sample
from ordcore.latent.regression.estimate import Estimate
from ordcore.latent.regression.maximum import Point

# The votes are left out if chance would give such a disagreement so seldom.
LEVEL = 0.05
# The joint effects are a product of a size, from the grades, and a direction, from the votes. Its
# error is near normal only if each is this many standard errors from 0, with so many votes a term.
CLEAR, VOTES_PER_TERM = 3.0, 20


class Agreement(NamedTuple):
    """The likelihood ratio test that the effects on the votes are a multiple of those on grades."""

    statistic: float = np.nan
    df: int = 0
    p: float = np.nan
    # That multiple. It is NaN if the votes show no effect.
    ratio: float = np.nan
    # The column in which the two differ most.
    column: str = ""
    # How many standard errors from 0 the grades put that multiple of the votes' effects.
    clarity: float = np.nan
    # The raters whom the others overruled, or who are proxies.
    left_out: tuple[str, ...] = ()

    @property
    def is_different(self) -> bool:
        return self.p < LEVEL

    @property
    def is_reversed(self) -> bool:
        return self.ratio < 0 and self.clarity >= CLEAR

    @property
    def are_votes_used(self) -> bool:
        return self.ratio > 0 and self.clarity >= CLEAR and not self.is_different


def join_votes(
    sample: Sample, terms: Terms, values: Floats, alone: Estimate, group: Ints | None
) -> tuple[Estimate, Agreement]:
    """`values` and `group` are those of all the sample's rows."""
    from ordcore.latent.regression.vote_effects import measure_effects  # Slow to import.

    assert sample.votes is not None
    votes, marks = sample.votes.changed(items=values.T.copy()), alone.marks
    if sample.groups is not None:  # A group's effect may show in its votes too.
        votes = votes.changed(cohorts=sample.groups[sample.rows])
    if marks.is_nominal.all() or votes.n_bought < VOTES_PER_TERM * len(values):
        return alone, Agreement()
    effects = measure_effects(votes, marks.is_nominal)
    if effects is None or not _is_clear(effects.measured):
        return alone, Agreement()
    joint = alone.with_votes(effects, group)
    statistic = max(2 * (alone.quick.log_likelihood - joint.quick.log_likelihood), 0.0)
    # One of the votes' measures sets the ratio, and one stands in for each that the grades lack.
    df = max(len(effects.measured) - 1 - flat_directions(products(marks.values)).shape[1], 0)
    parameters = joint.quick.parameters
    scores = _score_tests(effects.at(joint.fixed.parameters), joint.fixed.information)
    without = replace(alone, marks=marks.with_terms(marks.is_nominal))
    gain = joint.quick.log_likelihood - effects.at(parameters).value - without.quick.log_likelihood
    agreement = Agreement(
        statistic,
        df,
        float(chdtrc(df, statistic)) if df else np.nan,
        effects.ratio(parameters),
        terms.columns[terms.owner[~marks.is_nominal][scores[: marks.n_effects].argmax()]].name,
        np.sqrt(max(2 * gain, 0.0)),
        tuple(effects.left_out),
    )
    return joint if agreement.are_votes_used else alone, agreement


def _is_clear(measured: Floats) -> bool:
    """Whether noise would reach so far as seldom as one estimate is `CLEAR` errors from 0."""
    return bool(chdtrc(len(measured), measured @ measured) < chdtrc(1, CLEAR**2))


def _score_tests(votes: Point, joint: Floats) -> Floats:
    """For each parameter, the statistic for letting it differ between the votes and the grades."""
    own = votes.information
    assert own is not None
    variances = (own - own @ np.linalg.pinv(joint) @ own).diagonal()
    return np.asarray(votes.gradient**2 / variances.clip(min=1e-9))
