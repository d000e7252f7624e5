"""Commands, environments, and the other things that a method's entry can ask for."""

import json
import os
import shutil
import sys
import time
import warnings

import numpy as np
import pandas as pd
import psutil
import pytest
from commands import Lab
from sklearn.base import clone
from worked_examples import save_files, shown_output

import ordcore
from ordcore.pipeline.config.loading import load_config
from ordcore.pipeline.methods.entries import method_entry, points_of
from ordcore.pipeline.methods.errors import MethodFailed
from ordcore.pipeline.methods.estimators import build
from ordcore.studies.comparisons.reported import read_reported
from ordcore.studies.registry import STUDIES

X, Y = np.arange(8.0).reshape(4, 2), np.array([0, 1, 2, 2])
ONES = "tail -n +2 {test} | sed s/.*/1/ > {predictions}"
SECTION = {
    "datasets": ["BS"],
    "folds": 2,
    "label_share": 0.2,
    "measures": ["mae"],
    "tune_on": "mae",
}
ESTIMATORS = """
import os, subprocess, sys
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

class Fragile(Ridge):
    def fit(self, X, y):
        if self.alpha == 13 or (self.alpha == 0.001 and len(X) > 50):
            raise ArithmeticError("unlucky")
        return super().fit(X, y)

class Busy(Ridge):
    def fit(self, X, y):
        spin = "import time\\nwhile time.process_time() < 0.5: pass\\ntime.sleep(0.3)"
        subprocess.run([sys.executable, "-c", spin])
        return super().fit(X, y)

class Curious(Ridge):
    def fit(self, X, y, unlabelled):
        with open("unlabelled.log", "a") as log:
            print(len(X), len(unlabelled), file=log)
        return super().fit(X, y)

def tuning_itself():
    return GridSearchCV(Ridge(), {"alpha": [0.5, 1e9]}, cv=2)
"""


def study(methods, **section):
    section = SECTION | {"methods": list(methods)} | section
    return {"studies": ["comparisons"], "comparisons": section, "methods": methods}


def has_ended(process):
    return not psutil.pid_exists(process) or psutil.Process(process).status() == "zombie"


def predicted(command, **entry):
    model = build({"command": command, **entry}, 7, 3)
    return clone(model).fit(X, Y).predict(X[:2])


def test_the_example_runs_here_and_through_a_generic_cluster(tmp_path):
    lab = Lab.new(tmp_path)
    save_files("any_method.md", tmp_path)
    lab.run()
    table = (lab.out / "tables/table3_mae.md").read_text().splitlines()
    assert table == shown_output("any_method.md", "cat results/tables/table3_mae.md")
    assert "refitted 6 folds" in lab.call("verify", "--run-code", "results", "--sample", 9).stdout
    model = ordcore.open_results(lab.out).model("comparisons", "BS", "nearby", 0)
    assert model.predict([[5, 5, 1, 1], [1, 1, 5, 5]]).tolist() == ["L", "R"]

    (tmp_path / "submit").write_text(f'echo "$1 $2 $3" >> "{tmp_path}/asked"; sh "$4" >&2')
    submit = f"sh '{tmp_path}/submit' {{name}} {{resources.mem_mb}} {{resources.runtime}}"
    cluster = "--executor", "cluster-generic", "--cluster-generic-submit-cmd", submit
    quick = "--seconds-between-status-checks", 1
    lab.run("--out", "queued", "--", "scores.csv", *cluster, *quick)
    assert (tmp_path / "queued/scores.csv").read_text() == lab.scores()
    assert "train_1_nearby 1234 7" in (tmp_path / "asked").read_text().splitlines()

    with (tmp_path / "nearby.awk").open("a") as file:
        file.write("END { }\n")
    plan = lab.call("run", "--config", "study.yaml", "--dry-run").stdout
    assert "nearby.awk changed" in plan and "LDLOR/0" not in plan


@pytest.mark.parametrize("written", ["{v}", '"{v}"', "'{v}'", '"$(printf %s {v})"', "\"\"{v}''"])
@pytest.mark.parametrize(
    "value", ["two words", "a; touch hit", 'it\'s "so"', "$(touch hit) `x` \\", "{test}", ""]
)
def test_a_parameter_reaches_a_command_as_text(tmp_path, monkeypatch, written, value):
    monkeypatch.chdir(tmp_path)
    predicted(f"printf '[%s]' {written} > got; cp {{params}} all; {ONES}", params={"v": value})
    assert (tmp_path / "got").read_text() == f"[{value}]" and not (tmp_path / "hit").exists()
    assert json.loads((tmp_path / "all").read_text()) == {"v": value}


