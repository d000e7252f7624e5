"""`ordcore.suggest` before there are grades, and within groups; and `ordcore.budget`."""

import numpy as np
import pandas as pd
import pytest

import ordcore
from ordcore.cli.example import EXAMPLE

OUTPUTS = {"id": "model", "group": "prompt_id", "label": "quality", "order": "bad,ok,great"}


def pairs_of(table):
    return set(map(frozenset, table[["item_a", "item_b"]].to_numpy().tolist()))


def answered(table):
    return table.assign(choice=np.where(table["item_a"] > table["item_b"], "a", "b"))


@pytest.mark.filterwarnings("error")
def test_a_first_round_connects_all_items_evenly_and_the_next_pairs_close_ones():
    items = pd.DataFrame({"id": range(100)})
    first = ordcore.suggest(items, spend=500).table
    assert len(pairs_of(first)) == 500
    assert first[["item_a", "item_b"]].stack().value_counts().between(8, 12).all()
    assert first["item_a"].value_counts().between(3, 7).all()
    assert set(ordcore.rank(answered(first)).table["component"]) == {1}
    second = ordcore.suggest(items, comparisons=answered(first), spend=200, labels=5).table
    anchors, second = second[:5], second[5:]
    assert len(pairs_of(second) - pairs_of(first)) == 200
    gaps = [(each["item_a"] - each["item_b"]).abs().mean() for each in (first, second)]
    assert gaps[1] < 0.7 * gaps[0] and np.ptp(anchors["item_a"]) > 50


def test_no_pair_is_asked_twice_when_few_are_left():
    result = ordcore.suggest(pd.DataFrame({"id": list("abcd")}), spend=50)
    assert len(result.table) == len(pairs_of(result.table)) == 6
    assert "No other pair is left" in result.summary


@pytest.mark.parametrize("has_grades", [False, True])
def test_pairs_stay_within_a_group(has_grades):
    items = pd.read_parquet(EXAMPLE / "outputs/outputs.parquet")
    items["model"] += items["prompt_id"].astype(str).radd("/")
    items["quality"] = items["quality"].where(pd.Series(has_grades, items.index))
    asked = ordcore.suggest(items, **OUTPUTS, spend=80).table
    assert len(pairs_of(asked)) == 80
    for side in ("item_a", "item_b"):
        assert asked[side].str.split("/").str[1].astype(int).equals(asked["prompt_id"])


def test_budget_gives_its_advice_as_numbers(items, votes):
    prices = {"label_cost": 10, "comparison_cost": 1, "spend": 300}
    keywords = {"order": "poor,fair,good", "ignore": "notes", "method": "BT", **prices}
    result = ordcore.budget(items, "grade", comparisons=votes, **keywords)
    assert 10 * result.labels + result.comparisons == 300
    assert f"{result.labels} labels and {result.comparisons} comparisons" in result.summary
    assert ordcore.budget(items, "grade", comparisons=votes[:10], **keywords).labels is None
