"""The config: the defaults, then a preset, then the user's files, merged key by key and checked."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ruamel.yaml import YAMLError

from ordcore.core.errors import InputError, unknown_name
from ordcore.core.yaml_files import parse_yaml, parse_yaml_as_text
from ordcore.datasets.sources import ENCODER_KEYS
from ordcore.inputs.options import listed
from ordcore.inputs.tables.text_files import decode
from ordcore.models.registry import METHODS
from ordcore.pipeline.config.schema import Schema, check_config, config_schema, numbers_for_text
from ordcore.pipeline.methods.entries import KINDS, is_built_in, with_variants
from ordcore.pipeline.study import Studies
from ordcore.pipeline.user_functions import is_function, parts, short_form
from ordcore.pipeline.workflow_files import DEFAULT_CONFIG, PRESETS

Config = dict[str, Any]
# The keys of a dataset's entry that name files.
DATASET_PATHS = ("path", "comparisons", "grades", "train", "test")
# The top-level keys that name folders. They change no result.
LOCATION_KEYS = ("out", "mirror", "reuse")


def load_config(
    studies: Studies,
    preset: str | Sequence[str] | None = None,
    files: Iterable[Path] = (),
    overrides: Mapping[str, Any] | None = None,
) -> Config:
    """Paths become absolute: from a file's own folder, or for `overrides` from the current one."""
    config, schema = default_config(), config_schema(studies)
    for name in listed(preset):
        if name not in (known := presets()):
            raise unknown_name("preset", name, known)
        config = merged(config, known[name])
    layers = [read_layer(file, schema) for file in files]
    layers.append(_with_names_and_paths(plain_copy(overrides or {}), {}, schema, Path.cwd()))
    built_in = config["methods"]
    for layer in layers:
        config = _without_replaced_methods(config, layer, built_in)
        # A heading with nothing under it adds nothing.
        config = merged(
            config, {k: v for k, v in layer.items() if v is not None or k not in config}
        )
    check_config(config, schema)
    for method in config["methods"].values():
        if "scores" not in method and not is_built_in(method):
            method.setdefault("folder", str(PRESETS))
    return with_variants(config)


def _without_replaced_methods(config: Config, layer: Config, built_in: Config) -> Config:
    """Other code under a built-in method's name takes nothing from that method.

    A `search` takes the place of its grid.
    """
    methods = dict(config["methods"])
    for name, own in layer["methods"].items() if isinstance(layer.get("methods"), dict) else []:
        ours = built_in.get(name, {}).get("estimator")
        is_ours = ours is not None and methods.get(name, {}).get("estimator") == ours
        if not (is_ours and isinstance(own, dict)):
            continue
        if any(own.get(kind, ours) != ours for kind in KINDS):
            methods[name] = _nulled(methods[name], own)
        elif "search" in own and "grid" not in own:
            methods[name] = {key: value for key, value in methods[name].items() if key != "grid"}
    return config | {"methods": methods}


def _nulled(base: Config, changes: Config) -> Config:
    """The parts of `base` that `changes` removes, so that those nulls still remove something."""
    return {
        key: value if changes[key] is None else _nulled(value, changes[key])
        for key, value in base.items()
        if changes.get(key, ()) is None
        or (isinstance(value, dict) and isinstance(changes.get(key), dict))
    }


def default_config() -> Config:
    methods = {name: method.config_entry() for name, method in METHODS.items()}
    return merged(plain_copy({"methods": methods}), _ours(DEFAULT_CONFIG))


def presets() -> dict[str, Config]:
    return {file.stem: _ours(file) for file in sorted(PRESETS.glob("*.yaml"))}


def read_layer(file: Path, schema: Schema, section: Sequence[str] = ()) -> Config:
    """One of the user's files, or the part of it that the keys in `section` lead to."""
    layer, as_text = (reduce(getitem, section, each) for each in _read(file))
    return _with_names_and_paths(layer, as_text, schema, file.resolve().parent)


def parse_layer(text: str, source: str, schema: Schema, section: Sequence[str] = ()) -> Config:
    """The same for settings that are not in a file. Their paths are from the current folder."""
    layer, as_text = (reduce(getitem, section, each) for each in _parse(text, source))
    return _with_names_and_paths(layer, as_text, schema, Path.cwd())


def merged(base: Config, changes: Config) -> Config:
    """Lists are replaced whole, and a null removes a key."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = merged(base[key], value)
        elif value is None and key in base:
            del result[key]
        else:
            result[key] = value
    return result


def without_paths(config: Config) -> Config:
    """A copy that stays the same when the user's folder is moved."""
    config = plain_copy(config)
    for holder, key in list(_paths(config)):
        del holder[key]
    for holder, place in function_places(config):
        holder[place] = short_form(holder[place])
    return config


