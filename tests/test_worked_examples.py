"""The docs' examples give what the docs show, and their runs serve to test what follows a run."""

import doctest
import html
import inspect
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from commands import Lab
from printing import compile_latex, fonts_of, needs_latex
from rocrate.rocrate import ROCrate
from sklearn.metrics import cohen_kappa_score
from worked_examples import blocks, commands, save_files, shown_output

import ordcore
from ordcore.core.errors import InputError
from ordcore.core.files import file_hash

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    lab = Lab.new(tmp_path_factory.mktemp("paper"))
    save_files("paper.md", lab.folder)
    (lab.folder / ".gitignore").write_text("source\n")
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Begin"]):
        subprocess.run([*GIT, *command], cwd=lab.folder, check=True)
    lab.output = lab.run().stdout
    return lab


@pytest.fixture(scope="module")
def votes(tmp_path_factory):
    lab = Lab.new(tmp_path_factory.mktemp("votes"))
    lab.call("example", ".")
    save_files("protocols.md", lab.folder)
    lab.run()
    return lab


def test_the_example_of_fusion():
    example = doctest.DocTestParser().get_doctest(blocks("fusion.md", "pycon")[0], {}, "", "", 0)
    assert tuple(doctest.DocTestRunner().run(example)) == (0, 13)


def test_a_new_method_gives_the_verdict_and_table_shown(paper):
    assert "\n".join(shown_output("paper.md", "ordcore run --config study.yaml")) in paper.output
    table = (paper.out / "tables/table3_mae.md").read_text()
    assert table.splitlines() == shown_output("paper.md", "cat results/tables/table3_mae.md")
    page = html.unescape((paper.out / "report.html").read_text().partition("<body>")[2])
    order = ["significantly better than POM", "<img", "<table", "The paper's own tests"]
    assert sorted(order, key=page.index) == order


def test_the_last_steps_of_the_path_to_a_paper(paper, tmp_path):
    lab = paper.copy_to(tmp_path)
    typed = [line.split()[1:] for line, shown in commands("paper.md") if shown == ["..."]]
    told = {words[0]: lab.call(*words).stdout for words in typed}
    assert "Nothing to do" in told["run"] and "mine.py" in told["trace"]
    assert "refitted 5 folds" in told["verify"] and (tmp_path / "study.zip").exists()


@needs_latex
def test_the_paper_compiles_with_no_type_3_font(paper):
    text = compile_latex(paper.folder)
    assert "See Tables 1 and 2, and Figure 1." in text and "mine minus each rival" in text
    assert "TrueType" in fonts_of(paper.folder / "paper.pdf")
    assert "Type 3" not in fonts_of(paper.folder / "paper.pdf")


def test_the_users_commit_is_shown_and_their_results_leave_it_clean(paper):
    commit = subprocess.check_output(
        [*GIT, "rev-parse", "--short=12", "HEAD"], cwd=paper.folder, text=True
    ).strip()
    told = paper.call("trace", "results/tables/focus.tex").stdout
    assert f"your commit {commit}:" in told
    assert f">{commit}<" in (paper.out / "report.html").read_text()


def test_open_results_gives_what_is_shown(paper, monkeypatch):
    monkeypatch.chdir(paper.folder)
    example = doctest.DocTestParser().get_doctest(blocks("results.md", "pycon")[0], {}, "", "", 0)
    assert tuple(doctest.DocTestRunner().run(example)) == (0, 7)


def test_every_score_follows_from_the_predictions(paper):
    results = ordcore.open_results(paper.out)
    keys = ["dataset", "method", "repeat", "fold"]
    scores = results.scores.set_index([*keys, "measure"])["value"]
    groups = results.predictions().groupby(keys)
    for key, rows in groups:
        scale = ["L", "B", "R"] if key[0] == "BS" else [1, 2, 3, 4, 5]
        kappa = cohen_kappa_score(
            list(rows["true"]), list(rows["predicted"]), labels=scale, weights="quadratic"
        )
        assert scores[(*key, "qwk")] == pytest.approx(kappa)
    assert groups.ngroups == len(scores) / 2 == 60


def test_diff_shows_the_change_in_config_scores_and_code(paper, tmp_path):
    lab = paper.copy_to(tmp_path)
    shutil.copytree(lab.out, tmp_path / "before")
    assert "all 120 are the same" in lab.call("diff", "before", "results").stdout
    edit(tmp_path / "study.yaml", "[1, 100]", "[1000, 10000]")
    edit(tmp_path / "mine.py", "alpha=1.0", "alpha=2.0")
    lab.run()
    told = lab.call("diff", "before", "results").stdout.splitlines()
    shown = shown_output("results.md", "ordcore diff before results")
    assert told[:3] == shown[:3] and told[-6:] == shown[-6:]
    assert "  mine.py: changed" in told and any("(dirty)" in line for line in told)


