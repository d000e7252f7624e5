"""Fit the stages of `Fusion` that use the labels."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from ordcore.core import progress
from ordcore.core.arrays import Floats, Ints
from ordcore.data.marks import Marks
from ordcore.models.consensus import Consensus, find_consensus
from ordcore.models.fusion.grade_model import Decider, as_chances
from ordcore.models.fusion.labels.corrections import fit_correction, main_features
from ordcore.models.fusion.labels.from_grades import (
    LOGISTIC_VARIANCE,
    Anchors,
    InferredGrades,
    infer_grades,
)
from ordcore.models.fusion.labels.from_strengths import StrengthModel, fit_strength_model
from ordcore.models.fusion.parts import Parts
from ordcore.models.fusion.predictor import ComparedItems, Predictions, Predictor, blocks
from ordcore.models.fusion.scores.feature_blocks import view_for_labels, views_for_duels
from ordcore.models.fusion.scores.vote_score import fit_vote_score
from ordcore.models.fusion.votes.stage import VoteStage
from ordcore.models.ids import Ids
from ordcore.solvers.paired.duels import Duels
from ordcore.solvers.threads import one_blas_thread

# For the labels' own score, each labelled item meets about this many others.
PARTNERS = 8
# If this many rows all weigh this much or more, the weights are on another scale than counts.
MANY_ROWS, HEAVY = 20, 10
MAX_TOTAL = 1e6
# With this many labels, and not far more votes, the labels get a flexible score of their own.
MANY_LABELS, VOTES_PER_LABEL = 500, 20
# The rows that set the scales and the decisions: so many in all, and so many for one item.
SAMPLE, MAX_REPEATS = 3000, 20


class Labels(NamedTuple):
    """The labels, as one row for each item with the weight that it has in each grade."""

    X: Floats
    ids: Ids
    counts: Floats

    @classmethod
    def of(cls, X: Floats, ids: Ids, marks: Marks, n_grades: int) -> tuple[Self, Ints]:
        """Equal rows with equal ids are one item. Also gives that item for each mark."""
        X, ids = X[marks.item], None if ids is None else ids[marks.item]
        name = np.zeros(len(X)) if ids is None else np.unique(ids, return_inverse=True)[1]
        table = np.column_stack([X, name])
        _, firsts, item = np.unique(table, axis=0, return_index=True, return_inverse=True)
        counts = np.zeros((len(firsts), n_grades))
        np.add.at(counts, (item, marks.position), marks.weight / _unit(marks.weight))
        return cls(X[firsts], None if ids is None else ids[firsts], counts), item

    def duels(self, rng: np.random.Generator) -> Duels:
        """Each item against a few others, at random. Equal grades tie."""
        rows, weight = np.arange(len(self.X)), self.counts.sum(axis=1)
        position = self.counts @ np.arange(self.counts.shape[1]) / weight
        first = np.tile(rows, PARTNERS // 2)
        second = np.concatenate([rng.permutation(rows) for _ in range(PARTNERS // 2)])
        first, second = first[first != second], second[first != second]
        outcome = np.sign((position[first] - position[second]).round(6))
        weight = np.minimum(weight / np.median(weight), 3.0)
        weights = weight[first] * weight[second] * np.where(outcome == 0, 0.25, 1.0)
        return Duels.merged(first, second, 0.5 + 0.5 * outcome, weights, np.zeros(len(first)))

    def places_by_features(self, items: Floats) -> Ints:
        """The place of the one compared item with the same features, or -1.

        Where many items share their features, that is no sign of being the same item.
        """
        place: dict[bytes, int] = {}
        for at, row in enumerate(items):
            key = row.tobytes()
            place[key] = -1 if key in place else at
        if len(place) < 0.9 * len(items):
            place.clear()
        return np.array([place.get(row.tobytes(), -1) for row in self.X])


def _unit(weight: Floats) -> float:
    """The weight that stands for one label. For counts it is 1."""
    is_heavy = len(weight) >= MANY_ROWS and weight.min() >= HEAVY
    unit = float(weight.min() if is_heavy else min(np.median(weight), 1.0))
    return float(max(unit, weight.sum() / max(MAX_TOTAL, len(weight))))


@dataclass
class FusionInput:
    """The checked input of a fit, and what was learned from its votes."""

    # A row for each item, whether or not it has a mark.
    X: Floats
    ids: Ids
    marks: Marks
    n_grades: int
    feature_blocks: Ints | None
    stage: VoteStage | None
    parts: Parts
    seed: int
    # False to skip the test of whether the votes mean "has the higher grade".
    may_mean_grades: bool = True
    # The last correction, the items that it was fitted to, and the generator's state after it.
    last: dict[str, Any] = field(default_factory=dict)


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

    def predict_compared(self, places: Ints) -> Predictions:
        with progress.steps("Grading the compared items", blocks(len(places))) as each_block:
            parts = [self.strengths.predict_compared(places[at]) for at in each_block]
        by_strengths = Predictions.joined(parts)
        if self.inferred is None:
            return by_strengths
        found, share = self.inferred.predict_compared(places), self.agreement
        mixed = share * found.cumulative + (1 - share) * by_strengths.cumulative
        return found._replace(cumulative=mixed)

    def chances_as_new(self, places: Ints) -> Floats:
        """For compared items, what their features alone would say, had their votes been unseen."""
        if self.inferred is not None:
            return as_chances(self.inferred.as_new[places])
        stage, predictor = self.strengths.stage, self.predictor
        assert stage is not None
        rows = predictor.features(stage.items[places], stage.fit.held_out[places])
        return as_chances(predictor.grades.cumulative(rows, np.ones(len(rows))))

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
    labels, item = Labels.of(given.X, given.ids, given.marks, given.n_grades)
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
    compared = [] if stage is None else [stage.items]
    times = labels.counts.sum(axis=1).round().clip(1, MAX_REPEATS).astype(np.int64)
    unlabelled = np.delete(given.X, given.marks.item, axis=0)
    population = _sample([np.repeat(labels.X, times, axis=0), unlabelled, *compared])
    positions = labels.counts @ np.arange(given.n_grades) / labels.counts.sum(axis=1)
    # Without blocks, which the labels weigh, the correction depends on the items alone.
    last = given.last if given.feature_blocks is None else {}
    if not last or not np.array_equal(population, last["items"]):
        view = view_for_labels(population, given.feature_blocks, labels.X, positions, by_votes)
        correction = fit_correction(population, view, rng)
        last.update(items=population, correction=correction, state=rng.bit_generator.state)
    (features, n_linear), rng.bit_generator.state = last["correction"], last["state"]
    features = features._replace(votes=None if stage is None else stage.fit.score)
    rows = features(labels.X, by_votes)
    n_votes, labels_variance = 0 if stage is None else stage.n_duels, 0.0
    has_many_labels = len(labels.X) >= max(MANY_LABELS, n_votes / VOTES_PER_LABEL)
    if given.parts.label_score and n_linear and has_many_labels:
        duels = labels.duels(rng)
        views = views_for_duels(labels.X, duels, given.feature_blocks, population)
        own = fit_vote_score(labels.X, duels, views, given.parts, rng)
        rows = np.insert(rows, features.n_scores, own.held_out, axis=1)
        features = features._replace(labels=own.score)
        # Each label is in several duels, which overstate what it says.
        labels_variance = PARTNERS / 2 * own.smooth.fit.variance
    strengths = fit_strength_model(
        stage, features, n_linear, rows, labels.counts, by_id, given.parts, tol
    )
    strengths.labels_variance = labels_variance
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
    return GradeFit(predictor, strengths, inferred, agreement, consensus, population)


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


def _sample(tables: list[Floats]) -> Floats:
    """Rows spread evenly through the sorted items, so that their order does not matter."""
    rows = np.vstack(tables)
    order = np.argsort((rows * np.sin(1.0 + np.arange(rows.shape[1]))).sum(axis=1))
    return rows[order[:: len(rows) // SAMPLE + 1]]
