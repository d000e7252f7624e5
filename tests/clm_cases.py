"""The models on which `explain` is compared with R. Run this file to ask R for its figures again.

python -m tests.clm_cases
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
FIGURES = ROOT / "tests" / "samples" / "clm.json"
LINKS = ("logit", "probit", "cloglog")


def bundled(name):
    return pd.read_csv(ROOT / "ordcore" / "datasets" / "bundled" / f"{name}.csv")


def housing():
    data = bundled("housing")
    return data.assign(grade=np.searchsorted([15, 20, 25, 35], data.pop("medv")))


def trial():
    data = pd.read_csv(ROOT / "ordcore/example/trial/trial.csv").drop(columns="patient_id")
    return data.assign(grade=data.pop("relief").map(["none", "some", "much", "full"].index))


def counted(data):
    return data.value_counts(sort=False).reset_index(name="n")


def pairs():
    """Many small groups whose two grades are much alike, where Laplace's approximation is poor."""
    data = trial().sort_values("grade", kind="stable").drop(columns="site").reset_index(drop=True)
    order = np.argsort(np.arange(360) + 170 * np.sin(np.arange(360.0) ** 2), kind="stable")
    data = data.iloc[order].assign(pair=[f"p{at // 2}" for at in range(360)])
    return pd.concat([data.assign(pair=data["pair"] + copy) for copy in "abcdef"])


DATA = {
    "lev": lambda: bundled("lev"),
    "swd": lambda: bundled("swd"),
    "housing": housing,
    "trial": trial,
    "two grades": lambda: trial().assign(grade=lambda data: data["grade"] // 2),
    "blanks": lambda: trial().mask(np.arange(1800).reshape(360, 5) % 41 == 0),
    "counted lev": lambda: counted(bundled("lev")),
    "counted trial": lambda: counted(trial().drop(columns="age")),
    "lev by input4": lambda: bundled("lev").assign(input4=lambda d: "g" + d["input4"].astype(str)),
    "pairs": pairs,
}
MODELS = [
    *((name, {}) for name in ("lev", "swd", "housing", "trial", "two grades", "blanks")),
    ("trial", {"nominal": "smoker"}),
    ("trial", {"nominal": "arm,age"}),
    ("lev", {"nominal": "input3"}),
    ("counted lev", {"count": "n"}),
    ("counted trial", {"count": "n", "nominal": "smoker"}),
    ("trial", {"random": "site"}),
    ("two grades", {"random": "site"}),
    ("counted trial", {"random": "site", "count": "n"}),
    ("lev by input4", {"random": "input4"}),
]
CASES = {
    " ".join([name, link, *(f"{key}={value}" for key, value in options.items())]): (
        name,
        options | {"link": link},
    )
    for name, options in MODELS
    for link in LINKS
}
QUADRATURE = "pairs with 25 points"

if __name__ == "__main__":
    from benchmarks import clm

    figures = {key: clm.fit(DATA[name](), "grade", **given) for key, (name, given) in CASES.items()}
    figures[QUADRATURE] = clm.fit(pairs(), "grade", random="pair", points=25, with_tests=False)
    lines = [
        f"{json.dumps(key)}: {json.dumps({k: v for k, v in found.items() if k != 'seconds'})}"
        for key, found in figures.items()
    ]
    FIGURES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
