"""YAML 1.2, in which 1e-3 is a number, `no` is a word, and a repeated key is an error."""

from typing import Any

from ruamel.yaml import YAML


def parse_yaml(text: str) -> Any:
    return YAML(typ="safe").load(text)


def parse_yaml_as_text(text: str) -> Any:
    """The same structure, with every value as it was written."""
    return YAML(typ="base").load(text)
