"""What `budget` gives."""

from collections.abc import Callable
from pathlib import Path

from ordcore.api.keywords import FilePath
from ordcore.api.results.base import Result
from ordcore.core.errors import InputError


class Budget(Result):
    """What `budget` gives.

    Attributes
    ----------
    labels, comparisons : int
        How many more of each to buy. None if the data are too few for learning curves.
    table : DataFrame
        The curves: the error as measured, and as extrapolated.
    summary : str
    """

    labels: int | None = None
    comparisons: int | None = None
    _page_bytes: Callable[[Path], bytes] | None = None

    def report(self, path: FilePath) -> None:
        """Write an HTML page with the curves."""
        if self._page_bytes is None:
            raise InputError(self.summary)
        self._write({Path(path): self._page_bytes})
