"""A user's data and estimators in a study; and failures, kills and rival runs."""

import os
import resource
import signal
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from commands import Lab

import ordcore

ESTIMATOR = """
import multiprocessing, os, pathlib, time
from sklearn.tree import DecisionTreeClassifier
from helper import DEPTH

class Tree(DecisionTreeClassifier):
    def fit(self, X, y):
        gate = pathlib.Path(__file__).with_name("gate")
        log = gate.with_name("fits.log")
        while gate.exists() and log.exists() and log.stat().st_size == 9:
            if gate.with_name("workers").exists() and not multiprocessing.active_children():
                (worker := multiprocessing.Process(target=time.sleep, args=(600,))).start()
                gate.with_name("ids").write_text(f"{os.getpid()} {worker.pid}")
            gate.with_name("waiting").touch()
            time.sleep(0.05)
        if gate.with_name("fail").exists() and X.shape[1] == 4:
            raise RuntimeError("out of cheese")
        with log.open("a") as file:
            file.write(".")
        return super().set_params(max_depth=DEPTH) and super().fit(X, y)
"""
CONFIG = {
    "studies": ["comparisons"],
    "comparisons": {
        "datasets": ["mine"],
        "methods": ["LDLOR", "tree"],
        "folds": 3,
        "label_share": 0.3,
        "measures": ["mze", "mae"],
    },
    "datasets": {
        "mine": {"path": "mine.csv", "target": "Grade", "order": ["none", "some", "<lots>"]}
    },
    "methods": {"tree": {"estimator": "mine.py:Tree", "grid": {"criterion": ["gini", "entropy"]}}},
}


def user_lab(folder):
    lab = Lab.new(folder, CONFIG)
    x = np.random.default_rng(0).normal(size=(90, 2)).round(2)
    grade = np.array(["none", "some", "<lots>"])[np.digitize(x[:, 0], [-0.5, 0.5])]
    table = pd.DataFrame({"no": range(90), "x": x[:, 0], "z": x[:, 1], "grade": grade})
    table.to_csv(folder / "mine.csv", sep=";", decimal=",", index=False)
    (folder / "mine.py").write_text(ESTIMATOR)
    (folder / "helper.py").write_text("DEPTH = 2\n")
    return lab


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    lab = user_lab(tmp_path_factory.mktemp("user"))
    lab.first_output = lab.run().output
    return lab


def wait_for(file):
    deadline = time.monotonic() + 240
    while not file.exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_user_parts_are_in_the_tables(undisturbed):
    assert "'no' looks like a row number" in undisturbed.first_output
    tables = undisturbed.out / "tables"
    for table in (
        "table2_mze",
        "friedman",
        "table5_wilcoxon_methods",
        "table6_median_differences",
        "table7_wilcoxon_gain",
        "holm",
        "mean_ranks",
    ):
        assert "tree" in (tables / f"{table}.csv").read_text()
    assert pd.read_csv(tables / "table1_datasets.csv").iloc[0, :4].tolist() == ["mine", 90, 2, 3]
    assert pd.read_csv(tables / "table3_mae.csv")["tree"][0] < 0.2
    assert "no test: fewer than 3" in (tables / "friedman.md").read_text()


def test_editing_user_code_or_data_reruns_just_its_jobs(undisturbed, tmp_path):
    lab = undisturbed.copy_to(tmp_path)
    lab.configure(comparisons={"datasets": ["mine", "BS"]})
    (lab.folder / "fail").touch()
    failed = lab.run(status=1)
    assert failed.fits == ["BS/LDLOR"] * 3 and not (lab.out / "scores.csv").exists()
    assert "out of cheese" in failed.output
    assert (
        "job train/comparisons/BS/tree/0, log results/work/logs/train/comparisons/BS/tree/0.log"
        in failed.output
    )
    (lab.folder / "fail").unlink()
    (lab.folder / "helper.py").write_text("DEPTH = 1\n")
    assert set(lab.run().fits) == {"BS/tree", "mine/tree"}
    data = lab.folder / "mine.csv"
    data.write_text(data.read_text().replace("none", "some", 1))
    assert set(lab.run().fits) == {"mine/LDLOR", "mine/tree"}


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_after_a_kill_the_same_command_finishes_and_keeps_the_fits(undisturbed, tmp_path, kill):
    lab = user_lab(tmp_path)
    (tmp_path / "gate").touch()
    first = lab.start()
    try:
        wait_for(tmp_path / "waiting")
        kill(first.pid, signal.SIGKILL)
        first.wait()
        second = lab.start()
        if kill is os.kill:  # Its job lives on.
            assert "Waiting" in second.stdout.readline()
    finally:
        (tmp_path / "gate").unlink()
    assert second.wait(240) == 0, second.stdout.read()
    # The kill came in the middle of the second fold's tuning.
    assert lab.scores() == undisturbed.scores()
    assert (tmp_path / "fits.log").read_text() == (undisturbed.folder / "fits.log").read_text()


