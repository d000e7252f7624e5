"""YAML 1.2, in which 1e-3 is a number, `no` is a word, and a repeated key is an error."""

from copy import deepcopy
from functools import cache
from typing import Any

from ruamel.yaml import YAML


def parse_yaml(text: str) -> Any:
    return deepcopy(_parsed(text))


@cache
def _parsed(text: str) -> Any:
    """Planning reads our own files several times, and parsing is slow."""
    return YAML(typ="safe").load(text)


def parse_yaml_as_text(text: str) -> Any:
    """The same structure, with every value as it was written."""
    return _with_merges(YAML(typ="base").load(text))


def _with_merges(content: Any) -> Any:
    """Resolve the merge key `<<`, which the loader that keeps text takes for an ordinary key."""
    if not isinstance(content, dict):
        return content
    sources = content.get("<<", [])
    merged: dict[str, Any] = {}
    for source in reversed(sources) if isinstance(sources, list) else [sources]:
        merged |= _with_merges(source)
    return merged | {key: _with_merges(value) for key, value in content.items() if key != "<<"}
