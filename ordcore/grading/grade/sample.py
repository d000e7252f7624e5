"""Whether the labelled items stand for the ungraded ones, so that an error can be promised.

If they do not, some items are drawn at random. Once those have grades, they serve instead.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from ordcore.core.arrays import Floats, Ints
from ordcore.core.likeness import Profile
from ordcore.features.unusual import columns_that_differ, profile_of
from ordcore.grading.grade.balance import are_picked_by_grade
from ordcore.grading.grade.learner import HeldOut, Learner
from ordcore.grading.grade.validation import MIN_REFERENCE, ON_COMPARED, Validation
from ordcore.grading.project import Project
from ordcore.latent.graph import connected_sets
from ordcore.models.fusion.labels.corrections import MANY_UNPLACED, GroupFeatures
from ordcore.models.fusion.labels.stage import GradeFit
from ordcore.models.fusion.questions import uncertainty
from ordcore.models.registry import USE_TIES_AND_SIDES

# So many items are drawn, and so many of them must have been graded before they serve.
N_DRAWN, MIN_DRAWN = 30, 15
# Some may be skipped, or added to the file later, but this share must have been graded.
MOST = 0.6
# The labels are clear examples if they are easier than the rest by so many standard errors, and the
# rest are expected to be this many times as far off. Less shows it of labels picked by their grade.
CLEARLY_EASIER, EASIER_IF_PICKED, MIN_RATIO = 2.6, 1.6, 1.1
# A walk along the votes has so many steps, and shows remote items by so many standard errors.
WALK, CLEARLY_REMOTE = 3, 2.6


@dataclass(frozen=True)
class Sample:
    """The labelled items as a sample of the ungraded ones."""

    # For each labelled item, how much it counts.
    weight: Floats
    # Whether they were picked by their grade, and weighted for that.
    are_picked: bool = False
    # Why the labels are no fair sample: they are easier to grade, they have other
    # scores, or they differ in these columns.
    are_easier: bool = False
    have_other_scores: bool = False
    columns: list[str] = field(default_factory=list)
    # Or few votes or none lead from them to many of the compared items.
    are_apart: bool = False
    # Then the items that are drawn, to be graded.
    to_grade: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    # Once they have been, only they have a weight. This share of them had been labelled anyway.
    overlap: float | None = None

    @property
    def can_promise(self) -> bool:
        return not (self.are_easier or self.have_other_scores or self.columns or self.are_apart)

    @property
    def is_drawn(self) -> bool:
        return self.overlap is not None


def check_sample(learner: Learner, validation: Validation, fusion: GradeFit | None) -> Sample:
    """The learner has `grade_weights` if the labels were picked by their grade."""
    project, grade_weights = learner.project, learner.grade_weights
    given, is_picked = project.position[project.labelled], grade_weights is not None
    weight = np.ones(len(given)) if grade_weights is None else grade_weights[given]
    if not validation.has_ungraded:
        return Sample(weight)
    # They were drawn since the others were no fair sample, which the mixture could now hide.
    if (drawn := _drawn(project)) is not None:
        return Sample(drawn[0].astype(float), is_picked, overlap=drawn[1])
    least, kinds = EASIER_IF_PICKED if is_picked else CLEARLY_EASIER, validation.common_kinds
    difficulties = [validation.difficulty(weight, kind) for kind in kinds]
    uses_own_votes = learner.method in USE_TIES_AND_SIDES
    sample = Sample(
        weight,
        is_picked,
        any(each.errors < -least and each.ratio > MIN_RATIO for each in difficulties),
        any(_have_other_scores(validation, weight, kind) for kind in kinds),
        _columns_that_differ(validation, weight),
        _are_apart(project, fusion) or (uses_own_votes and _are_remote(validation)),
    )
    if sample.can_promise:
        return sample
    order = project.drawing_order
    return replace(sample, to_grade=order[project.position[order] < 0][:N_DRAWN])


def _are_apart(project: Project, fusion: GradeFit | None) -> bool:
    """Whether many items are in groups that no label places."""
    if (votes := project.votes) is None:
        return False
    if fusion and any(found.unplaced_share for found in fusion.strengths.groups[:1]):
        return True
    sets, compared = connected_sets(len(project.ids), votes.first, votes.second), project.compared
    labelled = np.flatnonzero(project.position[compared] >= 0)
    group = np.unique(sets[compared], return_inverse=True)[1]
    return bool(GroupFeatures.fit(group, labelled).unplaced_share)


def _are_remote(validation: Validation) -> bool:
    """Whether the votes lead to labels far less often from ungraded items than from tested ones."""
    project, is_tested = validation.project, validation.of_kind(ON_COMPARED).is_tested
    ungraded = project.is_compared & project.is_predictable
    if (votes := project.votes) is None or not (is_tested.any() and ungraded.any()):
        return False
    met = coo_array((votes.weight, (votes.first, votes.second)), (len(project.ids),) * 2)
    n_votes = (met.sum(axis=0) + met.sum(axis=1))[:, None] + 1e-12
    # For each fold, the chance that a short walk along the votes ends at one of its training items.
    reach = np.zeros((len(project.ids), validation.fold.max() + 1))
    reach[project.labelled] = validation.fold[:, None] != np.arange(reach.shape[1])
    for _ in range(WALK):
        reach = 0.25 * reach + 0.75 * (met @ reach + met.T @ reach) / n_votes
    own = reach[project.labelled, validation.fold][is_tested]
    share, tested = ((each < own.mean() / 2).mean() for each in (reach[ungraded], own))
    # Labels are near each other in pairs, which doubles the variance.
    error = np.sqrt(2 * share * (1 - share) / len(own))
    return bool(share - tested > max(CLEARLY_REMOTE * error, MANY_UNPLACED))


def _have_other_scores(validation: Validation, weight: Floats, kind: str) -> bool:
    held_out, is_tested, others = validation.of_kind(kind)
    if len(others[0].score) < MIN_REFERENCE:
        return False
    theirs = np.concatenate([each.score for each in others])[:, None]

    def profile(preference: Floats) -> Profile:
        found = Profile.of(theirs, np.tile(preference, len(others)))
        return found._replace(size=found.size / len(others))

    own = held_out.score[:, None]
    return bool(_differences(validation, profile, others, own, weight * is_tested).any())


def _columns_that_differ(validation: Validation, weight: Floats) -> list[str]:
    project, others = validation.project, validation.of_reference
    profile = partial(profile_of, project.encoding, project.X[validation.reference])
    differences = _differences(validation, profile, others, project.X[project.labelled], weight)
    return columns_that_differ(project.encoding, differences)


def _differences(
    validation: Validation,
    profile: Callable[[Floats], Profile],
    others: list[HeldOut],
    of_labelled: Floats,
    weight: Floats,
) -> Floats:
    """The labels may be like all the others, or like the uncertain ones that `suggest` prefers."""
    preference = uncertainty(np.mean([each.probabilities for each in others], axis=0))
    least = np.full(of_labelled.shape[1], np.inf)
    for power in range(3):
        if least.any():
            found = profile(preference**power).differences(of_labelled, weight, validation.units)
            least = np.minimum(least, found)
    return least


def was_picked_by_grade(project: Project) -> bool:
    """Whether the labels were, leaving out any that were drawn at random afterwards."""
    given, drawn = project.position[project.labelled], _drawn(project)
    picked = given if drawn is None else given[~drawn[0]]
    has_ungraded = int(project.is_predictable.sum()) >= MIN_REFERENCE
    return has_ungraded and are_picked_by_grade(picked, project.grades.size)


def _drawn(project: Project) -> tuple[NDArray[np.bool_], float] | None:
    """Which labelled items an earlier run drew, if enough; and `Sample.overlap`.

    They are at the start of the drawing order, as far as most of it has been graded.
    """
    order = project.drawing_order
    is_graded, share = project.position[order] >= 0, len(project.labelled) / len(order)
    length = int(np.cumsum(is_graded - (share + MOST * (1 - share))).argmax()) + 1
    n_drawn = int(is_graded[:length].sum())
    anyway = length * (len(project.labelled) - n_drawn) / max(len(order) - length, 1)
    if n_drawn - anyway < MIN_DRAWN or length == len(order):
        return None
    return np.isin(project.labelled, order[:length]), anyway / n_drawn