def test_the_files_that_a_command_gets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = f"cp {{train}} {{test}} {{comparisons}} .; echo {{seed}} {{grades}} > numbers; {ONES}"
    votes = ordcore.Comparisons(X / 3, [0], [3], [-1])
    build({"command": command}, 7, 3).fit(X, Y, votes, unlabelled=X[:1]).predict(X[2:])
    train = pd.read_csv("train.csv")
    assert list(train) == ["x1", "x2", "grade"] and train["grade"].fillna(-1).tolist() == [*Y, -1]
    assert pd.read_csv("test.csv").to_numpy().tolist() == X[2:].tolist()
    [vote] = pd.read_csv("comparisons.csv", float_precision="round_trip").to_dict("records")
    assert list(vote.values()) == [0, 1 / 3, 2, 7 / 3, -1, 1] and "second_x2" in vote
    assert (tmp_path / "numbers").read_text() == "7 3\n"


@pytest.mark.parametrize(
    "text", [r"1\n2\n", r'"x"\r\n"1"\r\n"2"\r\n\r\n', r"\357\273\2771e0\n 2.0"]
)
def test_predictions_as_programs_write_them(text):
    assert predicted(f"printf '{text}' > {{predictions}} # {{test}}").tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"1\n", "1 predictions for 2 test rows"),
        (r"1,0\n2,1\n", "no row name"),
        (r"1\nNA\n", "NA in line 2"),
        (r"NA\nNA\n", "NA in line 2"),
        (r"0\n1\n1\n", "header must not be a number"),
        (r"NA\n1\n", "1 predictions for 2"),
    ],
)
def test_other_predictions_are_refused(text, message):
    with pytest.raises(MethodFailed, match=message):
        predicted(f"printf '{text}' > {{predictions}} # {{test}}")


def test_a_command_gives_probabilities_if_it_says_so():
    command = r"printf '0 .5 .5 0\n2 0 0 1' > {predictions} # {test}"
    assert not hasattr(build({"command": command}), "predict_proba")
    model = build({"command": command, "probabilities": True}, 0, 3).fit(X, Y)
    assert model.predict_proba(X[:2]).tolist() == [[0.5, 0.5, 0], [0, 0, 1]]


def test_commands_that_fail_are_named_and_the_other_results_stay(tmp_path):
    hang = "sleep 1000 & echo $! > sleeper; wait # {test} {predictions}"
    methods = {
        "fails": {
            "command": "echo Finished.; echo out of cheese >&2; exit 3 # {test} {predictions}"
        },
        "hangs": {"command": hang, "resources": {"runtime": 0.02}},
        "short": {"command": "echo 1 > {predictions} # {test}"},
        "full": {
            "command": f"test {{k}} = 1 && {ONES} || cp /bin/sh /dev/full",
            "grid": {"k": [1, 2]},
        },
        "sound": {"command": ONES},
    }
    lab = Lab.new(tmp_path, study(methods))
    told = lab.run(status=1).stderr
    assert "The command of sound names no file" in told
    status = lab.call("status", "results").stdout
    for name, cause in (
        ("fails", "ended with status 3. out of cheese"),
        ("hangs", "had not ended after 0.02 minutes"),
        ("short", "wrote 1 predictions for 31"),
    ):
        for text in (told, status):
            assert f"Method {name}, dataset BS: its command {cause}" in text
            assert f"log results/work/logs/train/comparisons/BS/{name}/0.log" in text
    assert "4 failed" in status and "not going on" in status
    assert has_ended(int((tmp_path / "sleeper").read_text()))
    with pytest.warns(UserWarning, match=r"lacks fails on BS \(failed\)"):
        results = ordcore.open_results(lab.out)
    assert results.missing["method"].tolist() == ["fails", "hangs", "short", "full"]
    assert set(results.scores["method"]) == set(results.predictions()["method"]) == {"sound"}
    assert results.scores["value"].mean() == pytest.approx(576 / 625, abs=1e-3)
    with pytest.raises(ValueError, match="out of cheese"):
        results.predictions(method="fails")


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    spreading = "sklearn.semi_supervised.LabelSpreading"
    methods = {
        "fragile": {
            "estimator": "mine.py:Fragile",
            "grid": [{"alpha": [0.001, 13]}, {"alpha": [1e3], "fit_intercept": [True]}],
            "variants": {"stiff": {"alpha": 1e9}},
        },
        "busy": {"estimator": "mine.py:Busy"},
        "curious": {"estimator": "mine.py:Curious", "unlabelled": True, "grid": {"alpha": [1, 2]}},
        "spreading": {"estimator": spreading, "unlabelled": True, "params": {"gamma": 1}},
        "itself": {"estimator": "mine.py:tuning_itself"},
        "theirs": {"scores": "theirs.csv"},
    }
    lab = Lab.new(tmp_path_factory.mktemp("varied"), study(methods, reference="itself"))
    (lab.folder / "mine.py").write_text(ESTIMATORS)
    (lab.folder / "theirs.csv").write_text("Dataset;MAE\nbs;0,010 ± 0,002\nwine;0,5\n")
    lab.output = lab.run().stdout
    return lab


