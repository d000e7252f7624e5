"""`ordcore.grade` and `load`: every format, several graders, groups, and what to review."""

import json
import warnings
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from browser import needs_chromium, opened, out_of_view
from saving import FORMATS, frame, project_of, saved

import ordcore
from ordcore.core.errors import InputError
from ordcore.grading.grade.validation import label_folds

EXPERTS = ["mild", "usual", "harsh"]


def simulate(n_items=90, n_graded=30):
    """Items with two features, votes on them, and their true grades from 1 to 5."""
    rng = np.random.default_rng(0)
    items = pd.DataFrame(rng.normal(size=(n_items, 2)).round(3), columns=["x", "y"])
    items.insert(0, "id", [f"{at:03}" for at in items.index])
    quality = (0.8 * items["x"] + 0.6 * rng.normal(size=n_items)).to_numpy()
    a, b = np.array([rng.choice(n_items, 2, replace=False) for _ in range(8 * n_items)]).T
    wins = 3 * (quality[a] - quality[b]) + rng.logistic(size=len(a)) > 0
    ids = items["id"].to_numpy()
    votes = pd.DataFrame(
        {"left": ids[a], "right": ids[b], "winner": np.where(wins, "left", "right")}
    )
    true = 1 + np.digitize(quality, [-1.2, -0.4, 0.4, 1.2])
    items["grade"] = np.where(items.index < n_graded, true, np.nan)
    return items, votes.assign(judge=rng.choice(["J1", "J2"], len(a))), true


def with_experts(items, true):
    marks = {
        name: np.clip(true + shift, 1, 5) for name, shift in zip(EXPERTS, (1, 0, -1), strict=True)
    }
    graded = pd.DataFrame(marks).where(items["grade"].notna())
    return items.drop(columns="grade").join(graded)


