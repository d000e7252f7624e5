"""Make Snakemake's `config` mean what the same text means to `ordcore run`.

Snakemake reads YAML 1.1, in which 1e-3 is text and `no` is false, and it forgets which file a
relative path came from. After --config it reads 2026.10 as 2026.1, and a nested number as text.
So a value that is still as a file or --config gave it is read again from there.
"""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAMLError
from snakemake.common.configfile import load_configfile

from ordcore.core.errors import InputError, unknown_name
from ordcore.core.yaml_files import parse_yaml_as_text
from ordcore.pipeline.config import Config, load_config, parse_layer, read_layer
from ordcore.pipeline.config_schema import Schema, config_schema
from ordcore.pipeline.study import Studies


class Reading(NamedTuple):
    """A value in one config file or setting, as Snakemake read it and as ordcore does."""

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
    schema, given = config_schema(studies), _plain(given)
    readings = [each for file in files for each in _file_readings(file, given, schema)]
    readings += [each for text in settings for each in _setting_readings(text, given, schema)]
    layer = dict(_as_written(given, readings))
    preset = layer.pop("preset", None)
    layer.pop("pathvars", None)
    for key in sorted(layer.keys() - schema["properties"].keys()) if shared else []:
        hint = str(unknown_name("key", key, schema["properties"])).partition(" Valid:")[0]
        print(f"ordcore leaves this to your own rules: {hint}", file=sys.stderr)
        del layer[key]
    return load_config(studies, preset, overrides=layer)


def _as_written(given: Any, readings: Sequence[Reading]) -> Any:
    if not isinstance(given, dict):
        return next((each.ordcore for each in reversed(readings) if each.snakemake == given), given)
    readings = [each for each in readings if all(isinstance(part, dict) for part in each)]
    if readings and readings[-1].snakemake == given:  # Keys such as 007 are kept as written too.
        return readings[-1].ordcore
    written = {}
    for key, value in given.items():
        having = [each for each in readings if key in each.snakemake and key in each.ordcore]
        written[key] = _as_written(value, [Reading(a[key], b[key]) for a, b in having])
    # A method's `estimator` is named from the folder of the file that gave it.
    for each in readings if "folder" not in given else []:
        if "folder" in each.ordcore and each.snakemake.get("estimator") == given.get("estimator"):
            written["folder"] = each.ordcore["folder"]
    return written


def _file_readings(file: Path, given: Config, schema: Schema) -> Iterator[Reading]:
    if "__use_yte__" in file.read_text(errors="replace"):  # A template: only Snakemake reads it.
        return
    for keys, section in _sections(_plain(load_configfile(file)), given):
        try:
            yield Reading(section, read_layer(file, schema, keys))
        except KeyError:
            raise InputError(
                f"{file}: Snakemake reads a heading as {'.'.join(keys)}. Put it in quotes."
            ) from None


def _setting_readings(setting: str, given: Config, schema: Schema) -> Iterator[Reading]:
    key, _, text = setting.partition("=")
    if key in ("out", "mirror") and isinstance(given.get(key), int | float):
        yield Reading({key: given[key]}, {key: text})
    elif text.startswith(("{", "[")):
        document = f"{key}: {text}"
        with suppress(YAMLError):  # Then Snakemake has kept it as text.
            for keys, section in _sections(parse_yaml_as_text(document), given):
                yield Reading(section, parse_layer(document, f"--config {key}", schema, keys))
    else:
        yield Reading({key: text}, {key: text})


def _sections(content: Config, given: Config) -> list[tuple[tuple[str, ...], Config]]:
    """Each mapping, at any depth, that a module's config may come from; the most alike last."""

    def walk(keys: tuple[str, ...], section: Config) -> Iterator[tuple[tuple[str, ...], Config]]:
        if section.keys() & given.keys():
            yield keys, section
        for key, value in section.items():
            if isinstance(value, dict):
                yield from walk((*keys, key), value)

    def alike(section: Config) -> int:
        return sum(key in section and section[key] == value for key, value in given.items())

    return sorted(walk((), content), key=lambda found: alike(found[1]))


def _plain(config: Mapping[str, Any]) -> Config:
    return dict(json.loads(json.dumps(config, default=str)))