def table_of(lab, name, index):
    return pd.read_csv(lab.out / f"tables/{name}.csv", index_col=index)


def test_a_point_that_raises_is_passed_over_and_reported(varied):
    assert "dataset BS: tuning passed over (alpha=13), (alpha=0.001) in 2 folds" in varied.output
    assert "ArithmeticError: unlucky" in varied.call("trace", "results/scores.csv").stdout
    chosen = table_of(varied, "chosen_parameters", ["Method", "Parameter"])["Commonest"]
    assert float(chosen["fragile", "alpha"]) == 1000


ROUNDED = """
from sklearn.linear_model import Ridge

class Rounded(Ridge):
    def predict(self, X):
        return super().predict(X).round() * (9 if self.alpha < 1 else 0)
"""


def test_a_point_that_predicts_beyond_the_scale_is_not_passed_over(tmp_path):
    rounded = {"estimator": "mine.py:Rounded", "grid": {"alpha": [0.1, 10]}}
    lab = Lab.new(tmp_path / "project", study({"rounded": rounded}))
    (lab.folder / "mine.py").write_text(ROUNDED)
    assert "whole numbers outside 0 to 2" in lab.run(status=2).stderr


def test_a_method_that_tunes_itself_shows_its_choice(varied):
    chosen = table_of(varied, "chosen_parameters", ["Method", "Parameter"])["Commonest"]
    model = ordcore.open_results(varied.out).model("comparisons", "BS", "itself", 0)
    assert float(chosen["itself", "alpha"]) == model.params_["alpha"] == 0.5


def test_the_time_of_child_processes_counts(varied):
    busy = table_of(varied, "training_time", "Method").loc["busy"]
    assert busy["CPU seconds a fold"] >= 0.5 and busy["Wall seconds a fold"] >= 0.8


def test_unlabelled_rows_are_the_rest_of_the_training_rows(varied):
    sizes = np.loadtxt(varied.folder / "unlabelled.log", int)
    assert len(sizes) == 2 * 7 and set(sizes[:, 1]) == {250} and sizes.sum(axis=1).max() == 313
    assert table_of(varied, "table3_mae", "Dataset").at["BS", "spreading"] < 0.5


def test_a_variant_is_a_method_that_is_set_against_its_parent(varied):
    scores = table_of(varied, "table3_mae", "Dataset").loc["BS"]
    assert list(scores.index[:2]) == ["fragile", "fragile.stiff"]
    assert scores["fragile.stiff"] == pytest.approx(576 / 625, abs=1e-3)  # Always the middle grade.
    summary = json.loads((varied.out / "work/statistics/comparisons.json").read_text())
    assert "fragile.stiff vs fragile" in summary["plotted"]["differences"]["methods"]


def test_published_scores_are_marked_and_in_no_test(varied, tmp_path):
    scores = table_of(varied, "table3_mae", "Dataset").loc["BS"]
    assert scores["theirs (published)"] == 0.01 and "theirs" not in varied.output
    assert "**0.010" not in (varied.out / "tables/table3_mae.md").read_text()
    ratio = table_of(varied, "ratios", "Method").at["theirs (published)", "Ratio"]
    assert ratio == pytest.approx(0.01 / scores["itself"])
    assert "theirs.csv" in varied.call("trace", "results/tables/ratios.csv").stdout
    varied.call("archive", "results", "--out", tmp_path / "a.zip")
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path)
    again = "run", "--config", tmp_path / "project/config.yaml", "--dry-run"
    assert "train/" not in varied.command(*again).stdout
    assert (tmp_path / "project/data/scores/theirs.csv").read_text().split()[1:] == ["BS,mae,0.01"]


