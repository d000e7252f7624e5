"""The steps that every study is built from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from ordcore.datasets import catalogue
from ordcore.errors import InputError, unknown_name
from ordcore.fingerprint import bytes_hash, module_file
from ordcore.storage import file_hash, value_hash
from ordcore.studies import methods
from ordcore.studies.config import Config
from ordcore.studies.steps import Step

# Keys of a method's entry that change only the summaries, or nothing.
NOT_FOR_TRAINING = ("baseline", "paper_tests", "folder")
TRIAL_KEYS = ("train_rows", "folds", "rolling", "rolling_months", "blocks")


class Planner:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.steps: dict[str, Step] = {}
        self._recipes: dict[str, str] = {}
        self._code: dict[str, tuple[dict[str, str], str]] = {}
        for name in config["datasets"].keys() & catalogue.datasets().keys():
            raise InputError(f"Dataset {name} is built in. Give yours another name.")

    def add(self, step: Step, modules: Sequence[str] = (), folder: Path | None = None) -> Step:
        """`modules` are those that the action loads by name, and so does not import."""
        if step.id in self.steps:
            return self.steps[step.id]
        sources = [module_file(module, folder) for module in (step.action, *modules)]
        step.context["sources"] = [str(file) for file in sources if file]
        step.context["folder"] = str(folder) if folder else None
        key = repr([sources, folder])
        if key not in self._code:
            try:
                code = step.current_code()
            except SyntaxError as error:
                raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}.") from None
            self._code[key] = code, bytes_hash(code, folder)
        step.code, step.context["bytes"] = self._code[key]
        inputs = {role: [self._recipes[f] for f in files] for role, files in step.inputs.items()}
        step.recipe = value_hash([step.id, step.params, step.code, inputs, step.outputs])
        self._recipes |= dict.fromkeys(step.outputs, step.recipe)
        self.steps[step.id] = step
        return step

    def known_datasets(self) -> dict[str, dict[str, Any]]:
        return catalogue.datasets() | dict(self.config["datasets"])

    def entry(self, dataset: str) -> dict[str, Any]:
        known = self.known_datasets()
        if dataset not in known:
            raise unknown_name("dataset", dataset, known)
        return dict(known[dataset])

    def table_entry(self, dataset: str, study: str) -> dict[str, Any]:
        if "window" in (entry := self.entry(dataset)):
            raise InputError(f"Dataset {dataset} is a series, which the {study} study cannot use.")
        return entry

    def method(self, name: str) -> dict[str, Any]:
        if name not in self.config["methods"]:
            raise unknown_name("method", name, self.config["methods"])
        return dict(self.config["methods"][name])

    def raw_file(self, file: str, dataset: str, source: Mapping[str, str] | Path) -> str:
        """A copy under work/raw of a download, or of a local file as it is now."""
        context = {"dataset": dataset, "mirror": self.config.get("mirror")}
        if isinstance(source, Path):
            try:
                params = {"sha256": file_hash(source)}
            except OSError as error:
                raise InputError(f"Dataset {dataset}: {source}: {error.strerror}.") from None
            if params["sha256"] is None:
                raise InputError(f"Dataset {dataset}: there is no file {source}.")
            context["path"] = str(source)
        else:
            params = {"url": source["url"], "sha256": source["sha256"].lower()}
        action, output = "ordcore.studies.download", f"work/raw/{file}"
        return self.add(
            Step("download", file, action, {}, [output], params, context=context)
        ).outputs[0]

    def bundled(self, file: str) -> str:
        return self.raw_file(file, file, catalogue.BUNDLED / file)

    def dataset(self, name: str) -> str:
        """The file of the encoded dataset."""
        entry = self.entry(name)
        if name in self.config["datasets"]:
            source = Path(entry["path"]) if "path" in entry else entry
            entry["file"] = Path(entry.get("path") or urlparse(entry["url"]).path).name
            raw, loader = [self.raw_file(f"own/{name}", name, source)], "ordcore.datasets.own"
        else:
            raw = [
                self.raw_file(file, name, catalogue.download_of(file) or catalogue.BUNDLED / file)
                for file in entry["files"]
            ]
            loader = "ordcore.datasets.built_in"
        unused = ("path", "url", "sha256", "rows", "features", *TRIAL_KEYS)
        return self.encoded(name, loader, {k: v for k, v in entry.items() if k not in unused}, raw)

    def encoded(self, name: str, loader: str, entry: Mapping[str, Any], raw: list[str]) -> str:
        step = Step(
            "standardize",
            name,
            "ordcore.studies.standardize",
            {"raw": raw},
            [f"work/data/{name}.npz"],
            {"loader": loader, "entry": entry},
            memory_mb=self.memory_mb(name),
        )
        return self.add(step, [loader]).outputs[0]

    def size(self, dataset: str) -> tuple[int, int]:
        """Rows and features. For a user's file, a guess from its length."""
        entry = self.known_datasets().get(dataset, {})
        if "path" in entry:
            return Path(entry["path"]).stat().st_size // 100 + 100, 20
        return entry.get("rows", 10_000), entry.get("features", 20)

    def memory_mb(self, dataset: str) -> int:
        rows, features = self.size(dataset)
        return 600 + rows * (features + 20) // 1500 + features**2 // 20

    def split(self, name: str, action: str, data: str, params: Mapping[str, Any]) -> str:
        """`name` is a protocol and a dataset, as in "comparisons/BS"."""
        dataset = name.partition("/")[2]
        step = Step(
            "split",
            name,
            action,
            {"data": [data]},
            [f"work/splits/{name}.npz"],
            {"seed": self.config["seed"], "dataset": dataset, **params},
            memory_mb=self.memory_mb(dataset),
        )
        return self.add(step).outputs[0]

    def train(
        self,
        study: str,
        name: str,
        method: Mapping[str, Any],
        split: str,
        protocol: str,
        settings: Mapping[str, Any],
        n_folds: int,
        fold_seconds: float,
    ) -> list[str]:
        """The manifests of the jobs that fit one method to every fold of one split."""
        splitter = next(step for step in self.steps.values() if split in step.outputs)
        dataset = splitter.params["dataset"]
        module, _, folder = methods.locate(method)
        params = {
            "protocol": protocol,
            "method": {key: value for key, value in method.items() if key not in NOT_FOR_TRAINING},
            "package": methods.package_version(method),
            "settings": dict(settings),
            "seed": self.config["seed"],
            "dataset": dataset,
        }
        context = {"study": study, "method": name, "config_folder": method.get("folder", ".")}
        per_job = self.config[study].get("folds_per_job") or n_folds
        manifests = []
        for part, first in enumerate(range(0, n_folds, per_job)):
            folds = list(range(first, min(first + per_job, n_folds)))
            job = f"{study}/{dataset}/{name}/{part}"
            step = Step(
                "train",
                job,
                "ordcore.studies.train",
                {**splitter.inputs, "split": [split]},
                [f"work/fits/{job}.json"],
                params | {"folds": folds},
                context=dict(context),
                memory_mb=self.memory_mb(dataset) + 200,
                seconds=3 + len(folds) * fold_seconds,
            )
            manifests += self.add(step, [protocol, module], folder).outputs
        return manifests

    def summarise(
        self,
        study: str,
        tabulator: str,
        inputs: dict[str, list[str]],
        params: Mapping[str, Any],
        tables: Sequence[str],
        figures: Sequence[str],
    ) -> None:
        """The statistics that the module `tabulator` works out, as tables and figures."""
        summary = f"work/statistics/{study}.json"
        self.add(Step("statistics", study, tabulator, inputs, [summary], dict(params)))
        files = [f"tables/{name}.{kind}" for name in tables for kind in ("csv", "md", "tex")]
        self.add(Step("tables", study, "ordcore.report.tables", {"summary": [summary]}, files, {}))
        files = [f"figures/{name}.{kind}" for name in figures for kind in ("png", "pdf")]
        drawer = f"ordcore.report.figures.{tabulator.split('.')[-2]}"
        self.add(Step("figures", study, drawer, {"summary": [summary]}, files, {}, seconds=15))
