"""Groups, given partitions, partly graded items, and near copies."""

import numpy as np
import pandas as pd
import pytest
from problems import dataset_of, load, patients, table_of, user_dataset

from ordcore.core.errors import InputError
from ordcore.datasets.near_copies import copy_warnings
from ordcore.features.blocks import Category
from ordcore.features.reading import columns_of

TABLE = {"path": "t.csv", "target": "grade"}
ORCA = {"train": "train_a.{fold}", "test": "test_a.{fold}", "format": "orca"}
PARTS = {"train": "train{fold}.csv", "test": "test{fold}.csv", "target": "y"}


def write(folder, **files):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def test_near_copies_are_refused_until_their_groups_are_named(tmp_path):
    patients().to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=r"near copies.*`groups`"):
        user_dataset(tmp_path, TABLE | {"ignore": ["patient"]})
    for more in ({}, {"ignore": ["patient"]}):
        data = user_dataset(tmp_path, TABLE | {"groups": "Patient"} | more)
        assert not data.warnings and columns_of(data.features.blocks) == list("abcde")
        assert data.group.tolist() == np.repeat(range(40), 5).tolist()


def test_a_column_of_ids_as_the_groups_says_that_near_copies_are_chance(tmp_path):
    patients().drop(columns="patient").rename_axis("id").to_csv(tmp_path / "t.csv")
    data = user_dataset(tmp_path, TABLE | {"groups": "id"})
    assert data.group.tolist() == list(range(200))


def test_coarse_rows_that_repeat_are_not_refused(tmp_path):
    data = load("SW")
    pd.DataFrame(table_of(data)).add_prefix("x").assign(grade=data.grades.position).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert "near copies" in user_dataset(tmp_path, TABLE).warnings[0]


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_independent_rows_whose_rounded_columns_go_together_are_not_refused(tmp_path, n_rows):
    rng = np.random.default_rng(0)
    height = rng.normal(170, 9, n_rows).round()
    weight = (height - 100 + rng.normal(0, 4, n_rows)).round()
    table = pd.DataFrame({"height": height, "weight": weight, "bmi": 1e4 * weight / height**2})
    table["grade"] = pd.qcut(height + rng.normal(0, 5, n_rows), 4, labels=False)
    table.round(1).to_csv(tmp_path / "t.csv", index=False)
    assert len(user_dataset(tmp_path, TABLE).items) == n_rows


@pytest.mark.parametrize("dimensions", [1, 2, 3, 10])
def test_rows_that_are_merely_dense_correlated_or_coarse_get_none(dimensions):
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(300, dimensions))
    correlated = hidden @ rng.normal(size=(dimensions, 12))
    for X in (hidden, correlated, hidden.round(), table_of(load("LE"))):
        assert not copy_warnings(dataset_of(X, np.zeros(len(X), int)))


def test_a_group_may_be_spelt_as_spreadsheets_rewrite_it(tmp_path):
    write(tmp_path, **{"t.csv": "g,x,grade\n007,1,1\n7,5,2\n7.0,2,1\n70,8,2\nAb,3,1\nab ,9,2\n"})
    assert user_dataset(tmp_path, TABLE | {"groups": "g"}).group.tolist() == [0, 0, 0, 1, 2, 2]


@pytest.mark.parametrize("blank", ["", "NA"])
def test_a_blank_group_is_refused_by_its_row(tmp_path, blank):
    write(tmp_path, **{"t.csv": f"g,x,grade\na,1,1\n,4,\n{blank},5,2\nb,2,1\n"})
    with pytest.raises(
        InputError, match=r"t\.csv, row 4: the group in column 'g' is blank \(1 such"
    ):
        user_dataset(tmp_path, TABLE | {"groups": "g"})


def test_items_keep_their_ids_or_row_numbers_when_ungraded_rows_are_left_out(tmp_path):
    write(tmp_path, **{"t.csv": "id,x,grade\n01,1,1\n02,4,\n03,5,2\n04,2,1\n"})
    assert user_dataset(tmp_path, TABLE).items.ids == ["01", "03", "04"]
    write(tmp_path, **{"t.csv": "x,grade\n1,1\n4,\n5,2\n2,1\n", "v.csv": "winner,loser\n2,1\n"})
    assert user_dataset(tmp_path, TABLE).items.ids == list("134")
    with pytest.raises(InputError, match=r"which column of t\.csv has their ids, in `id`"):
        user_dataset(tmp_path, TABLE | {"comparisons": "v.csv"})
    write(tmp_path, **{"t.csv": "id,x,grade\n1,1,1\n2,4,\n3,5,2\n4,2,1\n"})
    voted = user_dataset(tmp_path, TABLE | {"comparisons": "v.csv"})
    assert voted.grades.position.tolist() == [0, -1, 1, 0]
    assert [*voted.votes.first, *voted.votes.second] == [1, 0]


def test_ids_that_repeat_from_group_to_group_are_ids_without_votes_too(tmp_path):
    write(tmp_path, **{"t.csv": "id,g,x,grade\n1,a,1,1\n2,a,4,2\n1,b,5,2\n2,b,2,1\n"})
    data = user_dataset(tmp_path, TABLE | {"groups": "g"})
    assert data.items.written_ids == list("1212") and columns_of(data.features.blocks) == ["x"]


def test_a_column_that_only_graded_rows_fill_in_is_left_out(tmp_path):
    table = patients()[::5].drop(columns="patient")
    table.loc[table.index[:10], ["a", "grade"]] = np.nan
    table.to_csv(tmp_path / "t.csv", index=False)
    data = user_dataset(tmp_path, TABLE)
    assert columns_of(data.features.blocks) == list("bcde")
    assert "'a' is blank for 100% of the ungraded items, but for 0% of the graded" in data.notes[0]


