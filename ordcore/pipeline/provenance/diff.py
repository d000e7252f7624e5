"""What changed between two finished runs: config, data, code, software and scores."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ordcore.core.code_hashes import is_our_file
from ordcore.pipeline.config.loading import without_paths
from ordcore.pipeline.layout import rule_of
from ordcore.pipeline.provenance.environment import commits
from ordcore.pipeline.provenance.finished import FinishedRun
from ordcore.storage.earlier.results import raw_file_name

# Scores that differ by less are equal.
TOLERANCE = 1e-9
KEYS = ["study", "dataset", "method", "measure"]
Facts = Mapping[str, str]


class Changes:
    """`config`, `data`, `code` and `software` hold a line for each change."""

    def __init__(self, first: Path, second: Path) -> None:
        before, after = FinishedRun(first), FinishedRun(second)
        both = _paired_scores(before.scores(), after.scores())
        # How many scores are in both runs and equal, and how many are in one run only.
        self.n_equal = int((~both["changed"]).sum())
        self.n_unmatched = int((both["_merge"] != "both").sum())
        # By KEYS: `before` and `after`, the means; and `n_changed` of `n`, the scores that differ.
        table = both.groupby(KEYS).agg(
            before=("before", "mean"),
            after=("after", "mean"),
            n_changed=("changed", "sum"),
            n=("changed", "size"),
        )
        self.scores = table[table["n_changed"] > 0].reset_index()
        # Our files, and packages, count if both runs used them. The config explains the others.
        code = _in_both(_code(before), _code(after), lambda file: not is_our_file(file))
        software = _in_both(_software(before), _software(after), lambda name: "commit" in name)
        self.config = list(_changed_values(_config(before), _config(after)))
        self.data = list(_changed_files(_data(before), _data(after)))
        self.code = list(_changed_files(*code))
        self.software = list(_changed_values(*software))


def _in_both(before: Facts, after: Facts, is_kept: Callable[[str], bool]) -> tuple[Facts, Facts]:
    """Without the keys that only one has, except those that `is_kept` accepts."""
    return (
        {key: value for key, value in before.items() if key in after or is_kept(key)},
        {key: value for key, value in after.items() if key in before or is_kept(key)},
    )


def _changed_values(before: Facts, after: Facts) -> Iterator[str]:
    for key in _differing(before, after):
        yield f"{key}: {before.get(key, '(not set)')} -> {after.get(key, '(not set)')}"


def _changed_files(before: Facts, after: Facts) -> Iterator[str]:
    """The user's own come first."""
    for file in sorted(_differing(before, after), key=is_our_file):
        only = "first" if file not in after else "second" if file not in before else None
        change = f"only in the {only} run" if only else "changed"
        yield f"{file}: {change}"


def _differing(before: Facts, after: Facts) -> list[str]:
    return [key for key in sorted({*before, *after}) if before.get(key) != after.get(key)]


def _config(run: FinishedRun) -> dict[str, str]:
    """Paths are left out, since their files are compared by content."""

    def flat(value: Any, key: str) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for name, inner in value.items():
                yield from flat(inner, f"{key}.{name}" if key else name)
        else:
            yield key, json.dumps(value, ensure_ascii=False).replace('"', "")

    return dict(flat(without_paths(run.config), ""))


def _data(run: FinishedRun) -> dict[str, str]:
    downloads = {job: each for job, each in run.records.items() if rule_of(job) == "download"}
    found: dict[str, str] = {}
    for job, record in downloads.items():
        name, params = raw_file_name(job, record), record["params"]
        members = {
            f"{name.removesuffix('.zip')}/{n}": s for n, s in params.get("members", {}).items()
        }
        found |= members or {name: params["sha256"]}
    for job, record in run.records.items():
        dataset = job.partition("/")[2]
        for key, encoder in record.get("encoders", {}).items():
            found[f"{key} of {dataset}"] = encoder["fingerprint"]
        if "pictures" in record:
            found[f"pictures of {dataset}"] = record["params"]["pictures"]
    return found


def _code(run: FinishedRun) -> dict[str, str]:
    """Files in different folders may share a name, so each name has all its hashes."""
    hashes: dict[str, set[str]] = {}
    for record in run.records.values():
        used = (each["files"] for each in record.get("dependencies", {}).values())
        for code in (record["code"], *record["params"].get("functions", {}).values(), *used):
            for file, sha256 in code.items():
                if sha256:
                    hashes.setdefault(file, set()).add(sha256)
    return {file: " ".join(sorted(each)) for file, each in hashes.items()}


def _software(run: FinishedRun) -> dict[str, str]:
    """Folds that were cached may be older than others, so each can have several values."""
    found: dict[str, set[str]] = {}
    for environment in run.environments():
        facts = commits(environment) | {"Python": environment["python"], **environment["packages"]}
        for name, value in facts.items():
            found.setdefault(name, set()).update(filter(None, [value]))
    for name, version in run.packages_used():
        found.setdefault(name, set()).add(version)
    return {name: " and ".join(sorted(values)) for name, values in found.items() if values}


def _paired_scores(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    keys = sorted({*before.columns, *after.columns} - {"value"})
    sides = []
    for name, scores in (("before", before), ("after", after)):
        scores = scores.reindex(columns=[*keys, "value"])
        if "repeat" in keys:  # A run with no repeats is the first repeat.
            scores["repeat"] = scores["repeat"].fillna(0)
        places = scores[keys].map(_as_key)
        sides.append(places.assign(**{name: scores["value"]}))
    both = sides[0].merge(sides[1], how="outer", on=keys, indicator=True)
    same = np.isclose(both["before"], both["after"], rtol=0, atol=TOLERANCE, equal_nan=True)
    both["changed"] = ~same | (both["_merge"] != "both")
    return both


def _as_key(value: Any) -> str:
    """The same text for 3 and 3.0, as a column with blanks is read as floats."""
    return value if isinstance(value, str) else "" if pd.isna(value) else repr(float(value))
