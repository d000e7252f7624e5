"""Write the samples of the stored formats in tests/samples. Run it once for each new version.

    python scripts/make_samples.py model-4-text.ordcore results-3.zip

It makes the samples that are named, by the ordcore that it imports, unless they exist. Those of
earlier versions stay as they are: the tests prove that they still open. All the data are simulated.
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
import yaml
from PIL import Image

import ordcore
from ordcore.cli.example import EXAMPLE
from ordcore.core.files import file_hash, pack
from ordcore.features.embedding_cache import FORMAT as VECTOR_FORMAT
from ordcore.inputs.votes.question_sheets import FORMAT as QUESTIONS_FORMAT
from ordcore.pipeline.fits.log_files import Log
from ordcore.pipeline.layout import FORMAT as RESULTS_FORMAT
from ordcore.pipeline.provenance.archive_index import ARCHIVE_FORMAT
from ordcore.storage.model_file import FORMAT as MODEL_FORMAT

SAMPLES = Path(__file__).resolve().parents[1] / "tests" / "samples"
SOURCE = Path(ordcore.__file__).resolve().parents[1]
ORDER = ["poor", "fair", "good"]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MEASURE = "def too_high(true, predicted):\n    return (predicted > true).mean()\n"

CHEESES = "items.csv --label grade --order poor,fair,good"
OUTPUTS = "outputs/outputs.parquet --label quality --order bad,ok,great --id model"
OUTPUTS += " --group prompt_id"
PICTURES = "samples/pictures/items.csv --label grade --text notes --images photo"
# What `grade` is given, and then what `predict` is.
MODELS = {
    "FUSION": (f"{CHEESES} --comparisons votes.csv --ignore notes", "new-items.csv"),
    "FUSION-grade-votes": (
        f"{CHEESES} --comparisons grade_votes.csv --ignore notes",
        "new-items.csv",
    ),
    "BT": (f"{CHEESES} --comparisons votes.csv --ignore notes --method BT", "new-items.csv"),
    "text": (f"{CHEESES} --comparisons votes.csv --text notes --method DMLNN-R", "new-items.csv"),
    "groups": (f"{OUTPUTS} --comparisons outputs/battles.jsonl", "new-outputs.jsonl"),
    "pictures": (PICTURES, "pictures/items.csv"),
    "encoders": (
        f"{PICTURES} --encoder {ENCODER} --image-encoder microsoft/resnet-50",
        "pictures/items.csv",
    ),
    "graders": (
        "marked.csv --label first --label second --label third --order poor,fair,good "
        "--comparisons every/votes.csv",
        "new-marked.csv",
    ),
    "late": (
        "marked.csv --label first --order poor,fair,good --comparisons every/votes.csv "
        "--ignore second,third",
        "new-marked.csv --comparisons samples/late-votes.csv",
    ),
    "features": (
        f"{CHEESES} --comparisons votes.csv --ignore notes --features features.npy --method POM-R",
        "new-items.csv --features samples/new-features.npy",
    ),
}

# Its data are those that `write_tables` puts in the folder `every`.
EVERY_STUDY = """
studies: [comparisons, privileged, amount, cost, entropy, noise, active, votes]
comparisons:
  datasets: [voted, given]
  methods: [FUSION, BT, SVORIM-R, tree]
  folds: 2
  inner_folds: 2
  label_share: 0.6
privileged:
  datasets: [table, ranked, series]
  trials: 1
  inner_folds: 2
  grid: {C: [1], gamma: [1], sigma: [3], sigma_star: [1, 3]}
amount: {datasets: [table], methods: [SVORIM-R], shares: [0, 1]}
cost: {datasets: [table], methods: [SVORIM-R], labels: [8, 12], comparisons: [0, 20], prices: [0.1]}
entropy: {datasets: [table], methods: [SVORIM-R], totals: [16], label_shares: [0.7, 1]}
noise: {datasets: [table], methods: [SVORIM-R], flipped: [0, 0.5]}
active:
  datasets: [table]
  draws: 1
  rounds: 1
  start: {labels: 8, comparisons: 20}
  batch: {labels: 2, comparisons: 10}
votes:
  folder: .
  datasets: [simulated]
  methods: [FUSION, BT]
  draws: 1
  labels: 12
  columns: {simulated: {ignore: [hint]}}
datasets:
  voted:
    path: items.csv
    target: grade
    order: [poor, fair, good]
    text: [notes]
    groups: batch
    comparisons: votes.csv
  given: {train: "train_{fold}.csv", test: "test_{fold}.csv", target: target}
  table: {path: simulated_items.csv, target: target, privileged: [hint], folds: 2}
  ranked: {path: simulated_items.csv, target: target, train_rows: 40}
  series: {path: series.csv, target: level, window: 2, rolling: {train: 30, test: 10, trials: 2}}
methods:
  SVORIM-R: {grid: {C: [1], alpha: [1, 10]}}
  tree: {estimator: sklearn.tree.DecisionTreeClassifier, grid: {max_depth: [1, 3]}}
