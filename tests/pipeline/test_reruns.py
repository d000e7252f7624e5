"""Only what an edit can change is recomputed, and nothing stale is kept."""

import json
import shutil

SUMMARIES = {
    "measure/comparisons",
    "scores",
    "statistics/comparisons",
    "tables/comparisons",
    "figures/comparisons",
    "report",
    "provenance",
}


def trained(*names):
    return {f"train/comparisons/{name}/0" for name in names}


def test_moving_touching_and_commenting_recompute_nothing(lab):
    # The records and results first, so that every input ends up newer than what it made.
    for file in sorted(lab.folder.rglob("*"), key=lambda file: "records" not in file.parts):
        file.touch()
    lab.edit(
        "ordcore/models/papers/pom.py",
        '"""The proportional odds model."""',
        '"""POM."""\n\n# A remark.',
    )
    lab.edit("ordcore/solvers/threshold/hinges.py", "The value and gradient", "Value and gradient")
    assert "Nothing to be done" in lab.snakemake().output
    done = lab.run()
    assert not done.steps and "Nothing to do" in done.output


def test_code_of_one_method_even_without_snakemakes_own_records(lab):
    shutil.rmtree(lab.out / ".snakemake")
    lab.edit("ordcore/solvers/metric_learning/solver.py", "MAX_STEPS = 100", "MAX_STEPS = 1")
    before, told = lab.scores(), lab.run("--dry-run")
    assert not told.steps and lab.scores() == before
    assert "DMLNN/0  its code changed: ordcore/solvers/metric_learning/solver.py" in told.output
    done = lab.run()
    assert done.fits == ["BS/DMLNN"] * 2 and done.steps == trained("BS/DMLNN") | SUMMARIES
    assert lab.scores() != before and "had warnings" in done.output
    assert len(list(lab.out.glob("work/folds/comparisons/BS/DMLNN/*"))) == 2


def test_a_shared_kernel(lab):
    lab.edit(
        "ordcore/solvers/threshold/hinges.py",
        "    slope = 0.0\n",
        '    slope = 0.0\n    print("fresh kernel")\n',
    )
    assert lab.run().steps == trained("BS/POM", "BS/SVORIM-R") | SUMMARIES
    assert "fresh kernel" in (lab.out / "work/logs/train/comparisons/BS/SVORIM-R/0.log").read_text()


def test_plotting_code(lab):
    lab.edit("ordcore/report/figures/comparisons.py", '"stated probability"', '"probability"')
    assert lab.snakemake().steps == {"figures/comparisons", "report", "provenance"}


def test_adding_a_method_and_a_dataset_rebuilds_a_deleted_file_once_it_is_needed(lab):
    (lab.out / "work/splits/comparisons/BS.npz").unlink()
    assert not lab.run().steps
    lab.configure(
        comparisons={"datasets": ["BS", "LE"], "methods": ["POM", "SVORIM-R", "DMLNN", "LDLOR"]}
    )
    new = ["BS/LDLOR", "LE/DMLNN", "LE/LDLOR", "LE/POM", "LE/SVORIM-R"]
    done = lab.run()
    prepared = {
        "download/lev.csv",
        "standardize/LE",
        "split/comparisons/LE",
        "split/comparisons/BS",
    }
    # The jobs that read the new split run again, and find their folds cached.
    readers = trained("BS/POM", "BS/SVORIM-R", "BS/DMLNN")
    assert done.fits == sorted(2 * new)
    assert done.steps == trained(*new) | readers | prepared | SUMMARIES


def test_a_grid_and_then_the_seed(lab):
    lab.configure(methods={"POM": {"grid": {"lam": [5, 50]}}})
    assert lab.snakemake().steps == trained("BS/POM") | SUMMARIES
    lab.configure(seed=1)
    before, done = lab.scores(), lab.run()
    assert (
        done.steps
        == {"split/comparisons/BS"} | trained("BS/POM", "BS/SVORIM-R", "BS/DMLNN") | SUMMARIES
    )
    assert len(done.fits) == 6 and lab.scores() != before
    saved = json.loads((lab.out / "provenance.json").read_text())["config"]
    assert saved["seed"] == 1 and saved["methods"]["POM"]["grid"] == {"lam": [5, 50]}


def test_damaged_files_are_made_again(lab):
    before = lab.scores()
    fold = next(lab.out.glob("work/folds/comparisons/BS/POM/1.npz"))
    for file in (fold, lab.out / "work/data/BS.npz", lab.out / "scores.csv"):
        file.write_bytes(file.read_bytes()[:100])
    for recipe in lab.out.glob("work/recipes/**/*.json"):
        recipe.write_bytes(b"")
    assert f"{fold.name} is damaged" in lab.run("--dry-run").output
    done = lab.snakemake()
    assert done.fits == ["BS/POM"] and "standardize/BS" in done.steps
    assert "0 are new" in (lab.out / "work/logs/train/comparisons/BS/POM/0.log").read_text()
    assert lab.scores() == before
    lab.call("verify", "results", "--sample", 0)


def test_one_core_other_job_sizes_and_plain_snakemake_give_the_same_scores(lab):
    before = lab.scores()
    shutil.rmtree(lab.out)
    lab.configure(comparisons={"folds_per_job": 1})
    lab.snakemake()
    assert lab.scores() == before and "Nothing to do" in lab.run().output
