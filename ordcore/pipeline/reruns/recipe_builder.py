"""From a config to the recipe of every job. Which job reads which file is for the rules to say."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ordcore.core.code_hashes import PACKAGE, syntax_hash
from ordcore.core.errors import InputError, errors_about
from ordcore.core.files import file_hash, value_hash
from ordcore.datasets import catalogue
from ordcore.datasets.sources import ENCODER_KEYS, LOADERS, RawFile, Source, catalogue_file
from ordcore.inputs.options import listed
from ordcore.models.registry import METHODS
from ordcore.pipeline import user_functions
from ordcore.pipeline.config.loading import DATASET_PATHS, LOCATION_KEYS, Config, without_paths
from ordcore.pipeline.cost import estimate_training
from ordcore.pipeline.layout import rule_of
from ordcore.pipeline.methods import estimators
from ordcore.pipeline.methods.entries import Method, is_built_in
from ordcore.pipeline.methods.environments import Environment
from ordcore.pipeline.plan import Estimate, Plan, StudyPlan
from ordcore.pipeline.reruns.encoding import ENCODER_MEMORY_MB, EncodeInputs
from ordcore.pipeline.reruns.recipes import Code, Locations, Recipe
from ordcore.pipeline.study import Split, Study, StudyJobs, Training
from ordcore.pipeline.workflow_files import JOB_ENVIRONMENT

# The module that each rule runs, from which its code is hashed.
RULE_MODULES = {
    "download": "ordcore.pipeline.steps.download",
    "fetch_encoder": "ordcore.pipeline.steps.fetch_encoder",
    "environment": "ordcore.pipeline.steps.environment",
    "encode": "ordcore.pipeline.steps.encode",
    "standardize": "ordcore.pipeline.steps.standardize",
    "split": "ordcore.pipeline.steps.split",
    "train": "ordcore.pipeline.steps.train",
    "measure": "ordcore.pipeline.steps.measure",
    "statistics": "ordcore.pipeline.steps.statistics",
    "tables": "ordcore.report.studies.tables",
    "figures": "ordcore.report.figures.draw",
    "scores": "ordcore.pipeline.steps.scores",
    "report": "ordcore.report.studies.page",
    "provenance": "ordcore.pipeline.steps.provenance",
}
# Keys of a method's entry, and of a dataset's, that cannot change a fit or how a table is read.
NOT_FOR_TRAINING = ("baseline", "paper_tests", "folder", "resources", "variant_of")
NOT_FOR_LOADING: tuple[str, ...] = (*DATASET_PATHS, "url", "sha256", "licence", "rows", "features")
NOT_FOR_LOADING += (*catalogue.TRIAL_KEYS, *ENCODER_KEYS, "like")
BASE_MEMORY_MB = 600
# The code between the rows and the predictions: of every fit, of a command's, and of a fit in a
# method's own environment.
FIT_MODULE = "ordcore.pipeline.fits.fit"
COMMAND_MODULE, REMOTE_MODULE = (
    "ordcore.pipeline.methods.command",
    "ordcore.pipeline.methods.remote",
)


class RecipeBuilder:
    """Builds `plan` and each job's entry in `recipes`. Add the studies, and then the summaries."""

    def __init__(self, config: Config, git: dict[str, Any], uses_conda: bool = False) -> None:
        """`uses_conda` says that Snakemake runs every job in our own conda environment."""
        self._config, self._uses_conda = config, uses_conda
        self._methods: dict[str, tuple[tuple[str, Path | None], str]] = {}
        self._code: dict[tuple[object, ...], Code] = {}
        self._sources: dict[str, Source] = {}
        self.recipes: dict[str, Recipe] = {}
        self.study_jobs: dict[str, StudyJobs] = {}
        self.plan = Plan({k: v for k, v in config.items() if k not in LOCATION_KEYS}, git)

    def add_study(self, name: str, study: Study) -> None:
        if name not in self._config:
            raise InputError(f"The config has no section `{name}`, which that study needs.")
        wanted = self.study_jobs[name] = study.jobs(self._config)
        fits = [fit for each in wanted.trainings for fit in self._train(name, study, each)]
        owners = {each.split.source.name: each.split.owner for each in wanted.trainings}
        published = [wanted.published] if wanted.published else []
        for file in published:
            self._download(catalogue_file(file), file)
        for method, reported in wanted.reported.items():
            self._download(reported, method)
            published.append(reported.name)
        measures = {
            "measures": list(map(user_functions.short_form, wanted.measures)),
            "main": wanted.main_measure,
            "fits": value_hash(fits),
        }
        self._add(
            f"measure/{name}", measures, functions=wanted.measures, seconds=0.3 + len(fits) / 40
        )
        params = {**wanted.params, "inputs": value_hash([owners, published])}
        params["own_datasets"] = sorted(owners.keys() & self._config["datasets"].keys())
        self._add(f"statistics/{name}", params, Locations(f"{study.package}.statistics"))
        self._add(f"tables/{name}", {"tables": wanted.tables})
        if wanted.figures:
            drawings = Locations(f"ordcore.report.figures.{study.package.rpartition('.')[2]}")
            self._add(
                f"figures/{name}",
                {"figures": wanted.figures},
                drawings,
                seconds=len(wanted.figures),
            )
        self.plan.studies[name] = StudyPlan(
            owners, fits, published, list(wanted.tables), list(wanted.figures)
        )

    def add_summaries(self) -> None:
        """The jobs that span all studies."""
        self.plan.config["studies"] = list(self.plan.studies)
        fits = {"fits": value_hash([study.fits for study in self.plan.studies.values()])}
        templates = sorted((PACKAGE / "report" / "templates").glob("*"))
        self._add("scores", fits)
        # A user's own dataset may have the name of a built-in one.
        titles = {k: v for k, v in catalogue.titles().items() if k not in self._config["datasets"]}
        hashes = {file.name: file_hash(file) for file in templates}
        self._add("report", fits | {"templates": hashes, "titles": titles})
        self._add("provenance", fits | {"config": without_paths(self.plan.config)})

    def _add(
        self,
        job: str,
        params: Mapping[str, Any],
        locations: Locations | None = None,
        estimator: tuple[str, Path | None] = ("", None),
        memory_mb: int = BASE_MEMORY_MB,
        seconds: float = 0.3,
        functions: Sequence[str] = (),
    ) -> None:
        """`estimator` is the module of a training job's estimator, and its folder if a user's.

        Of `functions`, those that are a user's become part of the recipe.
        """
        locations = locations or Locations()
        if folders := {
            user_functions.short_form(each): user_functions.parts(each)[0].parent
            for each in filter(user_functions.is_function, functions)
        }:
            hashes = {each: user_functions.code_hashes(each, at) for each, at in folders.items()}
            params = {**params, "functions": hashes}
            locations.function_folders.update({each: str(at) for each, at in folders.items()})
        modules = list(filter(None, (RULE_MODULES[rule_of(job)], locations.module, estimator[0])))
        if self._uses_conda and (folders or rule_of(job) == "train"):
            params = {**params, "job_environment": file_hash(JOB_ENVIRONMENT)}
        code = self._code_of(modules, estimator[1])
        # Through JSON, so that the params equal those that a record gives back.
        self.recipes[job] = Recipe(json.loads(json.dumps(params)), code, locations)
        self.plan.jobs[job] = Estimate(memory_mb, seconds)

    def _code_of(self, modules: Sequence[str], folder: Path | None) -> Code:
        if (key := (*modules, folder)) not in self._code:
            self._code[key] = Code.of(modules, folder)
        return self._code[key]

    def _download(self, file: RawFile, dataset: str) -> None:
        try:
            hashes = list(map(file_hash, file.paths))
        except OSError as error:
            raise InputError(f"Dataset {dataset}: {error.filename}: {error.strerror}.") from None
        params: dict[str, Any] = {"url": file.url, "sha256": file.sha256}
        if file.members:
            members = dict(zip(file.members, hashes, strict=True))
            params = {"sha256": value_hash(members), "members": members}
        elif hashes:
            params = {"sha256": hashes[0]}
        if file.paths and not file.paths[0].is_relative_to(PACKAGE):
            self.plan.user_files[file.name] = list(map(str, file.paths))
        locations = Locations(
            source_file=os.path.commonpath(file.paths) if file.paths else None,
            members={name: str(path) for name, path in file.members.items()},
            mirror=self._config.get("mirror"),
            dataset=dataset,
        )
        self._add(f"download/{file.name}", params, locations)

    def _standardize(self, source: Source) -> None:
        if self._sources.setdefault(source.name, source) != source:
            raise InputError(f"Two different datasets are called {source.name}. Rename yours.")
        if source.name in self.plan.raw_files:
            return
        for file in source.files:
            self._download(file, source.name)
        self.plan.raw_files[source.name] = [file.name for file in source.files]
        entry = {key: value for key, value in source.entry.items() if key not in NOT_FOR_LOADING}
        params: dict[str, Any] = {"loader": source.loader, "entry": entry}
        if encoding := EncodeInputs.of(source):
            self._encode(source, params, encoding)
            params["is_encoded"] = True
        self._add(
            f"standardize/{source.name}",
            params,
            Locations(LOADERS[source.loader]),
            memory_mb=_memory_mb(source),
        )

    def _encode(self, source: Source, loading: Mapping[str, Any], encoding: EncodeInputs) -> None:
        folders = encoding.encoder_folders
        for name, params in encoding.fetches.items():
            where = Locations(dataset=source.name, encoder_folders=folders)
            self._add(f"fetch_encoder/{name}", params, where, seconds=600)
        self.plan.encoders[source.name] = list(encoding.fetches)
        self._add(
            f"encode/{source.name}",
            {**loading, "encoders": encoding.encoders, "pictures": encoding.pictures},
            Locations(
                LOADERS[source.loader],
                encoder_folders=folders,
                picture_folders=encoding.picture_folders,
            ),
            memory_mb=_memory_mb(source) + (ENCODER_MEMORY_MB if encoding.encoders else 500),
            seconds=encoding.seconds,
        )

    def _split(self, split: Split, n_folds: int) -> None:
        self._standardize(split.source)
        if (job := f"split/{split.owner}/{split.source.name}") in self.recipes:
            return
        # A dataset that is like another has its random streams, and so its folds, labels and pairs.
        dataset = split.source.entry.get("like", split.source.name)
        self._add(
            job,
            {"seed": self._config["seed"], "dataset": dataset, **split.params},
            Locations(split.module),
            memory_mb=_memory_mb(split.source, n_folds),
            seconds=60 if _learned_blocks(split.source) else 0.3,
            functions=split.functions,
        )

    def _train(self, name: str, study: Study, training: Training) -> Sequence[str]:
        """One job for all folds, or for every `folds_per_job` of them. Returns their names."""
        self._split(training.split, training.n_folds)
        source, entry = training.split.source, training.entry
        with errors_about(f"Method {training.method}"):
            estimator, fit_key = self._method(training.method, entry)
        params = {
            "study": name,
            "dataset": source.name,
            "split": training.split.owner,
            "method": {key: value for key, value in entry.items() if key not in NOT_FOR_TRAINING},
            "fit_key": fit_key,
            "settings": training.settings,
            "seed": self._config["seed"],
        }
        if "like" in source.entry:
            params["like"] = source.entry["like"]
        if training.method in self.plan.environments:
            params["environment"] = self.plan.environments[training.method]
        per_job = self._config[name].get("folds_per_job") or training.n_folds
        names = []
        for part, first in enumerate(range(0, training.n_folds, per_job)):
            folds = list(range(first, min(first + per_job, training.n_folds)))
            names.append(f"{name}/{source.name}/{training.method}/{part}")
            where = Locations(
                f"{study.package}.protocol",
                estimator_folder="." if is_built_in(entry) else entry.get("folder", "."),
                resources=entry.get("resources", {}),
                reuse=listed(self._config.get("reuse")),
            )
            job, memory_mb = f"train/{names[-1]}", _memory_mb(source, training.n_folds) + 200
            self._add(
                job, params | {"folds": folds}, where, estimator, functions=training.functions
            )
            self.plan.jobs[job] = estimate_training(training, len(folds), memory_mb)
        return names

    def _method(self, name: str, entry: Method) -> tuple[tuple[str, Path | None], str]:
        """Its module and folder, and a hash of what decides a fit, beside the point and rows."""
        if (known := json.dumps([name, entry])) in self._methods:
            return self._methods[known]
        if "resources" in entry:
            self.plan.resources[name] = entry["resources"]
        if environment := Environment.of(entry):
            self.plan.environments[name] = environment.name
            where = Locations(environment=environment.source)
            self._add(
                f"environment/{environment.name}", {"kind": environment.kind}, where, seconds=60
            )
        if "command" in entry:
            module, folder, called = (
                COMMAND_MODULE,
                None,
                [entry["command"], entry.get("probabilities")],
            )
        else:
            module, maker, folder = estimators.locate(entry)
            # For `ordcore.POM`, its own file and not the whole package.
            ours = {method.class_name: method.module for method in METHODS.values()}
            module = ours.get(maker, module) if module == "ordcore" else module
            called = [module, maker]
        code = self._code_of(
            [FIT_MODULE, module, *([REMOTE_MODULE] if environment else [])], folder
        )
        given = [entry.get("params", {}), entry.get("inputs", []), entry.get("scratch", [])]
        key = value_hash([called, given, code.hashes, syntax_hash(Path(estimators.__file__))])
        self._methods[known] = (module, folder), key[:16]
        return self._methods[known]


def _memory_mb(source: Source, n_folds: int = 1) -> int:
    rows, features = source.size
    # A split holds 100 components of each block for each row and fold, and is unpacked in memory.
    components = min(rows, 10_000) * _learned_blocks(source) * n_folds // 400
    return BASE_MEMORY_MB + rows * (features + 20) // 1500 + features**2 // 20 + components


def _learned_blocks(source: Source) -> int:
    """About how many sets of components each fold learns."""
    counts = {"text": 1, "encoder": 1, "image_encoder": 2}
    return sum(count for key, count in counts.items() if source.entry.get(key))
