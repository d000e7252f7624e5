"""`ordcore trace`, `verify`, `diff` and `archive`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ordcore.core import progress


def trace(
    file: Annotated[Path, typer.Argument(help="A table, figure or other file of a run.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every record in full.")] = False,
) -> None:
    """Walk from a result back to the raw downloads."""
    from ordcore.pipeline.provenance import trace as tracing

    found = tracing.trace(file)
    if as_json:
        print(json.dumps(found, indent=1))
        return
    state = {"intact": "as recorded", "changed": "CHANGED since it was made", "missing": "MISSING"}
    print(f"{found['file']}  sha256 {found['sha256'][:12]}  {state[found['state']]}")
    software = None
    for step in found["steps"]:
        if software != (software := _software(step["environment"])):
            print(f"\nWith {software}:")
        print(f"  {step['step']}  {_details(step)}")


def _software(environment: dict[str, Any]) -> str:
    from ordcore.pipeline.provenance.environment import commit_text

    parts = [f"Python {environment['python']}"]
    for whose, git in (
        ("your", environment["git"].get("config")),
        ("ordcore's", environment["git"]),
    ):
        parts += [f"{whose} commit {text}" for text in filter(None, [commit_text(git)])]
    return ", ".join(parts if parts[1:] else [*parts, "no git commit"])


def _details(step: dict[str, Any]) -> str:
    from ordcore.core.files import value_hash

    params = step["params"]
    if "sha256" in params:
        return f"sha256 {params['sha256']}  from {params.get('url') or step.get('copied_from')}"
    parts = [f"seed {params['seed']}"] if "seed" in params else []
    if step["folds"]:
        parts += [params["method"]["estimator"], f"{len(step['folds'])} folds"]
    if len(step["inputs"]) <= 2:
        parts += [f"{file} {sha256[:12]}" for file, sha256 in step["inputs"].items()]
    parts.append(f"code {value_hash(step['code'])[:12]}")
    return ", ".join([*parts, f"{step['seconds']:.1f} s", f"{step['peak_memory_mb']:.0f} MiB"])


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    sample: Annotated[int, typer.Option(min=0, help="How many folds to refit.")] = 5,
    seed: Annotated[int | None, typer.Option(min=0, help="Fixes the sample.")] = None,
) -> None:
    """Re-hash every file of a run, and refit a sample of its folds."""
    from ordcore.pipeline.provenance import verify as verifying
    from ordcore.studies.registry import STUDIES

    checked = verifying.verify(folder, sample, seed, STUDIES)
    print(f"Hashed {checked.n_files} files, and refitted {len(checked.refitted)} folds.")
    for file in checked.refitted:
        print(f"  refitted {file}")
        if revised := checked.revised.get(file):
            instead = "the models it stored" if revised.has_models else "only its scores"
            print(
                f"    Its method was revised since, and changes {revised.n_changed} of "
                f"{revised.n_predictions} predictions, so {instead} were checked instead."
            )
    for place, came_along in checked.code_folders.items():
        if came_along:
            print(f"  checked the study's own code in {place}")
        else:
            warning = f"The study's own code is not with these results. Checked that in {place}."
            print(f"Warning: {warning}", file=sys.stderr)
    for url in checked.by_url:
        print(f"  not refitted, as the archive gives its data only by address: {url}")
    for problem in checked.problems:
        print(f"Mismatch: {problem}.", file=sys.stderr)
    if checked.problems:
        raise typer.Exit(1)
    print("Everything matches.")


def diff(
    first: Annotated[Path, typer.Argument(metavar="DIR", help="The earlier results folder.")],
    second: Annotated[Path, typer.Argument(metavar="DIR", help="The later one.")],
    show_all: Annotated[bool, typer.Option("--all", help="Do not shorten long lists.")] = False,
) -> None:
    """Say what changed between two runs, in config, data, code and scores."""
    from ordcore.pipeline.provenance.diff import Changes
    from ordcore.report.studies.changes import changes_text

    with progress.stage("Comparing the runs"):
        changes = Changes.between(first, second)
    print(changes_text(changes, show_all))


def archive(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="The archive to write.")],
) -> None:
    """Pack a run with its config, code, data and package versions, as an RO-Crate."""
    from ordcore.pipeline.provenance.archive import write_archive
    from ordcore.studies.registry import STUDIES

    with progress.stage("Packing the archive"):
        contents = write_archive(folder, out, STUDIES)
    print(f"Wrote {out}: {contents.n_files} files, {out.stat().st_size / 2**20:.1f} MiB.")
    for file in contents.code:
        print(f"  your code: {file}")
    for url in contents.by_url:
        print(f"  by URL and hash only, as its licence is unknown: {url}")
