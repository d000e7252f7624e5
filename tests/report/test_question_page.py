"""The page of questions, answered in Chromium and fed back."""

import base64
import io
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import CHROMIUM, QUIET, needs_chromium
from PIL import Image

import ordcore
from ordcore.api.keywords import as_options
from ordcore.core.errors import InputError
from ordcore.data.votes import SHOWN
from ordcore.grading.reading import read_project
from ordcore.report.questions import page as question_page

ORDER = ["-ve", 'so, "so"', "très bon"]
IDS = ["007", "7", 'say "hi", twice', "two\nlines", "=1+1", "Ünï 日本", "a", "b", "-x", "tie"]
MARKUP = [
    "</script><script>document.title = 'ran'</script>",
    "<!-- <script>",
    '<img src="missing.png" onerror="document.title = \'ran\'">',
    "two\n\n  paragraphs &amp; {{ braces }}",
    '=HYPERLINK("#A1","ran")',
    "\x1b[31mred\x1b[0m _x0041_",
]
LONG_GRADES = [
    f"Working {where} the standard expected at this age"
    for where in ("far below", "towards", "at", "above", "far above")
]
WIDTH, HEIGHT = 375, 667


@pytest.fixture(scope="module")
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


class Tab:
    """A rater at a page. Its clock stands still, so a test decides when a pause is over."""

    def __init__(self, context, path):
        self.page, self.requests, self.errors = context.new_page(), [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda message: self.errors.append(message.text))
        self.page.goto(path.as_uri())

    def start(self, name):
        self.page.get_by_label("Your name").fill(name)
        self.press("Enter")
        return self

    def press(self, key):
        self.page.keyboard.press(key)
        self.page.clock.run_for(1000)

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()
        self.page.clock.run_for(1000)

    def save(self, path, button="Save answers"):
        """In a folder, the file gets the name that the page gives it."""
        with self.page.expect_download() as download:
            self.click(button)
        path = path / download.value.suggested_filename if path.is_dir() else path
        download.value.save_as(path)
        return path

    def is_in_view(self, locator):
        """Whether its top and bottom are on the screen, with nothing over them."""
        return locator.evaluate("""element => {
            const box = element.getBoundingClientRect();
            return [box.top + 2, box.bottom - 2].every(
                y => element.contains(document.elementFromPoint(box.left + box.width / 2, y)));
        }""")

    @property
    def shown(self):
        return self.page.locator("article .text:visible").all_inner_texts()

    @property
    def done(self):
        return self.page.get_by_role("progressbar").evaluate("bar => bar.value")


@pytest.fixture
def open_tab(chromium):
    context = chromium.new_context(viewport={"width": WIDTH, "height": HEIGHT})
    context.set_default_timeout(20_000)
    context.clock.install(time="2025-01-01T00:00:00")
    context.clock.pause_at("2025-01-02T00:00:00")
    tabs = []

    def open_tab(path):
        tabs.append(Tab(context, path))
        return tabs[-1]

    open_tab.context = context
    yield open_tab
    context.close()
    assert not [error for tab in tabs for error in tab.errors]
    assert all(re.match(r"data:|file:.*\.html$", url) for tab in tabs for url in tab.requests)


def write_page(path, **keywords):
    items = pd.DataFrame({"id": IDS, "essay": [f"essay {at}" for at in range(len(IDS))]})
    ordcore.suggest(items, text="essay", order=ORDER, out=path, **keywords)
    return items


def data_of(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text())[1])


