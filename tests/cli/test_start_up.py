"""What a command imports, since that is most of a small job's time."""

import subprocess
import sys

import pytest

FILES = "items.csv --label grade --order poor,fair,good,excellent --comparisons"
PRICES = "--spend 100 --label-cost 5 --comparison-cost 1"


def imported(line, status):
    command = [sys.executable, "-X", "importtime", "-m", "ordcore", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr[-1000:]
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}, done.stderr


@pytest.mark.parametrize(
    "line",
    [
        f"grade {FILES} bad.csv --out o.csv",
        f"budget {FILES} bad.csv {PRICES}",
        f"suggest {FILES} bad.csv {PRICES} --out o.csv",
        "rank bad.csv --items items.csv --out o.csv",
        f"explain {FILES} bad.csv",
    ],
)
def test_a_mistake_is_reported_before_the_slow_libraries_load(cli, tmp_path, line):
    (tmp_path / "bad.csv").write_text("winner,loser\nnobody,nothing\n")
    modules, told = imported(line, 2)
    assert "'nobody', which is not among the items" in told and "numpy" in modules
    assert not modules & {"pandas", "scipy", "sklearn", "numba", "matplotlib", "snakemake"}


@pytest.mark.parametrize("line", [f"grade {FILES} votes.csv", "rank votes.csv"])
def test_the_usual_commands_need_neither_scikit_learn_nor_pandas(cli, line):
    modules, _ = imported(f"{line} --out o.csv", 0)
    assert "numba" in modules and not modules & {"pandas", "sklearn", "matplotlib", "snakemake"}


def test_a_text_needs_no_scikit_learn(cli):
    cli("example demo")
    files = "demo/items.csv --label grade --order poor,fair,good --comparisons demo/votes.csv"
    assert "sklearn" not in imported(f"grade {files} --text notes --out o.csv", 0)[0]
