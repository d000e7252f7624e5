"""Install from the wheel and from a git URL, outside the checkout, and use the commands there."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STUDY = {
    "studies": ["comparisons"],
    "comparisons": {"datasets": ["BS"], "methods": ["mine", "POM-R"], "folds": 2},
    "methods": {"mine": {"estimator": "mine.py:Mine"}},
}
METHOD = "from sklearn.linear_model import Ridge\n\nclass Mine(Ridge):\n    pass\n"
GRADE = "grade demo/items.csv --label grade --order poor,fair,good --text notes"
GRADE += " --comparisons demo/votes.csv --out grades.csv --report grades.html"
FLIGHTS = "ranking=Flight,item=Cider,rank=Place,rater=Taster"


def check(folder, requirement):
    folder.mkdir()
    (folder / "study.yaml").write_text(json.dumps(STUDY))
    (folder / "mine.py").write_text(METHOD)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(*command):
        subprocess.run(command, cwd=folder, env=environment, check=True)

    call(sys.executable, "-m", "venv", "env")
    pins = str(ROOT / "envs/requirements.txt")
    call("env/bin/python", "-m", "pip", "install", "--quiet", "--constraint", pins, requirement)
    for line in (
        "run --config study.yaml",
        "archive results --out study.zip",
        "example demo",
        GRADE,
        "suggest demo/items.csv --text notes --spend 9 --out questions.html",
        "suggest demo/items.csv --text notes --spend 9 --out questions.xlsx",
        "explain demo/items.csv --label grade --order poor,fair,good --text notes --latex t.tex",
        "example demo --job tasting",
        "rank demo/tasting.xlsx --out ranks.parquet --vote-columns " + FLIGHTS,
    ):
        call("env/bin/ordcore", *line.split())
    assert len((folder / "results/scores.csv").read_text().splitlines()) == 1 + 2 * 2 * 4
    assert len((folder / "grades.csv").read_text().splitlines()) == 1 + 300


def check_archive(made_in, other):
    """In another environment, and with the original gone."""
    shutil.unpack_archive(made_in / "study.zip", other / "archive")
    shutil.rmtree(made_in)
    command = [other / "env/bin/ordcore", "verify", "--run-code", other / "archive"]
    subprocess.run(command, cwd=other.parent, check=True)
    (other / "archive/project/code/mine.py").write_text(METHOD + "Mine.alpha = 2\n")
    altered = subprocess.run(command, cwd=other.parent, capture_output=True, text=True)
    assert altered.returncode == 1 and "project/code/mine.py" in altered.stderr


def main():
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "build", "--outdir", scratch, str(ROOT)], check=True)
        check(Path(scratch, "from the wheel"), str(next(Path(scratch).glob("*.whl"))))
        check(Path(scratch, "from git"), f"git+{ROOT.as_uri()}")
        check_archive(Path(scratch, "from the wheel"), Path(scratch, "from git"))
    print("Both installations work, and an archive from one is verified by the other.")


if __name__ == "__main__":
    main()