@needs_chromium
def test_answers_arrive_once_with_their_winners_sides_and_rater(open_tab, tmp_path):
    items = write_page(tmp_path / "q.html", spend=12, labels=3)
    name = '=Rater "1", é'
    tab, grades, votes = open_tab(tmp_path / "q.html").start(name), {}, []

    def shown():
        return [int(text.split()[1]) for text in tab.shown]

    for act, how, position in [(tab.press, "1", 0), (tab.click, ORDER[1], 1), (tab.press, "3", 2)]:
        grades[shown()[0]] = position
        act(how)
    pair = shown()
    tab.press("a")
    tab.save(tmp_path / "part.csv")
    tab.click("Undo")
    assert shown() == pair
    answers = [(tab.press, "ArrowRight", -1), (tab.click, "A", 1), (tab.press, "s", 0)]
    answers += [(tab.click, "B", -1), (tab.press, "ArrowLeft", 1), (tab.press, "k", None)]
    for _ in range(2):
        for act, how, outcome in answers:
            votes += [] if outcome is None else [(*shown(), outcome)]
            act(how)
        before = tab.shown
        tab.page.reload()
        assert tab.shown == before
    assert "You answered 13 of 15" in tab.page.inner_text("main")
    files = [tab.save(tmp_path / "all.csv"), tmp_path / "part.csv"]

    read = {"items": items, "text": "essay", "order": ORDER, "comparisons": files}
    project = read_project(as_options(**read))
    found = project.votes
    assert list(zip(found.first, found.second, found.outcome, strict=True)) == votes
    assert (found.side == SHOWN).all() and set(found.rater) == {name}
    assert {row: project.position[row] for row in project.labelled} == grades
    result = ordcore.grade(**read)
    assert result.raters["rater"].tolist() == [name]
    assert "all.csv later changed: 1" in repr(result) and "saved twice: 4" in repr(result)


@needs_chromium
@pytest.mark.parametrize("later", ["uuuu1kak", "uuuu1ka"])
def test_an_answer_that_was_taken_back_does_not_count(open_tab, tmp_path, later):
    items = write_page(tmp_path / "q.html", spend=2, labels=2)
    tab = open_tab(tmp_path / "q.html").start("rater 1")
    for keys, name in (("12ab", "early.csv"), (later, "late.csv")):
        for key in keys:
            tab.press(key)
        tab.save(tmp_path / name)
    read = {"items": items, "text": "essay", "order": ORDER, "comparisons": tmp_path}
    project = read_project(as_options(**read), needs_grades=False)
    assert project.position[project.labelled].tolist() == [0]
    assert project.votes.outcome.tolist() == [1]


@needs_chromium
def test_on_a_phone_the_buttons_come_after_the_second_of_two_long_texts(open_tab, tmp_path):
    items = pd.DataFrame({"id": ["x", "y"], "essay": ["So long. " * 200, ""]})
    ordcore.suggest(items, text="essay", spend=1, question="Clearer?", out=tmp_path / "q.html")
    tab = open_tab(tmp_path / "q.html").start("rater 1")
    second, buttons = (tab.page.locator(e).last.bounding_box() for e in ("article", "#answers"))
    assert buttons["y"] >= second["y"] + second["height"] > HEIGHT
    assert "(no text)" in tab.shown and tab.page.inner_text("#task") == "Clearer?"


def test_a_pair_is_asked_about_in_terms_of_the_scale(tmp_path):
    items = pd.DataFrame({"id": ["x", "y"]})
    ordcore.suggest(items, order="none,mild,severe", spend=1, out=tmp_path / "q.html")
    assert "higher grade, from none up to severe" in data_of(tmp_path / "q.html")["pairQuestion"]


@needs_chromium
@pytest.mark.parametrize("name", [MARKUP[2], *MARKUP[4:]])
def test_markup_formulas_and_escape_codes_stay_text(open_tab, tmp_path, name):
    items = pd.DataFrame({"id": MARKUP, "</script>": MARKUP})
    read = {"items": items, "text": ["</script>"], "order": MARKUP}
    ordcore.suggest(**read, spend=6, labels=6, question=MARKUP[2], out=tmp_path / "q.html")
    tab, grades = open_tab(tmp_path / "q.html").start(name), {}
    assert tab.page.locator("#answers bdi").all_text_contents() == MARKUP
    for at in range(12):
        if at < 6:
            grades[MARKUP.index(*tab.shown)] = at
        assert at < 6 or tab.page.inner_text("#task") == MARKUP[2]
        assert not tab.page.locator("img").count()
        tab.page.locator("#answers button").nth(at if at < 6 else 0).click()
        tab.page.clock.run_for(1000)
    tab.click("Not you?")
    assert name in tab.page.get_by_role("dialog").inner_text()
    saved = tab.save(tmp_path, "Save, then change rater")
    assert name in tab.page.inner_text("#returning") and not tab.page.locator("img").count()
    assert tab.page.title() == "Questions" and re.fullmatch(r"[\w-]+\.csv", saved.name)
    assert not pd.read_csv(saved, dtype=str).stack().str.startswith("=").any()
    project = read_project(as_options(**read, comparisons=saved))
    assert project.position.tolist() == [grades[item] for item in range(6)]
    assert project.votes.rater.tolist() == [name] * 6


