"""Through the revision of a paper, each edit costs exactly the fits that it adds."""

import json
import random
import shutil
from collections import Counter

import pytest
from commands import Lab

import ordcore
from ordcore.pipeline.dependencies.recorded import Present
from ordcore.pipeline.reruns.recipes import Code, Locations, Recipe
from ordcore.pipeline.reruns.staleness import find_stale

METHODS = """
import os, pathlib, sys
from sklearn.linear_model import Ridge

HERE = pathlib.Path(__file__).parent


def count(name):
    with open(HERE / "fits.log", "a") as log:
        print(name, file=log)


class Mine(Ridge):
    def fit(self, X, y):
        count("mine")
        sys.path.insert(0, str(HERE / "lib"))
        import helper, plugin
        shift = float(open("shift.txt").read()) + helper.SHIFT + plugin.SHIFT
        return super().fit(X, y + shift)


class Other(Ridge):
    def fit(self, X, y):
        count("other")
        os.chdir(HERE / "lib")
        return super().fit(X, y)
"""
FOLDS, INNER = 2, 2
CONFIG = {
    "studies": ["comparisons"],
    "comparisons": {
        "datasets": ["BS"],
        "methods": ["mine", "other"],
        "folds": FOLDS,
        "inner_folds": INNER,
        "label_share": 0.2,
        "measures": ["mae"],
        "tune_on": "mae",
    },
    "methods": {
        "mine": {"estimator": "methods.py:Mine", "grid": {"alpha": [1, 10]}},
        "other": {"estimator": "methods.py:Other"},
    },
}
# In a fold: each point on each inner fold, and then the winner.
MINE, OTHER = FOLDS * (2 * INNER + 1), FOLDS


class Paper(Lab):
    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def install(self, version):
        """A package, as pip would leave it."""
        for old in self.source.glob("plugin*"):
            shutil.rmtree(old)
        self.write("source/plugin/__init__.py", f"SHIFT = {version} / 10")
        metadata = f"Metadata-Version: 2.1\nName: plugin\nVersion: {version}.0\n"
        self.write(f"source/plugin-{version}.0.dist-info/METADATA", metadata)

    def new_fits(self):
        """Under plain Snakemake, and with no figures."""
        self.snakemake("results/scores.csv")
        return self.counted()

    def counted(self):
        log = self.folder / "fits.log"
        names = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return Counter(names)

    def plan(self):
        return self.command("run", "--config", "study.yaml", "--dry-run").stdout


@pytest.fixture(scope="module")
def first_draft(tmp_path_factory):
    paper = Paper.new(tmp_path_factory.mktemp("draft"), CONFIG)
    paper.write("methods.py", METHODS)
    paper.write("shift.txt", "0")
    paper.write("lib/helper.py", "SHIFT = 0")
    paper.install(1)
    paper.run()
    assert paper.counted() == {"mine": MINE, "other": OTHER}
    return paper


@pytest.fixture
def paper(first_draft, tmp_path):
    return Paper(first_draft.copy_to(tmp_path / "my paper").folder)


def planned_fits(plan):
    rows = [line.split() for line in plan.partition("are about:")[2].splitlines()[2:]]
    return Counter({row[0]: int(row[1]) for row in rows if row and row[0][0].islower()})


def test_each_edit_costs_exactly_the_new_work(paper):
    def costs(reason, **expected):
        plan, before = paper.plan(), paper.scores()
        assert reason in plan
        assert paper.new_fits() == expected
        assert paper.scores() != before
        return planned_fits(plan)

    assert "Nothing to do" in paper.plan()
    paper.write("shift.txt", "0.3")
    assert costs("shift.txt changed", mine=MINE) == {"mine": MINE}
    paper.write("lib/helper.py", "SHIFT = -0.6")
    costs("lib/helper.py changed", mine=MINE)
    paper.install(7)
    costs("plugin was 1.0, and is now 7.0", mine=MINE)

    renamed = {"mine": None, "ours": CONFIG["methods"]["mine"]}
    paper.configure(methods=renamed, comparisons={"methods": ["ours", "other"]})
    assert not +costs("ours/0")
    paper.configure(comparisons={"repeats": 3})
    planned = costs("repeats", mine=2 * MINE, other=2 * OTHER)
    assert planned == {"ours": 2 * MINE, "other": 2 * OTHER}
    paper.configure(comparisons={"label_share": [0.2, 0.4]})
    costs("label_share", mine=3 * MINE, other=3 * OTHER)
    # So large a penalty wins no fold, and so only the inner fits are new.
    paper.configure(methods={"ours": {"grid": {"alpha": [1, 1e9, 10]}}})
    assert paper.new_fits() == {"mine": 6 * FOLDS * INNER}
    paper.configure(comparisons={"datasets": ["BS", "HO5"]})
    costs("HO5", mine=6 * FOLDS * (3 * INNER + 1), other=6 * OTHER)


def test_an_ignored_upgrade_an_undone_edit_and_new_resources_fit_nothing(paper):
    before = paper.scores()
    paper.install(2)
    paper.configure(ignore_versions=["Plugin"], methods={"mine": {"resources": {"mem_mb": 900}}})
    assert "train/" not in paper.plan()
    paper.write("shift.txt", "1")
    assert paper.new_fits() == {"mine": MINE}
    paper.write("shift.txt", "0")
    assert not paper.new_fits() and paper.scores() == before
    paper.configure(ignore_versions=None)
    assert "plugin was 1.0" in paper.plan()


