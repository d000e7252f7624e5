"""The scores step: every fold's scores in one sorted table."""

import csv
import io
from pathlib import Path
from typing import Any

from ordcore.storage import write_bytes
from ordcore.studies.manifests import KEY_COLUMNS, folds_of, score_rows
from ordcore.studies.steps import Step


def run(step: Step) -> None:
    rows = score_rows(folds_of(step.inputs["fits"]))
    varied = sorted({name for row in rows for name in row} - {*KEY_COLUMNS, "value"})

    def place(row: dict[str, Any]) -> list[Any]:
        return [row[name] for name in KEY_COLUMNS] + [
            (name in row, row.get(name)) for name in varied
        ]

    text = io.StringIO()
    writer = csv.DictWriter(text, [*KEY_COLUMNS, "value", *varied], lineterminator="\n")
    writer.writeheader()
    writer.writerows(sorted(rows, key=place))
    write_bytes(Path(step.outputs[0]), text.getvalue().encode())
