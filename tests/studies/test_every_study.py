"""Every study at once, through to the page."""

import re

import numpy as np
import pandas as pd
import pytest
from browser import needs_chromium, needs_poppler, opened, out_of_view, printed
from commands import Lab
from printing import compile_latex, fonts_of, needs_latex

import ordcore

STUDIES = ["comparisons", "privileged", "amount", "cost", "entropy", "noise", "active", "votes"]
ONE = {"datasets": ["table"], "methods": ["DMLNN-R"]}
CONFIG = {
    "studies": STUDIES,
    "comparisons": {
        "datasets": ["table", "BS"],
        "methods": ["LDLOR", "LDLOR-R"],
        "folds": 2,
        "label_share": 0.2,
    },
    "privileged": {
        "datasets": ["table", "series"],
        "grid": {"C": [1], "gamma": [1], "sigma": [3], "sigma_star": [1, 3]},
    },
    "amount": ONE | {"shares": [0, 1]},
    "cost": ONE | {"labels": [6, 12, 13], "comparisons": [0, 50]},
    "entropy": ONE | {"totals": [10, 18], "label_shares": [0.5, 1]},
    "noise": ONE | {"flipped": [0, 0.5]},
    "active": {"datasets": ["table"], "draws": 1, "rounds": 1},
    "votes": {"folder": ".", "datasets": ["real"], "methods": ["FUSION"], "draws": 2},
    "datasets": {
        "table": {"path": "real_items.csv", "target": "target", "privileged": ["hint"], "folds": 3},
        "series": {
            "path": "series.csv",
            "target": "level",
            "window": 2,
            "rolling": {"train": 40, "test": 10, "trials": 3},
        },
    },
}


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    lab, rng = Lab.new(tmp_path_factory.mktemp("everything"), CONFIG), np.random.default_rng(0)
    x, z, hint = rng.normal(size=(3, 120))
    items = {
        "item": np.arange(120),
        "x": x,
        "z": z,
        "hint": hint,
        "target": np.digitize(x + 0.3 * hint, [-0.4, 0.4]),
    }
    pd.DataFrame(items).to_csv(lab.folder / "real_items.csv", index=False)
    a, b = rng.integers(120, size=(2, 500))
    pd.DataFrame({"item_a": a, "item_b": b, "choice": np.where(x[a] > x[b], "a", "b")}).to_csv(
        lab.folder / "real_pairs.csv", index=False
    )
    pd.DataFrame({"level": np.sin(np.arange(90)) + 0.1 * x[:90]}).to_csv(
        lab.folder / "series.csv", index=False
    )
    lab.output = lab.run().output
    return lab


def test_scores_hold_every_study_sorted(everything):
    scores = pd.read_csv(everything.out / "scores.csv")
    keys = ["study", "dataset", "method", "fold", "measure"]
    assert list(scores.columns[:6]) == [*keys, "value"] and set(scores["study"]) == set(STUDIES)
    assert (
        scores.equals(scores.sort_values(keys, kind="stable"))
        and not scores.drop(columns="value").duplicated().any()
    )
    series = scores.query("dataset == 'series' and measure == 'mae'")
    assert len(series) == 6 and series["value"].mean() < 0.5
    table = pd.read_csv(everything.out / "tables/table3_mae.csv", index_col=0)
    own = scores.query(
        "study == 'comparisons' and dataset == 'BS' and method == 'LDLOR' and measure == 'mae'"
    )
    assert table.at["BS", "LDLOR"] == pytest.approx(own["value"].mean())
    assert "Averages over BS," in (everything.out / "tables/published_averages.md").read_text()


def test_points_left_out_are_told(everything):
    assert "Left out on table, where a fold has 12 labels" in everything.output
    assert "(13, 50)" in (everything.out / "tables/cost.md").read_text()


def test_choosing_one_study_keeps_the_others_and_every_fold_refits(everything):
    assert not everything.run("--study", "cost").steps
    assert (
        "Everything matches"
        in everything.call("verify", "--run-code", "results", "--sample", 99).output
    )


def test_every_study_has_a_verdict_from_a_test(everything):
    assert everything.output.count("Nadeau and Bengio") == len(STUDIES)
    tests = pd.read_csv(everything.out / "tables/amount_tests.csv")
    means = pd.read_csv(everything.out / "tables/amount.csv").set_index("Share")["1 - C"]
    assert tests["Difference"].tolist() == pytest.approx([means[1] - means[0]])


def test_a_model_of_a_table_or_a_series_takes_unscaled_rows(everything):
    results = ordcore.open_results(everything.out)
    level = pd.read_csv(everything.folder / "series.csv")["level"].to_numpy()
    table = pd.read_csv(everything.folder / "real_items.csv").set_index("item")
    for dataset, features in (
        ("table", lambda items: table.loc[items]),
        ("series", lambda items: [np.diff(level[row - 4 : row - 1]) for row in items]),
    ):
        rows = results.predictions("privileged", dataset, "SVORIM+").query("fold == 1")
        model = results.model("privileged", dataset, "SVORIM+", 1)
        np.testing.assert_allclose(
            model.probability_table(features(rows["item"])), rows.filter(like="p_"), atol=1e-6
        )


@needs_latex
def test_every_table_and_figure_fits_an_article_and_numbers_no_caption(everything, tmp_path):
    parts = [*everything.out.glob("tables/*.tex"), *everything.out.glob("figures/*.tex")]
    text = compile_latex(tmp_path, parts)
    assert len(re.findall(r"(?:Table|Figure) \d+[:.]", text)) == len(parts)
    assert not [pdf for pdf in everything.out.glob("figures/*.pdf") if "Type 3" in fonts_of(pdf)]


@needs_chromium
@pytest.mark.parametrize("width", [375, 1280])
def test_the_whole_report_is_in_view_in_a_browser(everything, width):
    drawn = [png for png in everything.out.glob("figures/*.png") if png.stem != "reliability"]
    with opened(everything.out / "report.html", width) as page:
        assert not out_of_view(page)
        assert page.locator("table").count() > 20 and page.locator(".marked:visible").count() > 10
        widths = page.evaluate("[...document.images].map((image) => image.naturalWidth)")
        assert len(widths) == len(drawn) and all(widths)


def test_the_report_spells_out_datasets_and_has_no_empty_section(everything):
    page = (everything.out / "report.html").read_text()
    assert "BS (balance scale)" in page and "Datasets: BS is balance scale." in page
    assert page.count("<details") == page.count("<tbody>\n<tr>") > 20
    # No method gives probabilities, so the table and the figure of those have nothing to show.
    assert (everything.out / "tables/log_loss.md").exists() and "<summary>Log loss" not in page
    assert (everything.out / "figures/reliability.png").exists()


@needs_chromium
@needs_poppler
@pytest.mark.parametrize("has_scripts", [True, False])
def test_the_report_prints_its_folded_tables(everything, has_scripts, tmp_path):
    with opened(everything.out / "report.html", has_scripts=has_scripts) as page:
        folded = page.locator("details:not([open]) td.marked").all_text_contents()
        words = "".join(printed(page, tmp_path / "report.pdf")).split()
    assert len(folded) > 10 and {cell.split()[0] for cell in folded} <= set(words)
