from textwrap import dedent, indent

import pytest
from commands import ordcore
from snakemake.cli import parse_config
from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from ordcore.core.errors import InputError
from ordcore.pipeline.config.loading import load_config
from ordcore.pipeline.engine.config_reader import config_from_snakemake
from ordcore.pipeline.run import Request, Run, start
from ordcore.studies.registry import STUDIES


def request_of(text, folder, preset=None):
    (folder / "study.yaml").write_text(text)
    config = load_config(STUDIES, preset, [folder / "study.yaml"])
    return Request(folder / "out", config, STUDIES)


def run_of(*arguments):
    return Run(request_of(*arguments))


def with_method(entry):
    return f"comparisons: {{methods: [x]}}\nmethods: {{x: {entry}}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_method("{params: {}}"), "one of `estimator`, `command` and `scores`"),
        (with_method("{scores: a.csv, grid: {}}"), "cannot be used with published"),
        (with_method("{scores: a.csv}"), "only published scores"),
        (with_method("{estimator: ordcore.POM, inputs: [a]}"), "cannot have `inputs`"),
        (with_method("{estimator: sklearn.svm.SVC, inputs: [gone]}"), "`inputs` name gone"),
        (with_method("{estimator: sklearn.svm.SVC, conda: gone.yaml}"), "no such file"),
        (with_method("{estimator: sklearn.svm.SVR, unlabelled: true}"), "takes no unlabelled"),
        (with_method("{estimator: sklearn.svm.SVC, resources: {runtime: soon}}"), "of minutes"),
        (with_method("{estimator: sklearn.svm.SVC, variants: {a: {c: 1}}}"), "x.a.*mean 'C'"),
        (with_method("{command: 'fit {train} {tset} {predictions}'}"), "has {tset}"),
        (with_method("{command: 'fit {train} {test}'}"), "must name the file {predictions}"),
        (with_method("{command: 'f {test} {predictions}', grid: {k: [1]}}"), "would not get k"),
        (
            with_method("{command: f, search: {trials: 2, space: {k: {uniform: [2, 1]}}}}"),
            "range of k must rise",
        ),
        ("reuse: .", "has no fits to reuse"),
        ("comparisons: {reference: PAM}", "Did you mean 'POM'"),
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
        ("comparisons: {measures: [qkw]}", "Did you mean 'qwk'"),
        ("comparisons: {measures: ['no.py:cost']}", r"no file .*no\.py"),
        ("comparisons: {measures: ['no.py:mae']}", "name of another measure"),
        ("comparisons: {tune_on: accuracy}", "measure in comparisons.tune_on"),
        ("comparisons: {focus: POM-Q}", "POM-Q, is not in comparisons.methods"),
        (
            "comparisons: {tune_on: rps, methods: [x]}\n"
            "methods: {x: {estimator: sklearn.svm.SVC, grid: {C: [1, 2]}}}",
            "cannot be tuned on rps",
        ),
        ("comparisons: {label_share: [0.1, 5]}", "label_share: 5 is greater"),
        ("comparisons: {pairs: {sampler: near}}", "'near' is not groups, random"),
        ("datasets: {a: {train: a, target: y}}", "both `train` and `test`"),
        ("datasets: {a: {train: a, test: b}}", "'target' is missing"),
        ("datasets: {a: {train: a, test: b, format: orca, groups: g}}", "'groups' names a column"),
        ("datasets: {a: {train: a, test: b, target: y, bins: 3}}", "'bins' cannot be used with"),
        ("methods: {POM-R: {all_labels: true}}", "takes no comparisons"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        start(request_of(text, tmp_path), when_busy=pytest.fail)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("{estimator: sklearn.svm.SVC}", {}),
        ("{estimator: sklearn.svm.SVC, comparisons: null}", {}),
        ("{estimator: sklearn.svm.SVC, grid: {C: [1], alpha: null}}", {"grid": {"C": [1]}}),
    ],
)
def test_another_estimator_takes_nothing_from_the_built_in_method(tmp_path, entry, expected):
    found = request_of(f"methods: {{SVORIM-R: {entry}}}", tmp_path).config["methods"]["SVORIM-R"]
    assert found == {"estimator": "sklearn.svm.SVC", "folder": str(tmp_path), **expected}


def test_a_mistake_exits_with_status_2_and_one_line(tmp_path):
    done = ordcore("run", "--preset", "papre", cwd=tmp_path, status=2)
    valid = "Valid: baselines, paper, votes."
    assert done.output == f"Error: Unknown preset 'papre'. Did you mean 'paper'? {valid}\n"


