"""Run R's `clm` and `clmm`. They need Rscript and the package ordinal, as in r-cran-ordinal."""

import os
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd


def fit(
    data: pd.DataFrame,
    label: str,
    link: str = "logit",
    nominal: str = "",
    random: str = "",
    count: str = "",
    *,
    points: int = 1,
    with_tests: bool = True,
) -> dict[str, dict[str, float]]:
    """Each kind of figure, by R's name for its term. The grades must be numbers."""
    settings = {"POINTS": str(points), "TESTS": "yes" * with_tests}
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(file := Path(folder, "data.csv"), index=False)
        script = Path(__file__).with_suffix(".R")
        command = ["Rscript", str(script), str(file), label, link, nominal, random, count]
        printed = subprocess.check_output(command, text=True, env=os.environ | settings)
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    for kind, name, value in (line.split("\t") for line in printed.splitlines()):
        figures[kind][name] = float(value.replace("NA", "nan"))
    return dict(figures)