def function_places(config: Config) -> Iterator[tuple[Any, Any]]:
    """The list or mapping, and the place in it, of each "file.py:function" in a study's section."""
    for section in _entries(config):
        for holder, place in _places_of_functions(section):
            if (isinstance(holder, list) or place in holder) and is_function(holder[place]):
                yield holder, place


def plain_copy(value: Any) -> Any:
    """Through JSON, so that anchors share nothing and a date is plain text."""
    return json.loads(json.dumps(value, default=str))


def _ours(file: Path) -> Config:
    return dict(plain_copy(parse_yaml(file.read_text())))


def _read(file: Path) -> tuple[Config, Any]:
    try:
        return _parse(decode(file.read_bytes(), str(file))[0], str(file))
    except OSError as error:
        raise InputError(f"Cannot read the config {file}: {error.strerror}.") from None


def _parse(text: str, source: str) -> tuple[Config, Any]:
    """The content, and the same with every value as it was written."""
    try:
        content, as_text = parse_yaml(text), parse_yaml_as_text(text)
        content = plain_copy({} if content is None else _with_keys_as_written(content, as_text))
    except (YAMLError, ValueError, TypeError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", None)
        where = f"{source}, line {line + 1}" if line is not None else source
        problem = getattr(error, "problem", None) or error
        raise InputError(f"{where}: not valid YAML: {problem}.") from None
    if not isinstance(content, dict):
        raise InputError(f"The config {source} must be a mapping of keys to values.")
    return content, as_text


def _with_keys_as_written(content: Any, as_text: Any) -> Any:
    """So that the name 007 does not become 7."""
    if not (isinstance(content, dict) and isinstance(as_text, dict)):
        return content
    return {
        written if isinstance(key, int | float) and not isinstance(key, bool) else key: (
            _with_keys_as_written(value, as_text[written])
        )
        for (key, value), written in zip(content.items(), as_text, strict=True)
    }


def _with_names_and_paths(layer: Config, as_text: Any, schema: Schema, folder: Path) -> Config:
    """Turn a number that stands for a name, such as 2026.10, into text; and make paths absolute."""
    for *parents, last in list(numbers_for_text(layer, schema)):
        holder = reduce(getitem, parents, layer)
        holder[last] = str(holder[last])
        with suppress(LookupError):  # It did not come from a file.
            holder[last] = reduce(getitem, parents, as_text)[last]
    for method in _entries(layer.get("methods")):
        if "estimator" in method or "command" in method:
            method.setdefault("folder", ".")
    for holder, key in _encoder_places(layer):
        # Anything else is a name on Hugging Face.
        path = folder / os.path.expanduser(holder[key])
        if holder[key].startswith((".", "~")) or (holder[key] and os.path.isdir(path)):
            holder[key] = str(path)
    if isinstance(layer.get("reuse"), str | list):
        layer["reuse"] = [
            str(folder / os.path.expanduser(str(each))) for each in listed(layer["reuse"])
        ]
    for holder, key in _paths(layer):
        path = folder / Path(holder[key]).expanduser()
        # A link to the results is kept, as Snakemake's targets are spelt with it.
        holder[key] = os.path.abspath(path) if key == "out" else str(path.resolve())
    for holder, place in function_places(layer):
        file, name = parts(holder[place])
        holder[place] = f"{(folder / file.expanduser()).resolve()}:{name}"
    return layer


def _paths(config: Config) -> Iterator[tuple[Config, str]]:
    """Each path's mapping and key. Any study's `folder` is one."""
    places = [(config, "out"), (config, "mirror")]
    places += [(each, key) for each in _entries(config.get("datasets")) for key in DATASET_PATHS]
    places += [(each, "folder") for each in (*_entries(config), *_entries(config.get("methods")))]
    places += [(each, "scores") for each in _entries(config.get("methods"))]
    places += [(each, key) for each, key in _encoder_places(config) if os.path.isabs(each[key])]
    return ((holder, key) for holder, key in places if isinstance(holder.get(key), str))


def _encoder_places(config: Config) -> Iterator[tuple[Config, str]]:
    """Each encoder's mapping and key, among the datasets and in any study's `columns`."""
    sections = [config.get("datasets"), *(each.get("columns") for each in _entries(config))]
    for entry in (entry for section in sections for entry in _entries(section)):
        yield from ((entry, key) for key in ENCODER_KEYS if isinstance(entry.get(key), str))


def _places_of_functions(section: Config) -> Iterator[tuple[Any, Any]]:
    yield section, "tune_on"
    if isinstance(measures := section.get("measures"), list):
        yield from ((measures, at) for at in range(len(measures)))
    if isinstance(section.get("pairs"), dict):
        yield section["pairs"], "sampler"


def _entries(section: Any) -> list[Config]:
    """The schema reports anything of the wrong shape."""
    values = section.values() if isinstance(section, dict) else []
    return [entry for entry in values if isinstance(entry, dict)]
