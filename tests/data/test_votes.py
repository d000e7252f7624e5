"""The table of votes keeps its columns together."""

import numpy as np
import pandas as pd
import pytest

from ordcore.data.grades import Grades
from ordcore.data.items import Items
from ordcore.data.votes import COLUMNS, LISTED, SHOWN, WINNER_FIRST, Comparisons
from ordcore.datasets.dataset import Dataset
from ordcore.features.encoding import RawFeatures
from ordcore.inputs.items import ItemFinder
from ordcore.inputs.options import Options
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.votes.all_files import read_votes
from ordcore.latent.merged_votes import merge_votes
from ordcore.storage.dataset_file import dataset_bytes, read_dataset_file

PAIRS = {
    "left": ["a", "b", "c"],
    "right": ["b", "c", "c"],
    "winner": ["left much better", "tie", "left"],
    "judge": ["Ann", "ANN", "Ann"],
    "count": [2, 1, 1],
    "topic": ["p", "q", "r"],
}
RANKING = {"ranking": 1, "item": ["d", "a", "b"], "rank": [1, 2, 3]}
WINS = {"winner": ["a"], "loser": ["d"], "rater": ["Ann"], "length": [7]}


@pytest.fixture
def votes():
    options = Options(comparisons=list(map(pd.DataFrame, (PAIRS, RANKING, WINS, RANKING))))
    return read_votes(options, Reader(), ItemFinder(Items.named("abcd")), None)[0]


def as_frame(votes):
    table = pd.DataFrame(votes.columns | votes.extra)
    return table.assign(first=votes.ids[votes.first], second=votes.ids[votes.second])


def test_files_of_different_layouts_become_one_table(votes):
    table = as_frame(votes)
    absent = ("probability", "cluster", "controls", "proxy")
    assert list(table) == [*(name for name in COLUMNS if name not in absent), "topic", "length"]
    assert table.iloc[[0, 1, 2, 5, 8]].to_numpy().tolist() == [
        ["a", "b", 1, 2.0, SHOWN, 1.0, "Ann", -1, "votes 1", 1, "p", ""],
        ["b", "c", 0, 1.0, SHOWN, 0.0, "Ann", -1, "votes 1", 2, "q", ""],
        ["d", "a", 1, 0.75, WINNER_FIRST, 1.0, "", 0, "votes 2", 1, "", ""],
        ["a", "d", 1, 1.0, WINNER_FIRST, 1.0, "Ann", -1, "votes 3", 1, "", "7"],
        ["a", "b", 1, 0.75, WINNER_FIRST, 1.0, "", 1, "votes 4", 1, "", ""],
    ]


def test_the_votes_among_some_items_keep_every_column(votes):
    table, some = as_frame(votes), votes.among(np.array([3, 0]))
    expected = table[table["first"].isin(["a", "d"]) & table["second"].isin(["a", "d"])]
    assert some.ids.tolist() == ["d", "a"] and len(expected) == 3
    expected = expected.assign(weight=1.0)  # A ranking that is cut to two items is one vote.
    pd.testing.assert_frame_equal(as_frame(some), expected.reset_index(drop=True))


def test_a_dataset_file_keeps_every_column(votes, tmp_path):
    features = RawFeatures.of_numbers(["x"], np.ones((4, 1)))
    dataset = Dataset(
        Items.named("abcd"), Grades(["1", "2"], np.arange(4) % 2), features, votes=votes
    )
    (tmp_path / "file").write_bytes(dataset_bytes(dataset))
    pd.testing.assert_frame_equal(
        as_frame(read_dataset_file(tmp_path / "file").votes), as_frame(votes)
    )


def test_merged_votes_keep_all_the_weight_and_list_the_winner_first(votes):
    merged = merge_votes(votes.changed(outcome=-votes.outcome))
    assert merged.votes.weight.sum() == votes.weight.sum() and merged.raters == ["", "Ann"]
    assert (merged.votes.outcome >= 0).all() and (merged.level == 0).sum() == 1
    assert (merged.votes.weight[merged.shown_side == -1]).tolist() == [2.0]


