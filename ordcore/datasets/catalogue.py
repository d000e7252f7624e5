"""The built-in datasets, and where each file comes from."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

BUNDLED = Path(__file__).with_name("bundled")


@cache
def _catalogue() -> dict[str, Any]:
    return dict(yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text()))


def datasets() -> dict[str, dict[str, Any]]:
    return dict(_catalogue()["datasets"])


def download_of(file: str) -> dict[str, str] | None:
    """The URL and SHA-256, or None for a bundled file."""
    return dict(_catalogue()["downloads"]).get(file)
