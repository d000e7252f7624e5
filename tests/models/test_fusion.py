from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from ordcore import POM, Comparisons, Fusion, metrics
from ordcore.models.fusion.questions import Beliefs, pick_labels, pick_pairs

N, LABELS = 400, 40


@cache
def world(seed=0, own=0.0):
    """Items whose quality is curved in the features, with a part of size `own` that they miss."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(3 * N, 4))
    quality = X[:, 0] + X[:, 1] ** 2 + own * rng.normal(size=3 * N)
    first, second = rng.integers(N, size=(2, 3000))
    first, second = first[first != second], second[first != second]
    y = np.quantile(quality, [0.25, 0.5, 0.75]).searchsorted(quality)
    return X, y, first, second, np.sign(quality[first] - quality[second])


def error(outcome=None, seed=0, model=None, **more):
    X, y, first, second, _ = world(seed)
    votes = None if outcome is None else Comparisons(X[:N], first, second, outcome, **more)
    model = (model or Fusion()).fit(X[:LABELS], y[:LABELS], comparisons=votes)
    return metrics.mae(y[N:], model.predict(X[N:])), model


def test_votes_teach_a_curved_score():
    outcome = world()[-1]
    assert error(outcome)[0] < 0.5 * min(error()[0], error(outcome, model=POM(alpha=100))[0])


def test_flipped_votes_still_help_and_random_ones_do_no_harm():
    gains = []
    for seed in range(3):
        outcome, alone = world(seed)[-1], error(seed=seed)[0]
        draws = np.random.default_rng(seed).random(len(outcome))
        gains.append(
            [
                alone - error(np.where(draws < share, -outcome, outcome), seed)[0]
                for share in (0.2, 0.5, 1)
            ]
        )
    flipped, random, perverse = np.transpose(gains)
    assert (flipped > 0).all() and random.mean() > -0.02 and perverse.mean() > -0.02


def test_unreliable_raters_are_discounted():
    outcome = world()[-1]
    rater = np.arange(len(outcome)) % 5
    outcome = np.where(
        rater == 0,
        -outcome,
        np.where(rater == 1, np.random.default_rng(0).choice([-1, 1], len(rater)), outcome),
    )
    with_raters, model = error(outcome, rater=rater)
    assert max(model.rater_trust_["0"], model.rater_trust_["1"]) < 0.3 < 1 < model.rater_trust_["2"]
    assert with_raters < error(outcome)[0]


def test_compared_items_are_known_by_their_ids_and_each_row_is_decided_alone():
    X, y, first, second, outcome = world(own=2.0)
    ids = np.arange(len(X))
    votes = Comparisons(X[:N], first, second, outcome, ids=ids[:N])
    model = Fusion().fit(X[:LABELS], y[:LABELS], comparisons=votes, ids=ids[:LABELS])
    rows = slice(LABELS, N)
    known, unknown = model.predict(X[rows], ids[rows]), model.predict(X[rows])
    assert metrics.mae(y[rows], known) < 0.5 * metrics.mae(y[rows], unknown)
    assert model.predict(X[rows], ids[rows] + 10**6).tolist() == unknown.tolist()
    for measure in ("mze", "mae", "c_index"):
        alone = [model.predict(X[[row]], ids[[row]], measure)[0] for row in range(N - 10, N + 10)]
        assert alone == model.predict(X, ids, measure)[N - 10 : N + 10].tolist()


def test_each_decision_is_best_for_its_measure():
    X, y, first, second, outcome = world(own=2.0)
    model = Fusion().fit(X[:N], y[:N], comparisons=Comparisons(X[:N], first, second, outcome))
    chances = model.predict_proba(X[N:])
    assert model.predict(X[N:], measure="mze").tolist() == chances.argmax(axis=1).tolist()
    regret = chances @ np.abs(np.arange(4)[:, None] - np.arange(4))
    assert model.predict(X[N:]).tolist() == regret.argmin(axis=1).tolist()
    is_lower = chances @ np.triu(np.ones((4, 4)), 1) @ chances.T
    decided = {m: model.predict(X[N:], measure=m) for m in ("mze", "mae", "c_index")}
    concordance = {m: (is_lower * np.sign(p - p[:, None])).sum() for m, p in decided.items()}
    assert max(concordance, key=concordance.get) == "c_index"
    with pytest.raises(ValueError, match="Did you mean 'c_index'"):
        model.predict(X, measure="cindex")


def test_ties_pull_scores_together():
    X, *_, outcome = world()
    tied = np.where(np.arange(len(outcome)) % 2, 0, outcome)
    with_ties, without = error(tied)[1], error(outcome, weight=np.abs(tied))[1]
    spreads = [model._predictor.features.votes(X).std() for model in (with_ties, without)]
    assert spreads[0] < 0.5 * spreads[1]


def test_questions_lean_to_doubt_and_never_repeat():
    rng = np.random.default_rng(0)
    scores = np.linspace(-10, 10, 200)
    beliefs = Beliefs(scores, np.column_stack([expit(-scores), expit(scores)]))
    labels = pick_labels(beliefs, np.arange(95, 105), 10, rng)
    assert len(set(labels) - set(range(95, 105))) == 10 and np.abs(scores[labels]).max() < 4
    pairs = np.abs(scores[np.array(pick_pairs(beliefs, np.empty((0, 2), int), 20, rng))])
    assert np.median(pairs.min(axis=1)) < 1.5 < 4 < np.median(pairs.max(axis=1))
    few = Beliefs(*(part[::40] for part in beliefs))
    assert sorted(pick_labels(few, np.array([0]), 99, rng)) == [1, 2, 3, 4]
    assert (
        sorted(pick_pairs(few, np.array([[1, 0]]), 99, rng)) == list(combinations(range(5), 2))[1:]
    )


def test_one_vote_an_item_is_not_memorised():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1700, 8))
    outcome = np.sign(X[:350, 0] - X[350:700, 0] + 0.4 * rng.normal(size=350))
    votes = Comparisons(X[:700], np.arange(350), np.arange(350, 700), outcome)
    score = Fusion().fit(X[:2], [0, 1], comparisons=votes)._predictor.features.votes(X[700:])
    assert np.corrcoef(score, X[700:, 0])[0, 1] > 0.95


def test_one_huge_count_does_not_take_over():
    outcome = world()[-1]
    wrong = np.append(-outcome[0], outcome[1:])
    assert error(wrong, weight=np.append(1e6, np.ones(len(wrong) - 1)))[0] < 0.5 * error()[0]
