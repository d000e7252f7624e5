"""What a study is to the pipeline, and how it says what to train."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.resources import files
from typing import Any

from ordcore.core.yaml_files import parse_yaml
from ordcore.datasets.sources import RawFile, Source
from ordcore.evaluation.measures import DEFAULT_MEASURES


@dataclass(frozen=True)
class Split:
    """How one dataset is divided. Studies that name the same `owner` share the file."""

    owner: str
    source: Source
    # It has `make_split(dataset, params)`. The params gain `seed`, `dataset` and `functions`.
    module: str
    params: Mapping[str, Any]
    # The user's functions that it calls, as the config names them.
    functions: Sequence[str] = ()


@dataclass(frozen=True)
class Training:
    """One method, fitted to every fold of one split."""

    split: Split
    method: str
    # The method's entry in the config.
    entry: Mapping[str, Any]
    # What the study's `fit_fold` finds in `task.settings`.
    settings: Mapping[str, Any]
    n_folds: int
    # For the estimate of its cost: the grid searches in a fold, and the inner folds of each; and
    # whether the winners are asked for probabilities.
    searches: int = 1
    inner_folds: int = 3
    has_probabilities: bool = False
    # The user's functions that it calls, as the config names them.
    functions: Sequence[str] = ()


@dataclass(frozen=True)
class StudyJobs:
    trainings: Sequence[Training]
    # The keys of the summary's tables and captions, which become the names of their files.
    tables: Sequence[str]
    figures: Sequence[str] = ()
    # What the study's `summarise` finds in `results.params`.
    params: Mapping[str, Any] = field(default_factory=dict)
    # A bundled file of a paper's results.
    published: str | None = None
    # As the config names them; and the name of the one that the verdict is about.
    measures: Sequence[str] = DEFAULT_MEASURES
    main_measure: str = "mae"
    # Dotted keys of the config that the study reads past, each with the reason.
    ignored: Mapping[str, str] = field(default_factory=dict)
    # For each method whose `scores` are published ones, the user's file of them.
    reported: Mapping[str, RawFile] = field(default_factory=dict)


@dataclass(frozen=True)
class Study:
    """A package with four files. Each is loaded only by the jobs that need it.

    schema.yaml     the JSON Schema of its section of the config
    jobs.py         `jobs(config) -> StudyJobs`
    protocol.py     `fit_fold(task, fold) -> FoldResult`
    statistics.py   `summarise(results) -> Summary`
    """

    package: str
    # Where several studies share a package, this one's name. Its schema is then NAME.yaml, and
    # `jobs` is also given the name.
    variant: str = ""

    def schema(self) -> dict[str, Any]:
        file = files(self.package) / f"{self.variant or 'schema'}.yaml"
        return dict(parse_yaml(file.read_text()))

    def jobs(self, config: Mapping[str, Any]) -> StudyJobs:
        jobs: Callable[..., StudyJobs] = import_module(f"{self.package}.jobs").jobs
        return jobs(config, self.variant) if self.variant else jobs(config)


Studies = Mapping[str, Study]