def test_published_scores_of_several_folds_are_averaged_but_not_those_of_several_shares(tmp_path):
    (file := tmp_path / "a.csv").write_text("dataset,fold,mae\nBS,0,0.25\nBS,1,0.75\n")
    assert read_reported(file, "x", ["BS"], ["mae"]) == {"mae": {"BS": 0.5}}
    file.write_text("dataset,fold,label_share,mae\nBS,0,0.1,0.9\nBS,0,0.5,0.1\n")
    with pytest.raises(ValueError, match="row 3 gives the mae of BS again"):
        read_reported(file, "x", ["BS"], ["mae"])


def test_a_commands_own_log_is_no_dependency_even_with_the_results_in_the_project(tmp_path):
    script = 'sleep 999 & echo $! > sleeper; echo fit >> "$1"; tail -n +2 "$2" | sed s/.*/1/ > "$3"'
    command = "sh fit.sh calls.log {test} {predictions}"
    lab = Lab.new(tmp_path, study({"mine": {"command": command}}) | {"out": "."})
    (tmp_path / "fit.sh").write_text(script)
    (tmp_path / "calls.log").touch()
    for repeats in (1, 2):
        lab.configure(comparisons={"repeats": repeats})
        lab.run("--", "scores.csv")
        assert (tmp_path / "calls.log").read_text().count("fit") == 2 * repeats
    assert has_ended(int((tmp_path / "sleeper").read_text()))
    (tmp_path / "fit.sh").write_text(script.replace("/1/", "/2/"))
    assert "fit.sh changed" in lab.call("run", "--config", "study.yaml", "--dry-run").stdout


def test_a_search_draws_within_its_space_and_more_trials_keep_the_first():
    def points(trials, **space):
        search = {"trials": trials, "space": space}
        config = load_config(STUDIES, overrides={"methods": {"POM": {"search": search}}})
        return list(points_of(method_entry(config, "POM")))

    space = {"a": {"loguniform": [0.001, 10]}, "b": {"randint": [1, 2]}, "c": {"uniform": [5, 6]}}
    drawn = pd.DataFrame(many := points(400, **space))
    assert points(5, **space) == many[:5] and set(drawn["b"]) == {1, 2}
    assert drawn["c"].between(5, 6).all() and 0.05 < drawn["a"].median() < 0.2
    search = {"search": {"trials": 5, "space": space}, "variants": {"v": {"b": 0}}}
    config = load_config(STUDIES, overrides={"methods": {"POM": search}})
    assert list(points_of(method_entry(config, "POM.v"))) == drawn[["a", "c"]][:5].to_dict(
        "records"
    )
    listed = {"a": [1, 2, 3], "b": ["x", None]}
    assert len(points(99, **listed)) == 6 and points(2, **listed) == points(99, **listed)[:2]