"""


def small_study(dataset: dict[str, Any], methods: list[str], **more: Any) -> str:
    section = {"datasets": ["sample"], "methods": methods, "folds": 2, "label_share": 0.5} | more
    dataset = dataset | {"target": "grade"}
    return yaml.safe_dump(
        {"studies": ["comparisons"], "comparisons": section, "datasets": {"sample": dataset}}
    )


CHEESE = {"path": "items.csv", "order": ORDER, "ignore": ["notes"]}
PICTURED = {"path": "pictures/items.csv", "text": ["notes"]}
RUNS = {
    "": small_study(CHEESE, ["POM", "LDLOR-R"]),
    "-pictures": small_study(PICTURED | {"images": "photo"}, ["POM", "FUSION"]),
    "-encoder": small_study(PICTURED | {"ignore": ["photo"], "encoder": ENCODER}, ["POM"]),
}
ARCHIVED = small_study(CHEESE, ["POM", "LDLOR-R"], measures=["mae", "costs.py:too_high"])


def command(line: str) -> None:
    subprocess.run([sys.executable, "-m", "ordcore", *line.split()], check=True)


def run_study(config: str, folder: Path, out: str) -> Path:
    """Its results, without the paths of this machine."""
    (folder / "study.yaml").write_text(config.lstrip())
    results = folder / out
    command(f"run --config {folder / 'study.yaml'} --out {results} --cores 1")
    for unneeded in (".snakemake", "work/logs", "work/recipes", "work/run"):
        shutil.rmtree(results / unneeded)
    provenance, record = results / "provenance.json", results / "work/records/provenance.json"
    before = str(file_hash(provenance))

    def neutral(text: str) -> str:
        text = text.replace(str(folder.resolve()), "/path/to/study")
        return text.replace(str(SOURCE), "/path/to/ordcore")

    for file in (provenance, *results.glob("work/records/**/*.json")):
        file.write_text(neutral(file.read_text()))
    for log in filter(None, map(Log.read, list(results.glob("work/cache/*/*.fits")))):
        log.file.unlink()
        again, header = Log(log.file, {}, {}), json.loads(neutral(json.dumps(log.header)))
        for answer in log.answers.values():
            again.add(header, answer)
    record.write_text(record.read_text().replace(before, str(file_hash(provenance))))
    return results


def write_grade_votes() -> None:
    """Simulated votes that mean "has the higher grade", from which Fusion grows trees."""
    items, rng = pd.read_csv("items.csv", dtype={"id": str}), np.random.default_rng(0)
    given = items["grade"].map({"poor": 0, "fair": 1, "good": 2})
    by_rule = pd.qcut(items["ph"].rank(method="first"), 5, labels=False) % 3
    grade, (a, b) = given.fillna(by_rule).to_numpy(), rng.integers(120, size=(2, 900))
    choice = np.array(["b", "tie", "a"])[1 + np.sign(grade[a] - grade[b]).astype(int)]
    sides = {"item_a": items["id"].to_numpy()[a], "item_b": items["id"].to_numpy()[b]}
    pd.DataFrame(sides | {"choice": choice}).to_csv("grade_votes.csv", index=False)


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


def write_tables() -> None:
    """Sixty simulated items: plain, untidy with votes, and with three graders. And a series."""
    rng, rows = np.random.default_rng(0), np.arange(60)
    x, z, noise = rng.normal(size=(3, 60)).round(2)
    quality = x + z / 2 + noise / 2
    grade = np.digitize(quality, [-0.5, 0.5])
    ids = np.array([f"{row:03}" for row in rows])
    Path("every").mkdir()

    plain = pd.DataFrame({"item": ids, "x": x, "z": z, "hint": noise, "target": grade + 1})
    plain.to_csv("every/simulated_items.csv", index=False)
    for fold in (0, 1):
        table, tested = plain[["x", "z", "target"]], rows % 3 == fold
        table[~tested].to_csv(f"every/train_{fold}.csv", index=False)
        table[tested].to_csv(f"every/test_{fold}.csv", index=False)
    level = pd.Series(rng.normal(size=60).cumsum().round(3), name="level")
    level.to_csv("every/series.csv", index=False)

    left = rng.integers(60, size=300)
    right = (left + rng.integers(1, 60, size=300)) % 60
    gap = 2 * (quality[left] - quality[right]) + 0.5 + rng.logistic(size=300)
    votes = {"left": ids[left], "right": ids[right]}
    votes["winner"] = np.array(["right", "tie", "left"])[np.digitize(gap, [-0.3, 0.3])]
    votes["strength"] = np.array(["", "slightly", "much"])[np.digitize(abs(gap), [0.3, 3])]
    votes["rater"] = np.char.add("r", rng.integers(12, size=300).astype(str))
    for name in ("votes", "simulated_pairs"):
        pd.DataFrame(votes).to_csv(f"every/{name}.csv", index=False)

    kind = np.where(rows == 7, "rare", rng.choice(["cow", "goat", "sheep"], 60))
    untidy = pd.DataFrame({"id": ids, "kind": np.where(rows == 5, "", kind)})
    untidy["x"], untidy["z"] = np.where(rows % 13 == 2, np.nan, x), np.where(rows == 4, -999, z)
    words = np.array(["dull", "flat", "mild", "sound", "rich", "superb"])
    first, second = words[2 * grade + rng.integers(2, size=60)], rng.choice(words, 60)
    notes = [f"{a} and rather {b}" for a, b in zip(first, second, strict=True)]
    given = np.where(rows % 10 == 9, "", np.array(ORDER)[grade])
    batch = [f"b{row // 4}" for row in rows]
    untidy.assign(notes=notes, batch=batch, grade=given).to_csv("every/items.csv", index=False)

    marks = {}
    for at, grader in enumerate(["first", "second", "third"]):
        seen = quality + (at - 1) * 0.4 + rng.normal(size=60) * 0.3
        mark = np.array(ORDER)[np.digitize(seen, [-0.5, 0.5])]
        marks[grader] = np.where((rows >= 6) & (rows < 30) & (rows % 4 != at), mark, "")
    untidy.assign(**marks).to_csv("marked.csv", index=False)
    new = untidy[:10].assign(id="new" + untidy["id"])
    new.loc[0, "x"], new.loc[1, "kind"] = -999, "unseen"
    if file := missing("new-marked.csv"):
        pd.concat([untidy[:10], new]).to_csv(file, index=False)
    if file := missing("late-votes.csv"):
        late = pd.DataFrame(votes)[left < 10]
        late.assign(left="new" + late["left"]).to_csv(file, index=False)


def write_new_items() -> None:
    """Items that the example's models have seen, and the same again under new ids."""
    items = pd.read_csv("items.csv", dtype=str).drop(columns="grade")
    if file := missing("new-items.csv"):
        pd.concat([items[:10], items[:10].assign(id="new" + items["id"])]).to_csv(file, index=False)
    features = np.random.default_rng(0).normal(size=(len(items), 5)).astype(np.float32)
    np.save("features.npy", features)
    if file := missing("new-features.npy"):
        np.save(file, np.tile(features[:10], (2, 1)))
    if file := missing("new-outputs.jsonl"):
        items = pd.read_parquet("outputs/outputs.parquet").drop(columns="quality")[-4:]
        pd.concat([items, items.assign(prompt_id=99)]).to_json(file, orient="records", lines=True)


