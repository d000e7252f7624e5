"""`explain` on users' tables: what it reads, what it refuses, and what it writes."""

import numpy as np
import pandas as pd
import pytest
from browser import needs_chromium, opened, out_of_view
from printing import compile_latex, needs_latex

import ordcore
from ordcore.cli.example import EXAMPLE
from ordcore.core.errors import InputError

ORDER = ["none", "some", "much", "full"]


@pytest.fixture
def trial():
    return pd.read_csv(EXAMPLE / "trial" / "trial.csv", keep_default_na=False)


def explain(trial, ignore="site", **keywords):
    return ordcore.explain(trial, label="relief", order=ORDER, ignore=ignore, **keywords)


def estimates(result):
    return result.table.set_index("term")["estimate"]


def test_a_two_by_two_table_has_the_textbook_odds_ratio_and_error():
    counts = pd.DataFrame({"dose": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [30, 10, 15, 25]})
    result = ordcore.explain(counts, label="y", count="n")
    assert list(result.table) == ["term", "estimate", "se", "z", "p", "low", "high", "odds_ratio"]
    assert list(result.tests) == ["term", "df", "p", "p_proportional"]
    dose, se = result.table.iloc[0], (1 / counts["n"]).sum() ** 0.5
    assert (dose["odds_ratio"], dose["se"]) == pytest.approx((5.0, se), rel=1e-5)
    assert (dose["low"], dose["high"]) == pytest.approx(
        np.log(5) + se * np.array([-1.96, 1.96]), 1e-4
    )
    assert (
        ordcore.explain(counts, label="y", count="n", link="probit")
        .table["odds_ratio"]
        .isna()
        .all()
    )


def test_effects_are_in_the_columns_own_units_whatever_the_order_of_rows(trial):
    moved = trial.assign(age=1e9 + 1e6 * trial["age"]).iloc[::-1]
    one, other = explain(trial), explain(moved)
    assert estimates(other)["age"] * 1e6 == pytest.approx(estimates(one)["age"], rel=1e-6)
    assert other.log_likelihood == pytest.approx(one.log_likelihood)


def test_the_reference_level_is_the_first_unless_another_is_named(trial):
    first = estimates(explain(trial))
    named = estimates(explain(trial, reference={"arm": "Placebo"}))
    assert named["arm[high dose]"] == pytest.approx(-first["arm[placebo]"])
    trial["arm"] = pd.Categorical(trial["arm"], ["placebo", "low dose", "high dose"], ordered=True)
    assert estimates(explain(trial)).to_dict() == pytest.approx(named.to_dict())
    trial["arm"] = trial["arm"].cat.codes.map({0: 5, 1: 10, 2: 100})
    assert list(estimates(explain(trial, categorical="arm")).index[:2]) == ["arm[10]", "arm[100]"]


def test_a_column_whose_effect_differs_by_cut_is_named_and_can_be_nominal(trial):
    assert "The effect of 'smoker' differs from cut to cut" in explain(trial).summary
    result = explain(trial, nominal="smoker")
    assert "name it in --nominal" not in result.summary
    assert estimates(result)["smoker[yes] at much|full"] < -1
    assert result.tests["p_proportional"][2] == pytest.approx(
        explain(trial).tests["p_proportional"][2]
    )


def test_a_far_value_is_kept_but_a_code_for_missing_is_refused(trial):
    trial.loc[7, "age"] = 5500
    result = explain(trial)
    assert "which are kept: row 8 (5500)" in result._repr_html_()
    assert result.log_likelihood == explain(trial, numeric="age").log_likelihood
    trial.loc[7, "age"] = -999
    with pytest.raises(InputError, match="row 8: -999 in column 'age' looks like a code"):
        explain(trial)


def test_the_groups_of_items_get_a_random_effect_unasked(trial):
    grouped, stated = (explain(trial, None, **{key: "site"}) for key in ("group", "random"))
    pd.testing.assert_frame_equal(grouped.table, stated.table)