@needs_chromium
def test_a_held_key_or_a_double_tap_answers_once(open_tab, tmp_path):
    write_page(tmp_path / "q.html", spend=10)
    tab = open_tab(tmp_path / "q.html").start("rater 1")
    for _ in range(3):
        tab.page.keyboard.down("b")
        tab.page.clock.run_for(1000)
    assert tab.done == 1
    tab.page.get_by_role("button", name="Same").dblclick()
    assert tab.done == 2


@needs_chromium
def test_people_and_pages_at_one_computer_do_not_mix(open_tab, tmp_path):
    write_page(tmp_path / "q.html", spend=10)
    write_page(tmp_path / "other.html", spend=9)
    tab, orders = open_tab(tmp_path / "q.html"), []
    for name, count in (("rater 1", 10), ("rater 2", 9)):
        assert tab.start(name).done == 0
        orders.append([])
        for _ in range(count):
            orders[-1].append(tuple(tab.shown))
            tab.press("a")
        tab.click("Not you?")
        tab.click("Change rater without saving")
    assert set(orders[1]) - set(orders[0])
    assert set(map(frozenset, orders[1])) < set(map(frozenset, orders[0]))
    another_day = open_tab(tmp_path / "q.html").start(" Rater  2")
    another_day.click(re.compile("Go on as"))
    assert another_day.done == 9
    assert open_tab(tmp_path / "other.html").start("rater 2").done == 0


@needs_chromium
@pytest.mark.parametrize("second", ["same browser", "another browser", "another question"])
def test_two_sittings_under_one_name_both_count(open_tab, tmp_path, second):
    items = write_page(tmp_path / "q.html", spend=6, labels=2)
    write_page(tmp_path / "other.html", spend=6, labels=2, question="Which is clearer?")
    (folder := tmp_path / "answers").mkdir()

    def answer(tab, keys):
        for key in keys:
            tab.press(key)

    tab = open_tab(tmp_path / "q.html").start("rater A.")
    answer(tab, "12aa")
    tab.save(folder / "part.csv")
    tab = open_tab(tmp_path / "q.html")
    tab.click(re.compile("Go on as"))
    answer(tab, "a" * 4)
    assert re.fullmatch(r"answers-rater-A-\w{6}\.csv", tab.save(folder).name)
    if second == "another browser":
        tab.page.evaluate("localStorage.clear()")
    tab = open_tab(tmp_path / ("other.html" if second == "another question" else "q.html"))
    tab.start("Rater a." if second == "same browser" else "rater A.")
    if second == "same browser":
        tab.click("No, I am someone else")
    # The same choices, so that under one name they would pass for a copy.
    answer(tab, "23" + "a" * 6)
    tab.save(folder)

    read = {"items": items, "text": "essay", "order": ORDER, "comparisons": folder}
    project = read_project(as_options(**read), needs_grades=False)
    assert Counter(project.marks.grader) == {"rater A.": 2, "rater A. (2)": 2}
    assert Counter(project.votes.rater) == {"rater A.": 6, "rater A. (2)": 6}
    told = repr(ordcore.rank(folder, items))
    assert "saved twice: 4" in told and "another rater, 'rater A. (2)'" in told


@needs_chromium
def test_a_double_tap_on_undo_takes_one_answer_back(open_tab, tmp_path):
    write_page(tmp_path / "q.html", spend=10)
    tab = open_tab(tmp_path / "q.html").start("rater 1")
    for key in "aab":
        tab.press(key)
    tab.page.get_by_role("button", name="Undo").dblclick()
    assert tab.done == 2


@needs_chromium
def test_skipped_questions_can_be_answered_later_and_no_other_answer_is_lost(open_tab, tmp_path):
    write_page(tmp_path / "q.html", spend=5)
    tab, asked = open_tab(tmp_path / "q.html").start("rater 1"), []
    for key in "kaka":
        asked.append(tab.shown)
        tab.press(key)
    asked.append(tab.shown)
    tab.click("Back to 2 skipped")
    for place, key in ((0, "b"), (2, "k"), (4, "a")):
        assert tab.shown == asked[place]
        tab.press(key)
    assert "You answered 4 of 5" in tab.page.inner_text("main")
    tab.page.reload()
    tab.click("Back to 1 skipped")
    assert tab.shown == asked[2]
    tab.press("s")
    saved = pd.read_csv(tab.save(tmp_path), dtype=str)
    assert saved["choice"].tolist() == ["b", "a", "tie", "a", "a"]


