"""The studies give the scores that a release gave.

scripts/check_frozen_scores.py has the tolerances: 0.01 for Fusion, and 1e-8 for the exact solvers.
It also checks a whole default run, and freezes new means.
"""

import shutil

import pandas as pd
import pytest
from problems import ROOT

from scripts.check_frozen_scores import main as check

SLICE = ROOT / "tests/samples/scores-slice"


def test_a_slice_of_the_default_studies_gives_the_frozen_means(cli, capsys):
    shutil.copy(f"{SLICE}.yaml", "slice.yaml")
    cli("run --config slice.yaml --out out --cores 1 -- out/scores.csv")
    assert check(["out", "--frozen", f"{SLICE}.csv"]) == 0, capsys.readouterr().out


@pytest.mark.parametrize(
    ("method", "change", "status"),
    [("FUSION", 0.005, 0), ("FUSION", 0.02, 1), ("POM-R", 1e-6, 1), ("POM-R", float("nan"), 1)],
)
def test_only_fusion_may_differ_and_only_a_little(tmp_path, method, change, status):
    scores = pd.read_csv(f"{SLICE}.csv").assign(fold=0)
    scores.loc[scores["method"] == method, "value"] += change
    scores.dropna(subset="value").to_csv(tmp_path / "scores.csv", index=False)
    assert check([str(tmp_path), "--frozen", f"{SLICE}.csv"]) == status
