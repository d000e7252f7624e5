"""Install from the wheel and from a git URL, outside the checkout, and use the commands there."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STUDY = {
    "studies": ["comparisons"],
    "comparisons": {"datasets": ["BS"], "methods": ["POM", "POM-R"], "folds": 2},
}
GRADE = "grade demo/items.csv --label grade --order poor,fair,good --text notes"
GRADE += " --comparisons demo/votes.csv --out grades.csv --report grades.html"


def check(folder, requirement):
    folder.mkdir()
    (folder / "study.yaml").write_text(json.dumps(STUDY))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(*command):
        subprocess.run(command, cwd=folder, env=environment, check=True)

    call(sys.executable, "-m", "venv", "env")
    pins = str(ROOT / "envs/requirements.txt")
    call("env/bin/python", "-m", "pip", "install", "--quiet", "--constraint", pins, requirement)
    for line in ("run --config study.yaml", "verify results", "example demo", GRADE):
        call("env/bin/ordcore", *line.split())
    assert len((folder / "results/scores.csv").read_text().splitlines()) == 1 + 2 * 2 * 4
    assert len((folder / "grades.csv").read_text().splitlines()) == 1 + 300


def main():
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "build", "--outdir", scratch, str(ROOT)], check=True)
        check(Path(scratch, "from the wheel"), str(next(Path(scratch).glob("*.whl"))))
        check(Path(scratch, "from git"), f"git+{ROOT.as_uri()}")
    print("Both installations work.")


if __name__ == "__main__":
    main()