def test_groups_that_do_not_differ_have_an_sd_of_zero(trial):
    twins = pd.concat([trial.assign(site=name) for name in "abc"]).drop(columns="patient_id")
    result = explain(twins, None, random="site")
    sd = result.table.iloc[-1]
    assert sd["estimate"] < 1e-4 and sd["low"] == 0 < sd["high"] < 1
    assert result.log_likelihood == pytest.approx(explain(twins).log_likelihood)


def test_an_earlier_output_s_predictions_are_no_grades(trial):
    given = np.arange(360) < 200
    graded = trial.rename(columns={"relief": "grade"})
    graded["source"] = np.where(given, "given", "predicted")
    found = ordcore.explain(graded, label="grade", order=ORDER, ignore="site")
    assert found.log_likelihood == pytest.approx(explain(trial[given]).log_likelihood)


def test_one_huge_value_or_count_is_no_separation(trial):
    lowest = trial.index[trial["relief"] == "none"][0]
    without = explain(trial.drop(index=lowest))
    trial.loc[lowest, "age"] = 10**8
    assert estimates(explain(trial))["age"] == pytest.approx(estimates(without)["age"], rel=1e-4)
    counts = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [1e8, 1e8, 1, 7]})
    assert ordcore.explain(counts, label="y", count="n").table["odds_ratio"][0] == pytest.approx(
        7, 1e-3
    )


def test_a_level_that_skips_a_grade_breaks_proportional_odds(trial):
    result = explain(trial[(trial["smoker"] == "no") | (trial["relief"] != "some")])
    assert result.tests["p_proportional"][2] < 1e-9 and "name it in --nominal" in result.summary


@pytest.mark.parametrize(
    ("values", "terms"),
    [
        (pd.Categorical([1, 2, 3] * 120, [3, 1, 2]), ["new[1]", "new[2]"]),
        (["AA", "Aa", "aa"] * 120, ["new[Aa]", "new[aa]"]),
        (["Male", "male", "Male", "Female"] * 90, ["new[Male]"]),
        ([1, np.nan, np.nan] * 120, ["new[1]"]),
    ],
)
def test_the_levels_of_a_column(trial, values, terms):
    found = explain(trial.assign(new=values), "site,arm").table["term"]
    assert found[found.str.startswith("new")].tolist() == terms


def is_full(trial):
    return trial["relief"] == "full"


