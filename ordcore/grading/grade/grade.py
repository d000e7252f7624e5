"""Grade every item of a project."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from ordcore.core import progress
from ordcore.core.arrays import Ints
from ordcore.core.messages import announced
from ordcore.features.unusual import are_unusual
from ordcore.grading.grade import review
from ordcore.grading.grade.graders import grader_table
from ordcore.grading.grade.learner import Assessment, HeldOut, Learner, assess
from ordcore.grading.grade.table import grade_table
from ordcore.grading.grade.validation import (
    Estimate,
    cross_validate,
    estimate,
    estimates_by_kind,
    median_guesses,
)
from ordcore.grading.project import Project
from ordcore.grading.rank.raters import rater_table
from ordcore.grading.rows import Rows
from ordcore.latent.fit_votes import fit_votes
from ordcore.latent.merged_votes import merge_votes
from ordcore.latent.model import VoteModel
from ordcore.models.registry import USE_NO_FEATURES


@dataclass
class Grading:
    project: Project
    method: str
    # Fusion's `Predictor`, or an estimator; and what it found, such as "thresholds_".
    model: Any
    attributes: Mapping[str, Any]
    assessment: Assessment
    # For the labelled items, by cross-validation.
    held_out: HeldOut
    estimates: dict[str, Estimate]
    # Fusion's model of the votes.
    vote_model: VoteModel | None

    @cached_property
    def review_cutoff(self) -> float:
        return review.error_cutoff(self.assessment, self.project.position)

    @cached_property
    def reasons(self) -> NDArray[Any]:
        """For each item, why an expert should review it, or ""."""
        project = self.project
        is_unknown = ~project.is_compared & (
            not project.X.shape[1] or self.method in USE_NO_FEATURES
        )
        is_unusual = ~project.is_compared & are_unusual(project.encoding, project.X)
        reasons = review.reasons_for_predictions(
            self.assessment, project.position, self.review_cutoff, is_unknown, is_unusual
        )
        review.add_reasons_for_labels(reasons, project, self.held_out)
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
        model, attributes = learner.fit()
    with announced("Cross-validating"):
        held_out, as_new = cross_validate(learner)
    overall, by_kind = estimates_by_kind(project, held_out.position, as_new.position)
    estimates = {method: overall, **by_kind}
    if project.X.shape[1] and (learner.votes is not None or learner.privileged is not None):
        aid = "the votes" if learner.votes is not None else "the privileged columns"
        with progress.stage(f"Cross-validating without {aid}"):
            unaided = cross_validate(learner.unaided())[0]
        estimates[f"without {aid}"] = estimate(project, unaided.position)
    estimates["always the median"] = estimate(project, median_guesses(project))
    with progress.stage("Grading the items"):
        found = assess(model, project.X, project.ids)
    stage = learner.fusion.stage if method == "FUSION" else None
    vote_model = None if stage is None else stage.model
    return Grading(project, method, model, attributes, found, held_out, estimates, vote_model)