@pytest.mark.parametrize("use", [{"bins": 3}, {"window": 2}])
def test_a_missing_value_code_in_a_numeric_target_is_refused_but_an_extreme_is_not(tmp_path, use):
    table = patients()[::5].drop(columns=["patient", "grade"]).reset_index(drop=True)
    entry = {"path": "t.csv", "target": "a"} | use
    table.assign(a=table["a"].mask(table.index == 3, -870)).to_csv(tmp_path / "t.csv", index=False)
    data = user_dataset(tmp_path, entry)
    assert data.series.values[3] == -870 if data.series else data.grades.position[3] == 0
    table.assign(a=table["a"].mask(table.index == 3, -999)).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="row 5: -999 in column 'a' looks like a code"):
        user_dataset(tmp_path, entry)


def test_a_users_dataset_replaces_the_built_in_one_of_its_name(tmp_path):
    write(tmp_path, **{"t.csv": "x,grade\n1,1\n4,2\n5,2\n2,1\n"})
    assert len(user_dataset(tmp_path, TABLE, name="BS").items) == 4 != len(load("BS").items)


@pytest.mark.parametrize("form", ["{} {} {}\n", "  {}\t{}   {}.0e+00 \r\n\r\n", "{}, {},{}\n"])
def test_orca_partitions_are_read_in_the_order_of_their_numbers(tmp_path, form):
    for number in (10, 9):
        rows = [form.format(number, 0.5, 1), form.format(number, -2, 3), form.format(number, 7, 2)]
        write(tmp_path, **{f"train_a.{number}": "".join(rows[:2]), f"test_a.{number}": rows[2]})
    write(tmp_path, **{"train_a.9.bak": "not a partition"})
    data = user_dataset(tmp_path, ORCA)
    assert table_of(data).tolist() == [[n, x] for n in (9, 10) for x in (0.5, -2, 7)]
    assert data.grades.scale == list("123") and data.grades.position.tolist() == [0, 2, 1] * 2
    assert data.items.ids == list("121") * 2
    rows = {n: [part.tolist() for part in parts] for n, parts in data.partitions.rows().items()}
    assert rows == {9: [[0, 1], [2]], 10: [[3, 4], [5]]} and not data.warnings


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train_a.1": "1 1\n"}, r"partition 1 has train_a\.1, but .*test_a\.1 is missing"),
        ({"test_a.2": "1 1\n"}, r"partition 2 has test_a\.2, but .*train_a\.2 is missing"),
        ({"train_a.00": "1 1\n", "test_a.00": "1 1\n"}, "have the same number"),
        ({"test_a.0": "x y\n1 1\n"}, r"test_a\.0, row 1 is not all numbers"),
        ({"test_a.0": "0,5 1\n"}, "decimal point"),
        ({"test_a.0": "1 1\n2\n"}, "row 2 has 1 values, but the first has 2"),
        ({"test_a.0": "1 2 1\n"}, r"test_a\.0 has 3 columns, but train_a\.0 has 2"),
        ({"test_a.0": "1 NaN\n"}, r"test_a\.0, row 1 has no grade"),
        ({"test_a.0": "\n"}, r"test_a\.0 is empty"),
    ],
)
def test_a_bad_partition_is_named(tmp_path, files, message):
    write(tmp_path, **{"train_a.0": "1 1\n2 2\n", "test_a.0": "3 1\n"} | files)
    with pytest.raises(InputError, match=message):
        user_dataset(tmp_path, ORCA)


def test_a_gap_in_the_partitions_numbers_gets_a_warning(tmp_path):
    write(tmp_path, **{f"{side}_a.{n}": "1 1\n2 2\n" for side in ("train", "test") for n in (0, 2)})
    assert "jump from 0 to 2" in user_dataset(tmp_path, ORCA).warnings[-1]


def test_tables_as_partitions_share_one_encoding_and_never_use_the_id(tmp_path):
    table = pd.DataFrame({"id": range(1, 9), "kind": list("aabbaacb"), "y": [1, 2] * 4})
    for number, rows in enumerate((table, table[::-1])):
        rows[:6].to_csv(tmp_path / f"train{number}.csv", index=False)
        rows[6:][["y", "kind", "id"]].to_csv(tmp_path / f"test{number}.csv", index=False)
    data = user_dataset(tmp_path, PARTS)
    assert data.features.fitted().blocks == [Category("kind", list("abc"))]
    assert table_of(data).argmax(axis=1).tolist() == list(map(int, "0011002112001100"))
    assert data.items.ids[6:8] == ["7", "8"]
    with pytest.raises(
        InputError, match=r"Item 8 of test0\.csv has a value of 'kind' that is in train0"
    ):
        user_dataset(tmp_path, PARTS | {"groups": "kind", "categorical": ["kind"]})
    write(tmp_path, **{"test1.csv": "id,y\n1,1\n"})
    with pytest.raises(InputError, match=r"test1\.csv differ in columns: kind"):
        user_dataset(tmp_path, PARTS)


def test_test_rows_that_are_also_training_rows_get_a_warning(tmp_path):
    table = patients()[::5].drop(columns="patient").rename(columns={"grade": "y"})
    table[:30].to_csv(tmp_path / "train0.csv", index=False)
    table[27:].to_csv(tmp_path / "test0.csv", index=False)
    assert user_dataset(tmp_path, PARTS).warnings[0].startswith("3 of the 13 rows of test0.csv")
    table[30:].to_csv(tmp_path / "test0.csv", index=False)
    assert not user_dataset(tmp_path, PARTS).warnings
