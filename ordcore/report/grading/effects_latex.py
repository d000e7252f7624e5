"""The tables of `ordcore explain` as LaTeX floats."""

from collections.abc import Iterable

from ordcore.inputs.output_files import LATEX_OPENING
from ordcore.report.cells import Grid
from ordcore.report.grading.effect_tables import EffectTable
from ordcore.report.studies.tables import grid_as_latex


def effects_latex(tables: Iterable[EffectTable]) -> bytes:
    """Their labels are tab:effects and tab:tests."""
    floats = []
    for title, header, rows, note, _ in tables:
        is_bold, is_numeric = [False] * len(header), [False] + [True] * (len(header) - 1)
        grid = Grid(header, rows, [is_bold] * len(rows), is_numeric)
        floats.append(grid_as_latex(grid, title, note, title.split()[0].lower()))
    return LATEX_OPENING + b"".join(floats)
