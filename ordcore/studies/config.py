"""The config: the default, then a preset, then the user's files, merged key by key and checked."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend
from ruamel.yaml import YAML, YAMLError

from ordcore.errors import InputError, unknown_name
from ordcore.inputs.text_files import decode
from ordcore.studies.layout import DEFAULT_CONFIG, PRESETS, SCHEMA

Config = dict[str, Any]
# JSON Schema lets 2.0 pass as a whole number, and NaN as a number.
_TYPES = {
    "integer": lambda _, value: type(value) is int,
    "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
}
_Validator = extend(
    Draft202012Validator, type_checker=Draft202012Validator.TYPE_CHECKER.redefine_many(_TYPES)
)


def load_config(
    preset: str | None = None,
    files: Iterable[Path] = (),
    overrides: Mapping[str, Any] | None = None,
) -> Config:
    config = _read(DEFAULT_CONFIG)
    if preset is not None:
        presets = {file.stem: file for file in PRESETS.glob("*.yaml")}
        if preset not in presets:
            raise unknown_name("preset", preset, presets)
        config = merged(config, _read(presets[preset]))
    for file in files:
        # A heading with nothing under it adds nothing.
        own = {
            key: value
            for key, value in _read(file).items()
            if value is not None or key not in config
        }
        config = merged(config, _with_paths(own, file.resolve().parent))
    config = merged(config, _with_paths(json.loads(json.dumps(overrides or {})), Path.cwd()))
    validator = _Validator(_read(SCHEMA))
    errors = sorted(validator.iter_errors(config), key=lambda each: each.validator == "required")
    if errors:
        raise _explained(errors[0])
    return config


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


def _read(file: Path) -> Config:
    try:
        content = YAML(typ="safe").load(decode(file.read_bytes(), str(file))[0])
        # Through JSON, so that anchors share nothing and a date is plain text.
        content = json.loads(json.dumps({} if content is None else content, default=str))
    except OSError as error:
        raise InputError(f"Cannot read the config {file}: {error.strerror}.") from None
    except (YAMLError, ValueError, TypeError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", None)
        where = f"{file}, line {line + 1}" if line is not None else str(file)
        problem = getattr(error, "problem", None) or error
        raise InputError(f"{where}: not valid YAML: {problem}.") from None
    if not isinstance(content, dict):
        raise InputError(f"The config {file} must be a mapping of keys to values.")
    return content


def _with_paths(config: Config, folder: Path) -> Config:
    """Make the paths absolute. The schema reports anything of the wrong shape."""

    def entries(section: str) -> list[Config]:
        found = config.get(section)
        return [e for e in found.values() if isinstance(e, dict)] if isinstance(found, dict) else []

    for method in entries("methods"):
        if "estimator" in method:
            method.setdefault("folder", ".")
    paths = [(config, "out"), (config, "mirror"), (config.get("votes"), "folder")]
    paths += [(dataset, "path") for dataset in entries("datasets")]
    paths += [(method, "folder") for method in entries("methods")]
    for holder, key in paths:
        if isinstance(holder, dict) and isinstance(holder.get(key), str):
            holder[key] = str((folder / Path(holder[key]).expanduser()).resolve())
    return config


def _explained(error: ValidationError) -> InputError:
    where = ".".join(str(part) for part in error.absolute_path if not isinstance(part, int))
    schema: Any = error.schema
    value: Any = error.instance
    inside = f" under {where}" if where else ""
    if error.validator == "additionalProperties":
        stray = next(key for key in value if key not in schema["properties"])
        return unknown_name(f"config key{inside}:", stray, schema["properties"])
    if error.validator == "enum":
        return unknown_name(f"value of {where}:", value, schema["enum"])
    if "error" in schema:
        shown = "" if isinstance(value, dict) else f"{value!r} "
        return InputError(f"Config{inside}: {shown}{schema['error']}.")
    message = re.sub(r"is not of type '(\w+)'", r"is not \1", error.message)
    message = message.replace("is a required property", "is missing or empty, and needs a value")
    words = {"array": "a list", "object": "a mapping", "integer": "a whole number"}
    words |= {"number": "a number", "string": "text", "boolean": "true or false"}
    for kind, word in words.items():
        message = message.replace(f"is not {kind}", f"is not {word}")
    return InputError(f"Config{inside}: {message}.")
