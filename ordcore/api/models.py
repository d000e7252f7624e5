"""`ordcore.load`."""

import warnings
from pathlib import Path
from typing import Any

from ordcore.api import outputs
from ordcore.api.keywords import FilePath, as_options, as_path, takes_options
from ordcore.api.messages import announce, showing_progress
from ordcore.api.results.base import Result, index_of
from ordcore.core import progress
from ordcore.core.terminal import printable
from ordcore.inputs.tables.reader import Source
from ordcore.report.grading.sheets import check_kind


class Model:
    """A model that `grade` saved."""

    def __init__(self, path: Path) -> None:
        with showing_progress(), progress.stage(f"Opening {path.name}"):
            from ordcore.storage.model_file import SavedModel  # Slow to import.

            self._saved, self._path = SavedModel.read(path), path.resolve()

    @takes_options
    def predict(
        self,
        items: Source,
        *,
        out: FilePath | None = None,
        **keywords: Any,
    ) -> Result:
        """Grade items, from a path or a DataFrame. The result's `table` is as `grade` gives it.

        With `comparisons`, items that the model has no votes on are placed on its scale by them.
        An encoder need only be named if it has moved. It must be the one that the model had.
        """
        options, out = as_options(items, **keywords), as_path(out)
        inputs = [self._path, *options.files]
        outputs.check_outputs([out], inputs)
        check_kind(out)
        with showing_progress(), progress.stage("Grading the items"):
            from ordcore.grading.grade.predict import predict
            from ordcore.report.grading import predictions as words
            from ordcore.report.grading.inputs import notes_of_votes

            found = predict(self._saved, options)
        read = words.describe_new_items(found)
        announce(read, [*found.sheet.notes, *notes_of_votes(found.vote_files)])
        for warning in words.warnings_on_prediction(found):
            warnings.warn(warning, stacklevel=3)
        findings = words.describe_prediction(found, self._saved.error_on_new)
        index = index_of(items, found.sheet.lines, len(found.items))
        result = Result(found.rows, findings, read, inputs, index)
        result._write({out: result._table_bytes})
        return result

    def __repr__(self) -> str:
        saved = self._saved
        names = dict.fromkeys(block.column for block in saved.encoding.blocks)
        columns = ", ".join(names) or "ids alone"
        return printable(f"<{saved.method} model of {' < '.join(saved.grades)}, from {columns}>")


def load(path: FilePath) -> Model:
    """Open a model file. That runs no code from it."""
    return Model(Path(path))
