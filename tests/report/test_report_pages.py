"""The reports of `grade` and `rank`, used in Chromium as a reader would."""

import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from browser import needs_chromium, needs_poppler, opened, out_of_view, printed
from PIL import Image

import ordcore
from ordcore.report.grading import item_tables, row_tables

pytestmark = needs_chromium
ORDER = ["poor", "fair", "good"]
COLUMNS = ["Item", "Grade", "Source", "Range", "Chance", "Flag", "Rank", "Score", "95% interval"]


def school(n_items, n_labels=90):
    rng = np.random.default_rng(0)
    skill = rng.normal(size=n_items)
    grade = np.array(ORDER, object)[np.digitize(skill, [-0.5, 0.5])]
    grade[n_labels:] = None
    ids = np.array([f"pupil{at}" for at in range(n_items)])
    items = {"id": ids, "grade": grade, "test": skill + 0.4 * rng.normal(size=n_items)}
    items["form"] = [f"7{'ABC'[at % 3]}" for at in range(n_items)]
    items["essay"] = [f"about {word}" for word in rng.choice(["rivers", "owls", "rain"], n_items)]
    first, second = rng.integers(n_items, size=(2, 4 * n_items))
    wins = 2 * (skill[first] - skill[second]) > rng.logistic(size=len(first))
    votes = {"item_a": ids[first], "item_b": ids[second], "choice": np.where(wins, "a", "b")}
    return pd.DataFrame(items), pd.DataFrame(votes)


def graded(items, votes, path, **options):
    options = {"order": ORDER, "text": "essay", "group": "form", "id": "id"} | options
    return ordcore.grade(items, "grade", comparisons=votes, report=path, **options)


