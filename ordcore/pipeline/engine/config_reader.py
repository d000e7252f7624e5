"""Make Snakemake's `config` mean what the same text means to `ordcore run`.

Snakemake reads YAML 1.1, in which 1e-3 is text and `no` is false, and it forgets which file a
relative path came from. After --config it reads 2026.10 as 2026.1, and a nested number as text.
So a value that is still as a file or --config gave it is read again from there.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAMLError
from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from ordcore.core.errors import InputError, unknown_name
from ordcore.core.yaml_files import parse_yaml_as_text
from ordcore.pipeline.config.loading import Config, load_config, parse_layer, plain_copy, read_layer
from ordcore.pipeline.config.schema import Schema, config_schema
from ordcore.pipeline.study import Studies

# The keys that lead to a part of the user's config. A module is often given one such section.
Keys = tuple[str, ...]


class Reading(NamedTuple):
    """A value in a section of one file or setting, as Snakemake read it and as ordcore does."""

    section: Keys
    snakemake: Any
    ordcore: Any


def config_from_snakemake(
    given: Mapping[str, Any],
    files: Sequence[Path],
    studies: Studies,
    shared: bool,
    settings: Sequence[str] = (),
) -> Config:
    """Later `files` take precedence, and then the KEY=VALUE `settings` of --config.

    `shared` says that a user's rules have keys in `given` too.
    """
    schema, given = config_schema(studies), plain_copy(given)
    readings = [each for file in files for each in _file_readings(file, given, schema)]
    readings += [each for text in settings for each in _setting_readings(text, given, schema)]
    layer = dict(_as_written(given, _of_sections_given_whole(given, readings) or readings))
    preset = layer.pop("preset", None)
    layer.pop("pathvars", None)
    for key in sorted(layer.keys() - schema["properties"].keys()) if shared else []:
        hint = str(unknown_name("key", key, schema["properties"])).partition(" Valid:")[0]
        print(f"ordcore leaves this to your own rules: {hint}", file=sys.stderr)
        del layer[key]
    return load_config(studies, preset, overrides=layer)


def _of_sections_given_whole(given: Config, readings: Sequence[Reading]) -> list[Reading]:
    """Empty if the Snakefile has changed a section or put several together."""
    sections: dict[Keys, Config] = {}
    for each in readings:
        update_config(sections.setdefault(each.section, {}), each.snakemake)
    return [each for each in readings if sections[each.section] == given]


def _as_written(given: Any, readings: Sequence[Reading], keys: Keys = ()) -> Any:
    latest = list({each.section: each for each in readings}.values())
    same = [each for each in latest if each.snakemake == given]
    if not isinstance(given, dict):
        return _only_meaning(same, keys) if same else given
    if same and all(each in same and each.ordcore == same[0].ordcore for each in latest):
        return same[0].ordcore  # Keys such as 007 are kept as written too.
    written = {key: _as_written(given[key], _under(key, readings), (*keys, key)) for key in given}
    is_method = keys[:-1] == ("methods",)
    if is_method and "folder" not in given and (folders := _estimator_folders(given, readings)):
        written["folder"] = _only_meaning(folders, (*keys, "estimator"))
    return written


def _estimator_folders(method: Config, readings: Sequence[Reading]) -> list[Reading]:
    """A method's code is named from the folder of the file that gave it: each section's last."""
    folders = {
        each.section: each._replace(ordcore=each.ordcore["folder"])
        for each in readings
        if any(
            named.snakemake == method.get(key)
            for key in ("estimator", "command")
            for named in _under(key, [each])
        )
    }
    return list(folders.values())


def _under(key: str, readings: Sequence[Reading]) -> list[Reading]:
    return [
        Reading(section, snakemake[key], ordcore[key])
        for section, snakemake, ordcore in readings
        if all(isinstance(part, dict) and key in part for part in (snakemake, ordcore))
    ]


def _only_meaning(readings: Sequence[Reading], keys: Keys) -> Any:
    first = readings[0]
    for other in readings:
        if other.ordcore != first.ordcore:
            places = [".".join((*each.section, *keys)) for each in (first, other)]
            raise InputError(
                f"Cannot tell whether this module was given {places[0]} ({first.ordcore}) or "
                f"{places[1]} ({other.ordcore}), which look the same to Snakemake. Write them "
                "differently, for example as absolute paths."
            )
    return first.ordcore


def _file_readings(file: Path, given: Config, schema: Schema) -> Iterator[Reading]:
    if "__use_yte__" in file.read_text(errors="replace"):  # A template: only Snakemake reads it.
        return
    for keys, section in _sections(plain_copy(load_configfile(file)), given):
        try:
            yield Reading(keys, section, read_layer(file, schema, keys))
        except KeyError:
            raise InputError(
                f"{file}: Snakemake reads a heading as {'.'.join(keys)}. Put it in quotes."
            ) from None


def _setting_readings(setting: str, given: Config, schema: Schema) -> Iterator[Reading]:
    key, _, text = setting.partition("=")
    if text.startswith(("{", "[")):
        document = f"{key}: {text}"
        with suppress(YAMLError):  # Then Snakemake has kept it as text.
            for keys, section in _sections(parse_yaml_as_text(document), given):
                yield Reading(keys, section, parse_layer(document, f"--config {key}", schema, keys))
    elif isinstance(number := given.get(key), int | float):
        yield Reading((), {key: number}, {key: text if key in ("out", "mirror") else number})
    else:
        yield Reading((), {key: text}, {key: text})


def _sections(content: Config, given: Config, keys: Keys = ()) -> Iterator[tuple[Keys, Config]]:
    """Each mapping, at any depth, that some of `given` may come from."""
    if content.keys() & given.keys():
        yield keys, content
    for key, value in content.items():
        if isinstance(value, dict):
            yield from _sections(value, given, (*keys, key))
