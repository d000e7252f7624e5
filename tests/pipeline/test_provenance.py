import json
import subprocess
import sys

from ordcore.core.files import file_hash, pack, unpack
from ordcore.datasets.catalogue import BUNDLED
from ordcore.pipeline.layout import FORMAT
from ordcore.pipeline.provenance.environment import git_state


def test_trace_walks_from_a_figure_to_the_raw_file(finished):
    found = json.loads(
        finished.call("trace", "results/figures/figure5_differences.png", "--json").stdout
    )
    steps = {step["step"]: step for step in found["steps"]}
    assert found["state"] == "intact" and next(iter(steps)) == "figures/comparisons"
    assert steps["download/balance_scale.csv"]["params"]["sha256"] == file_hash(
        BUNDLED / "balance_scale.csv"
    )
    train = steps["train/comparisons/BS/POM/0"]
    assert train["inputs"] == {
        file: file_hash(finished.out / file)
        for file in ("work/data/BS.npz", "work/splits/comparisons/BS.npz")
    }
    assert train["params"]["seed"] == 0 and "ordcore/models/papers/pom.py" in train["code"]
    for fold in train["folds"].values():
        assert fold["cpu_seconds"] > 0 and 50 < fold["peak_memory_mb"] < 1024
        assert fold["chosen"]["mae"]["lam"] in (0.1, 1)
        assert (
            fold["environment"]["executable"] == sys.executable
            and "numba" in fold["environment"]["packages"]
        )
    assert (
        "Did you mean 'scores.csv'" in finished.call("trace", "results/score.csv", status=2).output
    )


def test_git_commit_and_dirtiness_are_read(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(
            ["git", *identity, *arguments], cwd=tmp_path, text=True
        ).strip()

    git("init", "-q")
    git("commit", "-qm", "Begin", "--allow-empty")
    assert git_state(tmp_path)["config"] == {"commit": git("rev-parse", "HEAD"), "dirty": False}
    (tmp_path / "new").touch()
    assert git_state(tmp_path)["config"]["dirty"]


def test_verify_names_each_changed_file(lab):
    assert "refitted 6 folds" in lab.call("verify", "results", "--sample", 99).output
    fold = next(lab.out.glob("work/folds/comparisons/BS/POM/0.npz"))
    meta, arrays = unpack(fold, "fold", FORMAT)
    fold.write_bytes(pack("fold", FORMAT, meta, arrays | {"predicted/mae": arrays["true"]}))
    (lab.out / "tables/table3_mae.csv").write_text("better numbers")
    (lab.out / "work/raw/balance_scale.csv").unlink()
    told = lab.call("verify", "results", status=1).stderr
    assert told.count("Mismatch") == 3
    assert all(
        name in told
        for name in (fold.name, "table3_mae.csv has changed", "balance_scale.csv is missing")
    )
    assert "CHANGED" in lab.call("trace", "results/tables/table3_mae.csv").output
    assert lab.run().fits == ["BS/POM"]


def test_verify_refits_with_todays_code(lab):
    lab.edit("ordcore/models/papers/dmlnn.py", "return median, mean", "return 0 * median, mean")
    told = lab.command("verify", "results", "--sample", 99, status=1).stderr
    assert told.count("DMLNN") == told.count("differs from a refit") == 2


def test_snakemakes_own_report(lab):
    lab.run("--", "--report", "made.html")
    assert "figure5_differences.png" in (lab.folder / "made.html").read_text()
