"""Warn of what a config allows, and what the user is unlikely to mean."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping

from packaging.utils import canonicalize_name

from ordcore.core.errors import listing
from ordcore.pipeline.config.loading import Config, default_config, merged, presets
from ordcore.pipeline.dependencies.packages import installed_version
from ordcore.pipeline.methods.entries import words_in
from ordcore.pipeline.study import StudyJobs


def unused_key_notes(config: Config, chosen: Mapping[str, StudyJobs]) -> list[str]:
    keys_by_reason: dict[str, dict[str, None]] = defaultdict(dict)
    for key in _keys_set(config):
        owner = key.rpartition(".")[0] if key.startswith(("datasets.", "methods.")) else None
        readers = [
            jobs
            for name, jobs in chosen.items()
            if (owner or key.partition(".")[0]) in _parts_read(name, jobs)
        ]
        if not readers:
            reason = f"the chosen studies ({listing(chosen)}) do not use it"
            keys_by_reason[reason][owner or key] = None
        elif all(key in jobs.ignored for jobs in readers):
            keys_by_reason[readers[0].ignored[key]][key] = None
    for package in config.get("ignore_versions", []):
        if installed_version(canonicalize_name(package)) is None:
            keys_by_reason["no such package is installed"][f"{package} in ignore_versions"] = None
    return [
        f"No effect: {listing(keys)}, since {reason}." for reason, keys in keys_by_reason.items()
    ]


def unseen_code_notes(chosen: Mapping[str, StudyJobs]) -> list[str]:
    """A command's program is seen only if one of its words is the path of a file."""
    methods = {each.method: each.entry for jobs in chosen.values() for each in jobs.trainings}
    return [
        f"The command of {name} names no file, so no edit refits it. List its files in `inputs`."
        for name, entry in methods.items()
        if "command" in entry
        and "inputs" not in entry
        and not any(os.path.isfile(os.path.join(entry["folder"], w)) for w in words_in(entry))
    ]


def _parts_read(study: str, jobs: StudyJobs) -> set[str]:
    """The sections, datasets and methods that a study reads."""
    parts = {study, *(f"methods.{name}" for name in jobs.reported)}
    for each in jobs.trainings:
        parts |= {each.split.owner, f"datasets.{each.split.source.name}", f"methods.{each.method}"}
        if "like" in each.split.source.entry:
            parts.add(f"datasets.{each.split.source.entry['like']}")
    return parts


def _keys_set(config: Config) -> Iterator[str]:
    """Those whose value is neither the default's nor a preset's."""
    default = default_config()
    ours = [_flat(default), *(_flat(merged(default, each)) for each in presets().values())]
    for key, value in _flat(config).items():
        if not any(key in each and each[key] == value for each in ours):
            yield key


def _flat(config: Config) -> Config:
    sections = {name: part for name, part in config.items() if isinstance(part, dict)}
    for kind in ("datasets", "methods"):
        sections |= {f"{kind}.{name}": entry for name, entry in sections.pop(kind).items()}
    flat = {f"{name}.{key}": v for name, part in sections.items() for key, v in part.items()}
    # A method's folder is filled in for the user.
    return {
        key: v
        for key, v in flat.items()
        if not (key.startswith("methods.") and key.endswith(".folder"))
    }