def test_every_format_and_the_command_give_the_same_grades(cli, tmp_path):
    items, votes, _ = simulate(40, 15)
    before = items.copy(), votes.copy()
    expected = ordcore.grade(items, "grade", comparisons=votes).table
    assert items.equals(before[0]) and votes.equals(before[1])
    for form in FORMATS[:-1]:
        files = saved(items, tmp_path, form, "mine"), saved(votes, tmp_path, form, "cast")
        cli(f"grade {files[0].name} --label grade --comparisons {files[1].name} --out out.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), expected, atol=1e-7)


def test_ids_and_anchors_suffice_and_the_votes_can_list_the_rest(tmp_path):
    items, votes, true = simulate()
    result = ordcore.grade(items[["id", "grade"]], "grade", comparisons=votes)
    assert np.abs(result.table["grade"] - true)[30:].mean() < 0.45
    anchors = ordcore.grade(items[["id", "grade"]][:30], "grade", comparisons=votes).table
    pd.testing.assert_frame_equal(
        anchors.sort_values("id", ignore_index=True), result.table, atol=1e-5
    )
    result.save(tmp_path / "model")
    with pytest.warns(UserWarning, match="1 item had no votes"):
        again = ordcore.load(tmp_path / "model").predict(frame("id 050 new")).table
    assert again["score"][0] == pytest.approx(result.table["score"][50])
    assert again["reason"][1] == "no votes and no features"
    with pytest.raises(InputError, match="Do the ids match"):
        ordcore.grade(frame("id,grade 1,1 2,2"), "grade", comparisons=votes)


def test_what_keeps_anchors_from_their_votes_is_named():
    items, votes, _ = simulate()
    anchors = items[["id", "grade"]][:30].replace({"id": {"003": "OO3"}})
    assert (
        "in no vote, so of little use: 'OO3'"
        in project_of(anchors, "grade", comparisons=votes).sheet.notes[-1]
    )
    marks = items[:30].assign(grader="G")[["id", "grader", "grade"]]
    assert len(project_of(items[["id"]][:30], grades=marks, comparisons=votes).ids) == 90
    with pytest.raises(InputError, match="lists only some of the items, --add-items adds"):
        project_of(items[["id", "grade"]][:30].assign(marker="M"), "grade", comparisons=votes)


def test_a_result_can_be_assigned_to_the_frame_that_it_came_from(tmp_path):
    items = simulate()[0].sort_values("x")
    result = ordcore.grade(items, "grade", method="POM", save_model=tmp_path / "model")
    for table in (result.table, ordcore.load(tmp_path / "model").predict(items).table):
        assert items.assign(again=table["id"]).eval("id == again").all()
    by_id = ordcore.grade(items.set_index("id"), "grade", method="POM").table
    assert len(by_id.merge(items, on="id")) == 90 and by_id["id"]["007"] == "007"


def test_a_grade_of_minus_one_in_most_rows_is_refused_unless_it_is_listed():
    items = simulate()[0].fillna(-1)
    with pytest.raises(InputError, match="'ungraded'"):
        project_of(items, "grade")
    assert project_of(items, "grade", order=sorted(set(items["grade"]))).grades.position.min() == 0


def test_notes_on_marks_that_may_mean_something_else():
    items = simulate()[0]
    marks = frame("id,expert,score,criterion 000,E,1,taste 000,E,3,colour 001,E,5,taste")
    notes = " ".join(project_of(items.drop(columns="grade"), grades=marks).sheet.notes)
    for part in ("grade = score", "Not used: 'criterion'", "1 mark repeats an item and grader"):
        assert part in notes


def test_a_column_with_the_header_of_the_marks_is_no_feature_unless_it_is_named():
    items = simulate()[0]
    marks = items[["id", "grade"]].dropna().assign(grader="ann")
    items["grade"] = simulate()[2]
    for numeric in ([], ["grade"]):
        blocks = project_of(items, grades=marks, numeric=numeric).encoding.blocks
        assert [block.column for block in blocks if block.column == "grade"] == numeric


def test_graders_in_columns_or_in_a_long_table():
    items, votes, true = simulate()
    wide = with_experts(items, true)
    wide.loc[[0, 1], "usual"] = np.nan
    result = ordcore.grade(wide, EXPERTS, comparisons=votes)
    graders = result.graders.set_index("grader").loc[EXPERTS]
    np.testing.assert_allclose(graders["severity"], [-0.9, 0, 0.9], atol=0.2)
    assert graders["marks"].tolist() == [30, 28, 30] and graders["within_one"]["usual"] == 1
    same = wide[["mild", "harsh"]].eq(wide["usual"], axis=0).sum(axis=None)
    assert graders["agreement"]["usual"] == pytest.approx(same.sum() / 56)
    assert (result.table["grade"] == true)[:30].all() and "disagree" not in result.summary
    long = wide.melt("id", EXPERTS, "grader", "grade").dropna().rename(columns={"id": "item"})
    again = ordcore.grade(wide.drop(columns=EXPERTS), grades=long[::-1], comparisons=votes)
    pd.testing.assert_frame_equal(again.table, result.table, atol=1e-5)


@pytest.mark.parametrize("method", ["FUSION", "POM"])
def test_marks_that_severity_does_not_explain_are_flagged(method):
    items, _, true = simulate()
    wide = with_experts(items, true)
    wide.loc[3, EXPERTS] = 1, 3, 5
    table = ordcore.grade(wide, EXPERTS, method=method).table
    assert table.index[table["reason"] == "the graders disagree"].tolist() == [3]
    assert table.loc[3, ["low", "high"]].tolist() == [1, 5]


def test_flags_find_a_wrong_label_and_the_worse_predictions(tmp_path):
    items, votes, true = simulate(400, 50)
    wrong = int(true[:50].argmax())
    items.loc[wrong, "grade"] = 1
    compared = votes[(votes[["left", "right"]] < "330").all(axis=1)]
    table = ordcore.grade(items, "grade", comparisons=compared, save_model=tmp_path / "model").table
    assert table["reason"][wrong] == "the given grade is unlikely"
    model = ordcore.load(tmp_path / "model")
    assert model.predict(items).table["review"][wrong]
    assert not model.predict(items.assign(grade=true)).table["review"][wrong]
    errors, is_flagged = np.abs(table["grade"] - true)[50:], table["review"][50:]
    assert is_flagged.mean() == pytest.approx(0.1, abs=0.01)
    assert errors[is_flagged].mean() > 1.3 * errors[~is_flagged].mean()
    assert ((table["low"] <= true) & (true <= table["high"]))[50:].mean() >= 0.9
    assert table["se"][330:].median() > table["se"][:330].median()
    assert table.sort_values("rank")["score"].is_monotonic_decreasing


def test_a_group_stays_in_one_fold_so_it_cannot_flatter_the_error():
    rng = np.random.default_rng(0)
    batch = np.arange(120) // 6
    X = rng.normal(size=(20, 30))[batch] + 0.05 * rng.normal(size=(120, 30))
    items = pd.DataFrame(X).add_prefix("x").assign(batch=batch, grade=batch % 2)
    for train, test in label_folds(project_of(items, "grade", group="batch")):
        assert not set(batch[train]) & set(batch[test])
    flattered, honest = (
        ordcore.grade(items, "grade", method="POM", **keywords).estimates["mae"].iloc[0]
        for keywords in ({"ignore": "batch"}, {"group": "batch"})
    )
    assert flattered < 0.05 and honest > 0.3


def test_predict_states_the_error_for_new_items_and_needs_the_same_embeddings(tmp_path):
    items, votes, _ = simulate()
    bare, vectors = items[["id", "grade"]], items[["x", "y"]].to_numpy()
    result = ordcore.grade(bare, "grade", comparisons=votes, features=vectors)
    result.save(tmp_path / "model")
    model = ordcore.load(tmp_path / "model")
    again = model.predict(bare, features=vectors)
    np.testing.assert_allclose(again.table["score"], result.table["score"], atol=1e-6)
    assert f"MAE {result.estimates['mae']['on new items']:.2f}" in again.summary
    for features, message in ((None, "fitted with --features"), (vectors[:, :1], "had 2")):
        with pytest.raises(InputError, match=message):
            model.predict(bare, features=features)


HOSTILE = ["=1+1", "</pre><script>alert(1)</script>", "$\\frac{$", "_x000D_", "@SUM(A1)"]


@pytest.fixture(scope="module")
def hostile():
    """Results in which the best items, the raters and the graders have names that could be run."""
    items, votes, true = simulate(30, 20)
    names = dict(zip(items["id"], HOSTILE, strict=False))
    wide = with_experts(items, true).replace({"id": names})
    wide = wide.rename(columns=dict(zip(EXPERTS, HOSTILE, strict=False)))
    votes = votes.replace(names | {"J1": HOSTILE[0], "J2": HOSTILE[1]})
    return wide, votes, ordcore.grade(wide, HOSTILE[:3], comparisons=votes), ordcore.rank(votes)


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "jsonl"])
def test_a_users_text_stays_text_in_every_table(hostile, tmp_path, form):
    wide, votes, *_ = hostile
    paths = {name: tmp_path / f"{name}.{form}" for name in ("out", "raters", "graders", "ranks")}
    ordcore.rank(votes, out=paths["ranks"])
    files = {name: paths[name] for name in ("out", "raters", "graders")}
    ordcore.grade(wide, HOSTILE[:3], comparisons=votes, method="BT", **files)
    for path in paths.values():
        if form == "xlsx":
            cells = openpyxl.load_workbook(path).active["A"]
            assert {cell.data_type for cell in cells} == {"s"}
            texts = pd.read_excel(path, engine="calamine").iloc[:, 0].tolist()
        elif form == "jsonl":
            texts = [
                next(iter(json.loads(line).values())) for line in path.read_text().splitlines()
            ]
        else:
            texts = getattr(pd, f"read_{form}")(path).iloc[:, 0].tolist()
        assert {"'=1+1" if form == "csv" else "=1+1", HOSTILE[1]} <= set(texts)
        assert "_x000D_" in texts or path.stem in ("raters", "graders")


