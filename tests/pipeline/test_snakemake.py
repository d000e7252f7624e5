"""Snakemake's own options work, and the workflow can be part of a user's."""

import json
import shutil
import sys

import pytest
from commands import TINY, Lab

USER_RULE = """
rule count_scores:
    input:
        "my results/scores.csv",
    output:
        "count.txt",
    shell:
        "wc -l < {input:q} > {output}"
"""
MODULE = """
import ordcore

configfile: "study.yaml"

module studies:
    snakefile: ordcore.SNAKEFILE
    config: config

use rule * from studies as ordcore_*
"""
INCLUDE = """
import ordcore

configfile: "study.yaml"

include: ordcore.SNAKEFILE
"""
SWEEP = """
import json, pathlib, ordcore
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, ResourceSettings

seeds = []
for seed in (1, 2):
    with SnakemakeApi() as api:
        settings = ConfigSettings(config={"seed": seed}, configfiles=[pathlib.Path("study.yaml")])
        api.workflow(ResourceSettings(), settings, snakefile=pathlib.Path(ordcore.SNAKEFILE)).dag()
    seeds.append(json.load(open("results/work/run/plan.json"))["config"]["seed"])
print(*seeds)
"""


def results(lab):
    files = [*lab.out.glob("*.*"), *lab.out.glob("tables/*"), *lab.out.glob("figures/*")]
    return {file: file.read_bytes() for file in files if file.is_file()}


def pending(lab):
    rows = [line.split("\t") for line in lab.snakemake("--summary").stdout.splitlines()]
    return {row[0] for row in rows if row[-1] == "update pending"}


def test_after_an_edit_summary_is_true_touch_loses_nothing_and_a_target_is_made_again(lab):
    assert not pending(lab)
    before, table = results(lab), "results/tables/table3_mae.tex"
    lab.configure(methods={"POM": {"grid": {"lam": [1000]}}})
    stale = pending(lab)
    assert {table, "results/scores.csv", "results/work/fits/comparisons/BS/POM/0.json"} <= stale
    assert "results/work/fits/comparisons/BS/DMLNN/0.json" not in stale
    assert not lab.snakemake("--touch").steps
    assert results(lab) == before and pending(lab) == stale
    done = lab.snakemake(table, "--rerun-triggers", "mtime")
    assert done.steps == {
        "train/comparisons/BS/POM/0",
        "measure/comparisons",
        "statistics/comparisons",
        "tables/comparisons",
    }
    assert (lab.folder / table).read_bytes() != before[lab.folder / table]
    assert not (lab.out / "scores.csv").exists()


def test_rerun_triggers_decide_whether_an_edited_rule_runs(lab):
    rule, target = "--scores {input.scores:q} --out", "results/scores.csv"
    assert lab.run("--", target, "--force").steps == {"scores"}
    lab.edit("workflow/rules/statistics.smk", rule, f" {rule}")
    assert not lab.run("--", "scores.csv", "--rerun-triggers", "mtime").steps
    assert lab.run("--", target, "--rerun-triggers", "code").steps == {"scores"}
    # Its record is new, so the provenance that quotes it is stale.
    assert lab.run().steps == {"provenance"}


def test_a_folder_named_by_a_number_keeps_its_name(lab):
    lab.out.rename(lab.folder / "2026.10")
    done = lab.snakemake("2026.10/scores.csv", "--config", "out=2026.10")
    assert "Nothing to be done" in done.output and not (lab.folder / "2026.1").exists()


@pytest.mark.parametrize("opening", [MODULE, INCLUDE], ids=["module", "include"])
def test_a_users_workflow_takes_our_outputs(tmp_path, opening):
    one = {"datasets": ["BS"], "methods": ["DMLNN"], "folds": 2}
    lab = Lab.new(tmp_path, TINY | {"comparisons": one, "out": "my results", "mine": 1})
    (tmp_path / "Snakefile").write_text(opening + USER_RULE)

    def count():
        lab.snakemake("count.txt", snakefile="Snakefile")
        return int((tmp_path / "count.txt").read_text())

    assert count() == 1 + 2 * 4
    lab.configure(comparisons={"folds": 3})
    shutil.rmtree(tmp_path / ".snakemake")
    assert count() == 1 + 3 * 4
    assert "Nothing to be done" in lab.snakemake("count.txt", snakefile="Snakefile").output