TABLE = "datasets: {a: {path: study.yaml, target: y, %s}}\n"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (
            TABLE % "train_rows: 9" + "comparisons: {datasets: [a]}",
            "datasets.a.train_rows, since only",
        ),
        (TABLE % "folds: 9", "datasets.a, since the chosen studies"),
        (
            TABLE % "comparisons: study.yaml"
            + "studies: [comparisons]\ncomparisons: {datasets: [a], pairs: {count: 5}}",
            "comparisons.pairs, since the votes are real",
        ),
        (
            TABLE % "comparisons: study.yaml" + "comparisons: {datasets: [a], methods: [POM]}",
            "datasets.a.comparisons, since no method",
        ),
        (
            "studies: [privileged]\ncomparisons: {repeats: 2, folds: 3}",
            "comparisons.folds, comparisons.repeats, since",
        ),
        (
            "studies: [amount]\ncomparisons: {repeats: 2, tune_on: qwk}",
            "comparisons.tune_on, since only",
        ),
        ("noise: {flipped: [0.1]}", "noise.flipped, since"),
        (
            "studies: [privileged]\nmethods: {SVORIM: {grid: {C: [2]}}}",
            "methods.SVORIM.grid, since",
        ),
    ],
)
def test_a_key_with_no_effect_is_reported(tmp_path, text, note):
    [found] = run_of(text, tmp_path).notes
    assert found.startswith(f"No effect: {note}")


@pytest.mark.parametrize("preset", [None, "paper", ["paper", "baselines"]])
def test_keys_that_count_are_not_reported(tmp_path, preset):
    text = "seed: 3\ncomparisons: {repeats: 2, focus: POM}\nmethods: {POM: {grid: {lam: [1, 2]}}}"
    assert run_of(text, tmp_path, preset).notes == []


def test_a_new_measure_trains_again_only_where_it_picks_a_winner(tmp_path):
    def digests(more):
        recipes = run_of(
            f"comparisons: {{datasets: [BS], methods: [POM, LDLOR]{more}}}", tmp_path
        ).recipes
        return [recipes[f"train/comparisons/BS/{name}/0"].digest for name in ("POM", "LDLOR")]

    default, with_qwk = digests(""), digests(", measures: [mae, qwk]")
    assert default == digests(", measures: [mae], focus: POM")
    assert default[0] != with_qwk[0] and default[1] == with_qwk[1]