@needs_chromium
def test_a_users_text_stays_text_in_pages_and_notebooks(hostile, tmp_path):
    for result in hostile[2:]:
        with warnings.catch_warnings(action="error"):
            result.report(tmp_path / "page.html")
        html = result._repr_html_()
        assert "&lt;script&gt;" in html and "<script>" not in html and "Misfit" in html
        with opened(tmp_path / "page.html", 375) as page:
            assert HOSTILE[1] in page.locator("body").text_content()
            assert page.locator("body script").count() == 0 and not out_of_view(page)


def test_text_that_a_workbook_cannot_hold(tmp_path):
    path = tmp_path / "ranks.xlsx"
    ordcore.rank(pd.DataFrame({"winner": ["a\uffff"], "loser": ["b"]}), out=path)
    with pytest.raises(InputError, match="at most 32,767 characters"):
        ordcore.rank(pd.DataFrame({"winner": ["a" * 32_768], "loser": ["b"]}), out=path)
    assert pd.read_excel(path, engine="openpyxl")["id"].tolist() == ["a\ufffd", "b"]


def test_a_result_does_not_overwrite_its_inputs(tmp_path):
    path = saved(frame("chosen,notChosen a,b"), tmp_path, "csv")
    before = path.read_text()
    for source, message in ((path, "also an input"), (pd.read_csv(path), "is not an output")):
        with pytest.raises(InputError, match=message):
            ordcore.rank(source).save(path)
    assert Path(path).read_text() == before


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"label": pd.Series([1, 2])}, "the names of columns, and not their values"),
        ({"label": "grade", "order": {"a", "b"}}, "order must be a list"),
        ({"label": "grade", "comparisons": np.ones((3, 2))}, "a path or a pandas DataFrame"),
        ({"label": "grade", "sided": "no"}, "True, False or None"),
        ({"label": "grade", "graders": "graders.csv"}, "needs several graders"),
        ({}, "Say where the grades are"),
    ],
)
def test_a_mistaken_keyword_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        ordcore.grade(simulate()[0], **keywords)