def test_a_deleted_fold_is_fitted_afresh(paper):
    (paper.out / "work/folds/comparisons/BS/mine/1.npz").unlink()
    assert paper.new_fits() == {"mine": MINE // FOLDS}


def test_after_random_edits_the_scores_are_those_of_a_fresh_run(paper):
    rng = random.Random(0)
    grid = [0.01, 0.1, 1, 10, 100]
    edits = [
        lambda: paper.write("shift.txt", str(rng.choice([0, 0.2, -0.4]))),
        lambda: paper.write("lib/helper.py", f"SHIFT = {rng.choice([0, 0.25, -0.125])}"),
        lambda: paper.install(rng.choice([1, 2, 3])),
        lambda: paper.configure(comparisons={"repeats": rng.choice([1, 2])}),
        lambda: paper.configure(comparisons={"label_share": rng.sample([0.1, 0.2, 0.3], 2)}),
        lambda: paper.configure(methods={"mine": {"grid": {"alpha": rng.sample(grid, 3)}}}),
        lambda: paper.configure(methods={"POM": {"grid": {"lam": rng.sample(grid, 3)}}}),
        lambda: paper.configure(methods={"other": {"params": {"alpha": rng.choice(grid)}}}),
    ]
    paper.configure(comparisons={"methods": ["mine", "other", "POM"]})
    order = rng.sample(2 * edits, 2 * len(edits))
    for start in range(0, len(order), 4):
        for edit in order[start : start + 4]:
            edit()
        last = paper.new_fits()
    revised = paper.scores()
    shutil.rmtree(paper.out)
    assert paper.new_fits().total() > last.total() and paper.scores() == revised


def test_what_a_method_used_is_traced_verified_and_archived(paper, tmp_path):
    told = paper.call("trace", "results/scores.csv").stdout
    mine = told.partition("BS/mine/0  ")[2].partition("BS/other/0  ")[0]
    assert all(each in mine for each in ("used shift.txt", "used lib/helper.py", "plugin 1.0"))
    assert told.count("plugin 1.0") == 1 and "fits.log" not in told
    paper.command("archive", "results", "--out", tmp_path / "a.zip")
    shutil.unpack_archive(tmp_path / "a.zip", away := tmp_path / "away")
    paper.write("shift.txt", "1")
    paper.install(2)
    told = paper.command("verify", "results", "--sample", 0, status=1).stderr
    assert "shift.txt is not the file that made" in told and "plugin was 1.0" in told
    paper.install(1)
    assert "refitted 4 folds" in paper.command("verify", "--run-code", away).stdout
    # The archive's own project runs, and finds every fit in the archive.
    (away / "project/code/fits.log").unlink()
    config = away / "project/config.yaml"
    paper.command("run", "--config", config, "--out", "again", "--reuse", away, "--", "scores.csv")
    assert (paper.folder / "again/scores.csv").read_text() == paper.scores()
    assert not (away / "project/code/fits.log").exists()


def test_a_colleagues_fits_are_reused_where_the_content_agrees(paper, first_draft):
    shutil.rmtree(paper.out)
    paper.write("shift.txt", "0.5")
    told = paper.run("--reuse", first_draft.out).stdout
    assert paper.counted() == {"mine": MINE} and f"{OTHER} came from {first_draft.out}" in told
    steps = json.loads((paper.out / "provenance.json").read_text())["steps"]
    for name, reused in (("mine", None), ("other", {str(first_draft.out): 1})):
        folds = steps[f"train/comparisons/BS/{name}/0"]["folds"].values()
        assert [fold.get("reused") for fold in folds] == [reused] * FOLDS
    assert "reused 2 fits from" in paper.call("trace", "results/scores.csv").stdout
    assert "taken from other runs" in (paper.out / "report.html").read_text()
    assert "Nothing to do" in paper.plan()
    assert len(ordcore.open_results(paper.out).predictions()) == 2 * 625


def test_in_the_jobs_own_environment_a_job_with_older_packages_than_the_last_is_stale(tmp_path):
    recipe = Recipe({"job_environment": "hash"}, Code([], None, {}, ""), Locations())

    def record(version, day):
        used = {"folder": ".", "files": {}, "packages": {"numpy": version}}
        files = {key: {} for key in ("code", "inputs", "outputs", "folds")}
        made = {"recipe": recipe.digest, "params": recipe.params, "finished": f"2026-01-0{day}"}
        return files | made | {"dependencies": {"mine": used}}

    def reasons(records, ignored=()):
        recipes = dict.fromkeys(records, recipe)
        return find_stale(tmp_path, recipes, records, Present(ignored)).reasons

    assert not reasons({"a": record("0.1", 1), "b": record("0.1", 2)})
    mixed = {"a": record("0.2", 2), "b": record("0.1", 1)}
    assert reasons(mixed) == {"b": "numpy was 0.1, and is now 0.2"}
    assert not reasons(mixed, ["numpy"])