@pytest.mark.parametrize("methods", [["LDLOR", "tree"], ["tree"]], ids=["served", "alone"])
def test_a_killed_job_fails_at_once_and_takes_its_workers_along(tmp_path, methods):
    lab = user_lab(tmp_path)
    lab.configure(comparisons={"methods": methods})
    for name in ("gate", "workers"):
        (tmp_path / name).touch()
    run = lab.start()
    try:
        wait_for(tmp_path / "waiting")
        job, worker = (psutil.Process(int(id)) for id in (tmp_path / "ids").read_text().split())
        job.kill()
        told = run.communicate(timeout=120)[0]
    finally:
        (tmp_path / "gate").unlink()
    assert run.returncode == 1 and "stopped before it finished" in told
    assert not worker.is_running() or worker.status() == "zombie"


def test_a_run_that_is_told_to_stop_takes_its_jobs_along(tmp_path):
    lab = user_lab(tmp_path)
    for name in ("gate", "workers"):
        (tmp_path / name).touch()
    run = lab.start()
    try:
        wait_for(tmp_path / "waiting")
        run.terminate()
        run.communicate(timeout=120)
    finally:
        (tmp_path / "gate").unlink()
    assert "not going on" in lab.call("status", "results").stdout


def test_an_edit_during_a_fit_stops_the_job_and_none_of_its_fits_is_kept(undisturbed, tmp_path):
    lab = user_lab(tmp_path)
    lab.configure(methods={"tree": {"inputs": ["weights.txt"]}})
    (tmp_path / "weights.txt").write_text("1")
    (tmp_path / "gate").touch()
    run = lab.start()
    try:
        wait_for(tmp_path / "waiting")
        (tmp_path / "weights.txt").write_text("2")
    finally:
        (tmp_path / "gate").unlink()
    assert "weights.txt was edited after the run began" in run.communicate(timeout=240)[0]
    (tmp_path / "weights.txt").write_text("1")
    (tmp_path / "fits.log").unlink()
    lab.snakemake("results/scores.csv")
    assert (tmp_path / "fits.log").read_text() == (undisturbed.folder / "fits.log").read_text()


def test_a_second_run_waits_and_then_has_nothing_to_do(undisturbed, tmp_path):
    lab = user_lab(tmp_path)
    (tmp_path / "gate").touch()
    first = lab.start()
    try:
        wait_for(tmp_path / "waiting")
        second = lab.start()
        assert "Waiting" in second.stdout.readline()
        status = lab.call("status", "results").stdout
        assert "is going on" in status and "left" in status
        assert "Running: train/comparisons/mine/tree/0, 33% done" in status
        with pytest.warns(UserWarning, match=r"tree on mine \(running\)"):
            assert "tree" not in set(ordcore.open_results(lab.out).scores["method"])
        plain = lab.snakemake(status=1)
        assert "Another run is using" in plain.output
    finally:
        (tmp_path / "gate").unlink()
    assert first.wait(240) == second.wait(240) == 0
    assert "has finished" in lab.call("status", "results").stdout
    assert "Nothing to do" in second.stdout.read() and lab.scores() == undisturbed.scores()


def test_a_write_that_is_cut_short_is_never_trusted(undisturbed, tmp_path, monkeypatch):
    lab = undisturbed.copy_to(tmp_path)
    whole = (lab.out / "report.html").read_bytes()
    (lab.out / "report.html").unlink()
    limit = (len(whole) // 2,) * 2  # As on a full disk, the write fails halfway.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would keep half of such a file.
    failed = lab.run(status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert "File too large" in failed.output
    assert not (lab.out / "report.html").exists() and not list(lab.out.rglob("*.partial"))
    assert lab.run().steps == {"report", "provenance"}
    assert (lab.out / "report.html").read_bytes() == whole


def test_verify_checks_the_code_in_a_copy_and_not_the_original(undisturbed, tmp_path):
    lab = undisturbed.copy_to(tmp_path)
    assert f"code in {tmp_path}\n" in lab.call("verify", "results", "--sample", 0).output
    (tmp_path / "helper.py").write_text("DEPTH = 1\n")
    told = lab.call("verify", "--run-code", "results", "--sample", 99, status=1).stderr
    assert f"{tmp_path / 'helper.py'} is not the code that made the results" in told
    assert told.count("differs from a refit") == 3
    (tmp_path / "mine.py").unlink()
    told = lab.call("verify", "results", "--sample", 0).stderr
    assert f"not with these results. Checked that in {undisturbed.folder}" in told


def test_moving_a_users_data_and_code_recomputes_nothing(undisturbed, tmp_path):
    assert "Nothing to do" in undisturbed.copy_to(tmp_path).run().output
