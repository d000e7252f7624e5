"""The scores step: every fold's scores in one sorted table."""

import csv
import io
from typing import Any

from ordcore.core.files import write_bytes
from ordcore.pipeline.jobs.job import Job
from ordcore.pipeline.training.scoring import KEY_COLUMNS, score_rows, scored_folds


def run(job: Job) -> None:
    rows = score_rows(scored_folds(job.inputs.scores))
    found = {name for row in rows for name in row} - {*KEY_COLUMNS, "value"}
    varied = sorted(found, key=lambda name: (name == "repeat", name))

    def place(row: dict[str, Any]) -> list[Any]:
        return [row[name] for name in KEY_COLUMNS] + [
            (name in row, row.get(name)) for name in varied
        ]

    text = io.StringIO()
    writer = csv.DictWriter(text, [*KEY_COLUMNS, "value", *varied], lineterminator="\n")
    writer.writeheader()
    writer.writerows(sorted(rows, key=place))
    write_bytes(job.outputs[0], text.getvalue().encode())
