"""Keep each fit's answers under a hash of the code, the parameters, the rows and the seed.

No name is part of that, so a fit is found again under another method's name, in another study, or
in a colleague's folder. The cache is no output of any rule, since Snakemake would delete it before
a rerun. A cached fit counts only while the files and packages that its method used are unchanged.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ordcore.core.files import Arrays
from ordcore.evaluation.predicting import MisleadingScoresWarning
from ordcore.pipeline.dependencies.recorded import Present
from ordcore.pipeline.dependencies.watch import Watch
from ordcore.pipeline.fits import usage
from ordcore.pipeline.fits.fit import Fitter
from ordcore.pipeline.fits.log_files import Log, decoded, encoded, seed_of
from ordcore.pipeline.layout import FIT_CACHE
from ordcore.pipeline.methods.entries import Method, is_built_in
from ordcore.pipeline.methods.errors import JobMustStop
from ordcore.pipeline.methods.estimators import in_its_folder
from ordcore.pipeline.provenance.environment import environment

MAX_WARNINGS = 20


@dataclass
class Tally:
    """What the fits of one fold took, whenever and wherever they were made."""

    n_fits: int = 0
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    peak_memory_mb: float = 0.0
    # That of the last fit.
    environment: dict[str, Any] | None = None
    # For each other folder that gave some of the fits, how many.
    reused: Counter[str] = field(default_factory=Counter)
    # How many of them this job made.
    n_new: int = 0


class FitCache(Fitter):
    """For one method in one job. Call `start_fold` before each fold."""

    def __init__(
        self,
        method_key: str,
        method: Method,
        watch: Watch,
        present: Present,
        other_folders: Sequence[str],
        git: Mapping[str, Any],
    ) -> None:
        super().__init__(self._watched)
        self._method = method
        self._watch, self._present, self._git = watch, present, git
        self._folder = Path(FIT_CACHE, method_key).absolute()
        # By seed, each file and the folder that it is taken from. Later ones are preferred.
        self._files: dict[str, list[tuple[Path, str | None]]] = defaultdict(list)
        for origin in (*reversed(other_folders), None):
            for file in sorted(Path(origin or "", FIT_CACHE, method_key).glob("*.fits")):
                self._files[seed_of(file)].append((file.absolute(), origin))
        self._header: dict[str, Any] = {}
        self._own_logs: list[Log] = []
        # The files that hold this job's fits, and those of them that it wrote.
        self.used: set[Path] = set()
        self._written: set[Path] = set()

    def start_fold(self, seed: int, afresh: bool = False) -> Tally:
        """`afresh` makes every fit again. The tally grows as the fold is fitted."""
        self._seed, self._tally = seed, Tally()
        self._logs: dict[Path | None, Log] = {}
        self._known: dict[str, tuple[Log, str | None]] = {}
        for file, origin in [] if afresh else self._files[str(seed)]:
            log, folder = Log.read(file), self._watch.seen()["folder"]
            if log and not any(self._present.changes(log.header["dependencies"], folder)):
                self._known |= dict.fromkeys(log.answers, (log, origin))
        return self._tally

    def answer(self, key: str, n_fits: int, work: Callable[[], Arrays]) -> Arrays:
        if key not in self._known:
            made = {"key": key, "n_fits": n_fits, **self._made(work, n_fits)}
            self._add(None, self._own_header(), made)
            self._tally.n_new += n_fits
        log, origin = self._known[key]
        if origin is not None:  # A copy, so that the other folder is not needed again.
            self._add(log, {"from": origin} | log.header, log.answers[key])
        log = self._known[key][0]
        self._count(log, answer := log.answers[key])
        for is_caution, message in answer["warnings"]:
            warnings.warn(message, MisleadingScoresWarning if is_caution else UserWarning, 1)
        return decoded(answer["arrays"])

    def discard_new(self) -> None:
        for file in self._written:
            file.unlink(missing_ok=True)

    @contextmanager
    def _watched(self, is_fit: bool = False) -> Iterator[None]:
        watching = nullcontext() if is_built_in(self._method) else self._watch.watching(is_fit)
        with in_its_folder(self._method), watching:
            yield

    def _made(self, work: Callable[[], Arrays], n_fits: int) -> dict[str, Any]:
        caught: list[warnings.WarningMessage]
        with (
            warnings.catch_warnings(record=True, action="always") as caught,
            self._watched(n_fits > 0),
        ):
            cpu, wall = usage.cpu_seconds() - usage.compile_seconds(), usage.wall_seconds()
            arrays = work()
            wall = usage.wall_seconds() - wall
            cpu = usage.cpu_seconds() - usage.compile_seconds() - cpu
        said = {(w.category is MisleadingScoresWarning, str(w.message)) for w in caught}
        return {
            "cpu_seconds": round(max(cpu, 0), 6),
            "wall_seconds": round(wall, 6),
            "peak_memory_mb": usage.peak_memory_mb(),
            "warnings": sorted(said, reverse=True)[:MAX_WARNINGS],
            "arrays": encoded(arrays),
        }

    def _own_header(self) -> dict[str, Any]:
        if self._header.get("dependencies") is not (used := self._watch.seen()):
            self._header = {"dependencies": used, "environment": environment(self._git)}
            # What seemed a dependency after one fit may have proved to be the method's output.
            for log in self._own_logs:
                if log.header["dependencies"]["files"].keys() - used["files"].keys():
                    self._write(log, self._header)
        return self._header

    def _add(self, source: Log | None, header: Mapping[str, Any], answer: dict[str, Any]) -> None:
        """Copies from each `source` go to a file of their own, which has that one's header."""
        name = source.file if source else None
        if name not in self._logs:
            self._logs[name] = log = Log.new(self._folder, self._seed)
            self._written.add(log.file)
            # Folds that differ only in their share of labels have the same seed.
            self._files[str(self._seed)].append((log.file, None))
            if source is None:
                self._own_logs.append(log)
        self._write(self._logs[name], header, answer)
        self._known[answer["key"]] = self._logs[name], None

    def _write(self, log: Log, header: Mapping[str, Any], *answers: dict[str, Any]) -> None:
        try:
            log.add(header, *answers)
        except OSError as error:
            raise JobMustStop(f"{self._folder} cannot be written: {error.strerror}.") from None

    def _count(self, log: Log, answer: Mapping[str, Any]) -> None:
        self.used.add(log.file)
        if log.file not in self._written or "from" in log.header:
            self._watch.adopt(log.header["dependencies"])
        tally = self._tally
        tally.n_fits += answer["n_fits"]
        tally.cpu_seconds += answer["cpu_seconds"]
        tally.wall_seconds += answer["wall_seconds"]
        tally.peak_memory_mb = max(tally.peak_memory_mb, answer["peak_memory_mb"])
        tally.environment = log.header["environment"]
        if "from" in log.header:
            tally.reused[log.header["from"]] += answer["n_fits"]
