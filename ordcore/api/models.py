"""`ordcore.load`."""

import warnings
from pathlib import Path
from typing import Any

from ordcore.api import outputs
from ordcore.api.keywords import FilePath, Names, as_path, request_of
from ordcore.api.messages import announce, at_work
from ordcore.api.results.base import Result, index_of
from ordcore.core import progress
from ordcore.inputs.tables.reader import Source
from ordcore.report.grading.sheets import check_kind


class Model:
    """A model that `grade` saved."""

    def __init__(self, path: Path) -> None:
        with at_work(), progress.stage(f"Opening {path.name}"):
            from ordcore.storage.model_file import SavedModel  # Slow to import.

            self._saved, self._path = SavedModel.read(path), path.resolve()

    def predict(
        self,
        items: Source,
        *,
        encoder: FilePath | None = None,
        image_encoder: FilePath | None = None,
        features: Any = None,
        sheet: Names = None,
        encoding: str | None = None,
        out: FilePath | None = None,
    ) -> Result:
        """Grade items, from a path or a DataFrame. The result's `table` is as `grade` gives it.

        An encoder need only be named if it has moved. It must be the one that the model had.
        """
        request, out = request_of(locals()), as_path(out)
        inputs = [self._path, *request.files]
        outputs.check_outputs([out], inputs)
        check_kind(out)
        with at_work(), progress.stage("Grading the items"):
            from ordcore.grading.grade.predict import predict

            found = predict(self._saved, request)
        announce(found.read, found.notes)
        for warning in found.warnings:
            warnings.warn(warning, stacklevel=2)
        result = Result(
            found.rows, found.findings, found.read, inputs, index_of(items, found.roster)
        )
        result._write({out: result._table_bytes})
        return result

    def __repr__(self) -> str:
        saved = self._saved
        names = dict.fromkeys(part.column for part, _ in saved.encoding.parts())
        columns = ", ".join(names) or "ids alone"
        return f"<{saved.method} model of {' < '.join(saved.grades)}, from {columns}>"


def load(path: FilePath) -> Model:
    """Open a model file. That runs no code from it."""
    return Model(Path(path))
