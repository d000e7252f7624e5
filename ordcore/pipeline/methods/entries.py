"""What a method's entry in the config means: its variants, its grid, and what its fit gets."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from typing import Any

from ordcore.core.errors import InputError, errors_about, unknown_name
from ordcore.pipeline.dependencies.audit import words_of

Method = Mapping[str, Any]
# A method has exactly one of these keys.
KINDS = ("estimator", "command", "scores")
# What a command may name in braces, beside its parameters.
PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
# Each is a key of the entry, an argument of `fit`, and a file that a command may name.
EXTRAS = ("comparisons", "privileged", "unlabelled")
# A search stops after this many draws for each trial, in case its space has fewer points.
DRAWS_PER_TRIAL = 50


def reference_of(method: Method) -> str:
    """The estimator or the command, as the config has it."""
    return str(method.get("estimator") or method["command"])


def is_built_in(method: Method) -> bool:
    return str(method.get("estimator")).startswith(("ordcore.", "ordcore:"))


def method_entry(config: Mapping[str, Any], name: str) -> dict[str, Any]:
    """A method that is to be trained, with any search drawn as a list of grids."""
    if name not in config["methods"]:
        raise unknown_name("method", name, config["methods"])
    entry = dict(config["methods"][name])
    if "scores" in entry:
        raise InputError(f"Method {name} has published `scores`, which only comparisons can show.")
    if "search" in entry:
        with errors_about(f"Method {name}"):
            points = _drawn(json.dumps(entry.pop("search"), sort_keys=True), config["seed"])
        entry["grid"] = [{key: [value] for key, value in point.items()} for point in points]
        if "variant_of" in entry:  # It tries its parent's points, so that luck plays no part.
            entry["grid"] = _without(grids_of(entry), entry["params"])
    named = PLACEHOLDER.findall(entry.get("command", ""))
    return entry | {extra: True for extra in EXTRAS if extra in named}


def with_variants(config: dict[str, Any]) -> dict[str, Any]:
    """Each variant becomes the method NAME.VARIANT, and follows NAME in every study's list."""
    methods: dict[str, Any] = {}
    followers: dict[str, list[str]] = {}
    for name, entry in config["methods"].items():
        methods[name] = plain = {key: value for key, value in entry.items() if key != "variants"}
        for variant, params in entry.get("variants", {}).items():
            if (full := f"{name}.{variant}") in config["methods"]:
                raise InputError(f"{full} is both a method and a variant of {name}. Rename one.")
            methods[full] = _variant(plain, params) | {"variant_of": name, "paper_tests": False}
            followers.setdefault(name, []).append(full)
    changed = {"methods": methods}
    for study, section in config.items():
        if study not in ("methods", "datasets") and "methods" in _as_mapping(section):
            names = (
                each for name in section["methods"] for each in [name, *followers.get(name, [])]
            )
            changed[study] = section | {"methods": list(dict.fromkeys(names))}
    return config | changed


def grids_of(method: Method) -> list[dict[str, list[Any]]]:
    grid = method.get("grid", {})
    return grid if isinstance(grid, list) else [grid]


def points_of(method: Method) -> Iterator[dict[str, Any]]:
    """In no set order. A method with no grid has one point."""
    for grid in grids_of(method):
        yield from (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def tuned_values(method: Method) -> dict[str, list[Any]]:
    """For each parameter, its values in any of the grids."""
    found: dict[str, list[Any]] = {}
    for grid in grids_of(method):
        for name, values in grid.items():
            known = found.setdefault(name, [])
            known += [value for value in values if value not in known]
    return found


def words_in(method: Method) -> set[str]:
    """Whatever may be a path in its command, or at any depth of its parameters."""
    texts = set(_texts_in([method.get(key) for key in ("params", "grid", "command")]))
    for point in points_of(method) if "command" in method else ():  # As in fit_{size}.py.
        command = method["command"]
        for name, value in (method.get("params", {}) | point).items():
            command = command.replace(f"{{{name}}}", str(value))
        texts.add(command)
    return {word for text in texts for word in words_of(text)}


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)


def _as_mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _variant(method: Method, params: Mapping[str, Any]) -> dict[str, Any]:
    """A parameter that the variant fixes is no longer tuned."""
    entry = {**method, "params": {**method.get("params", {}), **params}}
    entry.pop("baseline", None)
    return entry | ({"grid": _without(grids_of(method), params)} if "grid" in entry else {})


def _without(grids: list[dict[str, Any]], fixed: Mapping[str, Any]) -> Any:
    """One grid, or a list of those that still differ."""
    left = ({name: grid[name] for name in grid if name not in fixed} for grid in grids)
    distinct = list({json.dumps(grid): grid for grid in left}.values())
    return distinct if len(distinct) > 1 else distinct[0]


@cache
def _drawn(search_json: str, seed: int) -> list[dict[str, Any]]:
    """The points of a search with more trials begin with those of one with fewer."""
    from scipy import stats  # These are slow to import.
    from sklearn.model_selection import ParameterSampler

    search = json.loads(search_json)
    # With only lists, the sampler would draw in a way that depends on the number of trials.
    space: dict[str, Any] = {"": stats.uniform()}
    for name, values in search["space"].items():
        if isinstance(values, dict):
            [(kind, (low, high))] = values.items()
            if not low < high:
                raise InputError(f"the range of {name} must rise, but is {low} to {high}.")
            ends = {"uniform": high - low, "loguniform": high, "randint": high + 1}
            values = getattr(stats, kind)(low, ends[kind])
        space[name] = values
    points: dict[str, dict[str, Any]] = {}
    for drawn in ParameterSampler(
        space, DRAWS_PER_TRIAL * search["trials"], random_state=seed % 2**32
    ):
        point = {name: drawn[name] for name in search["space"]}
        for name in (name for name in point if not isinstance(space[name], list)):
            # Rounded, so that the last bits of a logarithm cannot differ between machines.
            is_whole = "randint" in search["space"][name]
            point[name] = int(point[name]) if is_whole else float(f"{point[name]:.4g}")
        points.setdefault(json.dumps(point), point)
        if len(points) == search["trials"]:
            break
    return list(points.values())
