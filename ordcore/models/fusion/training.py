"""Fit the stages of `Fusion` in turn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ordcore.core.arrays import Floats
from ordcore.models.fusion.decisions import Decider
from ordcore.models.fusion.evidence import Evidence, from_labels
from ordcore.models.fusion.grade_model import Labelled, fit_grade_model
from ordcore.models.fusion.item_terms import fit_item_terms, rater_trust
from ordcore.models.fusion.predictor import GradeFeatures, KnownItems, Predictor
from ordcore.models.fusion.smooth_score import Basis, pick_landmarks, similarity
from ordcore.models.fusion.views import View, make_views
from ordcore.models.fusion.vote_score import VoteFit, fit_vote_score
from ordcore.models.training_set import TrainingSet
from ordcore.solvers.solution import Solution

N_CORRECTION_LANDMARKS = 150
MAX_CORRECTION_FEATURES = 100
# With this many labels, and not far more votes, the labels get a flexible score of their own.
MANY_LABELS, VOTES_PER_LABEL = 150, 20
SAMPLE = 3000


@dataclass
class VoteStage:
    """What is learned from the votes alone. It uses no label, so all folds can share it."""

    evidence: Evidence
    fit: VoteFit
    known: KnownItems | None
    trust: Floats | None


def learn_from_votes(evidence: Evidence, rng: np.random.Generator) -> VoteStage:
    items, duels, trust = evidence.items, evidence.duels, None
    views = make_views(items)
    fit = fit_vote_score(items, duels, views, rng)
    if evidence.rater is not None:
        trust = rater_trust(duels, fit_item_terms(fit.held_out, duels, rng)[1], evidence.rater)
        duels = duels._replace(weight=duels.weight * np.maximum(trust[evidence.rater], 1e-6))
        fit = fit_vote_score(items, duels, views, rng)
    if evidence.ids is None:
        return VoteStage(evidence, fit, None, trust)
    gain, prior_variance, terms, variances = fit_item_terms(fit.held_out, duels, rng)[0]
    named = np.argsort(evidence.ids)[np.sum(evidence.ids == "") :]
    strengths = gain * fit.held_out + terms
    known = KnownItems(
        evidence.ids[named],
        strengths[named],
        variances[named],
        np.array(gain),
        np.array(prior_variance),
    )
    return VoteStage(evidence, fit, known, trust)


def learn_grades(
    data: TrainingSet,
    ids: NDArray[np.str_] | None,
    n_grades: int,
    unlabelled: Floats,
    stage: VoteStage | None,
    rng: np.random.Generator,
    tol: float,
) -> tuple[Predictor, Solution]:
    order = np.lexsort([data.weight, data.position, *data.X.T])
    data, ids = data.subset(order), None if ids is None else ids[order]
    population = _sample([data.X, unlabelled, *([stage.evidence.items] if stage else [])])
    views = make_views(population)
    scores, by_labels = [_held_out_scores(stage, data.X)] if stage else [], None
    n_votes = len(stage.evidence.duels.won) if stage else 0
    if len(data.X) >= max(MANY_LABELS, n_votes / VOTES_PER_LABEL):
        by_labels = fit_vote_score(data.X, from_labels(data, rng).duels, views, rng)
        scores.append(by_labels.held_out)
    basis, reduction, centre, n_linear = _correction(views["standard"], population, rng)
    grade_features = GradeFeatures(
        basis, reduction, centre, labels=by_labels.score if by_labels else None
    )
    if stage is not None:
        grade_features = grade_features._replace(votes=stage.fit.score, known=stage.known)
    features, sharpness = grade_features.with_scores(data.X, ids, scores)
    labelled = Labelled(
        features, len(scores), n_linear, sharpness, data.position, data.weight, n_grades
    )
    typical = grade_features(population, None)
    grades, solution = fit_grade_model(labelled, typical[0][:, : len(scores)].std(axis=0), tol)
    chances = np.diff(grades.cumulative(*typical), axis=1, prepend=0.0, append=1.0)
    return Predictor(grade_features, grades, Decider.fit(chances)), solution


def _sample(tables: list[Floats]) -> Floats:
    """Rows spread evenly through the sorted items, so that their order does not matter."""
    rows = np.vstack(tables)
    order = np.argsort((rows * np.sin(1.0 + np.arange(rows.shape[1]))).sum(axis=1))
    return rows[order[:: len(rows) // SAMPLE + 1]]


def _held_out_scores(stage: VoteStage, X: Floats) -> Floats:
    """The votes' score of each labelled row, leaving out any votes on that row itself.

    With them the score would fit the labels too well, and be trusted too much on new items.
    """
    place: dict[bytes, int] = {}
    for at, row in enumerate(stage.evidence.items):
        key = row.tobytes()
        place[key] = -1 if key in place else at
    found = np.array([place.get(row.tobytes(), -1) for row in X])
    return np.where(found >= 0, stage.fit.held_out[found], stage.fit.score(X))


def _correction(
    view: View, population: Floats, rng: np.random.Generator
) -> tuple[Basis, Floats, Floats, int]:
    """Linear and smooth features, each kind of unit total variance, on their principal axes."""
    viewed, width = view(population), population.shape[1]
    landmarks = viewed[pick_landmarks(viewed, N_CORRECTION_LANDMARKS, rng)]
    basis = Basis(view, np.eye(width), landmarks)
    features = basis.of_viewed(viewed)
    sizes, axes = np.linalg.eigh(similarity(landmarks, landmarks))
    whitening = axes[:, sizes > 1e-7] / np.sqrt(sizes[sizes > 1e-7])
    linear = _principal_axes(features[:, :width], 3 * MAX_CORRECTION_FEATURES)
    smooth = whitening @ _principal_axes(features[:, width:] @ whitening, MAX_CORRECTION_FEATURES)
    reduction = np.zeros((features.shape[1], linear.shape[1] + smooth.shape[1]))
    reduction[:width, : linear.shape[1]], reduction[width:, linear.shape[1] :] = linear, smooth
    return basis, reduction, features.mean(axis=0) @ reduction, linear.shape[1]


def _principal_axes(rows: Floats, limit: int) -> Floats:
    centred = rows - rows.mean(axis=0)
    sizes, axes = np.linalg.eigh(centred.T @ centred / len(rows))
    kept = np.flatnonzero(sizes > 1e-5 * sizes.sum() + 1e-20)[-limit:]
    return np.asarray(axes[:, kept] / np.sqrt(sizes[kept].sum() or 1.0))
