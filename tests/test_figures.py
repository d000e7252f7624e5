"""`make figures`, on a small checkout of its own; and its steps against the real docs."""

import argparse
import shutil
from collections import Counter

import pandas as pd
import pytest
from problems import ROOT

from benchmarks import draws
from benchmarks.figures import DATA, STEPS, Run, Step, marked, pages
from benchmarks.marks import MARK, PERCENT, markdown
from benchmarks.timing import Row, page_tables

SCRIPT = """
import pathlib, sys, time
from benchmarks.helper import VALUE

name, calls = sys.argv[1], pathlib.Path("calls")
print(f"+{name}", file=calls.open("a"), flush=True)
if name in "ab":  # These wait for each other.
    deadline = time.monotonic() + 20
    while not {"+a", "+b"} <= set(calls.read_text().split()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
if name == "image":
    pathlib.Path(sys.argv[2].removeprefix("--keep="), "drawn.png").write_text("new")
if name != "silent":
    print(f"<!-- figures: {name} -->", VALUE, f"<!-- figures: {name} -->", sep="\\n")
print(f"-{name}", file=calls.open("a"), flush=True)
sys.exit(pathlib.Path(f"fail-{name}").exists())
"""


def step(name, **more):
    return Step(name, f"script {name}", 1, **more)


def block(name, *lines):
    return "\n".join([MARK.format(name), *lines, MARK.format(name)]) + "\n"


@pytest.fixture
def root(tmp_path):
    files = {
        "benchmarks/__init__.py": "",
        "benchmarks/script.py": SCRIPT,
        "benchmarks/helper.py": "VALUE = 1",
        "benchmarks/other.py": "print('| table |')",
        "ordcore/model.py": "x = 1",
        "ordcore/page.html": "<p>",
        "README.md": block("one", "old"),
        "docs/path/page.md": f"Before\n{block('two')}Between\n{block('one', 'old')}After\n",
        "docs/images/drawn.png": "old",
    }
    for name, text in files.items():
        (file := tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return tmp_path / "checkout"


def measure(root, *steps, cores=1):
    """The names of the steps that started."""
    (root / "calls").write_text("")
    Run(root, root / "measured", cores=cores).measure(steps)
    return [call[1:] for call in (root / "calls").read_text().split() if call[0] == "+"]


def test_only_unfinished_steps_run_again(root):
    steps = step("one"), step("two"), step("silent"), step("real", needs=(DATA,))
    (root / "fail-one").touch()
    assert measure(root, *steps) == ["one", "two", "silent"]
    run = Run(root, root / "measured")
    assert list(map(run.state, steps)) == ["begun", "done", "begun", "needs --data"]
    run.write(steps)
    assert (root / "README.md").read_text() == block("one", "old")
    (root / "fail-one").unlink()
    assert measure(root, *steps[:2]) == ["one"]
    assert measure(root, *steps[:2]) == []


@pytest.mark.parametrize(
    ("file", "added", "runs_again"),
    [
        ("ordcore/model.py", "y = 2", True),
        ("ordcore/page.html", "<br>", True),
        ("benchmarks/script.py", "y = 2", True),
        ("benchmarks/helper.py", "y = 2", True),
        ("benchmarks/other.py", "y = 2", False),
        ("ordcore/model.py", "# A comment.", False),
        ("docs/path/page.md", "More words.", False),
    ],
)
def test_a_step_runs_again_only_if_its_code_changed(root, file, added, runs_again):
    measure(root, step("one"))
    (root / file).write_text(f"{(root / file).read_text()}\n{added}\n")
    assert measure(root, step("one")) == ["one"] * runs_again


def test_steps_share_the_cores_unless_they_are_timed(root):
    measure(root, step("timed", alone=True), step("a"), step("b"), cores=3)
    calls = (root / "calls").read_text().split()
    assert set(calls[:2]) == {"+a", "+b"} and calls[4:] == ["+timed", "-timed"]


def test_another_checkout_of_the_same_code_gets_the_tables_and_images(root, tmp_path):
    other = shutil.copytree(root, tmp_path / "other")
    steps = step("one"), step("two"), step("image", gives="image drawn.png")
    measure(root, *steps)
    assert Run(other, root / "measured").write(steps) == ["image"]
    assert (other / "README.md").read_text() == block("one", "1")
    expected = f"Before\n{block('two', '1')}Between\n{block('one', '1')}After\n"
    assert (other / "docs/path/page.md").read_text() == expected
    assert (other / "docs/images/drawn.png").read_text() == "new"


def test_a_stopped_script_keeps_its_finished_draws(tmp_path):
    calls = []

    def one_draw(case, rng):
        calls.append(case)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return {"case": case, "value": rng.random()}

    def table(keep):
        given = argparse.Namespace(draws=2, seed=0, cores=1, mirror=None, keep=keep)
        return draws.table(one_draw, [("x",), ("y",)], given)

    with pytest.raises(KeyboardInterrupt):
        table(tmp_path)
    resumed = table(tmp_path)
    assert calls == ["x", "x", "y", "y", "y"]
    pd.testing.assert_frame_equal(resumed, table(None))


def test_every_mark_and_image_of_the_docs_has_one_step_and_the_reverse():
    texts = [page.read_text() for page in pages(ROOT)]
    for text in texts:
        assert f"\n{text}".count("\n<!-- figures") == 2 * len(marked(text))
    images = {image.name for image in ROOT.glob("docs/images/*")} - {"rules.png"}
    quoted = {name for text in texts for name in marked(text)} | images
    assert Counter(name for each in STEPS for name in each.outputs) == Counter(quoted)
    assert all((ROOT / "benchmarks" / f"{s.command.split()[0]}.py").exists() for s in STEPS)


def test_the_docs_get_no_ratio_to_an_earlier_commit():
    rows = [
        Row("`grade`", "41beb1b", 2, 7, "MAE 0.4 / 0.5"),
        Row("`run`, at 41beb1b", "one partition", 3, 9),
        Row("1000000 votes", "Clarabel", 1, 5),
    ]
    own, peers = (table.splitlines()[2:] for table in page_tables(rows))
    assert own == ["| `grade` | 2 s |"]
    assert peers == ["| 1000000 votes | Clarabel | 1 s | 5 s | 5 |  |"]


def test_a_table_formats_each_column():
    table = pd.DataFrame({"Kind": ["a"], "MAE": 0.5, "Held": 0.95, "N": 3, "Width": None})
    expected = (
        "| Kind | MAE | Held | N | Width |\n|---|---|---|---|---|\n| a | 0.500 | 95.0% | 3 |  |"
    )
    assert markdown(table.set_index("Kind"), {"Held": PERCENT}) == expected