def test_an_archive_verifies_elsewhere_until_its_method_is_altered(paper, tmp_path):
    paper.call("archive", "results", "--out", tmp_path / "study.zip")
    shutil.unpack_archive(tmp_path / "study.zip", away := tmp_path / "far away")
    crate = ROCrate(away)
    assert {file.id for file in crate.data_entities} >= {"scores.csv", "project/code/mine.py"}
    assert all(file_hash(away / f.id) == f["sha256"] for f in crate.data_entities if "sha256" in f)
    assert f"numpy=={np.__version__}\n" in (away / "requirements.txt").read_text()
    told = paper.command("verify", "--run-code", away, "--sample", 99).stdout
    assert "refitted 60 folds" in told and f"code in {away / 'project/code'}\n" in told
    for folder in (paper.out, away):  # Each has its own module called mine.
        model = ordcore.open_results(folder).model("comparisons", "BS", "mine", 0)
        assert inspect.getfile(type(model.estimator_)).startswith(str(away)) == (folder == away)
    edit(away / "project/code/mine.py", "np.rint", "np.floor")
    told = paper.call("verify", away, "--sample", 0, status=1).stderr
    assert "project/code/mine.py is not the code that made the results" in told
    with pytest.raises(InputError, match=r"mine\.py is not the code"):
        ordcore.open_results(away).model("comparisons", "BS", "mine", 0)
    (away / "project/code/mine.py").unlink()
    assert "mine.py is missing" in paper.call("verify", away, "--sample", 0, status=1).stderr


def test_a_run_whose_code_has_since_changed_is_not_archived(paper, tmp_path):
    lab = paper.copy_to(tmp_path)
    edit(tmp_path / "mine.py", "np.rint", "np.floor")
    assert (
        "mine.py is not the code"
        in lab.call("archive", "results", "--out", "a.zip", status=2).stderr
    )
    assert not (tmp_path / "a.zip").exists()


def test_real_votes_give_the_learning_curves_shown(votes):
    table = (votes.out / "tables/learning_curves.md").read_text()
    assert table.splitlines() == shown_output(
        "protocols.md", "cat results/tables/learning_curves.md"
    )


def test_items_and_grades_are_the_files_and_a_model_repeats_its_predictions(votes):
    results = ordcore.open_results(votes.out)
    items = pd.read_csv(votes.folder / "items.csv", dtype={"id": str}).set_index("id")
    rows = results.predictions(method="FUSION").query("label_share == 1")
    assert rows.set_index("item")["true"].to_dict() == items["grade"].dropna().to_dict()
    rows, model = (
        rows.query("fold == 2"),
        results.model("comparisons", "cheese", "FUSION", 2, label_share=1),
    )
    assert model.predict(items.loc[rows["item"]]).tolist() == rows["predicted"].tolist()
    np.testing.assert_allclose(
        model.probability_table(items.loc[rows["item"]]), rows[["p_poor", "p_fair", "p_good"]]
    )
    with pytest.raises(InputError, match=r"Choose with label_share= one of 1\.0, 0\.3"):
        results.model("comparisons", "cheese", "FUSION", 2)
    with pytest.raises(InputError, match="Did you mean 'FUSION'"):
        results.predictions(method="Fusion")


def test_a_failing_measure_is_named_and_no_measure_refits_anything(votes, tmp_path):
    lab = votes.copy_to(tmp_path)
    edit(tmp_path / "costs.py", ".mean()", ".mean() * np.nan")
    edit(tmp_path / "study.yaml", "mae, qwk", "mae, qwk, rps")
    failed = lab.run(status=2)
    assert "method LDLOR, fold 0: The measure too_kind returned NaN" in failed.stderr
    edit(tmp_path / "costs.py", "np.nan", "-2")
    assert "too_kind gives -0 for perfect predictions" in lab.run(status=2).stderr
    edit(tmp_path / "costs.py", "-2", "2")
    done = lab.run()
    assert not [step for step in failed.steps | done.steps if step.startswith(("train", "split"))]
    before, after = (
        ordcore.open_results(each.out).scores.groupby("measure")["value"].mean()
        for each in (votes, lab)
    )
    assert after["too_kind"] == pytest.approx(2 * before["too_kind"]) and 0 < after["rps"] < 1


def test_an_archives_config_asks_for_the_same_jobs_from_its_own_files(votes, tmp_path):
    votes.call("archive", "results", "--out", tmp_path / "study.zip", "--raw-data")
    shutil.unpack_archive(tmp_path / "study.zip", tmp_path / "away")
    config = tmp_path / "away/project/config.yaml"
    assert str(votes.folder) not in config.read_text()
    assert "Nothing to do" in votes.call("run", "--config", config, "--dry-run").stdout
    assert json.loads((tmp_path / "away/archive.json").read_text())["left_out"] == {}