def missing(name: str) -> Path | None:
    return Path("samples", name) if name in sys.argv and not (SAMPLES / name).exists() else None


def write_samples() -> None:
    write_grade_votes()
    write_tables()
    write_new_items()
    if folder := missing("pictures"):
        write_pictures(folder)
    shutil.copytree("samples/pictures", "pictures")
    Path("costs.py").write_text(MEASURE)

    for name, (options, new) in MODELS.items():
        if file := missing(f"model-{MODEL_FORMAT}-{name}.ordcore"):
            command(f"grade {options} --out out.csv --save-model {file}")
            command(f"predict {file} samples/{new} --out {file.with_suffix('.csv')}")
    if file := missing(f"questions-{QUESTIONS_FORMAT}-share.csv"):
        command("suggest items.csv --spend 10 --raters 2 --out share.csv")
        shutil.copy("share-1.csv", file)
    if file := missing("questions-1-groups.csv"):
        command(f"suggest {OUTPUTS} --labels 2 --spend 20 --out {file}")
    if file := missing(f"vector-{VECTOR_FORMAT}.npz"):
        arrays = {"vector": np.array([0.5, -2], np.float32)}
        file.write_bytes(pack("embedding", VECTOR_FORMAT, {}, arrays))
    for name, config in RUNS.items():
        if file := missing(f"results-{RESULTS_FORMAT}{name}.zip"):
            results = run_study(config, Path(), f"results{name}")
            shutil.make_archive(str(file.with_suffix("")), "zip", results)
    if file := missing(f"results-{RESULTS_FORMAT}-every-study.zip"):
        run_study(EVERY_STUDY, Path("every"), "results")
        shutil.make_archive(str(file.with_suffix("")), "zip", "every")
    if file := missing(f"archive-{ARCHIVE_FORMAT}.zip"):
        command(f"archive {run_study(ARCHIVED, Path(), 'archived')} --out {file}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # The results record the path of their Python, and a sample must not hold this machine's.
        Path(scratch, "sitecustomize.py").write_text('import sys; sys.executable = "python"')
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        os.environ["PYTHONPATH"] = os.pathsep.join([scratch, str(SOURCE)])
        os.chdir(shutil.copytree(EXAMPLE, Path(scratch, "example")))
        Path("samples").symlink_to(SAMPLES)
        write_samples()


if __name__ == "__main__":
    main()