@needs_chromium
def test_leaving_warns_only_of_unsaved_answers(open_tab, tmp_path):
    write_page(tmp_path / "q.html", spend=5)
    tab = open_tab(tmp_path / "q.html").start("rater 1")
    tab.press("a")
    tab.page.reload()
    tab.click("Not you?")
    assert "not yet saved" in tab.page.get_by_role("dialog").inner_text()
    tab.press("a")
    tab.click("Cancel")
    assert tab.done == 1
    tab.save(tmp_path)
    tab.click("Not you?")
    tab.click(re.compile("Go on as"))
    tab.press("b")
    tab.click("Not you?")
    assert len(pd.read_csv(tab.save(tmp_path, "Save, then change rater"))) == 2
    assert tab.page.get_by_label("Your name").is_visible()


@needs_chromium
@pytest.mark.parametrize("scale", [LONG_GRADES, list(map(str, range(11)))])
def test_every_grade_is_in_view_on_a_phone_and_the_ends_are_marked(open_tab, tmp_path, scale):
    items = pd.DataFrame({"id": ["x", "y"], "essay": "So long. " * 400})
    ordcore.suggest(items, text="essay", order=scale, labels=1, spend=1, out=tmp_path / "q.html")
    tab = open_tab(tmp_path / "q.html").start("rater 1")
    buttons = tab.page.locator("#answers button")
    assert all(map(tab.is_in_view, buttons.all()))
    named = [" ".join(text.split()) for text in buttons.all_inner_texts()]
    assert named == [f"{scale[0]} lowest", *scale[1:-1], f"{scale[-1]} highest"]


@needs_chromium
def test_grades_that_would_cover_the_item_come_after_it(open_tab, tmp_path):
    items = pd.DataFrame({"id": ["x", "y"], "essay": "So long. " * 400})
    scale = [f"{grade}, {half}" for grade in LONG_GRADES for half in ("low", "middle", "high")]
    ordcore.suggest(items, text="essay", order=scale, labels=1, spend=1, out=tmp_path / "q.html")
    tab = open_tab(tmp_path / "q.html").start("rater 1")
    item, buttons = (tab.page.locator(each).bounding_box() for each in ("article", "#answers"))
    assert buttons["y"] >= item["y"] + item["height"]


@needs_chromium
def test_the_question_and_the_letter_stay_in_view_beside_long_essays(open_tab, tmp_path):
    items = pd.DataFrame({"id": ["x", "y"], "essay": ["So long. " * 400, "Longer. " * 400]})
    ordcore.suggest(items, text="essay", spend=1, out=tmp_path / "q.html")
    tab = open_tab(tmp_path / "q.html").start("rater 1")
    tab.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    for selector in ("#asked", "h2", "#answers"):
        assert tab.is_in_view(tab.page.locator(selector).last)


@needs_chromium
@pytest.mark.parametrize("size", [(WIDTH, HEIGHT), (HEIGHT, WIDTH)])
def test_tall_pictures_fill_the_width_of_a_phone(open_tab, tmp_path, size):
    for colour in ("red", "blue"):
        Image.new("RGB", (800, 1600), colour).save(tmp_path / f"{colour}.png")
    ordcore.suggest(tmp_path, spend=1, out=tmp_path / "q.html")
    tab = open_tab(tmp_path / "q.html")
    tab.page.set_viewport_size({"width": size[0], "height": size[1]})
    pictures = tab.start("rater 1").page.locator("article img")
    pictures.evaluate_all("all => Promise.all(all.map(picture => picture.decode()))")
    boxes = [picture.bounding_box() for picture in pictures.all()]
    assert [round(box["height"] / box["width"], 1) for box in boxes] == [2, 2]
    assert all(box["width"] > 0.7 * WIDTH for box in boxes)
    assert size[0] > WIDTH or all(box["width"] > 0.85 * WIDTH for box in boxes)


@needs_chromium
def test_without_scripts_the_page_says_what_works(chromium, open_tab, tmp_path):
    write_page(path := tmp_path / "q.html", spend=1)
    with chromium.new_context(java_script_enabled=False) as context:
        told = Tab(context, path).page.inner_text("body")
    assert all(words in told for words in ("iPhone", "any web host", "workbook"))
    assert "Your name" not in told and "iPhone" not in open_tab(path).page.inner_text("body")