def test_overrides_merge_key_by_key(tmp_path):
    config = run_of(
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
    steps = run_of("", tmp_path).recipes.values()
    assert len(steps) > 80 and not any("url" in step.params for step in steps)


def test_someone_elses_file_is_not_overwritten(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match="not made by ordcore"):
        run_of("", tmp_path)


def test_a_built_in_method_that_restates_its_estimator_keeps_the_rest_of_its_entry(tmp_path):
    text = "datasets:\nmethods: {POM-R: {estimator: ordcore.POM}}"
    method = run_of(text, tmp_path).plan.config["methods"]["POM-R"]
    assert method["comparisons"] and "alpha" in method["grid"]


def test_a_name_that_yaml_reads_as_a_number_is_kept_as_written(tmp_path):
    text = """
        out: 2026.10
        mirror: 2026_12_25
        datasets: {007: {path: 1e3, target: 2024, ignore: [1.50], order: [1, 2.5]}}
        comparisons: {datasets: [2024]}
    """
    config = request_of(dedent(text), tmp_path).config
    assert [config["out"], config["mirror"]] == [f"{tmp_path}/2026.10", f"{tmp_path}/2026_12_25"]
    entry = {"path": f"{tmp_path}/1e3", "target": "2024", "ignore": ["1.50"], "order": [1, 2.5]}
    assert config["datasets"] == {"007": entry} and config["comparisons"]["datasets"] == ["2024"]


def test_a_method_from_a_package_depends_on_none_of_our_solvers(tmp_path):
    recipes = run_of(with_method("{estimator: sklearn.svm.SVC}"), tmp_path).recipes
    hashed = recipes["train/comparisons/BS/x/0"].code.hashes
    assert "ordcore/evaluation/grid_search.py" in hashed
    assert not [file for file in hashed if "solvers/" in file or "registry" in file]


@pytest.mark.parametrize("section", [None, "ordcore"])
def test_snakemakes_config_means_what_the_file_says(tmp_path, section):
    text = "seed: 1\ndatasets: {a: {path: a.csv, target: y, order: [no, yes]}}\n"
    text += "methods: {POM: {grid: {lam: [1e-3]}}}\n"
    file = tmp_path / "study.yaml"
    file.write_text(f"{section}:\n{indent(text, '  ')}" if section else text + "my_own_key: 1")
    given = load_configfile(file)
    given = given[section] if section else given | {"seed": 2}
    config = config_from_snakemake(given, [file], STUDIES, shared=True)
    assert config["datasets"]["a"]["path"] == str(tmp_path / "a.csv")
    assert config["datasets"]["a"]["order"] == ["no", "yes"]
    assert config["methods"]["POM"]["grid"] == {"lam": [0.001]}
    assert config["seed"] == (1 if section else 2)
    with pytest.raises(InputError, match="Did you mean 'studies'"):
        config_from_snakemake({"studis": ["cost"]}, [], STUDIES, shared=False)


SECTIONS = """
tools:
  first: &first
    out: 2026.10
    seed: 010
    datasets: {a: {path: a.csv, target: 007, order: [no, yes]}}
    methods: {POM: {grid: {lam: [1e-3]}}}
  second:
    <<: *first
    out: b
"""


@pytest.mark.parametrize(
    ("section", "changes", "out"),
    [
        ("first", {}, "sub/2026.10"),
        ("first", {"out": "other"}, "other"),
        ("second", {"seed": 8, "studies": ["cost"], "out": "other"}, "other"),
    ],
)
def test_a_modules_section_is_read_as_written_however_it_is_passed(
    tmp_path, monkeypatch, section, changes, out
):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "sub" / "all.yaml"
    file.parent.mkdir()
    file.write_text(SECTIONS)
    given = load_configfile(file)["tools"][section] | changes
    config = config_from_snakemake(given, [file], STUDIES, shared=True)
    dataset = {"path": f"{tmp_path}/sub/a.csv", "target": "007", "order": ["no", "yes"]}
    assert config["datasets"]["a"] == dataset
    assert config["methods"]["POM"]["grid"] == {"lam": [0.001]}
    assert (config["out"], config["seed"]) == (f"{tmp_path}/{out}", 10)


def two_experiments(folder, more_for_b):
    parts = "datasets: {d: {path: d.csv, target: y}}, methods: {m: {estimator: 'm.py:M'}}"
    files = [folder / name / "study.yaml" for name in "ab"]
    for file, more in zip(files, ("", more_for_b), strict=True):
        file.parent.mkdir()
        file.write_text(f"{file.parent.name}: {{{more}{parts}}}")
    return files, load_configfile(files[0]) | load_configfile(files[1])


@pytest.mark.parametrize("section", "ab")
def test_a_module_takes_no_path_from_another_section(tmp_path, section):
    files, sections = two_experiments(tmp_path, "seed: 1, ")
    config = config_from_snakemake(sections[section], files, STUDIES, shared=True)
    assert config["datasets"]["d"]["path"] == f"{tmp_path}/{section}/d.csv"
    assert config["methods"]["m"]["folder"] == f"{tmp_path}/{section}"


@pytest.mark.parametrize(
    ("changes", "key"),
    [({}, "datasets.d.path"), ({"datasets": {}}, "methods.m.estimator")],
)
def test_a_path_that_two_sections_could_have_given_is_refused(tmp_path, changes, key):
    files, sections = two_experiments(tmp_path, "")
    with pytest.raises(InputError, match=f"whether this module was given a.{key} .* or b.{key}"):
        config_from_snakemake(sections["a"] | changes, files, STUDIES, shared=True)


@pytest.mark.parametrize("section", [None, "ordcore"])
def test_nested_values_after_config_have_their_types(section):
    settings = ["comparisons={folds: 3}", "methods={POM: {grid: {lam: [1e-3]}}}"]
    if section:
        settings = [f"{section}={{{', '.join(settings).replace('=', ': ')}}}"]
    settings.append("mine=[not YAML")
    given = parse_config(settings)
    config = config_from_snakemake(given.get(section, given), [], STUDIES, True, settings)
    assert config["comparisons"]["folds"] == 3
    assert config["methods"]["POM"]["grid"] == {"lam": [0.001]}


def test_each_value_of_snakemakes_config_is_read_from_the_file_that_gave_it(tmp_path):
    first, second = tmp_path / "study.yaml", tmp_path / "sub" / "other.yaml"
    second.parent.mkdir()
    first.write_text("out: a\nmirror: raw\nmethods: {m: {estimator: 'm.py:M', grid: {C: [1]}}}")
    second.write_text("mirror: raw\nmethods: {m: {grid: {C: [1e-3]}}}")
    given = load_configfile(first)
    update_config(given, load_configfile(second))
    config = config_from_snakemake(given, [first, second], STUDIES, shared=False)
    assert [config["out"], config["mirror"]] == [f"{tmp_path}/a", f"{tmp_path}/sub/raw"]
    method = {"estimator": "m.py:M", "grid": {"C": [0.001]}, "folder": str(tmp_path)}
    assert config["methods"]["m"] == method
