import pytest
from commands import ordcore

from ordcore.errors import InputError
from ordcore.fingerprint import closure_hashes
from ordcore.studies.config import load_config
from ordcore.studies.session import Session


def session_of(text, folder, preset=None):
    (folder / "study.yaml").write_text(text)
    session = Session(load_config(preset, [folder / "study.yaml"], {"out": str(folder / "out")}))
    session.check_methods()
    return session


def with_method(entry):
    return f"comparisons: {{methods: [x]}}\nmethods: {{x: {entry}}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead: 1", "Did you mean 'seed'"),
        ("comparisons: {fold: 3}", "under comparisons.*Did you mean 'folds'"),
        ("comparisons: {methods: [SVORIN-R]}", "Did you mean 'SVORIM-R'"),
        ("comparisons: {datasets: [CO2_10]}", "Did you mean 'CO2-10'"),
        ("studies: [comparison]", "Did you mean 'comparisons'"),
        ("comparisons: {folds: ten}", "comparisons.folds: 'ten' is not a whole number"),
        ("comparisons: {datasets: [soi]}", "is a series"),
        ("seed: 1\nseed: 2", "line 2.*duplicate"),
        ("- a list", "must be a mapping"),
        ("amount: {shares: [1.5]}", "not a share"),
        ("methods: {POM: {grid: {lamb: [1]}}}", "Method POM.*Did you mean 'lam'"),
        ("methods: {SVLOR: {grid: {C: [-1]}}}", "C must be a positive"),
        (with_method("{estimator: ordcore.PMO}"), "Did you mean 'ordcore.POM'"),
        (with_method("{estimator: sklearn.svm.SVX}"), "Did you mean 'SV"),
        (with_method("{estimator: nowhere.Model}"), "not installed"),
        (with_method("{estimator: sklearn.svm.SVC, comparisons: true}"), "takes no comparisons"),
        ("datasets: {BS: {path: a.csv, target: y}}", "built in"),
        ("datasets: {../up: {path: a.csv, target: y}}", "cannot be a name"),
        ("datasets: {'a;touch b': {path: a.csv, target: y}}", "cannot be a name"),
        ("methods: {$(true): {estimator: ordcore.POM}}", "cannot be a name"),
        ("datasets: {a: {target: y}}", "either `path`"),
        (
            "datasets: {a: {path: a.csv, target: y}}\ncomparisons: {datasets: [a]}",
            "no file .*a.csv",
        ),
        ("comparisons: {folds: 2.0}", "2.0 is not a whole number"),
        ("comparisons: {label_share: .nan}", "nan is not a number"),
        ("methods: {POM: {params: {lam: 5}}}", "lam is fixed in `params`, but its grid"),
        (with_method("{estimator: sklearn.svm.SVC, params: {C: -1}}"), "'C' parameter"),
        (with_method("{estimator: ordcore.POM, baseline: SVLOR}"), "not in comparisons.methods"),
        ("studies: [votes]", "from a folder"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        session_of(text, tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_mistake_exits_with_status_2_and_one_line(tmp_path):
    done = ordcore("run", "--preset", "papre", cwd=tmp_path, status=2)
    assert done.output == "Error: Unknown preset 'papre'. Did you mean 'paper'? Valid: paper.\n"


def test_overrides_merge_key_by_key(tmp_path):
    config = session_of(
        "methods: {POM-R: {grid: {lam: [1e-3]}}, POM: {grid: null}}", tmp_path, "paper"
    ).plan.config
    grid = config["methods"]["POM-R"]["grid"]
    assert (
        grid["lam"] == [0.001]
        and len(grid["alpha"]) == 7
        and "grid" not in config["methods"]["POM"]
    )
    assert len(config["comparisons"]["datasets"]) == 19 and config["comparisons"]["folds"] == 10


def test_the_default_needs_no_download(tmp_path):
    steps = session_of("", tmp_path).plan.steps.values()
    assert len(steps) > 80 and not any("url" in step.params for step in steps)


def test_someone_elses_file_is_not_overwritten(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match="not made by ordcore"):
        session_of("", tmp_path)


def test_a_new_estimator_keeps_the_rest_of_its_entry(tmp_path):
    text = "datasets:\nmethods: {POM-R: {estimator: ordcore.models.pom.POM}}"
    method = session_of(text, tmp_path).plan.config["methods"]["POM-R"]
    assert method["comparisons"] and "alpha" in method["grid"]


def test_a_users_packages_are_part_of_their_code(tmp_path):
    (tmp_path / "helpers").mkdir()
    for name, text in {
        "own": "import helpers.util",
        "helpers/util": "",
        "helpers/__init__": "",
    }.items():
        (tmp_path / f"{name}.py").write_text(text)
    assert list(closure_hashes([tmp_path / "own.py"], tmp_path)) == [
        "helpers/__init__.py",
        "helpers/util.py",
        "own.py",
    ]
