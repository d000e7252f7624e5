"""Groups stay whole in every study's split; repeats, sweeps and samplers keep their promises."""

import shutil

import numpy as np
import pytest
from problems import ROOT, dataset_of, load, table_of

from ordcore import Comparisons
from ordcore.core.errors import InputError
from ordcore.core.folds import splits_of
from ordcore.pipeline.config.loading import default_config
from ordcore.pipeline.provenance.records import read_records
from ordcore.pipeline.training.splits import fold_numbers, place_of, read_split
from ordcore.pipeline.training.task import Task
from ordcore.storage.dataset_file import read_dataset_file
from ordcore.studies.comparisons.split import make_split
from ordcore.studies.privileged import split as privileged
from ordcore.studies.shared import draws
from ordcore.studies.shared.trials import stored_trial

PARAMS = default_config()["comparisons"] | {"seed": 0, "dataset": "D", "folds": 4}
VOTER = {"estimator": "ordcore.Fusion", "comparisons": True, "grid": {"random_state": [0, 1]}}


def grouped(seed, ungraded=0.0):
    """The only feature is the row's group, so any table of features shows whose rows it has."""
    rng = np.random.default_rng(seed)
    group = rng.permutation(np.repeat(np.arange(25), rng.integers(1, 12, 25)))
    grade = np.where(rng.random(len(group)) < ungraded, -1, rng.integers(4, size=len(group)))
    first, second = rng.integers(len(group), size=(2, 500))
    votes = Comparisons.unchecked(first, second, rater=first) if ungraded else None
    return dataset_of(group[:, None] * 1.0, grade, group, votes)


def assert_apart(data, first, second):
    assert len(first) and len(second) and not set(data.group[first]) & set(data.group[second])


@pytest.mark.parametrize("ungraded", [0, 0.6])
@pytest.mark.parametrize("seed", range(8))
def test_no_group_is_on_both_sides_of_a_fold_or_of_its_inner_folds(seed, ungraded):
    data = grouped(seed, ungraded)
    split = make_split(data, PARAMS | {"repeats": 2, "label_share": [0.3, 0.6]})
    task = Task(data, split, VOTER, {}, 0, "D")
    tested = np.concatenate([split[f"{fold}/test"] for fold in range(4)])
    assert sorted(tested) == np.flatnonzero(data.grades.position >= 0).tolist()
    for fold in fold_numbers(split):
        assert_apart(data, split[f"{fold}/train"], split[f"{fold}/test"])
        trial = stored_trial(task, fold, table_of(data), split.get(f"{fold}/pairs"))
        assert not np.isin(trial.X_test, [*trial.X, *trial.arguments["comparisons"].items]).any()
        for (train, test), arguments in zip(trial.inner, trial.inner_arguments, strict=True):
            seen = [*trial.X[train], *arguments["comparisons"].items]
            assert len(arguments["comparisons"].first) and not np.isin(trial.X[test], seen).any()


@pytest.mark.parametrize("seed", range(8))
def test_the_other_studies_keep_groups_whole_too(seed):
    data, names = grouped(seed), {"seed": seed, "dataset": "D", "inner_folds": 3}
    splits = [draws.make_split(data, names | {"draws": 3, "held_out": 0.3})]
    for kind in ("folds", "train_rows"):
        design = {"kind": kind, "window": None, "train": 90, "trials": 3}
        splits.append(privileged.make_split(data, names | {"design": design}))
    for split in splits:
        for fold in range(3):
            train = split[f"{fold}/train"]
            assert_apart(data, train, split[f"{fold}/test"])
            for inner, held_out in splits_of(split.get(f"{fold}/inner", train[:0])):
                assert_apart(data, train[inner], train[held_out])
    assert abs(len(splits[2]["0/train"]) - 90) <= 6


def test_too_few_groups_are_named():
    data = grouped(0)
    X, position = table_of(data), data.grades.position
    with pytest.raises(InputError, match="3 groups, too few for 4 folds"):
        make_split(dataset_of(X, position, data.group % 3), PARAMS)
    with pytest.raises(InputError, match="labelled rows of a fold are in one group"):
        make_split(dataset_of(X, position, data.group % 2), PARAMS | {"folds": 2})


