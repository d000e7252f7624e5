"""What saves Fusion time must not change what it finds."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.data import synthetic
from ordcore import Comparisons, Fusion
from ordcore.data.marks import Marks
from ordcore.latent.merged_votes import merge_votes
from ordcore.models.fusion.fitter import FusionFitter
from ordcore.models.fusion.labels import from_grades
from ordcore.models.fusion.labels import stage as training
from ordcore.models.fusion.parts import Parts
from ordcore.models.fusion.scores import feature_blocks, smooth_score, vote_score
from ordcore.models.fusion.scores.smooth_score import dense_sample
from ordcore.models.fusion.votes import stage as vote_stage
from ordcore.models.fusion.votes.stage import learn_from_votes
from ordcore.models.ids import as_ids
from ordcore.solvers.paired.duels import Duels


def curved_problem(n_items, n_votes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_items, 4))
    quality = X[:, 0] + 1.5 * np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3]
    first = rng.integers(n_items, size=n_votes)
    second = (first + rng.integers(1, n_items, size=n_votes)) % n_items
    outcome = np.sign(quality[first] - quality[second] + rng.logistic(size=n_votes))
    votes = Comparisons(X, first, second, outcome, ids=list(map(str, range(n_items))))
    return X, quality, np.digitize(quality, [-1, 0, 1]), votes


@pytest.mark.parametrize("blocks", [None, np.array([-1, -1, 0, 1])])
def test_fits_that_share_their_work_equal_separate_ones(monkeypatch, blocks):
    X, _, y, votes = curved_problem(300, 3000)
    rows, tried = np.arange(40), []
    inference = from_grades.Inference
    monkeypatch.setattr(from_grades, "Inference", lambda *a: tried.append(a) or inference(*a))
    fitter = FusionFitter(X, as_ids(votes.ids, 300), Marks.of(rows, y[rows]), 4, votes, blocks)
    subsets = rows, rows[:25], rows[20:]
    shared = [fitter.held_out(subset, np.arange(300))[0].chances for subset in subsets]
    assert not tried
    for subset, found in zip(subsets, shared, strict=True):
        given = np.where(np.isin(np.arange(300), subset), y, np.nan)
        alone = Fusion(order=range(4), blocks=blocks).fit(
            X, given, comparisons=votes, ids=votes.ids
        )
        np.testing.assert_allclose(found, alone.predict_proba(X, votes.ids), atol=1e-9)


@pytest.mark.parametrize("width", [0, 4])
@pytest.mark.parametrize("flipped", [0, 0.2])
@pytest.mark.parametrize("cuts", [[-1, 0, 1], [1, 2.5, 3]], ids=["even", "mostly one grade"])
def test_votes_that_mean_grades_pass_the_test_without_labels(width, flipped, cuts):
    X, quality, _, votes = curved_problem(600, 4000)
    y, rng = np.digitize(quality, cuts), np.random.default_rng(1)
    outcome = np.sign(y[votes.first] - y[votes.second]) * np.where(
        rng.random(4000) < flipped, -1, 1
    )
    decided = (side[outcome != 0] for side in (votes.first, votes.second, outcome))
    merged = merge_votes(Comparisons(X[:, :width], *decided, ids=votes.ids))
    assert from_grades.may_mean_grades(learn_from_votes(merged, None, Parts(), rng), 4)


@pytest.mark.parametrize("mean_grades", [False, True])
def test_screening_many_votes_changes_no_fit(monkeypatch, mean_grades):
    monkeypatch.setattr("ordcore.models.fusion.fitter.MANY_DUELS", 1000)
    X, _, y, votes = curved_problem(300, 3000)
    if mean_grades:
        votes = votes.changed(outcome=np.sign(y[votes.first] - y[votes.second]))
    marks = Marks.of(np.arange(40), y[:40])
    fitter = FusionFitter(X, as_ids(votes.ids, 300), marks, 4, votes, None)
    screened, tested = (fitter.fit(has_folds=each) for each in (True, False))
    assert screened.attributes["votes_mean_grades_"] == mean_grades
    np.testing.assert_array_equal(screened.predictor(X).chances, tested.predictor(X).chances)


@pytest.mark.parametrize("n_items", [1000, 5000], ids=["too few to sample", "sampled"])
def test_a_sample_finds_the_block_that_matters(monkeypatch, n_items):
    rng, n_votes = np.random.default_rng(0), 5 * n_items
    X, first = rng.normal(size=(n_items, 104)), rng.integers(n_items, size=n_votes)
    second = (first + rng.integers(1, n_items, size=n_votes)) % n_items
    won = (X[first] - X[second])[:, :4].sum(axis=1) + rng.logistic(size=n_votes) > 0
    duels = Duels.merged(first, second, 1.0 * won, np.ones(n_votes), np.zeros(n_votes))
    monkeypatch.setattr(feature_blocks, "SEARCH_ITEMS", 200)
    monkeypatch.setattr(feature_blocks, "SEARCH_DUELS", 800)
    view = feature_blocks.views_for_duels(X, duels, np.repeat([-1, 0], [4, 100]), X)[0]
    assert view(X).var(axis=0)[:4].sum() > 0.8


def test_a_sample_has_every_duel_among_its_items():
    votes = synthetic(10, 2000, 20_000)[2]
    won, weight = 0.5 + 0.5 * votes.outcome, votes.weight
    duels = Duels.merged(votes.first, votes.second, won, weight, 0 * weight)
    items, kept = dense_sample(duels, 2000, 100, 1000)
    among = duels.where(np.isin(duels.first, items) & np.isin(duels.second, items))
    assert 1000 <= len(kept.won) < 1100
    np.testing.assert_array_equal([items[kept.first], items[kept.second], kept.won], among[:3])
    assert dense_sample(duels, 2000, 100, 10_000) is None


@pytest.mark.parametrize(
    ("module", "names", "allowed"),
    [
        (smooth_score, ("SEARCH_ITEMS", "SEARCH_DUELS"), 0.005),
        (vote_score, ("ENOUGH_ITEMS", "ENOUGH_DUELS"), 0.04),
    ],
)
def test_a_sample_teaches_nearly_the_same_score(monkeypatch, module, names, allowed):
    X, quality, y, votes = curved_problem(4000, 40_000)

    def agreement():
        model = Fusion().fit(X[:50], y[:50], comparisons=votes)
        return np.corrcoef(model._predictor.features.votes(X), quality)[0, 1]

    whole = agreement()
    for name, size in zip(names, (1000, 6000), strict=True):
        monkeypatch.setattr(module, name, size)
    assert 0 < abs(whole - agreement()) < allowed


@pytest.mark.parametrize(
    "module, step", [(vote_stage, "fit_vote_score"), (training, "fit_strength_model")]
)
def test_a_fit_uses_one_blas_thread_and_gives_the_others_back(monkeypatch, module, step):
    def counts():
        pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
        return {pool["filepath"]: pool["num_threads"] for pool in pools}

    X, _, y, votes = curved_problem(100, 500)
    original, seen = getattr(module, step), []
    monkeypatch.setattr(module, step, lambda *a: seen.append(counts()) or original(*a))
    with threadpool_limits(2, "blas"):
        before = counts()  # A library that was built without threads stays at 1.
        Fusion(order=range(4)).fit(X[:30], y[:30], comparisons=votes)
        assert 2 in before.values() and counts() == before
        assert seen == [dict.fromkeys(before, 1)]