INSIDE = """
import os, sys
import numpy as np

class Inside:
    def __init__(self, power=1, random_state=None):
        self.power, self.random_state = power, random_state

    def get_params(self):
        return dict(power=self.power, random_state=self.random_state)

    def set_params(self, **params):
        vars(self).update(params)
        return self

    def fit(self, X, y, comparisons):
        print("in", os.environ["CONDA_PREFIX"] if "CONDA_PREFIX" in os.environ else "", sys.version)
        assert self.random_state is not None and "ordcore" not in sys.modules
        if self.power == 3:
            raise ValueError("too much")
        gaps = comparisons.items[comparisons.first] - comparisons.items[comparisons.second]
        self.direction = gaps.mean(axis=0) * float(open("sign.txt").read())
        self.line = np.polyfit(X @ self.direction, y, 1) * [1 / self.power, 1]
        self.line[0] = abs(self.line[0])
        self.best_params_ = {"slope": np.float64(1.5)}
        return self

    def predict(self, X):
        return np.polyval(self.line, X @ self.direction)
"""
# It stands in for the real one, whose environment then has this Python.
MAMBA = f"""#!/bin/sh
if [ "$1" = env ]; then
    mkdir -p "$5/conda-meta" "$5/bin"; touch "$5/conda-meta/python.json"
    echo 'exec {sys.executable} "$@"' > "$5/bin/python3"; chmod +x "$5/bin/python3"; exit
fi
export CONDA_PREFIX="$3" PATH="$3/bin:$PATH"; shift 3; exec "$@"
"""
REAL_ENVIRONMENT = "channels: [conda-forge]\ndependencies: [python=3.9, numpy<2]\n"


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv(
        "NUMBA_CACHE_DIR", os.environ.get("NUMBA_CACHE_DIR", str(tmp_path / "numba"))
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def stand_in(tmp_path, monkeypatch, own_cache):
    (tmp_path / "mamba").write_text(MAMBA)
    (tmp_path / "mamba").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


SHIFTED = """
from sklearn.linear_model import Ridge

class Shifted(Ridge):
    def predict(self, X):
        return 0 * super().predict(X) + {}

class Needy(Ridge):
    def fit(self, X, y, comparisons):
        return super().fit(X, y)
"""


def test_an_estimator_in_its_own_environment_is_checked_and_follows_edits(tmp_path, stand_in):
    shifted = {"estimator": "mine.py:Shifted", "conda": "env.yaml"}
    methods = {
        "sound": shifted,
        "regressor": shifted | {"unlabelled": True},
        "needy": shifted | {"estimator": "mine.py:Needy"},
    }
    lab = Lab.new(tmp_path / "project", study(methods))
    (lab.folder / "env.yaml").write_text(REAL_ENVIRONMENT)

    def predictions(grade, status=0):
        (lab.folder / "mine.py").write_text(SHIFTED.format(grade))
        told = lab.run(status=status).stderr
        with warnings.catch_warnings(action="ignore"):
            model = ordcore.open_results(lab.out).model("comparisons", "BS", "sound", 0)
        return model.predict([[1, 2, 3, 4]]).tolist(), told

    before, told = predictions(0, status=2)
    assert "Method regressor: it has `unlabelled: true`, but its fit takes no unlabelled" in told
    assert "Method needy: its fit needs comparisons" in told
    lab.configure(comparisons={"methods": ["sound"]})
    assert {*before, *predictions(2)[0]} == {"L", "R"}


def test_an_environment_follows_the_requirements_that_its_yaml_names(tmp_path, stand_in):
    lab = Lab.new(tmp_path / "project", study({"shell": {"command": ONES, "conda": "env.yaml"}}))
    (lab.folder / "env.yaml").write_text("dependencies: [pip, {pip: [-r wanted.txt]}]\n")
    (lab.folder / "wanted.txt").write_text("numpy\n-c pins.txt\n")
    (lab.folder / "pins.txt").write_text("numpy==1.26\n")
    time.sleep(0.05)
    lab.run()
    assert "Nothing to do" in lab.call("run", "--config", "study.yaml", "--dry-run").stdout
    (lab.folder / "pins.txt").write_text("numpy==2.0\n")
    plan = lab.call("run", "--config", "study.yaml", "--dry-run").stdout
    assert "shell/0" in plan and "environment/conda-" in plan


@pytest.mark.parametrize("kind", ["stand-in", "conda", "container"])
def test_methods_in_an_environment_of_their_own(tmp_path, request, own_cache, kind):
    where = {"conda": "env.yaml"}
    if kind == "stand-in":
        request.getfixturevalue("stand_in")
    elif not os.environ.get(variable := f"ORDCORE_TEST_{kind.upper()}"):
        pytest.skip(f"{variable} is not set.")
    elif kind == "container":
        where = {"container": os.environ[variable]}
    inside = {"estimator": "inside.py:Inside", "comparisons": True, "grid": {"power": [1, 2, 3]}}
    methods = {"inside": inside | where, "shell": {"command": f"python3 -V; {ONES}", **where}}
    lab = Lab.new(tmp_path / "project", study(methods))
    (lab.folder / "env.yaml").write_text(REAL_ENVIRONMENT)
    (lab.folder / "inside.py").write_text(INSIDE)
    (lab.folder / "sign.txt").write_text("1")
    time.sleep(0.05)
    assert "ValueError: too much" in lab.run().stdout
    scores = table_of(lab, "table3_mae", "Dataset").loc["BS"]
    assert scores["inside"] < 0.4 < scores["shell"]
    logs = [(lab.out / f"work/logs/train/comparisons/BS/{m}/0.log").read_text() for m in methods]
    if kind == "stand-in":
        assert f"in {tmp_path}/cache/ordcore/environments/conda-" in logs[0]
    else:
        assert all(" 3.9." in log for log in logs)
    assert "refitted 4 folds" in lab.command("verify", "--run-code", "results").stdout
    assert "slope" in (lab.out / "tables/chosen_parameters.csv").read_text()

    def plan():
        return lab.call("run", "--config", "study.yaml", "--dry-run").stdout

    assert "Nothing to do" in plan()
    (lab.folder / "sign.txt").write_text("-1")
    assert "sign.txt changed" in plan() and "shell/0" not in plan()
    if kind != "container":
        (lab.folder / "env.yaml").write_text(REAL_ENVIRONMENT.replace("3.9", "3.10"))
        assert "shell/0" in plan() and "environment/conda-" in plan()
