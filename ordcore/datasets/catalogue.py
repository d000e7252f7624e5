"""The built-in datasets, and where each file comes from."""

from functools import cache
from pathlib import Path
from typing import Any

from ordcore.core.yaml_files import parse_yaml

BUNDLED = Path(__file__).with_name("bundled")
# The keys of an entry that say how the privileged study divides the dataset.
TRIAL_KEYS = ("train_rows", "folds", "rolling", "rolling_months", "blocks")


@cache
def _catalogue() -> dict[str, Any]:
    return dict(parse_yaml(Path(__file__).with_suffix(".yaml").read_bytes().decode()))


def datasets() -> dict[str, dict[str, Any]]:
    return dict(_catalogue()["datasets"])


def voted() -> dict[str, dict[str, Any]]:
    """The datasets with real votes. Only the votes study knows them."""
    return dict(_catalogue()["voted"])


def titles() -> dict[str, str]:
    """What the built-in datasets' short names stand for."""
    return dict(_catalogue()["titles"])


def download_of(file: str) -> dict[str, str] | None:
    """The URL and SHA-256, and any licence and credit; or None for a bundled file."""
    return dict(_catalogue()["downloads"]).get(file)
