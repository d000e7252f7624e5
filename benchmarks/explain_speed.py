"""`explain` beside R's `clm`. Each starts from a table in memory, and gives the errors too."""

import shutil
from collections.abc import Iterator

import numpy as np
import pandas as pd

import ordcore
from benchmarks import clm
from benchmarks.timing import Row, objectives, timed

N_ROWS, N_COLUMNS = 200_000, 20


def simulated() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, N_COLUMNS)).round(6)
    scores = X @ rng.normal(0, 0.3, N_COLUMNS) + rng.logistic(size=N_ROWS)
    return pd.DataFrame(X).add_prefix("x").assign(grade=np.searchsorted([-2, -0.7, 0.7, 2], scores))


def beside_clm() -> Iterator[Row]:
    if not shutil.which("Rscript"):
        raise SystemExit("This needs R and its package ordinal, which Debian calls r-cran-ordinal.")
    data = simulated()

    def with_errors() -> float:
        result = ordcore.explain(data, label="grade")
        assert result.table["se"].notna().all()
        return float(result.log_likelihood)

    runs = [clm.fit(data, "grade", with_tests=False) for _ in range(3)]
    ours, reached = timed(with_errors)
    yield Row(
        f"`explain(...).table`, with errors: {N_ROWS:,} rows of {N_COLUMNS} columns",
        "R's clm",
        ours,
        float(np.median([run["seconds"][""] for run in runs])),
        objectives(reached, runs[0]["log_likelihood"][""]),
    )
