"""Grades from votes that mean "has the higher grade".

Such votes almost fix the grade of each compared item. Those grades then serve as labels: for the
cuts, which a few real labels place badly, and for a forest.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit

from ordcore.core.arrays import Floats, Ints
from ordcore.data.votes import Comparisons
from ordcore.latent.marks import Observations, fit_laplace
from ordcore.models.fusion.grade_model import PROBIT_SCALE, GradeModel, as_chances
from ordcore.models.fusion.predictor import (
    LEAF_STEPS,
    Forest,
    GradeFeatures,
    Predictions,
    Trees,
    blocks,
    tree_input,
)
from ordcore.models.fusion.votes.stage import VoteStage
from ordcore.models.fusion.votes.vote_meaning import GradeBeliefs
from ordcore.solvers.threads import one_blas_thread

# Each round fits the cuts to the inferred grades, and infers the grades again.
ROUNDS = 2
SAMPLE = 20_000
MIN_ITEMS_FOR_FOREST, N_TREES = 100, 100
# A tree sees at most this many rows, and its leaves grow with them. Both keep the model small.
MAX_ROWS, ROWS_PER_LEAF_ROW = 5000, 1000
TREE_SHARES = np.linspace(0.0, 0.8, 5)
# The variance of the link's own noise, which is what the features do not show of an item.
LOGISTIC_VARIANCE = np.pi**2 / 3


@dataclass
class InferredGrades:
    model: GradeModel
    trees: Trees | None
    # For each compared item: P(grade <= k) had it been new, its score, and its votes' likelihoods.
    as_new: Floats
    scores: Floats
    likelihoods: Floats
    # As `GradeBeliefs` gives it.
    noise: Floats

    def predict_compared(self, places: Ints) -> Predictions:
        """The score moves into the bands of the likely grades, and keeps its order within each."""
        chances = _normalised(as_chances(self.as_new[places]) * self.likelihoods[places])
        cuts = self.model.mean[1 - chances.shape[1] :]
        outer = max(np.diff(cuts).mean() if len(cuts) > 1 else 0.0, 2.0)
        edges = np.concatenate([[cuts[0] - outer], cuts, [cuts[-1] + outer]])
        widths = np.diff(edges)
        within = expit((self.scores[places, None] - edges[:-1] - widths / 2) / outer)
        points = edges[:-1] + widths * within
        scores = (chances * points).sum(axis=1)
        variances = (chances * ((points - scores[:, None]) ** 2 + widths**2 / 12)).sum(axis=1)
        return Predictions(chances.cumsum(axis=1)[:, :-1], scores, np.sqrt(variances))


@dataclass
class Anchors:
    """The labelled items."""

    X: Floats
    # Their `GradeFeatures`, their weight in each grade, and their places among the compared or -1.
    features: Floats
    counts: Floats
    places: Ints


class Inference:
    """Its rows are the compared items, and then the labelled ones that were not compared."""

    def __init__(self, pairs: Comparisons, n_items: int, anchors: Anchors) -> None:
        self.not_compared, self._counts = np.flatnonzero(anchors.places < 0), anchors.counts
        self._labelled = anchors.places.copy()
        self._labelled[self.not_compared] = n_items + np.arange(len(self.not_compared))
        shape = n_items + len(self.not_compared), anchors.counts.shape[1]
        # The likelihood of each grade.
        self.by_votes, self._by_labels = np.ones(shape), np.ones(shape)
        self._by_labels[self._labelled] = _normalised(anchors.counts) + 1e-3
        self.beliefs, self._n_items = GradeBeliefs(pairs, n_items, shape[1]), n_items

    def update(self, cumulative: Floats, rounds: int) -> Floats:
        """From what the features say of each row's grade, its probabilities given everything."""
        prior = _normalised(as_chances(cumulative) * self._by_labels)
        self.beliefs.update(prior[: self._n_items], rounds)
        self.by_votes[: self._n_items] = self.beliefs.likelihoods()
        return _normalised(prior * self.by_votes)

    def fit_to_labels(self, cumulative: Floats) -> float:
        """The labels' log likelihood, given the features and the votes."""
        predicted = _normalised((as_chances(cumulative) * self.by_votes)[self._labelled])
        return float((self._counts * np.log(predicted + 1e-3)).sum())

    def fit_to_everything(self, cumulative: Floats) -> float:
        """The log likelihood of each row's votes and label, given its features."""
        joint = as_chances(cumulative) * self.by_votes * self._by_labels
        return float(np.log(joint.sum(axis=1) + 1e-9).sum())


@one_blas_thread()
def may_mean_grades(stage: VoteStage, n_grades: int) -> bool:
    """False if, with no label to guide it, that meaning predicts the votes far worse.

    The score from features gives each item's prior, as if all grades were equally common.
    """
    scores = stage.fit.held_out
    cuts = np.quantile(scores, np.arange(1, n_grades) / n_grades)
    cuts += logit(np.arange(1, n_grades) / n_grades) / (1 + scores.var())
    beliefs = GradeBeliefs(stage.pairs, len(scores), n_grades)
    beliefs.update(_normalised(as_chances(expit(cuts - scores[:, None]))), 3)
    return not beliefs.fit_far_worse_than_strengths()