@needs_chromium
def test_without_storage_the_page_says_so_and_still_saves_groups(open_tab, tmp_path):
    items = pd.DataFrame({"id": list("abab"), "question": ["=why?", "=why?", "a, b", "a, b"]})
    ordcore.suggest(items, group="question", spend=2, out=tmp_path / "q.html")
    open_tab.context.add_init_script("Storage.prototype.setItem = () => { throw new Error(); }")
    tab, winners = open_tab(tmp_path / "q.html").start("rater 1"), []
    assert "cannot keep your answers" in tab.page.get_by_role("alert").inner_text()
    for _ in range(2):
        winners.append(tab.shown[1])
        tab.press("b")
    ranks = ordcore.rank(tab.save(tmp_path / "a.csv"), items, group="question").table
    assert sorted(ranks.query("score > 0")["id"]) == sorted(winners)


@needs_chromium
@pytest.mark.parametrize(
    ("scale", "keys", "grades"),
    [
        (range(3), "1 0", [1, 0]),
        (range(11), "7 1 0 1 Enter 1 Backspace 0", [7, 10, 1, 0]),
        (range(-2, 3), "- 2 2", [-2, 2]),
    ],
)
def test_a_number_gives_the_grade_of_that_name(open_tab, tmp_path, scale, keys, grades):
    items = pd.DataFrame({"id": list("wxyz")})
    ordcore.suggest(items, order=list(scale), labels=4, spend=1, out=tmp_path / "q.html")
    tab = open_tab(tmp_path / "q.html").start("rater 1")
    for key in keys.split():
        tab.press(key)
    assert pd.read_csv(tab.save(tmp_path / "a.csv"))["grade"].tolist() == grades


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for at in range(3):
        noise = np.random.default_rng(at).integers(0, 256, (60, 800, 3), np.uint8)
        Image.fromarray(noise).save(folder / f"model{at}.png")
    return folder


@needs_chromium
def test_pictures_fit_a_phone_and_can_be_enlarged_and_their_names_are_not_shown(open_tab, photos):
    ordcore.suggest(photos, spend=3, out=photos.parent / "q.html")
    tab = open_tab(photos.parent / "q.html").start("rater 1")
    assert "model" not in tab.page.inner_text("body")
    assert tab.page.evaluate("document.documentElement.scrollWidth") == WIDTH
    tab.click("Picture B")
    tab.click("Full size")
    assert tab.page.locator("dialog img").bounding_box()["width"] == 800
    tab.press("a")
    tab.click("Close")
    assert tab.done == 0


def test_a_small_picture_is_stored_once_and_without_loss(photos):
    ordcore.suggest(photos, spend=3, out=(path := photos.parent / "q.html"))
    assert path.read_text().count(";base64,") == 3
    for item in data_of(path)["items"]:
        stored = Image.open(io.BytesIO(base64.b64decode(item["picture"].partition(",")[2])))
        assert np.array_equal(stored, Image.open(photos / item["id"]))


def test_pages_beyond_the_limit_are_refused_and_none_is_written(photos, monkeypatch):
    monkeypatch.setattr(question_page, "MAX_PAGE_BYTES", 300_000)
    with pytest.raises(InputError, match="and the limit is"):
        ordcore.suggest(photos, spend=3, raters=2, out=photos.parent / "q.html")
    assert list(photos.parent.iterdir()) == [photos]


def test_a_page_holds_no_grade_and_its_order_follows_no_score(tmp_path):
    items = pd.DataFrame({"id": range(200)})
    votes = pd.DataFrame({"winner": range(1, 200), "loser": range(199), "count": 9})
    keywords = {"comparisons": votes, "order": ORDER, "labels": 60, "spend": 300}
    assert "only the ids" in ordcore.suggest(items, **keywords, out=tmp_path / "q.html").summary
    data = data_of(tmp_path / "q.html")
    assert {key for item in data["items"] for key in item} == {"id", "group", "texts"}
    ids = [int(item["id"]) for item in data["items"]]
    for listed in (ids, ids[:60]):
        assert abs(np.corrcoef(listed, range(len(listed)))[0, 1]) < 0.35


def test_label_questions_need_a_scale(cli):
    told = cli("suggest items.csv --labels 2 --spend 5 --out q.html", 2).err
    assert "--order" in told and not Path("q.html").exists()
