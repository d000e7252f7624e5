"""Where the questions of `suggest` are written."""

from collections.abc import Sequence
from pathlib import Path

from ordcore.api import outputs
from ordcore.report.grading.sheets import check_kind

PAGES = (".html", ".htm")


def check_destination(path: Path, n_raters: int, inputs: Sequence[Path]) -> list[Path]:
    """The file of each rater, once it is known that all may be written."""
    if path.suffix.lower() not in PAGES:
        check_kind(path)
    paths = [path]
    if n_raters > 1 and not path.is_dir():
        paths = [path.with_stem(f"{path.stem}-{at + 1}") for at in range(n_raters)]
    outputs.check_outputs(paths, inputs)
    return paths