def test_prompts_controls_proxies_and_cohorts_are_stored_and_follow_their_votes(tmp_path):
    items = Items(list("abc"), list("abc"), cohorts=["old", "new", "new"])
    votes = Comparisons(
        np.empty((3, 0)),
        [0, 1, 2],
        [1, 2, 0],
        rater=["ann", "gpt", "ann"],
        probability=[0.2, 0.5, 1],
        cluster=["q", None, "p"],
        controls={"length": [3, 4, 5]},
        proxy="gpt",
    )
    features = RawFeatures.of_numbers(["x"], np.ones((3, 1)))
    dataset = Dataset(
        items, Grades(["1", "2"], np.arange(3) % 2), features, votes=items.voted_on(votes)
    )
    (tmp_path / "file").write_bytes(dataset_bytes(dataset))
    again = read_dataset_file(tmp_path / "file").votes
    assert again.cluster.tolist() == [1, -1, 0] and again.proxy.tolist() == [False, True, False]
    turned = again.among(np.array([1, 0])).turned(np.array([True]))
    assert turned.cohorts.tolist() == ["new", "old"] and turned.controls["length"].tolist() == [-3]
    assert (turned.first[0], turned.outcome[0], turned.probability[0]) == (0, 1, 0.8)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"probability": [1.2]}, "probability is 1.2 in row 0"),
        ({"probability": [0.2], "outcome": [1]}, "takes the place of outcome"),
        ({"controls": {"length": [np.nan]}}, "'length' is blank or infinite in row 0"),
        ({"controls": [3]}, "must be a dict or a DataFrame"),
        ({"proxy": "gpt"}, "needs `rater` too"),
        ({"proxy": "gpt", "rater": ["gpt4"]}, "Did you mean 'gpt4'"),
        ({"cluster": [1, 2]}, "cluster has shape"),
    ],
)
def test_a_mistake_in_a_further_column_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        Comparisons([[0.0], [1.0]], [0], [1], **keywords)


def test_a_callers_votes_have_the_columns_that_were_given():
    votes = Comparisons([[0.0], [1.0]], [0], [1], rater=[7], groups=["g", "h"])
    assert votes.rater.tolist() == [7] and votes.groups.tolist() == ["g", "h"]
    assert votes.strength is None and not votes.sided and votes.side.tolist() == [LISTED]
    with pytest.raises(ValueError, match=r"groups has shape \(1,\), but there are 2 items"):
        Comparisons([[0.0], [1.0]], [0], [1], groups=["g"])


def test_a_column_of_numbers_that_one_table_lacks_stays_numeric():
    plain = Comparisons([[0.0], [1.0]], [0], [1])
    joined = Comparisons.joined([plain.changed(extra={"length": np.array([7])}), plain])
    np.testing.assert_array_equal(joined.extra["length"], [7, np.nan])


@pytest.mark.parametrize("lean", [1.5, 3.0])
@pytest.mark.parametrize("n_items", [30, 5000])
def test_zeros_are_refused_if_they_stand_for_losses_but_not_if_they_are_ties(n_items, lean):
    rng = np.random.default_rng(0)
    X, (first, second) = rng.normal(size=(n_items, 2)), rng.integers(n_items, size=(2, 400))
    lead = 2 * (X[first, 0] - X[second, 0]) + lean + rng.logistic(size=400)
    X[:, 1] = 0.1
    items = X if n_items > 30 else n_items  # With few items, the votes alone show it.
    with pytest.raises(ValueError, match="only 1 and 0"):
        Comparisons(items, first, second, (lead > 0).astype(int))
    is_tie = np.abs(lead - lean) < 1
    first, second = np.where((lead > lean) | is_tie, [first, second], [second, first])
    assert (Comparisons(items, first, second, 1 - is_tie).outcome == 0).mean() > 0.15
