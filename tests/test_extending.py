"""A measure, a method and a study are added as docs/developing.md says, to a copy of the source."""

import shutil

import pandas as pd
import pytest
from commands import Lab
from problems import ROOT

MEASURE = """
def far_off(p):
    return float(p.table[p.distance > 1].sum() / p.table.sum())


MEASURES = {
    "far_off": Measure(far_off, "Far off", "the share of items off by two grades or more"),
"""
METHOD = """
import numpy as np

from ordcore.models.papers.threshold import Score, ThresholdClassifier
from ordcore.solvers.solution import Solution


class Rounded(ThresholdClassifier):
    def __init__(self, lam=1.0, *, order=None, tol=1e-6):
        self.lam, self.order, self.tol = lam, order, tol

    def _prepare(self, data):
        return data

    def _solve(self, data, start):
        X, y = data.X - data.X.mean(axis=0), data.grade - data.grade.mean()
        w = np.linalg.solve(X.T @ X + self.lam * np.eye(X.shape[1]), X.T @ y)
        cuts = np.arange(len(data.present) - 1) + 0.5 - data.grade.mean() + data.X.mean(axis=0) @ w
        self._keep(Score(w), cuts, data.present)
        return Solution(w, ((X @ w - y) ** 2).sum() + self.lam * w @ w, 0.0, 1)
"""
METHOD_ENTRY = """METHODS = {
    "ROUNDED": Method("rounded", "Rounded", {"lam": [0.1, 1]}),
"""
STUDY_ENTRY = """STUDIES = {
    "share": Study("ordcore.studies.share"),
"""
STUDY = {
    "__init__.py": "",
    "schema.yaml": """
type: object
properties: {datasets: {$ref: "#/$defs/names"}, methods: {$ref: "#/$defs/names"}}
""",
    "jobs.py": """
from ordcore.pipeline.study import StudyJobs
from ordcore.studies.shared.jobs import on_shared_split

def jobs(config):
    trainings = on_shared_split(config, "share", {"inner_folds": 2})
    return StudyJobs(trainings, ["share"], ["share"], measures=["mae", "far_off"])
""",
    "protocol.py": """
from ordcore.studies.shared.subsets import fit_points, fold_size

def fit_fold(task, fold):
    points = [{"n_labels": n, "n_comparisons": 0} for n in (8, 12)]
    return fit_points(task, fold, "share", points, fold_size(task, fold))
""",
    "statistics.py": """
from ordcore.pipeline.summary import LineChart, Summary, Table
from ordcore.studies.shared.averages import fold_means

def summarise(results):
    table = Table.of("Errors", fold_means(results.scores(), ["method", "n_labels"], False), "")
    chart = LineChart("share", "N_labels", "MAE", line="Method", panel="Dataset")
    return Summary("My study", ["It ran."], {"share": table}, {"share": "MAE."}, {"share": chart})
""",
}


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    section = {"datasets": ["HO5"], "methods": ["ROUNDED"]}
    main = section | {"folds": 2, "measures": ["far_off"]}
    config = {"studies": ["comparisons", "share"], "comparisons": main}
    lab = Lab.new(tmp_path_factory.mktemp("extended"), config | {"share": section})
    lab.edit("ordcore/evaluation/measures.py", "MEASURES = {\n", MEASURE)
    (lab.source / "ordcore/models/rounded.py").write_text(METHOD)
    lab.edit("ordcore/models/registry.py", "METHODS = {\n", METHOD_ENTRY)
    (lab.source / "ordcore/studies/share").mkdir()
    for name, text in STUDY.items():
        (lab.source / "ordcore/studies/share" / name).write_text(text)
    lab.edit("ordcore/studies/registry.py", "STUDIES = {\n", STUDY_ENTRY)
    return lab


def test_all_three_reach_the_scores_tables_and_report(extended):
    assert "My study\n  It ran." in extended.run().output
    scores = pd.read_csv(extended.out / "scores.csv").query("measure == 'far_off'")
    assert scores.groupby("study").size().to_dict() == {"comparisons": 2, "share": 4}
    table = pd.read_csv(extended.out / "tables/far_off.csv", index_col=0)
    mean = scores.query("study == 'comparisons'")["value"].mean()
    assert table.at["HO5", "ROUNDED"] == pytest.approx(mean) and mean > 0
    assert "Far off" in (extended.out / "tables/share.md").read_text()
    page = (extended.out / "report.html").read_text()
    # Of the eight figures, three compare methods and one needs probabilities, so those are empty.
    assert len(list(extended.out.glob("figures/*.png"))) == 8
    assert "Far off is the share of items" in page and page.count("<img") == 4


def test_the_measure_and_method_reach_python_and_grade(extended):
    (extended.folder / "use.py").write_text(
        "import ordcore\n"
        "model = ordcore.Tuned(ordcore.Rounded(), {'lam': [0.1, 1]}, measure='far_off')\n"
        "print(model.fit([[x] for x in range(9)], [0, 0, 0, 1, 1, 1, 2, 2, 2]).best_error_)\n"
        "print(ordcore.metrics.far_off([0, 1, 2, 2], [2, 1, 1, 2]))\n"
    )
    assert extended.command(module="use").stdout.split() == ["0.0", "0.25"]
    items = ROOT / "ordcore/example/items.csv"
    read = ["--label", "grade", "--order", "poor,fair,good", "--ignore", "notes", "--out", "a.csv"]
    extended.command("grade", items, *read, "--method", "rounded", "--save-model", "model")
    extended.command("predict", "model", items, "--out", "b.csv")
    graded, predicted = (pd.read_csv(extended.folder / name) for name in ("a.csv", "b.csv"))
    pd.testing.assert_frame_equal(graded, predicted)


def test_a_released_folder_without_the_new_measure_still_verifies(extended):
    shutil.unpack_archive(ROOT / "tests/samples/results-1.zip", extended.folder / "released")
    assert "refitted 4 folds" in extended.command("verify", "--run-code", "released").output
