"""What `explain` gives."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ordcore.api.keywords import FilePath
from ordcore.api.messages import showing_progress
from ordcore.api.results.base import Result
from ordcore.grading.explain.explain import Explanation
from ordcore.grading.rows import Rows
from ordcore.report.grading.effect_tables import EffectTable, effects_table, tests_table
from ordcore.report.grading.effects import describe_explanation
from ordcore.report.grading.sheets import as_frame, sheet_bytes

if TYPE_CHECKING:
    import pandas as pd

TEX = ".tex"


class Effects(Result):
    """What `explain` gives.

    Attributes
    ----------
    table : DataFrame
        A row for each effect, then for each cut, then for the sd of any random effect.
    tests : DataFrame
        For each column, the p-values of its having no effect, and of proportional odds.
    log_likelihood : float
        Of the grades, at the estimates.
    agreement : dict or None
        The test of whether the votes tell the same story as the grades: "statistic", "df", "p",
        the "ratio" of their effects, and whether they were "used". None without votes.
    grades_alone : DataFrame or None
        The table as it is without the votes. None if the grades alone cannot show the effects.
    summary : str
    """

    def __init__(self, found: Explanation, read: list[str], inputs: list[Path]) -> None:
        super().__init__(found.rows, [], read, inputs)
        self._explanation, self.log_likelihood = found, float(found.estimate.log_likelihood)
        self.agreement: dict[str, Any] | None = None
        if test := found.agreement:
            self.agreement = {
                name: getattr(test, name) for name in ("statistic", "df", "p", "ratio")
            }
            self.agreement["used"] = test.are_votes_used

    # These take many more fits than the table does, so they wait until they are asked for.
    @cached_property
    def tests(self) -> "pd.DataFrame":
        with showing_progress():
            return _with_floats(self._explanation.tests.rows)

    @cached_property
    def grades_alone(self) -> "pd.DataFrame | None":
        with showing_progress():
            rows = self._explanation.rows_of_grades_alone
        return rows and _with_floats(rows)

    @cached_property
    def table(self) -> "pd.DataFrame":
        return _with_floats(self._rows)

    def latex(self, path: FilePath) -> None:
        """Write the effects and the tests as LaTeX tables, which need only booktabs."""
        self._write({Path(path): self._latex_bytes})

    def report(self, path: FilePath) -> None:
        """Write an HTML page with a forest plot, the effects and the tests."""
        self._write({Path(path): self._page_bytes})

    def __repr__(self) -> str:
        return self.summary

    def _summary_lines(self) -> list[str]:
        with showing_progress():
            return describe_explanation(self._explanation)

    def _repr_html_(self) -> str:
        from ordcore.report.grading.effects_page import effects_in_notebook  # Slow to import.

        with showing_progress():
            return effects_in_notebook(self._explanation, self._read)

    def _table_bytes(self, path: Path) -> bytes:
        if path.suffix.lower() == TEX:
            return _latex(effects_table(self._explanation))
        return sheet_bytes(path, self._rows)

    def _tests_bytes(self, path: Path) -> bytes:
        if path.suffix.lower() == TEX:
            return _latex(tests_table(self._explanation))
        return sheet_bytes(path, self._explanation.tests.rows)

    def _latex_bytes(self, _: Path) -> bytes:
        return _latex(effects_table(self._explanation), tests_table(self._explanation))

    def _page_bytes(self, _: Path) -> bytes:
        from ordcore.report.grading.effects_page import effects_page  # Slow to import.

        return effects_page(self._explanation, self._read)


def _latex(*tables: EffectTable) -> bytes:
    from ordcore.report.grading.effects_latex import effects_latex  # Slow to import.

    return effects_latex(tables)


def _with_floats(rows: Rows) -> "pd.DataFrame":
    """A column that is all blank holds numbers too."""
    return as_frame(rows).astype(dict.fromkeys(set(rows.header) - {"term", "df"}, float))
