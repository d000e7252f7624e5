"""A run from Python: its scores, its predictions by item, and its fitted models."""

from os import PathLike
from pathlib import Path

from ordcore.studies.results.reader import Results


def open_results(folder: str | PathLike[str] = "results") -> Results:
    """The results in a folder that `ordcore run` wrote or is writing, or in an unpacked archive."""
    return Results(Path(folder))