REFUSED = {
    r"no finite estimate for arm\[a\]\.": (
        lambda t: t.assign(arm=t["arm"].mask(t.index == t.index[is_full(t)][0], "a")),
        {},
    ),
    "-99 in column 'age' looks like a code": (
        lambda t: t.assign(age=t["age"].mask(t.index % 20 == 0, -99)),
        {},
    ),
    "98 in column 'mood' looks like a code": (
        lambda t: t.assign(mood=np.where(t.index % 19 == 0, 98, t.index % 5 + 1)),
        {},
    ),
    "column 'subject' seem only to be names": (lambda t: t.assign(subject=t.index // 4), {}),
    "column 'patients' seems to say how many": (
        lambda t: t[["arm", "relief"]].value_counts().reset_index(name="patients").assign(site=1),
        {},
    ),
    "only 5 grades.*Rows left out for a blank: 355.*remark 355 as 'NA'": (
        lambda t: t.assign(remark=["late", "ill", "late", "ill", "late"] + ["NA"] * 355),
        {},
    ),
    "--points needs --random": (lambda t: t, {"points": 5}),
    "--control is only for columns of the votes": (lambda t: t, {"control": "age"}),
    "Columns 'age', 'months' are collinear": (lambda t: t.assign(months=12 * t["age"] + 6), {}),
    "Columns 'arm', 'dosed' are collinear": (lambda t: t.assign(dosed=t["arm"] != "placebo"), {}),
    "Separation: column 'level' orders": (
        lambda t: t.assign(level=t["relief"].map(ORDER.index)),
        {},
    ),
    r"no finite estimate for rare\[True\]": (
        lambda t: t.assign(rare=is_full(t) & (t.index < 90)),
        {},
    ),
    "Separation: columns 'age', 'sum' together": (
        lambda t: t.assign(sum=t["age"] + 0.5 * t["relief"].map(ORDER.index)),
        {},
    ),
    "Separation: 'smoker' cannot have an effect at each cut": (
        lambda t: t[~(is_full(t) & (t["smoker"] == "yes"))],
        {"nominal": "smoker"},
    ),
    "The groups of 'pair', with the columns, separate": (
        lambda t: pd.concat([t, t]).rename(columns={"patient_id": "pair"}),
        {"random": "pair"},
    ),
    "Every group of 'patient_id' has one grade": (lambda t: t, {"random": "patient_id"}),
    "needs three groups or more": (lambda t: t, {"random": "smoker"}),
    "only one of --label, --random and --count": (lambda t: t, {"random": "relief"}),
    "give it in --random": (lambda t: t.assign(patient_id=t.index // 2), {}),
    "row 1: the count in column 'n' is '0.5'": (lambda t: t.assign(n=0.5), {"count": "n"}),
    "column 'count' seems to say how many": (
        lambda t: t[["arm", "relief"]].value_counts().reset_index().assign(site=1),
        {},
    ),
    "--nominal names 'site', which is not among": (lambda t: t, {"nominal": "site"}),
    "Did you mean 'placebo'": (lambda t: t, {"reference": "arm=plcebo"}),
    "Did you mean 'probit'": (lambda t: t, {"link": "prbit"}),
    "only 4 grades": (lambda t: t.groupby("relief").head(1), {}),
    "no column whose effect": (lambda t: t[["site", "relief"]].assign(same="x"), {}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_estimated_is_refused_with_its_cause(trial, message):
    change, keywords = REFUSED[message]
    with pytest.raises(InputError, match=message):
        explain(change(trial), **keywords)


def test_a_second_run_replaces_its_outputs_but_not_latex_that_was_edited(trial, tmp_path):
    names = {"out": "a.xlsx", "tests": "b.csv", "latex": "c.tex", "report": "d.html"}
    files = {keyword: tmp_path / name for keyword, name in names.items()}
    explain(trial, **files)
    result = explain(trial, link="probit", **files)
    assert pd.read_excel(files["out"])["se"].tolist() == pytest.approx(result.table["se"].tolist())
    pd.testing.assert_frame_equal(pd.read_csv(files["tests"]), result.tests)
    files["latex"].write_text(edited := files["latex"].read_text().replace("Tests", "Our tests"))
    with pytest.raises(InputError, match="is not replaced"):
        explain(trial, **files)
    assert files["latex"].read_text() == edited


HOSTILE = r"=<b>50% & \input{x}_"


@needs_latex
def test_the_latex_compiles_with_any_names(trial, tmp_path):
    result = explain(trial.rename(columns={"age": HOSTILE}), None, random="site", nominal="smoker")
    result.latex(tmp_path / "both.tex")
    text = compile_latex(tmp_path, [tmp_path / "both.tex"])
    assert "50% &" in text and "site sd" in text and "Odds ratio" in text


@needs_chromium
def test_the_page_has_a_bar_for_each_effect_and_fits_a_phone(trial, tmp_path):
    result = explain(trial.rename(columns={"age": HOSTILE}), out=tmp_path / "o.csv")
    result.report(tmp_path / "page.html")
    assert pd.read_csv(tmp_path / "o.csv")["term"][2] == f"'{HOSTILE}"
    with opened(tmp_path / "page.html", 390) as page:
        assert page.locator(".chart .bar").count() == 4 and not out_of_view(page)
        assert page.locator(".chart bdi").all_inner_texts()[2] == f"{HOSTILE} (per 12)"