def table(page, title, which=".table:not(.view)"):
    """The cells of the table with that title. Its ".view" is the part that is on the screen."""
    holder = page.locator("details", has=page.locator("summary", has_text=title)).locator(which)
    header, *rows = holder.locator("table").evaluate(
        "(table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    return pd.DataFrame([row for row in rows if len(row) > 1], columns=header)


class View:
    def __init__(self, page, title="Every item"):
        self.page, self.title, self.element = page, title, page.locator(".view").first

    def rows(self):
        return table(self.page, self.title, ".view")

    def search(self, words):
        self.element.get_by_label("Search").fill(words)
        return self.rows()

    def sort(self, name):
        self.element.locator("th").get_by_text(name, exact=True).click()
        self.element.locator("th[aria-sort]", has_text=name).wait_for()
        return self.rows()

    def choose(self, name, value):
        self.element.locator("label", has_text=name).first.locator("select").select_option(value)
        return int(
            re.search(r"of ([\d,]+)", self.element.locator(".dt-info").inner_text())[1].replace(
                ",", ""
            )
        )


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    items, votes = school(5000)
    items.loc[4321, "essay"] = "about volcanoes"
    path = tmp_path_factory.mktemp("large") / "report.html"
    return path, graded(items, votes, path).table.set_index("id")


def test_a_reader_finds_sorts_and_filters_5000_items(large):
    path, truth = large
    with opened(path) as page:
        view = View(page)
        assert view.rows()["Item"].tolist() == truth["score"].nlargest(25).index.tolist()
        [found] = view.search("PUPIL4321").to_dict("records")
        own = truth.loc["pupil4321"]
        assert (found["Grade"], found["essay"]) == (own["grade"], "about volcanoes")
        ends = own["score"] + 1.96 * own["se"] * np.array([-1, 1])
        assert list(map(float, found["95% interval"].split(" to "))) == pytest.approx(
            ends, abs=0.006
        )
        assert view.search("volcano")["Item"].tolist() == ["pupil4321"]
        assert view.search("pupil4")["Item"][0] == "pupil4"  # It is one of 1,111 matches.
        assert view.search("nobody").empty and len(view.search("")) == 25

        assert view.sort("Item")["Item"].tolist() == [f"pupil{at}" for at in range(25)]
        assert set(view.sort("Grade")["Grade"]) == {"poor"}  # By the scale, not the alphabet.
        lowest = truth["score"].nsmallest(25)
        assert view.sort("Score")["Score"].astype(float).tolist() == pytest.approx(
            lowest, abs=0.006
        )
        assert view.sort("Rank")["Rank"].tolist() == [str(at) for at in range(1, 26)]

        is_kept = truth["grade"] == "fair"
        assert view.choose("Grade", "fair") == is_kept.sum()
        assert view.choose("form", "7B") == (is_kept := is_kept & (truth["form"] == "7B")).sum()
        assert view.choose("Flag", "Any") == (is_kept := is_kept & truth["review"]).sum() > 0
        assert view.rows()["Item"].tolist() == truth["rank"][is_kept].nsmallest(25).index.tolist()


@needs_poppler
def test_5000_items_print_with_every_column_whatever_is_searched_for(large, tmp_path):
    path, truth = large
    with opened(path) as page:
        View(page).search("pupil4321")
        page.locator("summary", has_text="Features that matter").click()  # It is now folded.
        sheets = printed(page, tmp_path / "report.pdf")
    listing, rest = "".join(sheets).split("To review")
    assert re.findall(r"pupil\d+", listing) == truth.sort_values("rank").index.tolist()
    header = r"\s+".join([*COLUMNS, "form", "essay"])
    assert all(re.search(header, sheet) for sheet in sheets[:100]) and "volcanoes" in listing
    assert "when the column is shuffled" in " ".join(rest.split())


def test_without_scripts_every_item_is_on_the_page(tmp_path):
    items, votes = school(120, 40)
    graded(items, votes, tmp_path / "report.html")
    with opened(tmp_path / "report.html", 390, has_scripts=False) as page:
        names = page.locator("table").first.locator("td:first-child:visible").all_inner_texts()
    assert sorted(names) == sorted(items["id"])


def test_past_its_limits_a_page_says_what_is_where(tmp_path, monkeypatch):
    monkeypatch.setattr(row_tables, "MAX_ROWS", 50)
    items, votes = school(120, 40)
    items["essay"] += " and so on" * 40
    items.to_csv(tmp_path / "essays.csv", index=False)
    result = graded(tmp_path / "essays.csv", votes, tmp_path / "grades.html").table
    ordcore.rank(votes, report=tmp_path / "ranks.html")
    for name in ("ranks.html", "grades.html"):
        with opened(tmp_path / name) as page:
            shown, note = (
                table(page, re.compile("^Items$")),
                page.locator(".note").first.inner_text(),
            )
        assert len(shown) == 50 and "50 of 120 rows" in note and "--out" in note
    assert set(result["id"][result["review"]]) < set(shown["Item"])
    assert "first 300 characters" in note and "essays.csv" in note


def test_an_unlikely_label_has_one_prediction_and_the_models_own_range(tmp_path):
    items, votes = school(200)
    best = items["test"][:90].idxmax()
    items.loc[best, "grade"] = "poor"
    graded(items, votes, tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        review, labels = (
            table(page, t).set_index("Item") for t in ("Items to review", "Labels th")
        )
    unlikely = review[review["Reason"] == "the given grade is unlikely"]
    assert unlikely.loc[f"pupil{best}"].tolist()[:3] == ["poor", "good", "good"]
    for item, (given, predicted, ends, _) in unlikely.iterrows():
        places = [ORDER.index(end) for end in ends.split(" to ")]
        assert places[0] <= ORDER.index(predicted) <= places[-1]
        assert not places[0] <= ORDER.index(given) <= places[-1]
        assert labels.loc[item, "Predicted"] == predicted


@pytest.mark.parametrize("width", [390, 1280])
def test_long_and_chinese_names_are_whole_in_the_figures_of_each_board(tmp_path, width):
    names = [f"organisation/a-very-long-common-beginning-of-a-name-{at}" for at in range(4)]
    names = np.array([*names, "通义千问", "文心一言"])
    rng = np.random.default_rng(0)
    first, second = rng.integers(6, size=(2, 900))
    wins = 0.6 * (first - second) > rng.logistic(size=900)
    votes = {"item_a": names[first], "item_b": names[second], "choice": np.where(wins, "a", "b")}
    votes = pd.DataFrame(votes | {"topic": rng.choice(["code", "数学"], 900)})
    result = ordcore.rank(votes, by="topic", report=tmp_path / "report.html")
    with opened(tmp_path / "report.html", width) as page:
        assert not out_of_view(page) and View(page).choose("topic", "数学") == 6
        for at, (topic, board) in enumerate(result.table.groupby("topic")):
            chart, ids = page.locator(".chart").nth(at), board["id"].tolist()
            assert chart.locator("bdi").all_inner_texts() == ids
            # The line of zero and the estimates are on one linear axis.
            styles = re.findall(r'left:([\d.]+)%"></i>.*?--at:([\d.]+)%', chart.inner_html())
            zero, places = np.array(styles, float).T
            slopes = (places - zero) / board["score"]
            assert 0 < zero[0] < 100 and slopes.to_numpy() == pytest.approx(slopes.mean(), rel=0.05)
            matrix = page.locator(".pairs tbody").nth(at)
            for pair in result.pairs[result.pairs["topic"] == topic].itertuples():
                cell = matrix.locator("tr").nth(ids.index(pair.first)).locator("td")
                cell = cell.nth(ids.index(pair.second))
                assert float(cell.inner_text()) == pytest.approx(100 * pair.chance, abs=0.5)
                assert bool(cell.get_attribute("class")) == pair.significant


def test_the_figures_of_shares_show_the_results_own_numbers(tmp_path):
    items, votes = school(200)
    result = graded(items, votes, tmp_path / "report.html", group=None, by="form")
    with opened(tmp_path / "report.html", 390) as page:
        assert not out_of_view(page) and View(page).choose("form", "7C") == 66
        means = page.locator(".chart .number").all_inner_texts()
        widths = page.locator(".stack > span").evaluate_all(
            "(all) => all.map((each) => each.offsetWidth)"
        )
        cuts = table(page, "Boundaries between")["Score"].astype(float)
    widths, shares = np.reshape(widths, (3, 3)), result.shares[[f"share_{each}" for each in ORDER]]
    assert widths / widths.sum(axis=1, keepdims=True) == pytest.approx(shares.to_numpy(), abs=0.01)
    assert list(map(float, means)) == pytest.approx(result.shares["mean"], abs=0.005)
    assert cuts.tolist() == pytest.approx(result.boundaries["score"], abs=0.005)


def test_a_name_is_found_in_any_alphabet_with_or_without_its_accents(tmp_path):
    names = ["José", "Müller", "Андрей", "Νίκος", "김민수", "やまだ", "أحمد", "O'Neill"]
    ordcore.rank(
        pd.DataFrame({"winner": names[1:], "loser": names[:-1]}), report=tmp_path / "r.html"
    )
    typed = dict(zip(names, names, strict=True)) | {"jose": "José", "O\u2019neill": "O'Neill"}
    with opened(tmp_path / "r.html") as page:
        for query, name in typed.items():
            assert View(page).search(query)["Item"].tolist() == [name]


def test_markup_stays_text_through_search_sorting_and_filters(tmp_path):
    words = [
        '<img src=x onerror="alert(1)">&',
        "</script><script>alert(1)</script>",
        "&lt;b&gt; $&",
    ]
    words += ["=1+1 {{ 7 }}", "\x1b[31mred", '" onmouseover="alert(1)']
    items, votes = school(60, 30)
    items["essay"], items["form"] = words * 10, words[:3] * 20
    names = dict(zip(items["id"], words, strict=False))
    items = items.replace({"id": names, "grade": {"good": words[0]}})
    votes = votes.replace(names).assign(rater=words * 40)
    options = {"order": [*ORDER[:2], words[0]], "text": [words[5]], "group": None, "by": "form"}
    graded(items.rename(columns={"essay": words[5]}), votes, tmp_path / "report.html", **options)
    with opened(tmp_path / "report.html") as page:
        view = View(page)
        view.element.get_by_label("rows per page").select_option("100")
        for word in words:
            assert view.search(word.replace('"', " "))[words[5]].tolist().count(word) == 10
            assert word in view.rows()["Item"].tolist()
        view.search("")
        assert view.choose("form", words[1]) == 20 and set(view.sort("Item")["form"]) == {words[1]}
        assert set(table(page, "Raters")["Rater"]) == set(words)
        assert page.locator("body :is(script, td img, td b, [onmouseover])").count() == 0


@pytest.mark.parametrize("command", ["grade", "rank"])
def test_each_row_has_its_own_thumbnail_up_to_a_limit(tmp_path, monkeypatch, command):
    monkeypatch.setattr(item_tables, "MAX_THUMBNAILS", 30)
    items, votes = school(40, 20)
    for at, id in enumerate(items["id"]):
        Image.new("L", (300, 200), 6 * at).save(tmp_path / f"{id}.png")
    items.assign(photo=items["id"] + ".png").to_csv(path := tmp_path / "items.csv", index=False)
    options = {"images": "photo", "text": "essay"}
    if command == "grade":
        graded(path, votes, tmp_path / "report.html", **options)
    else:
        ordcore.rank(votes, path, report=tmp_path / "report.html", **options)
    with opened(tmp_path / "report.html") as page:
        shown = page.locator(".view img").evaluate_all(
            "(all) => all.map((each) => [each.closest('tr').cells[0].textContent, each.src])"
        )
        assert "Only 30 items have a thumbnail" in page.locator(".note").first.inner_text()
        texts = table(page, "Every item").set_index("Item")["essay"]
    assert len(shown) >= 15 and texts.to_dict() == items.set_index("id")["essay"].to_dict()
    for id, source in shown:
        image = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))
        assert image.size == (96, 64) and abs(np.mean(image) - 6 * int(id[5:])) < 2