def test_two_modules_with_different_configs_each_need_a_folder(lab):
    second = MODULE.replace("studies", "again").replace("ordcore_*", "again_*")
    for changes, status in (('"seed": 1', 1), ('"seed": 1, "out": "other"', 0)):
        other = second.replace("config: config", f"config: {{**config, {changes}}}")
        (lab.folder / "Snakefile").write_text(MODULE + other)
        done = lab.snakemake("-n", snakefile="Snakefile", status=status)
        assert ("Give each its own out" in done.output) == bool(status)
    assert json.loads((lab.folder / "other/work/run/plan.json").read_text())["config"]["seed"] == 1


def test_data_that_a_users_rule_makes_again_is_never_silently_stale(tmp_path):
    mine = {"datasets": ["mine"], "methods": ["DMLNN"], "folds": 2, "label_share": 0.5}
    datasets = {"mine": {"path": "items.csv", "target": "grade", "order": [0, 1, 2]}}
    lab = Lab.new(tmp_path, TINY | {"comparisons": mine, "datasets": datasets})
    rule = 'rule clean:\n  input: "raw.csv"\n  output: "items.csv"\n  shell: "cp {input} {output}"'
    (tmp_path / "Snakefile").write_text(MODULE + rule)
    rows = "x,grade\n" + "".join(f"{x / 7},{x % 3}\n" for x in range(60))
    for name in ("raw.csv", "items.csv"):
        (tmp_path / name).write_text(rows)
    target = "results/work/data/mine.npz"
    lab.snakemake(target, snakefile="Snakefile")
    (tmp_path / "raw.csv").write_text(rows + "9.5,2\n")
    lab.snakemake(target, snakefile="Snakefile", status=1)
    assert "Run it again" in (lab.out / "work/logs/download/user/mine.log").read_text()
    assert "standardize/mine" in lab.snakemake(target, snakefile="Snakefile").steps
    assert (lab.out / "work/raw/user/mine").read_text().endswith("9.5,2\n")
    assert "Nothing to be done" in lab.snakemake(target, snakefile="Snakefile").output


def test_a_workdir_may_follow_the_config_file(tmp_path):
    lab = Lab.new(tmp_path)
    (tmp_path / "Snakefile").write_text(MODULE.replace("module", 'workdir: "inner"\nmodule'))
    lab.snakemake("-n", snakefile="Snakefile")
    plan = json.loads((tmp_path / "inner/results/work/run/plan.json").read_text())
    assert plan["config"]["methods"]["POM"]["grid"] == TINY["methods"]["POM"]["grid"]


def test_a_job_stops_if_its_code_was_edited_after_the_run_began(lab):
    (lab.folder / "Snakefile").write_text(
        INCLUDE + 'onstart:\n    shell("echo X = 1 >> source/ordcore/pipeline/steps/scores.py")\n'
    )
    lab.snakemake("results/scores.csv", "--force", snakefile="Snakefile", status=1)
    assert (
        "scores.py was edited after the run began" in (lab.out / "work/logs/scores.log").read_text()
    )


def test_the_results_of_a_study_that_is_taken_out_are_named_and_then_deleted(lab):
    lab.configure(studies=["amount"], amount={"methods": ["DMLNN"]})
    assert "left from a study that is not in the config" in lab.snakemake("-n").stderr
    assert (lab.out / "tables/holm.csv").exists()
    lab.snakemake("results/work/raw/balance_scale.csv", "--force")
    assert not list(lab.out.glob("tables/*")) and not (lab.out / "scores.csv").exists()


def test_a_second_workflow_in_one_process_has_its_own_config(lab):
    (lab.folder / "sweep.py").write_text(SWEEP)
    assert lab.command(module="sweep").stdout.split()[-2:] == ["1", "2"]


def test_a_second_plain_run_is_refused_before_it_decides_or_writes_anything(lab):
    lab.configure(seed=1)
    rival = f"{sys.executable} -m snakemake --config seed=2 --cores 1 > rival.log 2>&1 || true"
    (lab.folder / "Snakefile").write_text(f"{INCLUDE}onstart:\n    shell({rival!r})\n")
    lab.snakemake("results/work/splits/comparisons/BS.npz", snakefile="Snakefile")
    assert "Another run is using" in (lab.folder / "rival.log").read_text()
    record = json.loads((lab.out / "work/records/split/comparisons/BS.json").read_text())
    assert record["params"]["seed"] == 1