def test_with_no_new_key_the_split_is_the_released_one(tmp_path):
    shutil.unpack_archive(ROOT / "tests/samples/results-1.zip", tmp_path)
    params = read_records(tmp_path)["split/comparisons/sample"]["params"]
    released = read_split(tmp_path / "work/splits/comparisons/sample.npz")
    now = make_split(read_dataset_file(tmp_path / "work/data/sample.npz"), params)
    assert len(released["0/pairs"]) and all(
        np.array_equal(now[key], released[key]) for key in released.keys() - {"fold"}
    )


def test_a_sweep_with_repeats_holds_the_plain_run_and_nests_its_labels():
    data = load("HO5")
    plain = make_split(data, PARAMS)
    swept = make_split(data, PARAMS | {"repeats": 2, "label_share": [0.05, 0.2]})
    at = {tuple(place_of(swept, each).values()): each for each in fold_numbers(swept)}
    assert len(at) == 16 and place_of(plain, 3) == {"fold": 3}
    for part in ("train", "test", "labelled", "inner", "pairs"):
        np.testing.assert_array_equal(swept[f"{at[3, 0, 0.05]}/{part}"], plain[f"3/{part}"])
    assert set(plain["3/labelled"]) < set(swept[f"{at[3, 0, 0.2]}/labelled"])
    assert len(set(plain["3/test"]) & set(swept[f"{at[3, 1, 0.05]}/test"])) < 50
    seeds = [
        Task(data, s, {}, {}, 0, "D").stream(f, "model").random()
        for s, f in ((plain, 3), (swept, at[3, 0, 0.05]), (swept, at[3, 1, 0.05]))
    ]
    assert seeds[0] == seeds[1] != seeds[2]


@pytest.mark.parametrize(
    ("pairs", "gaps"),
    [
        ({"sampler": "groups"}, {1, 2, 3, 4}),
        ({"sampler": "random", "ties": "keep"}, {0, 1, 2, 3, 4}),
        ({"sampler": "adjacent"}, {1}),
        ({"sampler": "adjacent", "ties": "keep"}, {0, 1}),
        ({"sampler": "mine.py:chain", "ties": "keep"}, {0, 1}),
    ],
)
def test_a_sampler_gives_its_count_of_pairs_and_a_tie_is_outcome_0(pairs, gaps):
    def chain(X, grades, count, rng):
        order = np.argsort(grades)
        return np.c_[order[:-1], order[1:]][:count]

    data = load("HO5")
    split = make_split(
        data, PARAMS | {"pairs": pairs | {"count": 300}, "functions": {"mine.py:chain": chain}}
    )
    drawn = split["0/pairs"]
    found = data.grades.position[drawn[:, 0]] - data.grades.position[drawn[:, 1]]
    assert len(drawn) == 300 and set(found) == gaps
    assert set(drawn.ravel()) <= set(split["0/train"]) - set(split["0/labelled"])
    votes = stored_trial(Task(data, split, VOTER, {}, 0, "D"), 0, table_of(data), drawn).arguments[
        "comparisons"
    ]
    assert votes.outcome.tolist() == np.sign(found).tolist()
    np.testing.assert_array_equal(votes.items[votes.first], table_of(data)[drawn[:, 0]])


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (lambda X: [], r"f raised TypeError.*f\(X, grades, count, rng\)"),
        (lambda *_: None, "f gave object values"),
        (lambda *_: [[0.0, 1.0]], "f gave float64 values"),
        (lambda *_: [[0, -1]], "f gave row -1"),
        (lambda *_: [[2, 2]], "f paired row 2 with itself"),
    ],
)
def test_a_bad_sampler_is_named(sampler, message):
    with pytest.raises(InputError, match=message):
        make_split(load("BS"), PARAMS | {"pairs": {"sampler": "f"}, "functions": {"f": sampler}})


def test_by_default_the_samplers_give_equally_many_pairs():
    splits = [
        make_split(load("BS"), PARAMS | {"pairs": {"sampler": name}})
        for name in ("groups", "random", "adjacent")
    ]
    assert len({len(split["0/pairs"]) for split in splits}) == 1
