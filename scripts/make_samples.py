"""Write the samples of the stored formats in tests/samples. Run it once for each new version.

The samples of earlier versions stay as they are: the tests prove that they still open. A model is
made only if no version has a sample of its name, so add one that has whatever is new.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ordcore.cli.grade import EXAMPLE
from ordcore.core.storage import file_hash, pack
from ordcore.grading.model_file import FORMAT as MODEL_FORMAT
from ordcore.inputs.embedding_cache import FORMAT as VECTOR_FORMAT
from ordcore.inputs.question_sheets import FORMAT as QUESTIONS_FORMAT
from ordcore.pipeline.layout import FORMAT as RESULTS_FORMAT
from ordcore.pipeline.provenance.archive_index import FORMAT as ARCHIVE_FORMAT

SAMPLES = Path(__file__).resolve().parents[1] / "tests" / "samples"
MEASURE = "def too_high(true, predicted):\n    return (predicted > true).mean()\n"
MODELS = {
    "FUSION": "--comparisons votes.csv --ignore notes",
    "FUSION-grade-votes": "--comparisons grade_votes.csv --ignore notes",
    "BT": "--comparisons votes.csv --ignore notes --method BT",
    "text": "--comparisons votes.csv --text notes --method DMLNN-R",
}
ENCODERS = "--encoder sentence-transformers/all-MiniLM-L6-v2 --image-encoder microsoft/resnet-50"
STUDY: dict[str, Any] = {
    "studies": ["comparisons"],
    "comparisons": {
        "datasets": ["sample"],
        "methods": ["POM", "LDLOR-R"],
        "folds": 2,
        "label_share": 0.5,
    },
    "datasets": {
        "sample": {
            "path": "items.csv",
            "target": "grade",
            "order": ["poor", "fair", "good"],
            "ignore": ["notes"],
        }
    },
}


def remove_paths(results: Path, folder: str) -> None:
    for unneeded in (".snakemake", "work/logs", "work/recipes", "work/run"):
        shutil.rmtree(results / unneeded)
    provenance, record = results / "provenance.json", results / "work/records/provenance.json"
    before = str(file_hash(provenance))
    for file in (provenance, *results.glob("work/records/**/*.json")):
        text = file.read_text().replace(folder, "/path/to/study")
        file.write_text(text.replace(str(SAMPLES.parents[1]), "/path/to/ordcore"))
    record.write_text(record.read_text().replace(before, str(file_hash(provenance))))


def write_grade_votes(folder: Path) -> None:
    """Simulated votes that mean "has the higher grade", from which Fusion grows trees."""
    items, rng = pd.read_csv(folder / "items.csv", dtype={"id": str}), np.random.default_rng(0)
    given = items["grade"].map({"poor": 0, "fair": 1, "good": 2})
    by_rule = pd.qcut(items["ph"].rank(method="first"), 5, labels=False) % 3
    grade, (a, b) = given.fillna(by_rule).to_numpy(), rng.integers(120, size=(2, 900))
    choice = np.array(["b", "tie", "a"])[1 + np.sign(grade[a] - grade[b]).astype(int)]
    sides = {"item_a": items["id"].to_numpy()[a], "item_b": items["id"].to_numpy()[b]}
    pd.DataFrame(sides | {"choice": choice}).to_csv(folder / "grade_votes.csv", index=False)


def write_pictures(folder: Path) -> None:
    """Simulated items, of which a worse one has a worse word and a noisier picture."""
    folder.mkdir()
    rng, rows = np.random.default_rng(0), []
    for at in range(12):
        pixels = 128 + rng.normal(size=(16, 16)) * (40, 15, 3)[at % 3]
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{at}.png")
        notes = f"A {('dull', 'decent', 'superb')[at % 3]} film, seen {at} times."
        rows.append((at, notes, f"{at}.png", at % 3))
    table = pd.DataFrame(rows, columns=["id", "notes", "photo", "grade"])
    table.to_csv(folder / "items.csv", index=False)


def missing_model(name: str) -> Path | None:
    if any(SAMPLES.glob(f"model-?-{name}.ordcore")):
        return None
    return SAMPLES / f"model-{MODEL_FORMAT}-{name}.ordcore"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(EXAMPLE, Path(scratch, "example")))

        # The results record the path of their Python, and a sample must not hold this machine's.
        Path(scratch, "sitecustomize.py").write_text('import sys; sys.executable = "python"')
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | {"PYTHONPATH": scratch, "PATH": path}

        def ordcore(line: str, *more: object) -> None:
            command = [sys.executable, "-m", "ordcore", *line.split(), *map(str, more)]
            subprocess.run(command, cwd=folder, check=True, env=environment)

        new_items = SAMPLES / "new-items.csv"
        if not new_items.exists():
            items = pd.read_csv(folder / "items.csv", dtype=str).drop(columns="grade")[:10]
            pd.concat([items, items.assign(id="new" + items["id"])]).to_csv(new_items, index=False)
        write_grade_votes(folder)
        for name, options in MODELS.items():
            if model := missing_model(name):
                read = "items.csv --label grade --order poor,fair,good"
                ordcore(f"grade {read} {options} --out out.csv --save-model", model)
                ordcore("predict", model, new_items, "--out", model.with_suffix(".csv"))
        read = "outputs/outputs.parquet --label quality --order bad,ok,great --id model"
        read += " --group prompt_id"
        if not (new_outputs := SAMPLES / "new-outputs.jsonl").exists():
            items = pd.read_parquet(folder / "outputs/outputs.parquet").drop(columns="quality")[-4:]
            both = pd.concat([items, items.assign(prompt_id=99)])
            both.to_json(new_outputs, orient="records", lines=True)
        if model := missing_model("groups"):
            votes = "--comparisons outputs/battles.jsonl"
            ordcore(f"grade {read} {votes} --out out.csv --save-model", model)
            ordcore("predict", model, new_outputs, "--out", model.with_suffix(".csv"))
        if not (pictured := SAMPLES / "pictures/items.csv").exists():
            write_pictures(pictured.parent)
        for name, options in {"pictures": "", "encoders": ENCODERS}.items():
            if model := missing_model(name):
                options += " --label grade --text notes --images photo --out out.csv"
                ordcore(f"grade {options} --save-model", model, pictured)
                ordcore("predict", model, pictured, "--out", model.with_suffix(".csv"))
        if not (archive := SAMPLES / f"results-{RESULTS_FORMAT}-pictures.zip").exists():
            shutil.copytree(pictured.parent, folder / "pictures")
            entry = {"path": "pictures/items.csv", "target": "grade", "images": "photo"}
            study = STUDY | {"datasets": {"sample": entry | {"text": ["notes"]}}}
            study["comparisons"] = STUDY["comparisons"] | {"methods": ["POM", "FUSION"]}
            (folder / "study.yaml").write_text(json.dumps(study))
            ordcore("run --config study.yaml --out pictured")
            remove_paths(folder / "pictured", str(folder))
            shutil.make_archive(str(archive.with_suffix("")), "zip", folder / "pictured")
        if not (share := SAMPLES / f"questions-{QUESTIONS_FORMAT}-share.csv").exists():
            ordcore("suggest items.csv --spend 10 --raters 2 --out share.csv")
            shutil.copy(folder / "share-1.csv", share)
        if not (vector := SAMPLES / f"vector-{VECTOR_FORMAT}.npz").exists():
            arrays = {"vector": np.array([0.5, -2], np.float32)}
            vector.write_bytes(pack("embedding", VECTOR_FORMAT, {}, arrays))
        if not (questions := SAMPLES / "questions-1-groups.csv").exists():
            ordcore(f"suggest {read} --labels 2 --spend 20 --out", questions)
        if not (archive := SAMPLES / f"results-{RESULTS_FORMAT}.zip").exists():
            (folder / "study.yaml").write_text(json.dumps(STUDY))
            ordcore("run --config study.yaml")
            remove_paths(folder / "results", str(folder))
            shutil.make_archive(str(archive.with_suffix("")), "zip", folder / "results")
        if not (archive := SAMPLES / f"archive-{ARCHIVE_FORMAT}.zip").exists():
            (folder / "costs.py").write_text(MEASURE)
            section = STUDY["comparisons"] | {"measures": ["mae", "costs.py:too_high"]}
            (folder / "study.yaml").write_text(json.dumps(STUDY | {"comparisons": section}))
            ordcore("run --config study.yaml --out measured")
            remove_paths(folder / "measured", str(folder))
            ordcore("archive measured --out", archive)


if __name__ == "__main__":
    main()
