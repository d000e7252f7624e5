"""Grade every item of a project."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from ordcore.core import progress
from ordcore.core.arrays import Ints
from ordcore.core.messages import announced
from ordcore.features.unusual import are_unusual
from ordcore.grading.grade import review
from ordcore.grading.grade.balance import grade_weights
from ordcore.grading.grade.boundaries import boundary_table
from ordcore.grading.grade.estimates import (
    Estimate,
    estimate,
    estimate_of_kind,
    estimates_by_kind,
    median_guesses,
)
from ordcore.grading.grade.graders import grader_table
from ordcore.grading.grade.learner import Assessment, Fitted, HeldOut, Learner, assess
from ordcore.grading.grade.sample import Sample, check_sample, was_picked_by_grade
from ordcore.grading.grade.shares import share_table
from ordcore.grading.grade.table import grade_table
from ordcore.grading.grade.validation import ON_NEW, Validation, cross_validate
from ordcore.grading.project import Project
from ordcore.grading.rank.raters import rater_table
from ordcore.grading.rows import Rows
from ordcore.latent.fit_votes import fit_votes
from ordcore.latent.merged_votes import merge_votes
from ordcore.latent.model import VoteModel
from ordcore.models.fusion.labels.stage import GradeFit
from ordcore.models.registry import USE_NO_FEATURES, USE_TIES_AND_SIDES


@dataclass
class Grading:
    project: Project
    method: str
    # The fields of `Fitted`.
    model: Any
    attributes: Mapping[str, Any]
    fusion: GradeFit | None
    assessment: Assessment
    # For the labelled items, by cross-validation.
    held_out: HeldOut
    sample: Sample
    # The model's comes first. There are none if no error can be promised.
    estimates: dict[str, Estimate]
    # None unless the project has a column to sum up by.
    share_rows: Rows | None

    @property
    def vote_model(self) -> VoteModel | None:
        """Fusion's model of the votes."""
        stage = self.fusion and self.fusion.strengths.stage
        return stage.model if stage else None

    @cached_property
    def review_cutoff(self) -> float:
        return review.error_cutoff(self.assessment, self.project.is_predictable)

    @cached_property
    def reasons(self) -> NDArray[Any]:
        """For each item, why an expert should review it, or ""."""
        project = self.project
        is_unknown = ~project.is_compared & (
            not project.X.shape[1] or self.method in USE_NO_FEATURES
        )
        # The papers' methods grade even a compared item by its features alone.
        has_own_votes = project.is_compared & (self.method in USE_TIES_AND_SIDES)
        is_unusual = ~has_own_votes & are_unusual(project.encoding, project.X)
        reasons = review.reasons_for_predictions(
            self.assessment, project.position, self.review_cutoff, is_unknown, is_unusual
        )
        review.add_reasons_for_labels(reasons, project, self.held_out)
        reasons[self.sample.to_grade] = review.DRAWN
        reasons[project.dropouts] = review.UNKNOWN
        return reasons

    @cached_property
    def ranges(self) -> Ints:
        return review.ranges(self.assessment, *self.project.marks.ends(len(self.project.items)))

    @cached_property
    def rows(self) -> Rows:
        project = self.project
        return grade_table(
            project.items, project.grades, self.assessment, self.ranges, self.reasons
        )

    @cached_property
    def boundary_rows(self) -> Rows:
        cuts = self.attributes.get("thresholds_")
        return boundary_table(self.project, self.assessment.score, cuts, self.held_out, self.sample)

    @cached_property
    def grader_rows(self) -> Rows | None:
        marks = self.project.marks
        return None if marks.grader is None else grader_table(marks, self.attributes)

    @cached_property
    def rater_rows(self) -> Rows | None:
        """As `rank` gives it, with the weight that the model gave to each rater's votes."""
        if (votes := self.project.votes) is None:
            return None
        if (model := self.vote_model) is None:
            merged = merge_votes(votes.changed(items=votes.items[:, :0]))
            assert merged is not None
            model = fit_votes(merged)
        return rater_table(model, self.attributes.get("rater_trust_", {}))


def grade(project: Project, method: str) -> Grading:
    learner = Learner(project, method, project.votes, project.privileged)
    with announced(f"Fitting {method}"):
        fitted, found = _fit_to_all(learner)
        if was_picked_by_grade(project):
            given, of_ungraded = (
                project.position[project.labelled],
                found.probabilities[project.is_predictable],
            )
            learner = learner.weighted(grade_weights(given, of_ungraded))
            fitted, found = _fit_to_all(learner)
    with announced("Cross-validating"):
        validation = cross_validate(learner, found.score)
        sample = check_sample(learner, validation, fitted.fusion)
    estimates = _estimates(learner, validation, sample) if sample.can_promise else {}
    held_out = validation.held_out
    shares = project.by and _shares(learner, found, held_out, sample)
    return Grading(project, method, *fitted, found, held_out, sample, estimates, shares)


def _shares(learner: Learner, found: Assessment, held_out: HeldOut, sample: Sample) -> Rows:
    """Scores that had learned each set's level from the labels would hide how uncertain it is."""
    project = learner.project.without_feature(learner.project.roles.by)
    if project is not learner.project:
        with announced(f"Fitting without {project.roles.by}"):
            learner = replace(learner, project=project, votes=project.votes)
            found = _fit_to_all(learner)[1]
            held_out = cross_validate(learner, found.score).held_out
    return share_table(project, found.score, held_out, sample)


def _fit_to_all(learner: Learner) -> tuple[Fitted, Assessment]:
    fitted = learner.fit()
    with progress.stage("Grading the items"):
        return fitted, assess(fitted.model, learner.project.X, learner.project.ids)


def _estimates(learner: Learner, validation: Validation, sample: Sample) -> dict[str, Estimate]:
    project = learner.project
    overall, by_kind = estimates_by_kind(validation, sample)
    estimates = {learner.method: overall, **by_kind}
    if project.X.shape[1] and (learner.votes is not None or learner.privileged is not None):
        aids = {"the votes": learner.votes, "the privileged columns": learner.privileged}
        without = "without " + " and ".join(name for name, aid in aids.items() if aid is not None)
        with progress.stage(f"Cross-validating {without}"):
            estimates[without] = estimate_of_kind(cross_validate(learner.unaided()), sample, ON_NEW)
    estimates["always the median"] = estimate(project, median_guesses(project, sample), sample)
    return estimates
