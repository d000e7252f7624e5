"""Make Snakemake's `config` mean what the same text means to `ordcore run`.

Snakemake reads YAML 1.1, in which 1e-3 is text and `no` is false, and it forgets which file a
relative path came from. So a value that is still as a file gave it is read again from that file.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from ordcore.pipeline.config import Config, load_config, read_layer
from ordcore.pipeline.config_schema import config_schema
from ordcore.pipeline.study import Studies


def config_from_snakemake(
    given: Mapping[str, Any], files: Sequence[Path], studies: Studies
) -> Config:
    schema = config_schema(studies)
    theirs: Config = {}
    ours: Config = {}
    for file in files:
        content = load_configfile(file)
        # A module is often given one section of the user's file.
        section = next((key for key, value in content.items() if value == given), None)
        part = content if section is None else content[section]
        if part.keys() & given.keys() and "__use_yte__" not in file.read_text(errors="replace"):
            update_config(theirs, _plain(part))
            update_config(ours, read_layer(file, schema, section))
    layer = _as_written(_plain(given), theirs, ours) | _numbers_from_command_line(given)
    preset = layer.pop("preset", None)
    layer.pop("pathvars", None)
    # The user's own rules may have keys here too. One that is nearly ours is taken for a typo.
    for key in layer.keys() - schema["properties"].keys():
        if not get_close_matches(key, [*schema["properties"], "preset"], cutoff=0.75):
            print(f"ordcore leaves the config key {key!r} to your own rules.", file=sys.stderr)
            del layer[key]
    return load_config(studies, preset, overrides=layer)


def _as_written(given: Any, theirs: Any, ours: Any) -> Any:
    if given == theirs:
        return ours
    if not all(isinstance(each, dict) for each in (given, theirs, ours)):
        return given
    return {key: _as_written(given[key], theirs.get(key), ours.get(key)) for key in given} | {
        key: ours[key] for key in ours.keys() - theirs.keys() - given.keys()
    }


def _numbers_from_command_line(given: Mapping[str, Any]) -> dict[str, str]:
    """`--config out=2026.10` arrives as 2026.1, which would be another folder."""
    settings = (argument.removeprefix("--config=").partition("=") for argument in sys.argv)
    return {
        key: text
        for key, _, text in settings
        if key in ("out", "mirror") and isinstance(given.get(key), int | float)
    }


def _plain(config: Mapping[str, Any]) -> Config:
    return dict(json.loads(json.dumps(config, default=str)))
