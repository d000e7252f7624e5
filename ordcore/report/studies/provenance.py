"""What `trace`, `verify` and `archive` print."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordcore.core.errors import listing
from ordcore.core.files import value_hash
from ordcore.pipeline.methods.entries import reference_of
from ordcore.pipeline.provenance.environment import commits

if TYPE_CHECKING:  # `trace` needs none of the models, which are slow to import.
    from ordcore.pipeline.provenance.verify import Checked

MAX_FILES = 20


def describe_trace(found: dict[str, Any]) -> Iterator[str]:
    state = {"intact": "as recorded", "changed": "CHANGED since it was made", "missing": "MISSING"}
    yield f"{found['file']}  sha256 {found['sha256'][:12]}  {state[found['state']]}"
    software = None
    for step in found["steps"]:
        if software != (software := _software(step["environment"])):
            yield f"\nWith {software}:"
        yield f"  {step['step']}  {_details(step)}"
        yield from (f"    {line}" for line in _further_details(step))


def describe_checks(checked: "Checked") -> Iterator[str]:
    yield f"Hashed {checked.n_files} files, and refitted {len(checked.refitted)} folds."
    for file in checked.refitted:
        yield f"  refitted {file}"
        if revised := checked.revised.get(file):
            instead = "the models it stored" if revised.has_models else "only its scores"
            yield (
                f"    Its method was revised since, and changes {revised.n_changed} of "
                f"{revised.n_predictions} predictions, so {instead} were checked instead."
            )
    for place in filter(checked.code_folders.get, checked.code_folders):
        yield f"  checked the study's own code in {place}"
    if checked.n_with_code:
        yield (
            f"  not refitted, as they run code that is not ordcore's: {checked.n_with_code} of the "
            "training jobs. If you trust that code, add --run-code."
        )
    for url in checked.by_url:
        yield f"  not refitted, as the archive gives its data only by address: {url}"
    for file in checked.withheld:
        yield f"  not refitted, as the archive has only the hash of a file that they read: {file}"
    if not checked.problems:
        yield (
            "Everything matches." if checked.refitted else "The hashes match. Nothing was refitted."
        )


def describe_problems(checked: "Checked") -> Iterator[str]:
    for place in (place for place, came_along in checked.code_folders.items() if not came_along):
        yield f"Warning: The study's own code is not with these results. Checked that in {place}."
    yield from (f"Warning: {upgrade}." for upgrade in checked.upgrades)
    yield from (f"Mismatch: {problem}." for problem in checked.problems)


def describe_archive(file: Path, contents: Any) -> Iterator[str]:
    yield f"Wrote {file}: {contents.n_files} files, {file.stat().st_size / 2**20:.1f} MiB."
    yield from (f"  your code: {each}" for each in contents.code)
    yield from (f"  by hash only: {file}, since {why}" for file, why in contents.withheld.items())
    for dataset, tables in contents.tables.items():
        # The partitions of a dataset all have the same columns.
        for table in {tuple(each.kept): each for each in reversed(tables) if each}.values():
            yield f"  your data: {table.name}, of {dataset}, with {listing(table.kept, 1000)}"
            if table.dropped:
                yield f"    left out: {listing(table.dropped, 1000)}"
            if table.n_raters:
                yield f"    {table.n_raters} names of raters are replaced by numbers"
    yield from (
        f"  by URL and hash only, as its licence is unknown: {url}" for url in contents.by_url
    )


def _software(environment: dict[str, Any]) -> str:
    parts = [f"{name} {commit}" for name, commit in commits(environment).items()]
    return ", ".join([f"Python {environment['python']}", *(parts or ["no git commit"])])


def _details(step: dict[str, Any]) -> str:
    params = step["params"]
    if "sha256" in params:
        return f"sha256 {params['sha256']}  from {params.get('url') or step.get('copied_from')}"
    parts = [f"seed {params['seed']}"] if "seed" in params else []
    if step["folds"]:
        parts += [reference_of(params["method"]), f"{len(step['folds'])} folds"]
    if len(step["inputs"]) <= 3:
        parts += [f"{file} {sha256[:12]}" for file, sha256 in step["inputs"].items()]
    parts.append(f"code {value_hash(step['code'])[:12]}")
    return ", ".join([*parts, f"{step['seconds']:.1f} s", f"{step['peak_memory_mb']:.0f} MiB"])


def _further_details(step: dict[str, Any]) -> Iterator[str]:
    for used in step.get("dependencies", {}).values():
        files = {name: sha256 for name, sha256 in used["files"].items() if sha256}
        yield from (f"used {name} {files[name][:12]}" for name in list(files)[:MAX_FILES])
        if len(files) > MAX_FILES:
            yield f"used {len(files) - MAX_FILES} more files; --json shows them"
        if used["packages"]:
            yield f"with {listing(map(' '.join, used['packages'].items()), 100)}"
    if "contents" in step:
        yield f"holds {listing(step['contents'], 5)}"
    reused = sum((Counter(fold.get("reused", {})) for fold in step["folds"].values()), Counter())
    yield from (f"reused {count} fits from {folder}" for folder, count in reused.items())
    failed = {p: e for f in step["folds"].values() for p, e in f.get("passed_over", {}).items()}
    yield from (f"passed over {point}: {error}" for point, error in failed.items())
