"""How wrong the predicted grades will be, from labels that each fit never saw."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ordcore.core.arrays import Floats, Ints
from ordcore.core.likeness import design_effect
from ordcore.grading.grade.folds import duplicate_groups, label_folds
from ordcore.grading.grade.sample import Sample
from ordcore.grading.grade.validation import ON_COMPARED, ON_NEW, Validation
from ordcore.grading.project import Project

# Folds share most of their labels, so their errors rise and fall together, and their mean varies
# more than independent errors would. benchmarks/honest_doubt.py measures how often this is enough.
WIDENING = 1.4
# Labels that are harder than the rest by so many standard errors overstate the error.
HARDER = 2.0
# Whoever picks examples of each grade may pick them from its middle, which nothing in the data
# shows. An item from anywhere in a grade is on average this far from its middle.
OFF_CENTRE = 0.25


class Estimate(NamedTuple):
    """The MAE with a 95% interval, and the share of wrong grades."""

    mae: float
    low: float
    high: float
    mze: float


NO_ESTIMATE = Estimate(*[np.nan] * 4)


def estimates_by_kind(
    validation: Validation, sample: Sample
) -> tuple[Estimate, dict[str, Estimate]]:
    """For the ungraded items as a whole; and where there are votes, for each kind of item."""
    new = estimate_of_kind(validation, sample, ON_NEW)
    if not validation.project.is_compared.any():
        return new, {}
    if not validation.can_test_compared(sample.weight):
        return new, {ON_NEW: new}
    compared, share = estimate_of_kind(validation, sample, ON_COMPARED), validation.compared_share
    whole = Estimate(*(share * a + (1 - share) * b for a, b in zip(compared, new, strict=True)))
    return whole, {ON_COMPARED: compared, ON_NEW: new}


def estimate_of_kind(validation: Validation, sample: Sample, kind: str) -> Estimate:
    """The error on the labels, allowing for how they may differ from the ungraded items."""
    project, (held_out, is_tested, _) = validation.project, validation.of_kind(kind)
    sample = replace(sample, weight=sample.weight * is_tested)
    mae, low, high, mze = estimate(project, held_out.position, sample)
    if validation.has_ungraded and not sample.is_drawn:
        expected, ratio, errors = validation.difficulty(sample.weight, kind)
        if errors > HARDER and ratio < 1:  # As those that `suggest` picks are.
            mae, low, mze = mae * ratio, low * ratio, mze * ratio
        # A few clear examples may pass for a fair sample, so the model's own doubt counts too.
        high = max(high * max(ratio, 1.0), expected) + sample.are_picked * OFF_CENTRE
    return Estimate(mae, low, min(high, project.grades.size - 1.0), mze)


def median_guesses(project: Project, sample: Sample) -> Ints:
    guess, weight = project.position.copy(), np.zeros(len(project.ids))
    weight[project.labelled] = sample.weight + 1e-9
    for train, test in label_folds(project):
        below = np.bincount(project.position[train], weight[train]).cumsum()
        guess[test] = below.searchsorted(below[-1] * (0.5 - 1e-12))
    return guess[project.labelled]


def estimate(project: Project, predicted: Ints, sample: Sample) -> Estimate:
    """From a prediction for each labelled item. Equal rows count as one."""
    all_errors, among = np.abs(predicted - project.position[project.labelled]), sample.weight > 0
    errors, group = all_errors[among], project.group[project.labelled][among]
    unit = np.unique(duplicate_groups(project, project.labelled)[among], return_inverse=True)[1]
    by_unit, wrong, weight = (
        np.bincount(unit, each) / np.bincount(unit)
        for each in (errors, errors > 0, sample.weight[among])
    )
    mae, mze = (float(np.average(each, weights=weight)) for each in (by_unit, wrong))
    low, high = interval(by_unit, design_effect(errors, group), len(np.unique(group)), weight)
    if sample.overlap:  # Those drawn are a sample of all the items, and not of the ungraded ones.
        others, share = all_errors[~among], sample.overlap
        mae, low, high, mze = (
            max(value - share * float(part.mean()), 0.0) / (1 - share)
            for value, part in ((mae, others), (low, others), (high, others), (mze, others > 0))
        )
    return Estimate(mae, low, min(high, project.grades.size - 1.0), min(mze, 1.0))


def interval(
    errors: Floats, inflation: Any = 1.0, n_groups: int = 1, weight: Floats | None = None
) -> tuple[float, float]:
    """A 95% interval for the mean error, whose variance is `inflation` times the usual one.

    It adds two hits and two misses, after Agresti and Coull, so that it has width without errors.
    """
    weight = np.ones(len(errors)) if weight is None else weight * weight.sum() / (weight @ weight)
    mean = float(np.average(errors, weights=weight))
    padded, weight = np.append(errors, [0, 0, 1, 1]), np.append(weight, np.ones(4))
    size, centre = weight.sum(), np.average(padded, weights=weight)
    # A few groups show little of how much groups differ.
    by_groups = stdtrit(n_groups - 1, 0.975) if n_groups > 1 else 0.0
    variance = weight @ (padded - centre) ** 2 / (size - 1) * inflation / size
    reach = max(WIDENING * stdtrit(size - 1, 0.975), by_groups) * np.sqrt(variance)
    return max(min(float(centre - reach), mean), 0.0), max(float(centre + reach), mean)
