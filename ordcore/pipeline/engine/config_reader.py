"""Make Snakemake's `config` mean what the same text means to `ordcore run`.

Snakemake reads YAML 1.1, in which 1e-3 is text and `no` is false, and it forgets which file a
relative path came from. So a value that is still as a file gave it is read again from that file.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.common.configfile import load_configfile

from ordcore.core.errors import unknown_name
from ordcore.pipeline.config import Config, load_config, read_layer
from ordcore.pipeline.config_schema import config_schema
from ordcore.pipeline.study import Studies


class Reading(NamedTuple):
    """A value in one config file, as Snakemake read it and as ordcore does."""

    snakemake: Any
    ordcore: Any


def config_from_snakemake(
    given: Mapping[str, Any], files: Sequence[Path], studies: Studies, shared: bool
) -> Config:
    """Later `files` take precedence. `shared` says that a user's rules have keys in it too."""
    schema, readings = config_schema(studies), []
    for file in files:
        content = load_configfile(file)
        # A module is often given one section of the user's file.
        section = next((key for key, value in content.items() if value == given), None)
        part = content if section is None else content[section]
        if part.keys() & given.keys() and "__use_yte__" not in file.read_text(errors="replace"):
            readings.append(Reading(_plain(part), read_layer(file, schema, section)))
    layer = _as_written(_plain(given), readings) | _from_command_line(given)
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


def _from_command_line(given: Mapping[str, Any]) -> dict[str, str]:
    """The paths after --config, as typed. `out=2026.10` arrives as 2026.1, another folder."""
    settings = (argument.removeprefix("--config=").partition("=") for argument in sys.argv)
    return {
        key: text
        for key, _, text in settings
        if key in ("out", "mirror")
        and (given.get(key) == text or isinstance(given.get(key), int | float))
    }


def _plain(config: Mapping[str, Any]) -> Config:
    return dict(json.loads(json.dumps(config, default=str)))
