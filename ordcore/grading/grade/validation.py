"""Cross-validate the labels. Each fold's model also grades some ungraded items, for comparison."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.likeness import design_effect
from ordcore.core.randomness import stream
from ordcore.grading.grade.folds import kept_together, label_folds
from ordcore.grading.grade.learner import HeldOut, Learner, expected_errors
from ordcore.grading.project import Project

ON_COMPARED, ON_NEW = "on compared items", "on new items"
# The fewest graded items with votes of their own from which that error is estimated.
MIN_COMPARED = 5
# The labelled items are compared with so many ungraded ones, if there are at least the fewest.
N_REFERENCE, MIN_REFERENCE = 400, 10
# A kind of item is common if it has this share of the ungraded ones.
COMMON = 0.25


class OfKind(NamedTuple):
    """Predictions for items as compared ones, or as new ones."""

    # For the labelled items, and which of them can be of that kind.
    held_out: HeldOut
    is_tested: NDArray[np.bool_]
    # By each fold's model, for the reference items that can.
    others: list[HeldOut]


class Difficulty(NamedTuple):
    # The error that the folds' models expect on the ungraded items, and its ratio to that which
    # they expect on the held-out labels.
    expected: float
    ratio: float
    # By how many standard errors the labelled items are the harder.
    errors: float


@dataclass
class Validation:
    project: Project
    # For the labelled items: with their votes, as if they were new, and the fold of each.
    held_out: HeldOut
    as_new: HeldOut
    fold: Ints
    # A sample of the ungraded items, or of all if those are too few; and the same for it, by fold.
    reference: Ints
    of_reference: list[HeldOut]
    of_reference_as_new: list[HeldOut]

    @property
    def has_ungraded(self) -> bool:
        """Whether there are enough to compare the labelled items with."""
        return bool((self.project.position[self.reference] < 0).all())

    @cached_property
    def units(self) -> Ints:
        """A number for each labelled item, which it shares with its group and with its copies."""
        return kept_together(self.project, self.project.labelled)

    @cached_property
    def compared_share(self) -> float:
        """Of the ungraded items, or of all if there are none."""
        compared, ungraded = self.project.is_compared, self.project.is_predictable
        return float(compared[ungraded].mean() if ungraded.any() else compared.mean())

    def can_test_compared(self, weight: Floats) -> bool:
        return bool(self.of_kind(ON_COMPARED).is_tested[weight > 0].sum() >= MIN_COMPARED)

    @property
    def common_kinds(self) -> list[str]:
        """The kinds of item for which the labels must stand."""
        can_test = self.can_test_compared(np.ones(len(self.fold)))
        share = self.compared_share if can_test else 0.0
        return [kind for kind, its in ((ON_COMPARED, share), (ON_NEW, 1 - share)) if its >= COMMON]

    def of_kind(self, kind: str) -> OfKind:
        if kind == ON_NEW:
            return OfKind(self.as_new, np.ones(len(self.fold), bool), self.of_reference_as_new)
        is_compared = self.project.is_compared
        others = [each.of_rows(is_compared[self.reference]) for each in self.of_reference]
        return OfKind(self.held_out, is_compared[self.project.labelled], others)

    def difficulty(self, weight: Floats, kind: str) -> Difficulty:
        """For a random sample, each item's rank in expected error among the others is uniform."""
        held_out, is_tested, others = self.of_kind(kind)
        if len(others[0].score) < MIN_REFERENCE:
            return Difficulty(0.0, 1.0, 0.0)
        share = (weight / weight[is_tested].sum())[is_tested]
        own = expected_errors(held_out)[is_tested].round(9)
        theirs = np.array([expected_errors(each).round(9) for each in others])
        ranks, fold = np.empty(len(own)), self.fold[is_tested]
        for at, errors in enumerate(np.sort(theirs)):
            places = [errors.searchsorted(own[fold == at], side) for side in ("left", "right")]
            ranks[fold == at] = np.mean(places, axis=0) / len(errors)
        group = self.units[is_tested]
        variance = (share @ share * design_effect(ranks, group) + 1 / theirs.shape[1]) / 12
        expected, errors = share @ theirs.mean(axis=1)[fold], (share @ ranks - 0.5) / variance**0.5
        return Difficulty(*map(float, (expected, expected / (share @ own + 1e-12), errors)))


def cross_validate(learner: Learner, scores: Floats | None = None) -> Validation:
    """The method is tuned afresh inside every fold.

    Each fold's scores have a scale of their own, and are put on that of the items' `scores`.
    """
    project = learner.project
    folds, reference = label_folds(project), _reference(project)
    with progress.steps("Folds", folds) as each_fold:
        found = [learner.predict_also_as_new(*fold, reference) for fold in each_fold]
    with_votes, as_new = map(list, zip(*found, strict=True))
    start, rows = -len(reference), np.concatenate([test for _, test in folds])
    if scores is not None:
        with_votes = [_rescaled(each, scores[reference]) for each in with_votes]

    def of_labels(parts: list[HeldOut]) -> HeldOut:
        columns = zip(*(each.of_rows(slice(start)) for each in parts), strict=True)
        return HeldOut._make(map(np.concatenate, columns)).of_rows(np.argsort(rows))

    fold = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])[np.argsort(rows)]
    others = ([each.of_rows(slice(start, None)) for each in kind] for kind in (with_votes, as_new))
    return Validation(project, of_labels(with_votes), of_labels(as_new), fold, reference, *others)


def _reference(project: Project) -> Ints:
    rows = np.flatnonzero(project.is_predictable)
    if len(rows) < MIN_REFERENCE:
        rows = np.union1d(rows, project.labelled)
    rows = project.in_fixed_order(rows)
    return stream("reference").permutation(rows)[:N_REFERENCE]


def _rescaled(found: HeldOut, of_last: Floats) -> HeldOut:
    """So that the last rows have the mean and the spread of these scores."""
    own = found.score[-len(of_last) :]
    slope = of_last.std() / own.std() if own.std() > 1e-9 else 0.0
    return found._replace(score=of_last.mean() + slope * (found.score - own.mean()))