def infer_grades(
    stage: VoteStage,
    features: GradeFeatures,
    start: GradeModel,
    anchors: Anchors,
    is_reversed: bool,
    log_evidence: float,
    rng: np.random.Generator,
) -> InferredGrades | None:
    """None unless the votes mean grades, and the labels are then as likely as `log_evidence`.

    `start` is the model for new items that came from the strengths.
    """
    pairs = stage.pairs
    if is_reversed:
        pairs = pairs.changed(first=pairs.second, second=pairs.first)
    inference, width = Inference(pairs, len(stage.items), anchors), anchors.features.shape[1]
    # The link has two inputs: the votes' score, and the starting model's.
    axes = np.column_stack([np.eye(width)[0], start.mean[:width]])
    others = anchors.features[inference.not_compared]
    inputs, cumulative = _starting_point(stage, features, start, others, axes)
    grades = inference.update(cumulative, 3)
    if not inference.beliefs.fit_better_than_strengths():
        return None
    for _ in range(ROUNDS):
        link = _fit_link(inputs, grades)
        cumulative = link.cumulative(inputs, np.ones(len(inputs)))
        grades = inference.update(cumulative, 2)
    if inference.fit_to_labels(cumulative) < log_evidence:
        return None
    scores, trees = link.scores(inputs), None
    if len(inputs) >= MIN_ITEMS_FOR_FOREST:
        X = np.vstack([stage.items, anchors.X[inference.not_compared]])
        forest, by_trees = _grow_forest(features, X, scores, grades, rng)
        blends = [cumulative + share * (by_trees - cumulative) for share in TREE_SHARES]
        if best := int(np.argmax(list(map(inference.fit_to_everything, blends)))):
            trees, cumulative = Trees(forest, np.array(TREE_SHARES[best])), blends[best]
            inference.update(cumulative, 1)
    expand = block_diag(axes, np.eye(cumulative.shape[1]))
    model = GradeModel(link.shares, link.means @ expand.T, expand @ link.covariances @ expand.T)
    return InferredGrades(
        model, trees, cumulative, scores, inference.by_votes, inference.beliefs.noise
    )


def _grow_forest(
    features: GradeFeatures, X: Floats, scores: Floats, grades: Floats, rng: np.random.Generator
) -> tuple[Forest, Floats]:
    """The forest, and P(grade <= k) for each row from the trees that did not see it."""
    # Among equal rows, the held-out score would give an item's own votes away.
    twin, step = np.unique(X, axis=0, return_inverse=True)[1], len(X) // SAMPLE + 1
    table = tree_input(features, X, (np.bincount(twin, scores) / np.bincount(twin))[twin])
    forest, held_out = fit_forest(table[::step], grades.cumsum(axis=1)[::step, :-1], rng)
    by_trees = forest.cumulative(table) if step > 1 else held_out
    by_trees[::step] = held_out
    return forest, by_trees


def fit_forest(X: Floats, cumulative: Floats, rng: np.random.Generator) -> tuple[Forest, Floats]:
    """The forest, and each row's prediction by the trees that did not see it."""
    from sklearn.ensemble import ExtraTreesRegressor  # Slow to import, and seldom needed.

    n_rows = min(len(X), MAX_ROWS)
    model = ExtraTreesRegressor(
        N_TREES,
        min_samples_leaf=1 + n_rows // ROWS_PER_LEAF_ROW,
        max_features=0.5,
        bootstrap=True,
        max_samples=n_rows,
        oob_score=True,
        random_state=int(rng.integers(2**31)),
    ).fit(X, cumulative if cumulative.shape[1] > 1 else cumulative[:, 0])
    roots, parts, n_nodes, n_leaves = [], [], 0, 0
    for tree in (each.tree_ for each in model.estimators_):
        splits = tree.children_left >= 0
        number = np.where(splits, n_nodes + splits.cumsum() - 1, -n_leaves - (~splits).cumsum())
        children = np.column_stack([tree.children_left, tree.children_right])[splits]
        leaves = np.round(LEAF_STEPS * tree.value[~splits, :, 0].clip(0, 1))
        roots.append(number[0])
        parts.append((tree.feature[splits], tree.threshold[splits], number[children], leaves))
        n_nodes, n_leaves = n_nodes + splits.sum(), n_leaves + len(leaves)
    features, cuts, children, leaves = map(np.concatenate, zip(*parts, strict=True))
    forest = Forest(
        np.array(roots),
        features.astype(np.int32),
        cuts,
        children.astype(np.int32),
        leaves.astype(np.uint8),
    )
    return forest, model.oob_prediction_.reshape(cumulative.shape)


def _starting_point(
    stage: VoteStage, features: GradeFeatures, start: GradeModel, others: Floats, axes: Floats
) -> tuple[Floats, Floats]:
    """The link's inputs and P(grade <= k) for every row, as if none had votes of its own."""
    items, held_out = stage.items, stage.fit.held_out

    def part(rows: Floats) -> tuple[Floats, Floats]:
        return rows @ axes, start.cumulative(rows, np.ones(len(rows)))

    parts = [part(features(items[at], held_out[at])) for at in blocks(len(items))]
    inputs, cumulative = map(np.vstack, zip(*parts, part(others), strict=True))
    return inputs, cumulative


def _fit_link(inputs: Floats, grades: Floats) -> GradeModel:
    step = len(inputs) // SAMPLE + 1
    inputs, grades = inputs[::step], grades[::step]
    row, position = np.nonzero(grades > 0.01)
    seen = Observations(
        inputs[row], np.ones(len(row)), position, grades[row, position], grades.shape[1]
    )
    prior_scale = 1 / np.sqrt(1 + PROBIT_SCALE * inputs[:, 1].var())
    fit = fit_laplace(seen, np.array([0.0, 1.0]), np.full(2, 3.0), prior_scale, 1e-6)
    return GradeModel(np.ones(1), fit.solution.variables[None], fit.covariance[None])


def _normalised(chances: Floats) -> Floats:
    chances = chances + 1e-12
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
