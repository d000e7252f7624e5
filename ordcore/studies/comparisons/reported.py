"""Read the published `scores` of a method that is not run here."""

from collections import defaultdict
from collections.abc import Collection
from math import isnan
from pathlib import Path
from statistics import fmean

from ordcore.core.errors import InputError, listing
from ordcore.evaluation.measures import described
from ordcore.inputs.tables.columns import numbers_in
from ordcore.inputs.tables.reader import Reader
from ordcore.inputs.tables.sheet import OptionNames, Sheet, folded, unspaced

# By measure, and then by dataset.
Reported = dict[str, dict[str, float]]


def read_reported(
    file: Path, method: str, datasets: Collection[str], measures: Collection[str]
) -> Reported:
    """The table has `dataset`, and either `measure` and `value` or a column for each measure.

    Other datasets and measures are passed over. The rows of several folds are averaged.
    """
    if not file.is_file():
        raise InputError(f"there is no file {file}.")
    sheet = Reader(option=OptionNames(in_config=True)).read(file, [["dataset"]], file.name)
    _keep_rows_of(sheet, method)
    known = {unspaced(each): name for name in measures for each in (name, described(name).title)}
    ours = {folded(name): name for name in datasets}
    is_long = sheet.get("measure") is not None
    columns = (
        [sheet.find("value")] if is_long else [n for n in sheet.columns if unspaced(n) in known]
    )
    values: dict[tuple[str, str], list[float]] = defaultdict(list)
    places = [sheet.columns[name] for name in map(sheet.get, ("fold", "repeat")) if name]
    seen: set[tuple[str, ...]] = set()
    for column in columns:
        # A paper's table often has a standard deviation after each mean.
        sheet.columns[column] = [cell.partition("±")[0].strip() for cell in sheet.columns[column]]
        if any("%" in cell for cell in sheet.columns[column]):
            raise InputError(f"{file.name}: column {column!r} has percentages. Write 45% as 0.45.")
        for row, value in enumerate(numbers_in(sheet, column).tolist()):
            measure = known.get(
                unspaced(sheet.columns[sheet.find("measure")][row] if is_long else column)
            )
            dataset = ours.get(folded(sheet.columns[sheet.find("dataset")][row]))
            if measure and dataset and not isnan(value):
                if (key := (measure, dataset, *(each[row] for each in places))) in seen:
                    raise InputError(f"{sheet.where(row)} gives the {measure} of {dataset} again.")
                seen.add(key)
                values[measure, dataset].append(value)
    if not values:
        raise InputError(
            f"{file.name} has no score for the study's datasets ({listing(datasets)}) and measures "
            f"({listing(measures)}). It needs the column dataset, and a column for each measure."
        )
    reported: Reported = defaultdict(dict)
    for (measure, dataset), found in values.items():
        reported[measure][dataset] = fmean(found)
    return dict(reported)


def _keep_rows_of(sheet: Sheet, method: str) -> None:
    """One file may hold several methods."""
    cells = sheet.columns.get(sheet.get("method") or "", [])
    if len(names := dict.fromkeys(cells)) > 1:
        if folded(method) not in map(folded, names):
            raise InputError(
                f"{sheet.name} has several methods ({listing(names)}). Name yours as one."
            )
        sheet.keep_rows([folded(cell) == folded(method) for cell in cells])
