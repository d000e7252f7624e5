"""Fit the stages of `Fusion` that use the labels."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.core.likeness import sampled_rows
from ordcore.data.marks import Marks
from ordcore.models.consensus import Consensus, find_consensus
from ordcore.models.fusion.far_items import (
    FAR,
    checked_by_votes,
    distances_beyond,
    doubted,
    spreads_of,
)
from ordcore.models.fusion.grade_model import Decider
from ordcore.models.fusion.labels import privileged
from ordcore.models.fusion.labels.averaging import average_models
from ordcore.models.fusion.labels.corrections import Corrections, main_features
from ordcore.models.fusion.labels.from_grades import (
    LOGISTIC_VARIANCE,
    Anchors,
    InferredGrades,
    infer_grades,
)
from ordcore.models.fusion.labels.from_strengths import Examples, StrengthModel, fit_strength_model
from ordcore.models.fusion.labels.labelled import PARTNERS, Labels
from ordcore.models.fusion.parts import Parts
from ordcore.models.fusion.predictor import (
    ComparedItems,
    GradeFeatures,
    Predictions,
    Predictor,
    blocks,
)
from ordcore.models.fusion.scores.feature_blocks import views_for_duels
from ordcore.models.fusion.scores.vote_score import fit_vote_score
from ordcore.models.fusion.votes.stage import VoteStage
from ordcore.models.ids import Ids
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.threads import one_blas_thread

# With this many labels, and not far more votes, the labels get a flexible score of their own.
MANY_LABELS, VOTES_PER_LABEL = 500, 20
# The rows that set the scales and the decisions: so many in all, and so many for one item.
SAMPLE, MAX_REPEATS = 3000, 20
# So many compared items show how scores follow from the votes alone.
ORDINARY_ITEMS = 500


@dataclass
class FusionInput:
    """The checked input of a fit, and what was learned from its votes."""

    # A row for each item, whether or not it has a mark.
    X: Floats
    ids: Ids
    # It may have no columns. An item that has no such values has NaN.
    privileged: Floats
    marks: Marks
    n_grades: int
    feature_blocks: Ints | None
    stage: VoteStage | None
    parts: Parts
    seed: int
    corrections: Corrections
    # What a label of each grade counts for, if not 1.
    grade_weights: Floats | None = None
    # False to skip the test of whether the votes mean "has the higher grade".
    may_mean_grades: bool = True


@dataclass
class GradeFit:
    # For new items. It gives probabilities, and cannot yet decide on grades.
    predictor: Predictor
    strengths: StrengthModel
    # None unless the votes mean "has the higher grade".
    inferred: InferredGrades | None
    # The chance that the grades which the votes imply are the very grades of the labels.
    agreement: float
    consensus: Consensus | None
    # A sample of all the items.
    population: Floats
    labelled: Floats
    feature_blocks: Ints | None

    def predict_compared(self, places: Ints) -> Predictions:
        with progress.steps("Grading the compared items", blocks(len(places))) as each_block:
            parts = [self.strengths.predict_compared(places[at]) for at in each_block]
        far, ordinary = self._far_and_ordinary(places)
        by_strengths = self._checked(Predictions.joined(parts), places, far, ordinary)
        if self.inferred is None:
            return by_strengths
        as_new = doubted(self.inferred.as_new, places[far], self.inferred.as_new.mean(axis=0))
        found, share = (
            replace(self.inferred, as_new=as_new).predict_compared(places),
            self.agreement,
        )
        mixed = share * found.cumulative + (1 - share) * by_strengths.cumulative
        return found._replace(cumulative=mixed)

    def _far_and_ordinary(self, places: Ints) -> tuple[Ints, Ints]:
        """The rows of `places` that are far, and the places of a sample of ordinary items."""
        stage = self.strengths.stage
        assert stage is not None
        spreads = spreads_of(self.population, self.feature_blocks)
        distances = distances_beyond(stage.items[places], self.labelled, spreads)
        if not (distances > FAR).any():
            return places[:0], places[:0]
        sample = np.arange(0, len(stage.items), len(stage.items) // ORDINARY_ITEMS + 1)
        of_sample = distances_beyond(stage.items[sample], self.labelled, spreads)
        # With few labels and many features, most items are beyond them in one.
        limit = max(FAR, 2 * np.median(of_sample))
        return np.flatnonzero(distances > limit), sample[of_sample <= limit]

    def _checked(self, found: Predictions, places: Ints, rows: Ints, sample: Ints) -> Predictions:
        values, variances, _, _ = self.strengths.candidates
        # The second candidate is the one that uses no features.
        if values.shape[1] < 2 or not len(rows):
            return found
        checked = checked_by_votes(
            found.at(rows),
            values[places[rows], 1],
            (variances[places[rows], 1] - variances[sample, 1].mean()).clip(min=0.0),
            self.strengths.predict_compared(sample),
            values[sample, 1],
            self.strengths.average.model.mean[-found.cumulative.shape[1] :],
        )
        return found.with_rows(rows, checked)

    def cumulative_as_new(self, places: Ints) -> Floats:
        """For compared items, what their features alone would say, had their votes been unseen."""
        if self.inferred is not None:
            return self.inferred.as_new[places]
        stage, predictor = self.strengths.stage, self.predictor
        assert stage is not None
        rows = predictor.features(stage.items[places], stage.fit.held_out[places])
        return predictor.grades.cumulative(rows, np.ones(len(rows)))

    def whole_predictor(self) -> Predictor:
        """Add the decision rule and the compared items, which cross-validation does not need."""
        decider = Decider.fit(self.predictor(self.population).chances)
        predictor = replace(self.predictor, decide=decider)
        if (stage := self.strengths.stage) is None or (ids := stage.merged.ids) is None:
            return predictor
        named = np.flatnonzero(ids != "")
        named = named[np.argsort(ids[named])]
        table = ComparedItems(ids[named], self.predict_compared(named))
        return replace(predictor, compared=table)


@one_blas_thread()
def learn_grades(given: FusionInput, tol: float) -> GradeFit:
    rng, stage = np.random.default_rng(given.seed), given.stage
    labels, item = Labels.of(given.X, given.ids, given.privileged, given.marks, given.n_grades)
    by_id = places = np.full(len(labels.X), -1)
    by_votes, consensus = None, None
    if stage is not None:
        if labels.ids is None:
            places = labels.places_by_features(stage.items)
        else:
            by_id = places = stage.places_of(labels.ids)
        # With its own votes an item's score would fit too well, and be trusted too much.
        by_votes = np.where(places >= 0, stage.fit.held_out[places], stage.fit.score(labels.X))
    if given.marks.grader is not None:
        consensus = _consensus(given, labels, item, by_votes, by_id)
        labels = labels._replace(counts=consensus.counts(given.n_grades))
    if given.grade_weights is not None:
        labels = labels._replace(counts=labels.counts * given.grade_weights)
    compared = [] if stage is None else [stage.items]
    times = labels.counts.sum(axis=1).round().clip(1, MAX_REPEATS).astype(np.int64)
    unlabelled = np.delete(given.X, given.marks.item, axis=0)
    population = np.vstack([np.repeat(labels.X, times, axis=0), unlabelled, *compared])
    population = population[sampled_rows(population, SAMPLE)]
    positions = labels.counts @ np.arange(given.n_grades) / labels.counts.sum(axis=1)
    features, n_linear = given.corrections.fit(population, labels.X, positions, by_votes, rng)
    features = features._replace(votes=None if stage is None else stage.fit.score)
    examples = Examples(features(labels.X, by_votes), labels.counts, by_id)
    n_votes, labels_variance = 0 if stage is None else stage.n_duels, 0.0
    has_many_labels = len(labels.X) >= max(MANY_LABELS, n_votes / VOTES_PER_LABEL)
    own_score = _OwnScore(given, population, rng) if given.parts.label_score and n_linear else None
    if own_score and has_many_labels:
        duels = labels.duels(rng)
        features, examples, labels_variance = own_score.add(features, examples, labels.X, duels)
    strengths = fit_strength_model(stage, features, n_linear, examples, given.parts, tol)
    strengths.labels_variance = labels_variance
    if privileged.can_teach(labels.privileged):
        strengths, examples = _with_student(given, labels, strengths, examples, own_score, tol)
    features, rows = strengths.features, examples.rows
    model, variance = strengths.for_new_items()
    inferred, trees, agreement = None, None, 0.0
    if stage is not None and given.parts.grade_votes and given.may_mean_grades:
        labelled = Anchors(labels.X, rows, labels.counts, places)
        is_reversed, evidence = strengths.vote_trust() < 0, strengths.average.log_evidence
        inferred = infer_grades(stage, features, model, labelled, is_reversed, evidence, rng)
    if inferred is not None:
        model, variance, trees = inferred.model, LOGISTIC_VARIANCE, inferred.trees
        agreement = _chance_of_agreement(inferred, strengths, labels.counts, by_id)
    undecided = Decider(np.empty(0), np.empty(0))
    predictor = Predictor(features, model, undecided, np.array(variance), trees=trees)
    return GradeFit(
        predictor,
        strengths,
        inferred,
        agreement,
        consensus,
        population,
        labels.X,
        given.feature_blocks,
    )


class _OwnScore(NamedTuple):
    """Learns a flexible score, as from votes, from duels that labels or a teacher decide."""

    given: FusionInput
    population: Floats
    rng: np.random.Generator

    def add(
        self, features: GradeFeatures, examples: Examples, X: Floats, duels: Duels
    ) -> tuple[GradeFeatures, Examples, float]:
        """The features and examples with that score, and its variance at a typical item."""
        views = views_for_duels(X, duels, self.given.feature_blocks, self.population)
        own = fit_vote_score(X, duels, views, self.given.parts, self.rng)
        rows = np.insert(examples.rows, features.n_scores, own.held_out, axis=1)
        # Each item is in several duels, which overstate what is known of it.
        variance = PARTNERS / 2 * own.smooth.fit.variance
        return features._replace(labels=own.score), examples._replace(rows=rows), variance


def _with_student(
    given: FusionInput,
    labels: Labels,
    plain: StrengthModel,
    labelled: Examples,
    own_score: _OwnScore | None,
    tol: float,
) -> tuple[StrengthModel, Examples]:
    """The model with what privileged features teach, and the labelled items in its features."""
    rows = np.setdiff1d(np.flatnonzero(privileged.has_values(given.privileged)), given.marks.item)
    rows = rows[sampled_rows(np.hstack([given.X[rows], given.privileged[rows]]), SAMPLE)]
    unlabelled = _unlabelled(given, plain, rows)
    items = Examples._make(map(np.concatenate, zip(labelled, unlabelled, strict=True)))
    values = np.vstack([labels.privileged, given.privileged[rows]])
    rng = np.random.default_rng(given.seed)
    teaching = privileged.teach(plain.design(items), values, tol, rng)
    share = privileged.student_share(plain.average, teaching, len(labels.X))
    if share < privileged.NEGLIGIBLE:
        return plain, labelled
    items, found, model = items._replace(counts=teaching.chances), plain, plain.average.model
    if own_score and plain.features.labels is None:
        X, duels = np.vstack([labels.X, given.X[rows]]), teaching.duels(rng)
        features, items, variance = own_score.add(plain.features, items, X, duels)
        found = replace(plain, features=features, labels_variance=variance)
        model = model.with_feature(len(plain.candidates.gains), 0.0)
    student = average_models(found.design(items), given.parts.correction, tol).model
    model = privileged.with_student(model, student, share)
    found = replace(found, average=plain.average._replace(model=model))
    return found, labelled._replace(rows=items.rows[: len(labels.X)])


def _unlabelled(given: FusionInput, model: StrengthModel, rows: Ints) -> Examples:
    X, stage = given.X[rows], given.stage
    places, by_votes = np.full(len(rows), -1), None
    if stage is not None and given.ids is not None:
        places = stage.places_of(given.ids[rows])
        by_votes = np.where(places >= 0, stage.fit.held_out[places], stage.fit.score(X))
    return Examples(model.features(X, by_votes), np.zeros((len(rows), given.n_grades)), places)


def _chance_of_agreement(
    inferred: InferredGrades, strengths: StrengthModel, counts: Floats, places: Ints
) -> float:
    """Only labels on compared items can show it. Without any, the chance is a half."""
    counts, places = counts[places >= 0], places[places >= 0]
    if not len(places):
        return 0.5
    by_grades, by_strengths = (
        (counts * np.log(model.predict_compared(places).chances + 1e-4)).sum()
        for model in (inferred, strengths)
    )
    return float(expit(by_grades - by_strengths))


def _consensus(
    given: FusionInput, labels: Labels, item: Ints, by_votes: Floats | None, places: Ints
) -> Consensus:
    scores = np.empty((len(places), 0))
    if given.stage is not None and by_votes is not None:
        values, _, gains, _ = given.stage.candidates
        scores = np.where(places[:, None] >= 0, values[places], np.outer(by_votes, gains))
    return find_consensus(given.marks._replace(item=item), scores, main_features(labels.X))
