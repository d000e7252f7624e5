"""An archive holds what the study used, and nothing else of the user's."""

import base64
import io
import json
import re
import shutil
import zipfile
import zlib
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from commands import Lab
from problems import patients
from rocrate.rocrate import ROCrate

import ordcore
from ordcore.cli.example import EXAMPLE
from ordcore.pipeline.provenance.archive import _describe_encoders

ORDER = ["poor", "fair", "good"]
METHOD = """
from sklearn.linear_model import Ridge

class Nosy(Ridge):
    def fit(self, X, y):
        open(".env").read(), open("people.csv", "rb").read(), open(".kept/notes").read()
        return super().fit(X, y)
"""
CONFIG = {
    "studies": ["comparisons"],
    "comparisons": {
        "datasets": ["book", "marked", "given"],
        "methods": ["FUSION", "tree"],
        "folds": 2,
        "label_share": 1,
        "measures": ["mae"],
    },
    "datasets": {
        "book": {
            "path": "book.xlsx",
            "target": "grade",
            "order": ORDER,
            "ignore": ["notes", "address"],
            "comparisons": "votes.csv",
            "drop_rater": ["Secret Rater 3"],
            "proxy": ["Secret Rater 7"],
            "control": ["length"],
            "cohort": "milk",
        },
        "marked": {
            "path": "people.csv",
            "grades": "marks.csv",
            "comparisons": "ranks.csv",
            "order": ORDER,
            "ignore": ["address"],
        },
        "given": {
            "train": "train{fold}.parquet",
            "test": "test{fold}.parquet",
            "target": "grade",
            "ignore": ["address"],
        },
    },
    "methods": {"tree": {"estimator": "sklearn.tree.DecisionTreeClassifier"}},
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Every cell that must not be archived has the word "secret" in it."""
    lab = Lab.new(folder := tmp_path_factory.mktemp("private"), CONFIG)
    items = pd.read_csv(EXAMPLE / "items.csv", dtype={"id": str})
    items["address"] = [f"{at} Secret Café Street" for at in items.index]
    with pd.ExcelWriter(folder / "book.xlsx", engine="openpyxl") as book:
        items.to_excel(book, sheet_name="Items", index=False)
        pd.DataFrame({"pay": ["secret"]}).to_excel(book, sheet_name="Staff", index=False)
        book.sheets["Staff"].sheet_state = "hidden"
    votes = pd.read_csv(EXAMPLE / "votes.csv", dtype=str)
    votes["rater"] = [f"Secret Rater {at % 11}" for at in votes.index]
    votes.loc[::3, ["rater", "choice"]] = "Secret Rater 5", "a"  # Fusion warns of this one.
    votes["prompt"] = [f"Secret prompt {at % 12}" for at in votes.index]
    votes["length_a"], votes["length_b"] = votes.index % 7, votes.index % 13
    votes.assign(email="secret@example.invalid").to_csv(folder / "votes.csv", index=False)
    graded = items.dropna(subset="grade").drop(columns="notes")
    people = graded.drop(columns="grade")
    people.to_csv(folder / "people.csv", index=False, sep=";", decimal=",", encoding="cp1252")
    marks = [graded[["id", "grade"]].assign(grader=f"Secret {n}", phone="secret") for n in "AB"]
    pd.concat(marks).to_csv(folder / "marks.csv", index=False)
    ranks = people[["id"]].set_axis(["item"], axis=1).assign(rank=[1, 2, 3, 4] * 10)
    ranks["ranking"] = [f"{'SECRET' if at // 4 % 2 else 'secret'}-{at // 4}" for at in range(40)]
    ranks.assign(rater=ranks["ranking"].str[-3:] + " secret").to_csv(
        folder / "ranks.csv", index=False
    )
    graded["grade"] = pd.Categorical(graded["grade"], ORDER, ordered=True)
    for fold in (0, 1):
        graded[fold::2].to_parquet(folder / f"train{fold}.parquet", index=False)
        graded[1 - fold :: 2].to_parquet(folder / f"test{fold}.parquet", index=False)
    lab.run()
    return lab


def holders(content, name=""):
    """The files, at any depth, that hold a secret."""
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as file:
            return [
                n for each in file.namelist() for n in holders(file.read(each), f"{name}/{each}")
            ]
    if content.startswith(b"PAR1"):
        content = pd.read_parquet(io.BytesIO(content)).to_csv().encode()
    if name.endswith(".fits"):
        content += b"".join(
            zlib.decompress(base64.b64decode(each))
            for each in re.findall(rb'\], "(eA[^"]+)"', content)
        )
    if name.endswith((".html", ".png", ".pdf")):
        content = re.sub(rb"base64,[^\"]+", b"", content)
    return [name] if b"secret" in content.replace(b"\0", b"").lower() else []


def test_only_the_used_columns_go_in_and_the_run_repeats(lab, tmp_path):
    told = lab.call("archive", "results", "--out", tmp_path / "a.zip").stdout
    assert not holders((tmp_path / "a.zip").read_bytes())
    assert "'rater 0" in (lab.out / "work/logs/train/comparisons/book/FUSION/0.log").read_text()
    assert "book.xlsx, of book, with id, " in told and "left out: notes, address" in told
    assert "left out: email" in told and "11 names of raters are replaced" in told
    shutil.unpack_archive(tmp_path / "a.zip", away := tmp_path / "away")
    assert "refitted 12 folds" in lab.call("verify", "--run-code", away, "--sample", 99).stdout
    assert "as recorded" in lab.call("trace", away / "work/raw/user/book").stdout
    both = (ordcore.open_results(each).predictions() for each in (away, lab.out))
    pd.testing.assert_frame_equal(*both)
    lab.command(
        "run", "--config", away / "project/config.yaml", "--out", tmp_path / "b", "--", "scores.csv"
    )
    assert (tmp_path / "b/scores.csv").read_text() == lab.scores()


def test_raw_data_keeps_the_files_whole(lab, tmp_path):
    lab.call("archive", "results", "--out", tmp_path / "a.zip", "--raw-data")
    assert len(holders((tmp_path / "a.zip").read_bytes())) > 10
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path)
    whole = (tmp_path / "project/data/book/book.xlsx").read_bytes()
    assert whole == (lab.folder / "book.xlsx").read_bytes()
    lab.call("verify", "--run-code", tmp_path, "--sample", 1)


def test_all_software_in_the_crate_has_a_name_a_version_and_a_url(lab, tmp_path):
    lab.call("archive", "results", "--out", tmp_path / "a.zip")
    shutil.unpack_archive(tmp_path / "a.zip", away := tmp_path / "away")
    crate = ROCrate(away)
    records = {
        f"fetch_encoder/{at}": {"fetched": {"name": name, "revision": commit, "fingerprint": "f0"}}
        for at, (name, commit) in enumerate([("maker/model", "c0"), ("folder", "")])
    }
    _describe_encoders(crate, SimpleNamespace(records=records))
    software = crate.get_by_type("SoftwareApplication")
    assert {each["name"]: (each["version"], each["url"]) for each in software} == {
        "ordcore": (ordcore.__version__, "requirements.txt"),
        "maker/model": ("c0", "https://huggingface.co/maker/model"),
        "folder": ("f0", "project/config.yaml"),
    }
    assert crate.get("requirements.txt") and crate.get("project/config.yaml")


def test_a_datasets_partitions_are_read_by_one_job(lab):
    steps = json.loads((lab.out / "provenance.json").read_text())["steps"]
    [job] = (job for job in steps if job.startswith("download/partitions"))
    assert len(steps[job]["params"]["members"]) == 4


def test_a_hidden_file_or_a_whole_table_that_a_method_read_stays_out(lab, tmp_path):
    lab = lab.copy_to(tmp_path / "copy")
    (lab.folder / ".kept").mkdir()
    for name, text in {"nosy.py": METHOD, ".env": "KEY=secret", ".kept/notes": "fine"}.items():
        (lab.folder / name).write_text(text)
    methods = {"nosy": {"estimator": "nosy.py:Nosy", "inputs": [".kept"]}}
    lab.configure(
        comparisons={"datasets": ["marked"], "methods": ["tree", "nosy"]}, methods=methods
    )
    lab.configure(datasets={"book": None})
    lab.run()
    told = lab.call("archive", "results", "--out", tmp_path / "a.zip").stdout
    assert not holders((tmp_path / "a.zip").read_bytes())
    assert told.count("by hash only") == 2 and "your code: project/code/.kept/notes" in told
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "away")
    told = lab.call("verify", "--run-code", tmp_path / "away").stdout
    assert "refitted 2 folds" in told and "only the hash of a file that they read" in told


def test_code_that_may_hold_a_password_is_archived_only_if_it_is_named(tmp_path):
    methods = {"mine": {"estimator": "mine.py:Mine"}}
    study = {"datasets": ["BS"], "methods": ["mine"], "folds": 2}
    lab = Lab.new(tmp_path, {"studies": ["comparisons"], "comparisons": study, "methods": methods})
    (tmp_path / "api_keys.py").write_text("KEY = 'secret'\n")
    code = "import api_keys\nfrom sklearn.linear_model import Ridge\nclass Mine(Ridge): pass\n"
    (tmp_path / "mine.py").write_text(code)
    lab.run()
    told = lab.call("archive", "results", "--out", "a.zip", status=2).stderr
    assert "api_keys.py, which may hold a password" in told and not (tmp_path / "a.zip").exists()
    lab.configure(methods={"mine": methods["mine"] | {"inputs": ["api_keys.py"]}})
    lab.run()
    lab.call("archive", "results", "--out", "a.zip")
    assert "project/code/api_keys.py" in zipfile.ZipFile(tmp_path / "a.zip").namelist()


def test_a_second_sitting_can_be_the_rater_to_drop(tmp_path):
    table = patients()[::5].drop(columns="patient").rename_axis("id")
    asked = ordcore.suggest(table.reset_index()[["id"]], spend=60).table
    asked = asked.assign(choice=np.resize(["a", "b", "a"], len(asked)), rater="Secret Ann")
    sittings = [asked.assign(ordcore_round="r1/a"), asked[:9].assign(ordcore_round="r1/b")]
    table.to_csv(tmp_path / "t.csv")
    pd.concat(sittings).to_csv(tmp_path / "v.csv", index=False)
    entry = {"path": "t.csv", "target": "grade", "comparisons": "v.csv"}
    config = {
        "studies": ["comparisons"],
        "comparisons": {"datasets": ["mine"], "methods": ["LDLOR"], "folds": 2, "label_share": 1},
        "datasets": {"mine": entry | {"drop_rater": ["Secret Ann (2)"]}},
    }
    lab = Lab.new(tmp_path, config)
    lab.run()
    lab.call("archive", "results", "--out", "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert b"rater 1 (2)" in archive.read("project/config.yaml")
    assert not holders((tmp_path / "a.zip").read_bytes())


def test_verify_runs_none_of_an_archives_code_unless_it_is_asked_to(tmp_path):
    mark = tmp_path / "ran"
    code = f"open({str(mark)!r}, 'w').close()\nfrom sklearn.linear_model import Ridge\n"
    (tmp_path / "marking.py").write_text(code)
    config = {
        "studies": ["comparisons"],
        "comparisons": {"datasets": ["BS"], "methods": ["LDLOR", "mine"], "folds": 2},
        "methods": {"mine": {"estimator": "marking.py:Ridge", "scratch": ["ran"]}},
    }
    lab = Lab.new(tmp_path, config)
    lab.run()
    lab.call("archive", "results", "--out", "a.zip")
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "away")
    mark.unlink()
    told = lab.command("verify", "away").stdout
    assert "refitted 2 folds" in told and "add --run-code" in told and not mark.exists()
    assert "refitted 4 folds" in lab.command("verify", "away", "--run-code").stdout
    assert mark.exists()


@pytest.mark.parametrize("names", [["Secret Zoe", "secret al"], ["Secret Zoe"]])
def test_a_header_that_is_a_persons_name_is_numbered(tmp_path, names):
    table = patients()[::5].drop(columns="patient").rename_axis("id")
    grade = table.pop("grade")
    table["Secret Zoe"], table["Secret Al"] = grade, grade.where(table["a"] > 0, grade.min())
    marks = [grade[:20].reset_index().assign(grader=name) for name in ("Secret Mo", "SECRET ZOE")]
    pd.concat(marks).to_csv(tmp_path / "m.csv", index=False)
    entry = {"path": "t.csv", "target": names}
    votes = pd.DataFrame({"item_a": table.index[1:], "item_b": table.index[:-1], "Secret Jo": "a"})
    votes["Secret Vi"] = np.resize(["a", "b", "tie"], len(votes))
    votes.to_csv(tmp_path / "v.csv", index=False)
    choices = "Secret Jo..Secret Vi" if len(names) == 1 else ["Secret Vi", "Secret Jo"]
    entry |= {"comparisons": "v.csv", "vote_columns": {"choice": choices}}
    if len(names) == 1:
        entry |= {"target": names[0], "grades": "m.csv"}
        del table["Secret Al"]
    table.to_csv(tmp_path / "t.csv")
    section = {"datasets": ["mine"], "methods": ["FUSION"], "folds": 2, "label_share": 1}
    config = {"studies": ["comparisons"], "comparisons": section, "datasets": {"mine": entry}}
    lab = Lab.new(tmp_path, config)
    lab.run()
    lab.call("archive", "results", "--out", "a.zip")
    assert not holders((tmp_path / "a.zip").read_bytes())
    shutil.unpack_archive(tmp_path / "a.zip", away := tmp_path / "away")
    assert pd.read_csv(away / "project/data/mine/t.csv")["grader 2"].tolist() == grade.tolist()
    assert "refitted 2 folds" in lab.call("verify", away).stdout
    again = "--config", away / "project/config.yaml", "--out", tmp_path / "b"
    lab.command("run", *again, "--", "scores.csv")
    assert (tmp_path / "b/scores.csv").read_text() == lab.scores()
