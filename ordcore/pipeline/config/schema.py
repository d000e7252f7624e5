"""Check a config against its schema, and word a mistake for the user."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend

from ordcore.core.errors import InputError, unknown_name
from ordcore.core.yaml_files import parse_yaml
from ordcore.evaluation.measures import DEFAULT_MEASURES
from ordcore.inputs.options import listed
from ordcore.pipeline.study import Studies
from ordcore.pipeline.workflow_files import SCHEMA

Schema = dict[str, Any]
# JSON Schema lets 2.0 pass as a whole number, and NaN as a number.
_TYPES = {
    "integer": lambda _, value: type(value) is int,
    "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
}
_Validator = extend(
    Draft202012Validator, type_checker=Draft202012Validator.TYPE_CHECKER.redefine_many(_TYPES)
)


def config_schema(studies: Studies) -> Schema:
    """The general schema, with each study's section and the names in the registries."""
    schema = dict(parse_yaml(SCHEMA.read_text()))
    schema["$defs"] |= {
        "study": {"enum": list(studies)},
        "measure": {"enum": list(DEFAULT_MEASURES)},
    }
    schema["properties"] |= {name: study.schema() for name, study in studies.items()}
    return schema


def check_config(config: Mapping[str, Any], schema: Schema) -> None:
    errors = _Validator(schema).iter_errors(config)
    # A missing key is often a misspelt one, which is the better thing to report.
    for error in sorted(errors, key=lambda each: each.validator == "required"):
        raise _explained(error)


def numbers_for_text(config: Mapping[str, Any], schema: Schema) -> Iterator[list[Any]]:
    """The keys that lead to each number in a place where the schema wants text."""
    for error in _Validator(schema).iter_errors(config):
        wants_text = error.validator == "type" and "string" in listed(error.validator_value)
        if wants_text and type(error.instance) in (int, float):
            yield list(error.absolute_path)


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
    message = error.message.replace("'number', 'array'", "'number' or a list of them")
    message = re.sub(r"is not of type '(\w+)'", r"is not \1", message)
    message = message.replace("is a required property", "is missing or empty, and needs a value")
    words = {"array": "a list", "object": "a mapping", "integer": "a whole number"}
    words |= {"number": "a number", "string": "text", "boolean": "true or false"}
    for kind, word in words.items():
        message = message.replace(f"is not {kind}", f"is not {word}")
    return InputError(f"Config{inside}: {message}.")
