"""The steps of the noise, active and votes studies."""

from pathlib import Path

from ordcore.errors import InputError
from ordcore.studies.comparisons.plan import fold_seconds, shared_split
from ordcore.studies.planner import Planner

STATISTICS = "ordcore.studies.beyond.statistics"


def plan_noise(planner: Planner) -> None:
    section, protocol = planner.config["noise"], planner.config["comparisons"]
    settings = {"flipped": sorted(section["flipped"]), "scaling": protocol["scaling"]}
    fits = []
    for dataset in section["datasets"]:
        split = shared_split(planner, dataset, "noise")
        for name in section["methods"]:
            method = planner.method(name)
            fits += planner.train(
                "noise",
                name,
                method,
                split,
                "ordcore.studies.beyond.noise",
                settings,
                protocol["folds"],
                len(section["flipped"]) * fold_seconds(planner, dataset, method),
            )
    planner.summarise("noise", STATISTICS, {"fits": fits}, {}, ["noise"], ["noise"])


def plan_active(planner: Planner) -> None:
    section = planner.config["active"]
    settings = {key: section[key] for key in ("start", "batch", "rounds", "label_cost")}
    fits = []
    for dataset in section["datasets"]:
        planner.table_entry(dataset, "active")
        split = _draws(
            planner, f"active/{dataset}", planner.dataset(dataset), section["draws"], 1 / 3
        )
        fits += planner.train(
            "active",
            "FUSION",
            {"estimator": "ordcore.Fusion"},
            split,
            "ordcore.studies.beyond.active",
            settings,
            section["draws"],
            2.0 * section["rounds"],
        )
    tables = ["active_savings", "active"]
    planner.summarise("active", STATISTICS, {"fits": fits}, settings, tables, ["active"])


def plan_votes(planner: Planner) -> None:
    section = planner.config["votes"]
    if "folder" not in section:
        raise InputError(
            "The votes study reads NAME_items.csv and NAME_pairs.csv from a folder. Name it in "
            "your config, as in: votes: {folder: path/to/data}"
        )
    fits = []
    for dataset in section["datasets"]:
        files = [Path(section["folder"], f"{dataset}_{part}.csv") for part in ("items", "pairs")]
        raw = [planner.raw_file(f"votes/{file.name}", dataset, file) for file in files]
        if dataset in planner.known_datasets():
            raise InputError(f"{dataset} in votes.datasets is another dataset's name. Rename it.")
        entry = {"id": "item", "target": "target"} | section["columns"].get(dataset, {})
        data = planner.encoded(dataset, "ordcore.datasets.voted", entry, raw)
        split = _draws(planner, f"votes/{dataset}", data, section["draws"], section["held_out"])
        for name in section["methods"]:
            fits += planner.train(
                "votes",
                name,
                planner.method(name),
                split,
                "ordcore.studies.beyond.votes",
                {"labels": section["labels"]},
                section["draws"],
                5.0,
            )
    planner.summarise("votes", STATISTICS, {"fits": fits}, {}, ["votes"], ["votes"])


def _draws(planner: Planner, name: str, data: str, draws: int, held_out: float) -> str:
    params = {"draws": draws, "held_out": held_out}
    return planner.split(name, "ordcore.studies.beyond.split", data, params)
